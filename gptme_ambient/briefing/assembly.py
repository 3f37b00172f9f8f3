"""The three parts of a briefing, each kept from the faults of the others."""

from __future__ import annotations

from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ..background import Job
from ..errors import AmbientError, Fault
from ..project import Project
from ..recall.recaller import Recalled

if TYPE_CHECKING:
    from ..preflight.block import Handoff

Part = TypeVar("Part")

# Under a host's limit, recall and the handoffs may take these shares. MEMORY.md gets the rest.
_RECALL_SHARE, _HANDOFFS_SHARE = 0.5, 0.25
_BYTES_A_TOKEN = 4


class Occasion(NamedTuple):
    """What a conversation has already, and can take. A preview has none of it."""

    given: str = ""
    loaded: Collection[Path] = ()
    transcript: str = ""
    max_bytes: int | None = None
    is_session: bool = False
    shown: frozenset[str] = frozenset()
    """The paths of excerpts that it was given lately."""
    scan: Job[list[Handoff]] | None = None
    """One that was begun earlier."""

    def recall_tokens(self, wanted: int) -> int:
        return min(wanted, int(self.max_bytes * _RECALL_SHARE / _BYTES_A_TOKEN)) if self.max_bytes else wanted


class Briefing(NamedTuple):
    memory: str
    pending: int
    handoffs: str
    recalled: Recalled
    faults: tuple[Fault, ...]

    @property
    def text(self) -> str:
        # What changes least comes first, for the provider's prompt cache.
        return "\n\n".join(filter(None, (self.memory, self.handoffs, self.recalled.block)))


def scan_handoffs(project: Project, since: date | None = None, *, is_session: bool = False) -> list[Handoff]:
    from ..evidence.log import last_session_day
    from ..preflight.scan import pending_handoffs

    return pending_handoffs(project, since, last_session_day(project), is_session=is_session)


def assemble(project: Project, occasion: Occasion, recall: Job[Recalled], deadline: float | None) -> Briefing:
    faults: list[Fault] = []

    def outcome(name: str, job: Job[Part], nothing: Part) -> Part:
        try:
            return job.result(deadline)
        except AmbientError as error:
            faults.append(Fault.of(name, error))
            return nothing

    indexes = Job(_indexes, project, occasion, None)
    scan = occasion.scan or Job(scan_handoffs, project, is_session=occasion.is_session)
    memory, problems = outcome("MEMORY.md", indexes, ("", []))
    pending = outcome("preflight", scan, [])
    recalled = outcome("recall", recall, Recalled())
    faults += [*(Fault("MEMORY.md", problem) for problem in problems), *recalled.faults]
    briefing = Briefing(memory, len(pending), _handoffs(project, pending, occasion.max_bytes), recalled, tuple(faults))
    if occasion.max_bytes is None:
        return briefing
    if len(briefing.text.encode()) > occasion.max_bytes:
        room = occasion.max_bytes - len(briefing._replace(memory="\n").text.encode())
        briefing = briefing._replace(memory=outcome("MEMORY.md", Job(_indexes, project, occasion, room), ("", []))[0])
    return briefing


def _indexes(project: Project, occasion: Occasion, max_bytes: int | None) -> tuple[str, list[str]]:
    from ..memory.index_file import render_indexes

    return render_indexes(project, occasion.given, occasion.loaded, max_bytes)


def _handoffs(project: Project, pending: list[Handoff], max_bytes: int | None) -> str:
    from ..preflight.block import render_handoffs

    limit = min(project.settings.pending_limit or len(pending), len(pending))
    block = render_handoffs(pending, limit, project.today)
    while max_bytes and limit > 1 and len(block.encode()) > max_bytes * _HANDOFFS_SHARE:
        limit = limit * 3 // 4
        block = render_handoffs(pending, limit, project.today)
    return block
