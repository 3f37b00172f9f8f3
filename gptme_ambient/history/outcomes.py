"""Whether a command failed, and the few lines of its output that tell how."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..text.cleaning import clean
from .error_lines import error_of
from .shell import parse

_MAX_LINES, _MAX_LINE_CHARS = 4, 160
_SEARCHED_CHARS = 12_000
_ENDING_CHARS = 1_000
_TELLING = r"(?i)\b(?:fail(?:ed|ure|ing)?|errors?|panic|fatal)\b|[✗✘×]"


class Outcome(NamedTuple):
    has_failed: bool = False
    error: str = ""
    """The lines that state the error, redacted. An ordinary failing test has none."""
    lines: str = ""
    """Other lines that tell of the failure, such as the names of failed tests. They are redacted too."""


def outcome_of(command: str, output: str, status: int | None) -> Outcome:
    """A pipe or a fallback hides the exit status, and then the end of the output decides."""
    if status:
        error = error_of(output)
    elif (status is None or "|" in command) and output.strip() and parse(command).words:
        error = error_of(output[-_ENDING_CHARS:], is_known_to_fail=False)
        if not error:
            return Outcome()
    else:
        return Outcome()
    telling = (line.strip() for line in clean(output[-_SEARCHED_CHARS:]).split("\n") if re.search(_TELLING, line))
    lines = [line[:_MAX_LINE_CHARS] for line in dict.fromkeys(telling) if line not in error]
    return Outcome(True, error, "\n".join(lines[:_MAX_LINES]))
