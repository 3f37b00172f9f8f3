"""The days that a prompt names: "yesterday", "on May 20th", "last week", "in March"."""

import re
from contextlib import suppress
from datetime import date, timedelta

from ..errors import AmbientError
from .dates import MONTHS, NUMERIC, WRITTEN, Span, month_number, month_span, parse_date, parse_since, written_span
from .month_words import is_date, is_modal_verb

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = "a one two three four five six seven eight nine ten".split()
_DAYS_BACK = {"day before yesterday": 2, "yesterday": 1, "last night": 1, "today": 0, "this morning": 0}
_RELATIVE = (
    rf"(?i)\b(?:(?P<day>{'|'.join(_DAYS_BACK)})"
    rf"|(?:on|last|this past|(?<=since )) ?(?P<weekday>{'|'.join(_WEEKDAYS)})"
    rf"|(?P<side>last|this|(?:the )?past|the last) (?:(?P<many>\d{{1,3}}|few|{'|'.join(_COUNTS[2:])}) )?"
    r"(?P<unit>day|weekend|week|month|year)s?"
    rf"|(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<step>day|week|month)s? ago"
    rf"|(?:in|during|from|last|(?<=since )|(?<=before )) ?(?P<month>{'|'.join(MONTHS)})(?!,? \d))\b"
)
_LONG_AGO = date(1900, 1, 1)
_DAYS_IN = {"day": 1, "weekend": 7, "week": 7, "month": 30, "year": 365}


def periods_named(text: str, today: date) -> tuple[list[Span], str]:
    """Return the periods that a text names, and the text without those words."""
    spans: list[Span] = []

    def take(found: re.Match[str], span: Span | None) -> str:
        if not span:
            return found[0]
        word_before = "".join(found.string[max(0, found.start() - 8) : found.start()].lower().split()[-1:])
        open_ended = {"since": (span[0], today), "before": (_LONG_AGO, span[0] - timedelta(1))}
        spans.append(open_ended.get(word_before, span))
        return " "

    for pattern in (NUMERIC, r"\b\d\d?[./]\d\d?[./]\d{4}\b"):
        text = re.sub(pattern, lambda found: take(found, _one_day(parse_date(found[0]))), text)
    text = re.sub(WRITTEN, lambda found: take(found, _written(found, today)), text)
    return spans, re.sub(_RELATIVE, lambda found: take(found, _relative(found, today)), text, flags=re.ASCII)


def parse_day(text: str, today: date, *, is_end: bool) -> date:
    """Parse a date, a time such as '2 days ago', or one end of a period such as 'March', '2026-03' or 'last week'."""
    if month := re.fullmatch(r"([12]\d{3})-(0[1-9]|1[0-2])", text.strip()):
        first, last = month_span(int(month[1]), int(month[2]))
        return last if is_end else first
    spans = periods_named(f"in {text.strip()}", today)[0]
    if not spans:
        return parse_since(text, today)
    if not (is_end and text.strip().lower().startswith("last ")):
        with suppress(AmbientError):
            return parse_since(text, today)
    first, last = spans[0]
    return last if is_end else first


def _one_day(day: date | None) -> Span | None:
    return (day, day) if day else None


def _written(found: re.Match[str], today: date) -> Span | None:
    span = written_span(found, today)
    return span if span and is_date(found, today) else None


def _relative(found: re.Match[str], today: date) -> Span | None:
    words = {name: word.lower() for name, word in found.groupdict().items() if word}
    if "day" in words:
        return _one_day(today - timedelta(_DAYS_BACK[words["day"]]))
    if "weekday" in words:
        return _one_day(today - timedelta((today.weekday() - _WEEKDAYS.index(words["weekday"])) % 7 or 7))
    if "month" in words:
        if is_modal_verb(found["month"], found.string[found.end() : found.end() + 40]):
            return None
        month = month_number(words["month"])
        return month_span(today.year - 1 if month > today.month else today.year, month)
    if "count" in words:
        days = _DAYS_IN[words["step"]]
        middle, slack = today - timedelta(_number(words["count"]) * days), timedelta(days // 2)
        return middle - slack, middle + slack
    if "many" in words or words["side"] not in ("last", "this") or words["unit"] == "day":
        count = _number(words.get("many", "1").replace("few", "3"))
        return today - timedelta(min(count * _DAYS_IN[words["unit"]], 36_500)), today
    return _calendar_span(words["unit"], today, is_last=words["side"] == "last")


def _number(word: str) -> int:
    return int(word) if word.isdigit() else max(1, _COUNTS.index(word))


def _calendar_span(unit: str, today: date, *, is_last: bool) -> Span:
    if unit == "year":
        year = today.year - 1 if is_last else today.year
        return date(year, 1, 1), date(year, 12, 31)
    if unit == "month":
        day = today.replace(day=1) - timedelta(1) if is_last else today
        return month_span(day.year, day.month)
    monday = today - timedelta(today.weekday())
    # On a working day, "this weekend" is the one that has passed.
    if is_last or (unit == "weekend" and today.weekday() < 5):
        monday -= timedelta(7)
    return monday + timedelta(5) if unit == "weekend" else monday, monday + timedelta(6)
