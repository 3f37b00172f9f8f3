"""The parts of a conversation that a delivery can name: its remedies, and the passages that are quoted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..history.passages import passage_id, passages_of
from ..history.records import Record
from ..text.quoting import one_line
from .failures import Failure, failures_of


class Part(NamedTuple):
    id: str
    """This follows the conversation's id and a colon. The same words have the same id in any conversation."""
    kind: str
    text: str
    """The passage, or what worked."""
    time: float
    turn: str
    context: list[str]
    """Paragraphs on what was going on."""


def parts_named(record: Record, id: str) -> Iterator[Part]:
    for turn in record.turns():
        failed = ""
        for step in turn.steps:
            failed = f"`{one_line(step.text, 200)}`\n{step.error or step.output}" if step.result == "failed" else failed
            for passage in (passage for passage in passages_of(step) if passage_id(passage) == id):
                speaker = "The agent said" if step.kind == "reply" else "The user said"
                facts = {"Request": one_line(turn.request, 400), "Last failure": failed, speaker: step.text}
                yield Part(id, "quote", passage, step.time, turn.id, _paragraphs(facts))
    answered = (failure for failure in failures_of(record) if failure.remedy or failure.objection)
    yield from (_of_failure(failure) for failure in answered if failure.id == id)


def _of_failure(failure: Failure) -> Part:
    remedy, objection = failure.remedy, failure.objection
    facts = {
        "Command": failure.command,
        "Error": failure.error,
        "What worked": remedy.in_words(failure.command) if remedy else "",
        "The agent said": remedy.reason if remedy else "",
        "The user objected to": f"{objection.to}: {objection.words}".rstrip(": ") if objection else "",
    }
    text = facts["What worked"] or failure.error
    return Part(failure.id, "remedy", text, failure.time, failure.turn, _paragraphs(facts))


def _paragraphs(facts: dict[str, str]) -> list[str]:
    return [f"{label}: {text}" for label, text in facts.items() if text]
