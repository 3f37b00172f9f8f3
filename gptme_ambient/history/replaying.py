"""A past conversation as the events that its hooks would have told of."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..hosts.events import CommandRan, Prompted
from ..hosts.steps import Step
from .current import CurrentConversation
from .records import Record
from .store import RecordStore


class PastConversation(CurrentConversation):
    """A conversation at one of its steps, which knows only the history from before it began."""

    def __init__(self, record: Record, steps: Sequence[Step], position: int) -> None:
        super().__init__()
        self.key, self.family, self.until = record.key, record.family, record.steps[0].time
        self._steps, self._position = steps, position

    def now(self) -> float:
        return self._steps[self._position].time

    def branch(self, workspace: Path) -> str:
        return self._steps[self._position].branch

    def latest_steps(self) -> Sequence[Step]:
        return self._steps[: self._position]


def events_of(store: RecordStore, record: Record) -> Iterator[tuple[Prompted | CommandRan, PastConversation]]:
    """A record has only the telling lines of a command's output, so the transcript is read while there is one."""
    transcript = store.host.transcript_at(record.transcript) if record.transcript else None
    steps = store.host.read(transcript, lambda step: step, None).steps if transcript else record.steps
    if not any(step.branch for step in steps):  # The host does not note it, and the record has it from git.
        branches = {step.time: step.branch for step in record.steps}
        steps = [step._replace(branch=branches.get(round(step.time, 1), "")) for step in steps]
    answered = {turn.first for turn in record._replace(steps=steps).turns() if len(turn.steps) > 1}
    for position, step in enumerate(steps):
        if (step.kind == "request" and position in answered) or step.kind == "remark":
            yield Prompted(step.text, str(position)), PastConversation(record, steps, position)
        elif step.kind == "command" and step.result in ("passed", "failed"):
            output = f"{step.error}\n{step.output}".strip()
            yield CommandRan(step.text, output, step.status), PastConversation(record, steps, position)
