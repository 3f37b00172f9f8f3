"""Giving "tomorrow" its date, so that a memory still makes sense next month."""

from __future__ import annotations

import re
from datetime import date, timedelta

from ..text.markdown import without_code
from ..text.patterns import compiled

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_DAYS_AWAY = {
    "the day before yesterday": -2,
    "yesterday": -1,
    "today": 0,
    "tonight": 0,
    "the day after tomorrow": 2,
    "tomorrow": 1,
}
_PHRASE = (
    r"""(?ia)(?<![\w/.=#@$"'“‘-])(?:(?P<day>""" + "|".join(_DAYS_AWAY) + r")"
    r"|(?P<side>next|last|this) (?P<weekday>" + "|".join(_WEEKDAYS) + r")"
    r"|(?P<count>\d{1,3}) (?P<unit>day|week)s? ago)"
    r"""(?![\w/="'”’(-]|\.\w|[ ,:(]{0,3}\d{4}-\d\d-\d\d| of\b| week\b)"""
)
# After these words a phrase names some other day, as in "the last Friday" and "a week from tomorrow".
_UNCLEAR_AFTER = r"(?i)\b(?:the|every|each|a|no|(?:days?|weeks?|months?) (?:from|after|before)) $"


def with_dates(text: str, today: date) -> str:
    pieces, kept_from = [], 0
    prose = without_code(text)
    for found in compiled(_PHRASE).finditer(prose):
        if not compiled(_UNCLEAR_AFTER).search(prose[max(0, found.start() - 20) : found.start()]):
            pieces += [text[kept_from : found.end()], f" ({today + timedelta(_days_away(found, today))})"]
            kept_from = found.end()
    return "".join(pieces) + text[kept_from:]


def _days_away(found: re.Match[str], today: date) -> int:
    if found["day"]:
        return _DAYS_AWAY[found["day"].lower()]
    if found["count"]:
        return -int(found["count"]) * (7 if found["unit"].lower() == "week" else 1)
    ahead = (_WEEKDAYS.index(found["weekday"].lower()) - today.weekday()) % 7
    return {"this": ahead, "next": ahead or 7, "last": ahead - 7}[found["side"].lower()]
