"""The parts of a briefing, each kept from the faults of the others."""

from __future__ import annotations

from collections.abc import Callable, Collection
from datetime import date
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..background import Deadline, Job
from ..errors import AmbientError, Fault
from ..evidence.log import last_session_day
from ..memory.index_block import IndexBlock
from ..memory.index_file import read_indexes
from ..preflight.block import Handoff, render_handoffs
from ..preflight.scan import pending_handoffs
from ..project import Project
from ..recall.moments.finder import Found
from ..recall.recaller import Recalled
from ..recall.recurring import ProblemList

Part = TypeVar("Part")

# Under a host's limit, recall and the handoffs may take these shares. MEMORY.md gets the rest.
_RECALL_SHARE, _HANDOFFS_SHARE = 0.5, 0.25
_BYTES_A_TOKEN = 4
# MEMORY.md takes milliseconds to read. This is for a disk that has stopped answering.
_MEMORY_SECONDS = 3.0


class BriefingContext(NamedTuple):
    """What a conversation has already, and can take. A preview has none of it."""

    given: str = ""
    loaded: Collection[Path] = ()
    max_bytes: int | None = None
    is_session: bool = False
    is_replay: bool = False
    """Whether it lies in the past, when MEMORY.md and the handoffs were not what they are now."""
    shown: frozenset[str] = frozenset()
    """The paths of excerpts that it was given lately."""
    host: str = ""

    def recall_tokens(self, wanted: int) -> int:
        return min(wanted, int(self.max_bytes * _RECALL_SHARE / _BYTES_A_TOKEN)) if self.max_bytes else wanted


class Briefing(NamedTuple):
    memory: str
    pending: int
    handoffs: str
    recalled: Recalled
    problems: ProblemList
    found: Found
    faults: tuple[Fault, ...]
    handoff_ids: tuple[str, ...] = ()
    """These are the ids of the handoffs that it lists."""

    @property
    def text(self) -> str:
        # What changes least comes first, for the provider's prompt cache.
        return "\n\n".join(filter(None, (self.memory, self.handoffs, self.recalled_text)))

    @property
    def recalled_text(self) -> str:
        """The part that a holdout withholds."""
        return "\n\n".join(filter(None, (self.recalled.block, self.problems.block, self.found.block)))

    def without_recall(self) -> Briefing:
        return self._replace(recalled=Recalled(), problems=ProblemList(), found=Found())


def scan_handoffs(project: Project, since: date | None = None, *, is_session: bool = False) -> list[Handoff]:
    return pending_handoffs(project, since, last_session_day(project), is_session=is_session)


def assemble(
    project: Project,
    context: BriefingContext,
    recall: Callable[[], Recalled],
    find: Callable[[Recalled, str], tuple[ProblemList, Found]],
    deadline: Deadline,
) -> Briefing:
    """`find` gives what earlier conversations add to the recalled block and to MEMORY.md."""
    faults: list[Fault] = []

    def outcome(name: str, job: Job[Part], nothing: Part, until: Deadline = deadline) -> Part:
        try:
            return job.result(until)
        except AmbientError as error:
            faults.append(Fault.of(name, error))
            return nothing

    indexes, pending = IndexBlock(), list[Handoff]()
    if not context.is_replay:
        # It must always arrive, so it is read before any other part can slow it, and even if the deadline has passed.
        reading = Job(read_indexes, project, context.given, context.loaded)
        indexes, problems = outcome("MEMORY.md", reading, (indexes, []), deadline.at_least(_MEMORY_SECONDS))
        faults += (Fault("MEMORY.md", problem) for problem in problems)
    memory, recalling = indexes.render(), Job(recall)
    if not context.is_replay:
        pending = outcome("preflight", Job(scan_handoffs, project, is_session=context.is_session), [])
    recalled = outcome("recall", recalling, Recalled())
    listed, found = outcome("findings", Job(find, recalled, memory), (ProblemList(), Found()))
    handoffs = _handoffs(project, pending, context.max_bytes)
    briefing = Briefing(memory, len(pending), handoffs, recalled, listed, found, (*faults, *recalled.faults))
    briefing = briefing._replace(handoff_ids=tuple(item.id for item in pending if f"- [{item.id}] " in handoffs))
    if context.max_bytes is None or len(briefing.text.encode()) <= context.max_bytes:
        return briefing
    room = context.max_bytes - len(briefing._replace(memory="\n").text.encode())
    return briefing._replace(memory=indexes.render(room))


def _handoffs(project: Project, pending: list[Handoff], max_bytes: int | None) -> str:
    limit = min(project.settings.pending_limit or len(pending), len(pending))
    block = render_handoffs(pending, limit, project.today)
    while max_bytes and limit > 1 and len(block.encode()) > max_bytes * _HANDOFFS_SHARE:
        limit = limit * 3 // 4
        block = render_handoffs(pending, limit, project.today)
    return block
