"""Step 2: running the finders of a moment side by side, each kept from the faults of the others.

Most events get nothing and must not wait for imports, so the finders that search an index are loaded only when needed.
"""

from collections.abc import Callable, Iterable, Sequence

from ..errors import AmbientError, Fault
from ..history.announcing import announce
from ..store.background import Deadline, Job
from ..text.items import Item
from .choosing import not_forgotten
from .cued import cued_memories
from .moment import Moment

Finder = Callable[[Moment], Iterable[Item]]

# MEMORY.md takes milliseconds to read and must always arrive. This is for a disk that has stopped answering.
_MEMORY_SECONDS = 3.0


def find(moment: Moment) -> list[Item]:
    """Return all that might be given, in the order in which it would be read."""
    cued: list[Item] = []
    is_off = moment.kind == "turn" and moment.project.settings.per_turn is False
    if not (is_off or moment.current.until):  # A replay lies in the past, when the memories were not what they are now.
        with moment.catch_fault("cues"):
            cued = cued_memories(moment)
    finders, deadline = _finders_for(moment), moment.project.deadline
    items = []
    if first := finders.pop("MEMORY.md", None):  # It is read before any other finder can slow it.
        items += _result_of(_start(first, moment), "MEMORY.md", moment, deadline.at_least(_MEMORY_SECONDS))
    items += cued
    for part, job in {part: _start(finder, moment) for part, finder in finders.items()}.items():
        items += _result_of(job, part, moment, deadline)
    if moment.library:
        moment.faults += moment.library.faults
    return items


def follow_up(moment: Moment, given: Sequence[Item]) -> str:
    """Do the upkeep that follows a stored delivery. Returns what the user must be told, if anything."""
    notices = []
    if moment.library and moment.conversation.is_recorded:
        if moment.kind == "opening":
            from .briefing import after_opening

            notices += after_opening(moment, given)
        if moment.kind == "opening" or given:
            with moment.catch_fault("database"):
                notices.append(announce(moment.project, moment.library.conversation_counts()))
    return "\n".join(filter(None, notices))


def _finders_for(moment: Moment) -> dict[str, Finder]:
    settings, state = moment.project.settings, moment.state
    has_room = state.tokens < settings.conversation_budget
    wants_notes = moment.kind == "task" or (moment.kind == "turn" and (state.wants_topic or settings.per_turn))
    if moment.is_briefing or (wants_notes and has_room):
        from .briefing import finders_for

        return finders_for(moment)
    wants_remedy = moment.kind == "failure" and settings.on_failure and not not_forgotten(moment.covered_by, moment)
    if wants_remedy and has_room and not state.lacks_index:
        from .failures import finders_for

        return finders_for(moment)
    return {}


def _start(finder: Finder, moment: Moment) -> Job[list[Item]]:
    return Job(lambda: list(finder(moment)))


def _result_of(job: Job[list[Item]], part: str, moment: Moment, deadline: Deadline) -> list[Item]:
    try:
        return job.result(deadline)
    except AmbientError as error:
        moment.faults.append(Fault.of(part, error))
        return []
