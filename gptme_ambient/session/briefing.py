"""The finders for an opening, for a later prompt or a task that gets notes, and for a briefing that is given again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from ..errors import Fault
from ..history.stores import host_problems
from ..hosts.instructions import instructions_text
from ..hosts.registry import HOST_NAMES, host_named
from ..index.freshness import start_builder
from ..learn.states import NEWS
from ..memory.index_file import read_indexes
from ..preflight.block import render_handoffs
from ..preflight.scan import pending_handoffs
from ..project import Project
from ..project.places import claim
from ..recall.library import Library
from ..recall.lookup import Lookup
from ..recall.notes import NoteFinder
from ..recall.prompt_history import PromptHistory, record_session
from ..recall.prompts import opening_text
from ..recall.recaps import recap_of
from ..recall.selection import Request, request_of
from ..remedies.recurring import problem_items
from ..sync.syncing import WHAT_LEAVES, is_sync_due, sync_status
from ..text.items import CUED_KINDS, Item
from .moment import Moment

QUERY_VARIABLE = "GPTME_AMBIENT_QUERY"

_LATER_NOTE_TOKENS = 200
# Under a host's limit, the handoffs may take this share.
_HANDOFFS_SHARE = 0.25


def finders_for(moment: Moment) -> dict[str, Callable[[Moment], Iterable[Item]]]:
    project, conversation = moment.project, moment.conversation
    library = moment.library = Library(project, moment.freshness, moment.current)
    if not moment.is_briefing:
        return {"recall": partial(_later_notes, library)}
    # A replay lies in the past, when MEMORY.md and the handoffs were not what they are now.
    finders: dict[str, Callable[[Moment], Iterable[Item]]]
    finders = {} if moment.current.until else {"MEMORY.md": _memory_index, "preflight": _handoffs}
    if moment.kind == "compaction":
        return finders | {"recall": partial(_still_standing, library)}
    if conversation.is_recorded and moment.current.name:
        with moment.catch_fault("database"):
            claim(project, conversation.host, moment.current.name, conversation.transcript)
    return finders | {"recall": partial(_opening_notes, library), "history": partial(_from_history, library)}


def after_opening(moment: Moment, given: Sequence[Item]) -> list[str]:
    """Note the opening in the prompt history and start the background work. Returns lines for the user."""
    project, notices = moment.project, []
    if any(fault.kind == "model missing" for fault in moment.faults):
        start_builder(project, "model")
    if is_sync_due(project):
        start_builder(project, "sync")
    if moment.library:
        moment.library.documents.refresh_in_background()
    with moment.catch_fault("database"):
        shown = [item.details["path"] for item in given if item.kind == "notes"]
        record_session(project, opening_text(moment.prompt), moment.query, shown)
        notices.append(project.take_notice())
        if project.settings.learn_with and not moment.conversation.is_unattended and project.read_state(NEWS):
            from ..learn.standing import take_news

            notices.append(take_news(project))
        # A sync behind a session has no terminal, so the project's first session says what leaves the machine.
        folder = project.settings.sync_folder and sync_status(project).background_folder
        if folder and f"sync with {folder}" not in project.read_state("announced"):
            project.update_state("announced", {f"sync with {folder}": True})
            notices.append(f"These now go to {folder}: {WHAT_LEAVES}.")
    return notices


def warm_up(project: Project) -> None:
    """Load the models and the parsers that an opening needs, while a host is still starting."""
    NoteFinder(Library(project)).ranker.prepare(None, downloads=False)
    pending_handoffs(project)


def _memory_index(moment: Moment) -> Iterator[Item]:
    block, problems = read_indexes(moment.project, moment.conversation.given, moment.conversation.loaded)
    moment.faults += (Fault("MEMORY.md", problem) for problem in problems)
    moment.render_index = block.render
    if text := block.render():
        yield Item("index", "", moment.project.today, text)


def _handoffs(moment: Moment) -> Iterator[Item]:
    project, max_bytes = moment.project, moment.conversation.max_bytes
    pending = pending_handoffs(project, is_session=moment.conversation.is_recorded)
    limit = min(project.settings.pending_limit or len(pending), len(pending))
    text = render_handoffs(pending, limit, project.today)
    while max_bytes and limit > 1 and len(text.encode()) > max_bytes * _HANDOFFS_SHARE:
        limit = limit * 3 // 4
        text = render_handoffs(pending, limit, project.today)
    if pending:
        details = {"handoffs": len(pending), "handoff_ids": [handoff.id for handoff in pending[:limit]]}
        yield Item("handoffs", "", project.today, text, details=details)


def _opening_notes(library: Library, moment: Moment) -> Iterator[Item]:
    project = moment.project
    moment.faults += (Fault("settings", problem) for problem in (*project.problems, *host_problems(project)))
    task = project.environment.get(QUERY_VARIABLE)
    history = PromptHistory() if task else PromptHistory.load(project)
    recalled = NoteFinder(library).at_opening(task or moment.prompt, history, _request(moment))
    moment.has_topic, moment.query = recalled.has_topic, recalled.queries[0].text if recalled.is_from_prompt else ""
    moment.faults += recalled.faults
    return recalled.as_items()


def _later_notes(library: Library, moment: Moment) -> Iterator[Item]:
    request = _request(moment)
    if moment.task:
        recalled = NoteFinder(library).for_task(moment.task, request)
    else:
        if not moment.state.wants_topic:
            request = request._replace(results=min(1, request.results), tokens=min(_LATER_NOTE_TOKENS, request.tokens))
        recalled = NoteFinder(library).at_later_prompt(moment.prompt, request)
        moment.has_topic = recalled.has_topic
    moment.faults += recalled.faults
    return recalled.as_items()


def _request(moment: Moment) -> Request:
    request = request_of(moment.project)
    return request._replace(
        tokens=moment.room,
        scope=request.scope._replace(before=moment.current.until),
        excluded_paths=frozenset(item.details["path"] for item in moment.known_items if item.kind == "notes"),
        known_text=moment.conversation.given,
        is_unasked=True,
    )


def _from_history(library: Library, moment: Moment) -> Iterator[Item]:
    """Find the problems that keep recurring, and where the branch was left."""
    settings = moment.project.settings
    if not (library.history.sources and settings.max_results):
        return
    if settings.on_failure:
        yield from problem_items(library.remedies, _written_down(moment))
    if branch := moment.current.work_branch(moment.project.workspace):
        yield from recap_of(branch, library.history, library.filter)


def _written_down(moment: Moment) -> str:
    """Gather what the agent is told anyway. With no host, the instructions of any host count."""
    project, conversation = moment.project, moment.conversation
    hosts = [conversation.host] if conversation.host in HOST_NAMES else HOST_NAMES
    files = [file for host in hosts for file in host_named(host).instruction_files(project.workspace)]
    instructions = instructions_text([*files, *conversation.loaded], project.environment, project.workspace)
    return "\n".join([moment.render_index(None), conversation.given, instructions])


def _still_standing(library: Library, moment: Moment) -> Iterator[Item]:
    """Find what the opening recalled, less what has been forgotten or deleted since."""
    lookup = Lookup(library)
    lasting = (given.item for given in moment.state.given if given.is_lasting and given.item.kind not in CUED_KINDS)
    return filter(lookup.still_holds, lasting)
