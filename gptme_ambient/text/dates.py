"""Dates in paths, headers, prose and on the command line."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache

from ..errors import AmbientError
from .values import Fields, field_text, text_of, values_named

MONTHS = "january february march april may june july august september october november december".split()

NUMERIC = r"(?<![^\W_])((?:19|20)\d\d)(?:([-/_.])(\d\d?)\2(\d\d?)|(\d\d)(\d\d)(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?)(?!\d)"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
WRITTEN = rf"(?i)\b(?:{_DAY}[ -](?:of )?)?({_MONTH})\b\.?(?: {_DAY}\b)?(?:,? ?-?((?:19|20)\d\d)\b)?"
_CHANGED_FIELDS = ("updated", "updated_at", "last_updated", "modified", "modified_at", "last_modified")
_DATE_GROUPS = (("date",), ("timestamp",), _CHANGED_FIELDS, ("created", "created_at"))
_DATE_FIELDS = tuple(name for group in _DATE_GROUPS for name in group)
_UNIT_DAYS = {"d": 1, "w": 7, "m": 30, "y": 365}

Span = tuple[date, date]


def _numeric_dates(text: str) -> Iterator[date]:
    for found in re.finditer(NUMERIC, text):
        with suppress(ValueError):
            yield date(int(found[1]), int(found[3] or found[5]), int(found[4] or found[6]))


@lru_cache(maxsize=64)  # A note's path is asked about several times in a row.
def date_in_path(path: str) -> date | None:
    if day := next(_numeric_dates(path), None):
        return day
    if "20" not in path and "19" not in path:
        return None
    spaced = re.sub(r"(\d{4}) ([^\W\d]+) (\d\d?)\b", r"\3 \2 \1", re.sub(r"\. |[-_./]", " ", path))
    return parse_date(re.sub(r"[_年月]", "-", path).replace("日", " ")) or parse_date(spaced)


def day_modified(path: str | os.PathLike[str]) -> date:
    try:
        return date.fromtimestamp(os.stat(path).st_mtime)
    except (OSError, ValueError, OverflowError):
        return date.today()


def parse_date(text: str) -> date | None:
    """Find the first full date in a header value. `01/02/2026` could be in either month, so it is not accepted."""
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
    spans = (written_span(found, None) for found in re.finditer(WRITTEN, text)) if re.search(r"\d{4}", text) else ()
    return next((span[0] for span in spans if span and span[0] == span[1]), None)


def date_in_header(fields: Fields) -> date | None:
    """Date a file by its header. Each tool notes its changes in a field of its own, so the latest of those counts."""
    for names in _DATE_GROUPS:
        if days := [day for value in values_named(fields, *names) if (day := parse_date(text_of(value)))]:
            return max(days)
    return None


def unclear_date(fields: Fields, names: tuple[str, ...] = _DATE_FIELDS) -> str:
    """Describe the first of these fields that has digits but gives no date."""
    for name in names:
        text = field_text(fields, name)
        if re.search(r"\d", text) and not parse_date(text):
            return f"`{name}: {text[:40]}` is not one clear date and is ignored; write it as YYYY-MM-DD"
    return ""


def month_span(year: int, month: int) -> Span:
    first = date(year, month, 1)
    return first, (first + timedelta(31)).replace(day=1) - timedelta(1)


def month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3].casefold()) + 1


def written_span(found: re.Match[str], today: date | None) -> Span | None:
    """Return the day or month of a match of `WRITTEN`. A day with no year is the last such day up to `today`."""
    day = found[1] or found[3]
    with suppress(ValueError):
        month = month_number(found[2])
        if found[4]:
            return ((named := date(int(found[4]), month, int(day))), named) if day else month_span(int(found[4]), month)
        if day and today:
            is_ahead = (month, int(day)) > (today.month, today.day)
            named = date(today.year - 1 if is_ahead else today.year, month, int(day))
            return named, named
    return None


def parse_since(text: str, today: date) -> date:
    words = text.strip().lower()
    if words == "today":
        return today
    if words == "yesterday":
        return today - timedelta(1)
    if ago := re.fullmatch(r"(\d{1,6}|an?|last) ?(h|d|w|y|(?:hour|day|week|month|year)s?)(?: ago)?", words):
        count = int(ago[1]) if ago[1].isdigit() else 1
        days = math.ceil(count / 24) if ago[2][0] == "h" else count * _UNIT_DAYS[ago[2][0]]
        return date.fromordinal(max(1, today.toordinal() - days))
    if day := parse_date(text):
        return day
    raise AmbientError(f"cannot read {text[:60]!r} as a time; write '2 days ago' or YYYY-MM-DD")
