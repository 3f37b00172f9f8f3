"""The parts of a conversation that a delivery can name: its findings and its remedies."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..history.findings import Finding, findings_of
from ..history.records import Record
from ..history.remedies import Failure, failures_of
from ..hosts.steps import USERS_KINDS
from ..text.quoting import one_line

FINDING, REMEDY = "finding", "remedy"

_AROUND_CHARS = 3_000


class Part(NamedTuple):
    id: str
    """What follows the conversation's id and a colon. The same words have the same id in any conversation."""
    kind: str
    text: str
    """The finding, or what worked."""
    time: float
    turn: str
    context: list[str]
    """Paragraphs on what was going on."""


def split_name(name: str) -> tuple[str, str]:
    """The conversation's id and the part's. The second is empty for any other name."""
    found = re.fullmatch(r"(.+):([0-9a-f]{5})", name.strip())
    return (found[1], found[2]) if found else (name, "")


def parts_named(record: Record, id: str) -> Iterator[Part]:
    yield from (_of_finding(record, finding) for finding in findings_of(record) if finding.id == id)
    answered = (failure for failure in failures_of(record) if failure.remedy or failure.objection)
    yield from (_of_failure(failure) for failure in answered if failure.id == id)


def _of_finding(record: Record, finding: Finding) -> Part:
    turn = next((turn for turn in record.turns() if turn.id == finding.turn), None)
    steps = turn.steps if turn else ()
    said = next((step.text for step in steps if (step.time, step.kind) == (finding.time, finding.kind)), "")
    outcome = turn.texts("reply")[-1:] if turn else []
    facts = {
        "Request": one_line(turn.request, 400) if turn and turn.request != said else "",
        "Branch": finding.branch,
        "Files": ", ".join(finding.files),
        "Last command": one_line(finding.command, 200),
        "Last error": one_line(finding.error.partition("\n")[0], 200),
        "The user said" if finding.kind in USERS_KINDS else "The agent said": _around(said, finding.text),
        "The turn ended with": outcome[0][:_AROUND_CHARS] if outcome not in ([], [said]) else "",
    }
    context = [f"{label}: {text}" for label, text in facts.items() if text]
    return Part(finding.id, FINDING, finding.text, finding.time, finding.turn, context)


def _of_failure(failure: Failure) -> Part:
    remedy, objection = failure.remedy, failure.objection
    facts = {
        "Command": failure.command,
        "Error": failure.error,
        "What worked": remedy.in_words(failure.command) if remedy else "",
        "The agent said": remedy.reason if remedy else "",
        "The user objected to": f"{objection.to}: {objection.words}".rstrip(": ") if objection else "",
    }
    context = [f"{label}: {text}" for label, text in facts.items() if text]
    return Part(failure.id, REMEDY, facts["What worked"] or failure.error, failure.time, failure.turn, context)


def _around(text: str, passage: str) -> str:
    """A passage has lost its markup, so it is placed by its longest plain phrase."""
    at = text.find(max(re.findall(r"[\w ]+", passage), key=len, default=""))
    start = max(0, at - _AROUND_CHARS // 2)
    end = start + _AROUND_CHARS
    return f"{'…' * bool(start)}{text[start:end]}{'…' * (end < len(text))}" if text else passage
