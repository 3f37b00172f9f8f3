"""Whether a command failed, and the few lines of its output that tell how."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .error_lines import SHELL_PREFIX, USAGE, errors_at, has_failed_tests, lines_of, statement_at

_MAX_LINES, _MAX_LINE_CHARS = 4, 160
_OPENING_CHARS, _ENDING_CHARS = 400, 3_000
_TELLING = r"(?i)\b(?:fail(?:ed|ure|ing)?|errors?|panic|fatal)\b|[✗✘×]"
# Output with none of these is passed over without a regular expression, as most is.
_CLUES = (
    *("err", "fail", "fatal", "panic", "exception", "not ", "n't ", "no such", "no match", "no module", "no rule"),
    *("illegal", "invalid", "unknown", "unrecogni", "undefined", "unable", "denied", "refused", "rejected", "missing"),
    *("usage:", "already", "is locked", "no space", "fault", "must be set", "unbound", "×", "✖", "✘"),
)
_COMPLAINTS = (
    *("illegal ", "invalid ", "unknown ", "unrecogni", "not found", "no such", "no match", "denied", "cannot "),
    *("could not", "fatal:", "error:", "parse error"),
)
_WENT_WELL = (
    r"\b0 (?:fail\w*|errors?)\b|\b[1-9]\d* (?:\w+ )?pass(?:ed|ing)?\b|^(?:ok|pass)\b|test result: ok|failures: 0"
    r"|\b(?:built|compiled|done|finished|ready|completed?)(?: \S+){0,6} in \d|(?<!un)success|succeeded|^done\b"
    r"|^added \d+ package|no issues|all .{0,20}passed|^\[\S+ [0-9a-f]{7,}\] "
)


class Outcome(NamedTuple):
    has_failed: bool = False
    error: str = ""
    """The lines that state the error, redacted. An ordinary failing test has none."""
    lines: str = ""
    """Other lines that tell of the failure, such as the names of failed tests. They are redacted too."""
    other_errors: tuple[str, ...] = ()
    """The other errors that the output states, such as a formatter's after a linter's. They are redacted too."""


def outcome_of(command: str, output: str, status: int | None) -> Outcome:
    """A pipe, a fallback or a later command hides the exit status, and then the output decides."""
    if status:
        lines = lines_of(output)
        return _failure(lines, errors_at(lines, is_known_to_fail=True))
    if status == 0 and not any(operator in command.strip() for operator in "|;\n"):
        return Outcome()
    ends = _ends_of(output)
    lowered = ends.lower()
    if not any(clue in lowered for clue in _CLUES):
        return Outcome()
    from ..text.shell import parse  # Every hook loads this module, and few get this far.

    parts = parse(command)
    unchecked = [part for part in parts if status is None or part.hides_status]
    if not unchecked:
        return Outcome()
    if any(part.tool and not (part.only_looks or part.is_muted or part.writes or part.is_piped) for part in unchecked):
        return _hidden_failure(lines_of(ends))
    has_complaint = any(clue in lowered for clue in _COMPLAINTS)
    return _complaint({part.tool for part in parts}, ends) if has_complaint else Outcome()


def _ends_of(output: str) -> str:
    """Whole lines only, since redaction may not know half a secret."""
    if len(output) <= _OPENING_CHARS + _ENDING_CHARS:
        return output
    return output[:_OPENING_CHARS].rpartition("\n")[0] + "\n" + output[-_ENDING_CHARS:].partition("\n")[2]


def _hidden_failure(lines: Sequence[str]) -> Outcome:
    """A run that logged an error and then reported success has passed."""
    found = errors_at(lines, is_known_to_fail=False)
    if has_failed_tests(lines):
        return _failure(lines, found)
    if not found or any(re.search(_WENT_WELL, line.strip().lower()) for line in lines[found[0] + 1 :]):
        return Outcome()
    return _failure(lines, found)


def _complaint(tools: set[str], output: str) -> Outcome:
    """A file or a log that is shown may hold any error. Only the shell's or the program's own, at one end, counts."""
    lines = [line for line in output.split("\n") if line.strip() and not line.startswith(("<", "Output ", "Preview "))]
    for line in [*lines[:1], *lines[-1:]]:
        label, _, message = line.lower().partition(": ")
        is_own = (
            label.rpartition("/")[2] in tools or re.match(SHELL_PREFIX, line) or (label == "fatal" and "git" in tools)
        )
        is_misuse = line is lines[0] and label in ("error", "unknown flag") and re.search(USAGE, line.lower())
        if (is_own and any(clue in message for clue in _COMPLAINTS)) or is_misuse:
            return _failure(lines_of(line), [0]) if lines_of(line) else Outcome()
    return Outcome()


def _failure(lines: Sequence[str], found: Sequence[int]) -> Outcome:
    error, *other_errors = dict.fromkeys(statement_at(lines, at) for at in found) or [""]
    telling = dict.fromkeys(line.strip() for line in lines if re.search(_TELLING, line))
    others = [line[:_MAX_LINE_CHARS] for line in telling if line not in error]
    return Outcome(True, error, "\n".join(others[:_MAX_LINES]), tuple(other_errors))
