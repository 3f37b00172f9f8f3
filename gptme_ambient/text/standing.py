"""Whether a note or a memory still holds, going by its header."""

import re
from datetime import date

from .dates import parse_date
from .values import Fields, field_text, text_of, truth_of, values_named

_WITHDRAWN = (
    r"(?i)\W*(?:superseded|historical|deprecated|obsolete|archived|retired|withdrawn|outdated|expired|replaced"
    r"|revoked|retracted|rejected|inactive|disabled)\b"
)
_FLAGS = ("archived", "deprecated")
WITHDRAWING_FIELDS = ("status", "superseded_by", *_FLAGS)
EXPIRY_FIELDS = tuple(
    "expires_at expires expires_on expire_at expiry expiry_date expiration expiration_date "
    "valid_until valid_through valid_to".split()
)


def is_withdrawn(fields: Fields) -> bool:
    """Whether it was superseded, archived or the like."""
    status = field_text(fields, "status")
    # gptme gives a lesson, which has `match`, only while it is active.
    is_idle_lesson = isinstance(fields.get("match"), dict) and status.lower() not in ("", "active")
    successors = (value for value in values_named(fields, "superseded_by") if value)
    return (
        bool(re.match(_WITHDRAWN, status))
        or is_idle_lesson
        or any(map(truth_of, values_named(fields, *_FLAGS)))
        or any(text_of(value).lower() not in ("null", "~", "none", "false") for value in successors)
    )


def last_valid_day(fields: Fields) -> date | None:
    """Return the last day on which it holds, if its header names one."""
    return parse_date(field_text(fields, *EXPIRY_FIELDS))
