"""What a conversation later changed about the outcome of an earlier turn."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..hosts.steps import USERS_KINDS
from ..language.topics import subject_terms
from ..text.patterns import compiled
from ..text.prose import prose_of
from .episodes import closing_reply
from .records import Turn

# A request and a reply state their subject at the start, and a statement is a sentence or a few short ones.
_REQUEST_CHARS, _OUTCOME_CHARS, _STATEMENT_CHARS = 100, 600, 240
# This much of their terms (Dice's coefficient) ties a statement to an outcome, if it undoes something or tells news.
_SHARED_IF_UNDOING, _SHARED_IF_NEWS = 0.12, 0.2
# A term that more of a conversation's outcomes hold is its general subject, and ties no two of them together.
_MOST_OUTCOMES = 3

_UNDOES = (
    r"\b(?:instead|no longer|any ?more|after all|in favou?r of|dropped|ditched|abandoned|scrapped|replace[ds]?|swapped"
    r"|revert(?:ed)?|reversed|undid|undone|(?:rolled|went|changed|moved|switched) back|backed out|gave up|removed"
    r"|(?:took|ripped) .{0,30}out|(?:switch|switched|moved|changed|migrated|renamed|raised|lowered|increased|reduced"
    r"|bumped) .{0,60}\bto|superseded|(?:was|were) (?:wrong|mistaken|incorrect)|correction|turn(?:s|ed) out"
    r"|scratch that|(?:was|is)(?: not|n['’]t) the)\b"
)
_SENTENCE_END = r"(?<=[.!?]) "
_TELLS_NEWS = r"\b(?:now|actually)\b"
_ONLY_CONSIDERS = r"\b(?:if|would|could|should|might|want)\b|\?$"
# This finds the name of what was given up, as in "dropped Pillow" or "instead of `npm`".
_GIVEN_UP = r"(?i:dropped|ditched|abandoned|replaced|swapped|reverted|instead of|switched from) (`[^`]+`|[A-Z]\S+)"


class Statement(NamedTuple):
    text: str
    turn: str
    """This is the id of the turn in which it was said."""
    terms: set[str]
    given_up: set[str]
    is_undoing: bool


def reversals_of(turns: Sequence[Turn]) -> dict[str, list[Statement]]:
    """Map a turn's id to what later turns changed about its outcome: the last undoing, and any news after that."""
    if len(turns) < 2:
        return {}
    replies = [prose_of(closing_reply(turn)) for turn in turns]
    outcomes = [
        subject_terms(f"{turn.request[:_REQUEST_CHARS]} {reply[:_OUTCOME_CHARS]}")
        for turn, reply in zip(turns, replies, strict=True)
    ]
    spread = Counter(term for terms in outcomes for term in terms)
    general = {term for term, count in spread.items() if count > _MOST_OUTCOMES}
    found: dict[str, list[Statement]] = {}
    later: list[Statement] = []
    for turn, reply, terms in reversed(list(zip(turns, replies, outcomes, strict=True))):
        changes = [statement for statement in later if _is_about(statement, terms, general)]
        last_undoing = [statement for statement in changes if statement.is_undoing][:1]
        news = [statement for statement in changes[:1] if statement not in last_undoing]
        found[turn.id] = last_undoing + news
        later += _statements(turn, reply)
    return found


def _statements(turn: Turn, reply: str) -> list[Statement]:
    """The user's own words count only where the reply states no change, as when it is a bare "Done"."""
    told = [part for part in _parts(reply) if _states(_UNDOES, part) or _states(_TELLS_NEWS, part)]
    said = (step.text for step in turn.steps if step.kind in USERS_KINDS and len(step.text) <= _STATEMENT_CHARS)
    asked = [" ".join(text.split()) for text in said if compiled(_UNDOES).search(text.lower()) and text[-1:] != "?"]
    if told:
        return [_statement(text, text, turn, is_undoing=_states(_UNDOES, text)) for text in told]
    return [_statement(f"the user said “{text}”", text, turn, is_undoing=True) for text in asked]


def _statement(shown: str, words: str, turn: Turn, *, is_undoing: bool) -> Statement:
    given_up = subject_terms(" ".join(compiled(_GIVEN_UP).findall(words)))
    return Statement(shown, turn.id, subject_terms(words), given_up, is_undoing)


def _parts(text: str, bounds: Sequence[str] = (r"\n", _SENTENCE_END)) -> Iterator[str]:
    """Yield the whole text if it is short, or else its short lines and sentences."""
    if len(text) <= _STATEMENT_CHARS:
        yield " ".join(text.split())
    elif bounds:
        for part in re.split(bounds[0], text):
            yield from _parts(part, bounds[1:])


def _states(cue: str, text: str) -> bool:
    """Whether the cue stands in a sentence that tells a fact, unlike a question or a proposal."""
    if not compiled(cue).search(text := text.lower()):
        return False
    sentences = compiled(_SENTENCE_END).split(text)
    return any(compiled(cue).search(one) and not compiled(_ONLY_CONSIDERS).search(one) for one in sentences)


def _is_about(statement: Statement, terms: set[str], general: set[str]) -> bool:
    least = _SHARED_IF_UNDOING if statement.is_undoing else _SHARED_IF_NEWS
    is_alike = 2 * len((statement.terms & terms) - general) > least * (len(statement.terms) + len(terms))
    return is_alike or bool(statement.given_up and statement.given_up <= terms)
