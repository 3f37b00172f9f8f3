"""Where a conversation left each branch that it worked on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..language.topics import subject_terms
from .episodes import closing_reply, is_side_question, where_it_stopped
from .records import Record, Turn
from .titles import title_of

_MAX_REPLY_CHARS = 3_000


class Recap(NamedTuple):
    branch: str
    subject: str
    """The first request on the branch that names one."""
    reply: str
    """The closing words of the last turn that did more than a chore."""
    time: float
    turn: str


def recap_tag(branch: str) -> str:
    return f"recap:{branch}"


def recaps_of(record: Record) -> Iterator[Recap]:
    if is_side_question(record):
        return
    by_branch: dict[str, list[Turn]] = {}
    for turn in record.turns():
        if (turn.texts("reply") or where_it_stopped(turn, "")) and turn.steps[-1].branch:
            by_branch.setdefault(turn.steps[-1].branch, []).append(turn)
    for branch, turns in by_branch.items():
        requests = [turn.request for turn in turns if turn.request]
        subject = title_of(next(filter(subject_terms, requests), "") or next(iter(requests), ""))
        last = next((turn for turn in reversed(turns) if turn.texts("edit") or subject_terms(turn.request)), turns[-1])
        reply = f"{closing_reply(last)}\n{where_it_stopped(last, subject)}".strip()
        if len(reply) > _MAX_REPLY_CHARS:
            reply = f"{reply[: _MAX_REPLY_CHARS // 2]}\n{reply[-_MAX_REPLY_CHARS // 2 :].partition(chr(10))[2]}"
        yield Recap(branch, subject, reply, turns[-1].steps[-1].time, last.id)
