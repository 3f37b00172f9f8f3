"""Dates in paths, headers, prose and on the command line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from ..errors import AmbientError
from .values import Fields, text_of

MONTHS = "january february march april may june july august september october november december".split()

_NUMERIC = re.compile(r"(?<![^\W_])((?:19|20)\d\d)(?:([-/_.])(\d\d?)\2(\d\d?)|(\d\d)(\d\d))(?!\d)")
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_WRITTEN = rf"(?i)\b(?:{_DAY}[ -](?:of )?)?({_MONTH})\b\.?(?: {_DAY}\b)?(?:,? ?-?((?:19|20)\d\d)\b)?"
_DATE_FIELDS = ("date", "timestamp", "updated", "created")
_UNIT_DAYS = {"h": 0, "d": 1, "w": 7, "m": 30, "y": 365}

Span = tuple[date, date]


def _numeric_dates(text: str) -> Iterator[date]:
    for found in _NUMERIC.finditer(text):
        with suppress(ValueError):
            yield date(int(found[1]), int(found[3] or found[5]), int(found[4] or found[6]))


def date_in_path(path: str) -> date | None:
    return next(_numeric_dates(path), None)


def parse_date(text: str) -> date | None:
    """The first full date in a header value. `01/02/2026` could be either month, so it is none."""
    text = text[:200]
    if numeric := next(_numeric_dates(text), None):
        return numeric
    for found in re.finditer(r"\b(\d\d?)([./-])(\d\d?)\2((?:19|20)\d\d)\b", text):
        month, day = sorted((int(found[1]), int(found[3])))
        if found[2] == ".":
            day, month = int(found[1]), int(found[3])
        if found[2] == "." or day > 12 or day == month:
            with suppress(ValueError):
                return date(int(found[4]), month, day)
    return next((first for first, last in _written_spans(text, None) if first == last), None)


def date_in_header(fields: Fields) -> date | None:
    days = (parse_date(text_of(fields[name])) for name in _DATE_FIELDS if name in fields)
    return next(filter(None, days), None)


def date_doubt(fields: Fields, names: tuple[str, ...] = _DATE_FIELDS) -> str:
    """What is wrong with the first of these fields that has digits but gives no date."""
    for name in names:
        text = text_of(fields.get(name))
        if re.search(r"\d", text) and not parse_date(text):
            return f"`{name}: {text[:40]}` is not one clear date and is ignored; write it as YYYY-MM-DD"
    return ""


def _written_spans(text: str, today: date | None) -> Iterator[Span]:
    if not re.search(r"\d", text):
        return
    for found in re.finditer(_WRITTEN, text):
        day, month = found[1] or found[3], [name[:3] for name in MONTHS].index(found[2][:3].casefold()) + 1
        with suppress(ValueError):
            if day and found[4]:
                yield (named := date(int(found[4]), month, int(day))), named
            elif found[4]:
                first = date(int(found[4]), month, 1)
                yield first, (first + timedelta(31)).replace(day=1) - timedelta(1)
            elif day and today:
                named = date(today.year - ((month, int(day)) > (today.month, today.day)), month, int(day))
                yield named, named


def spans_named(text: str, today: date) -> list[Span]:
    """The days and months that a prompt names."""
    spans = [(day, day) for day in _numeric_dates(text)]
    spans += _written_spans(text.encode("ascii", "replace").decode(), today)
    if "yesterday" in text.lower():
        spans.append((today - timedelta(1), today - timedelta(1)))
    return spans


def parse_since(text: str, today: date) -> date:
    words = text.strip().lower()
    if words in ("today", "yesterday"):
        return today - timedelta(words == "yesterday")
    if ago := re.fullmatch(r"(\d{1,6}|an?|last) ?(h|d|w|y|(?:hour|day|week|month|year)s?)(?: ago)?", words):
        count = int(ago[1]) if ago[1].isdigit() else 1
        days = count * _UNIT_DAYS[ago[2][0]] or -(-count // 24)
        return date.fromordinal(max(1, today.toordinal() - days))
    if day := parse_date(text):
        return day
    raise AmbientError(f"cannot read {text[:60]!r} as a time; write '2 days ago' or YYYY-MM-DD")


def describe_age(day: date, today: date) -> str:
    days = (today - day).days
    return "today" if days <= 0 else "1 day old" if days == 1 else f"{days} days old"
