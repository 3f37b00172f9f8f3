"""The error that is being looked up."""

from __future__ import annotations

from typing import NamedTuple

from ..history.outcomes import Outcome, outcome_of
from ..text.cleaning import clean
from .signatures import sign

_MAX_CHARS = 20_000


class Error(NamedTuple):
    """A failed command, redacted."""

    command: str = ""
    statement: str = ""
    signature: str = ""
    """Empty where there is nothing to look up, as for an ordinary failing test."""
    is_by_hand: bool = False
    """Whether someone typed it, and so may have given only a part."""
    others: tuple[str, ...] = ()
    """The other errors in the same output."""


def error_of_outcome(command: str, outcome: Outcome) -> Error:
    if not outcome.error:
        return Error()
    command = clean(command[:_MAX_CHARS])
    return Error(command, outcome.error, sign(command, outcome.error), others=outcome.other_errors)


def error_in(command: str, output: str, status: int | None = 1) -> Error:
    return error_of_outcome(command, outcome_of(command, output, status))


def typed_error(command: str, text: str) -> Error:
    """What a person gives as an error is taken for one, however it reads."""
    command, outcome = clean(command[:_MAX_CHARS]), outcome_of(command, text, 1)
    statement = outcome.error or clean(text[-_MAX_CHARS:]).strip()[-300:]
    return Error(command, statement, sign(command, statement), is_by_hand=True, others=outcome.other_errors)
