"""One sync with a shared folder, by hand or behind a session."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, describe
from ..history.forgotten import editing_forgotten
from ..history.leftovers import remove_temporary_files
from ..history.record_files import kept_folder, record_files, summaries
from ..history.removal import finish_erasing
from ..history.stores import keep_up_records, read_hosts
from ..hosts.registry import HOST_NAMES
from ..memory.change import changing
from ..memory.folders import is_in_git_tree, own_folder
from ..preflight.dismissals import editing_dismissals
from ..project import Project
from ..project.folders import SYNC_LOCK, readable
from ..project.opt_out import opted_out_in
from ..store.files import BusyError, locked
from ..text.quoting import counted
from .folder import SharedFolder
from .former_names import erase_under_former_names, note_erased_after_adopt
from .index import IndexSync
from .items import ItemSync
from .marks import Dismissals, ErasedMarks, ForgottenMarks
from .memories import Memories, synced_folders
from .records import Progress, RecordSync
from .state import SyncState, load_state, save_state
from .versions import digest

WHAT_LEAVES = (
    "this project's memories, its dismissals and the records of its conversations (what was said, the names of files "
    "and the commands), also those that are forgotten. Secrets are redacted, and no transcript is copied"
)

_MAX_NAME_CHARS = 200
_RECENT_SECONDS = 60


class Synced(NamedTuple):
    folder: Path
    """The project's own folder, within the shared one."""
    sent: int
    received: int
    conflicts: int
    """How many memories have got a second version beside them in this sync."""
    skipped: dict[str, str]
    """This maps the path of each file that was left alone to the reason."""
    failures: list[str]
    """These errors kept a part of the sync from being done."""


class SyncStatus(NamedTuple):
    last_folder: str
    """The shared folder of the last sync. It is empty if there has been none."""
    last_time: float
    """When a sync last ended with no failure, in seconds since 1970. It is 0 if that is not known."""
    background_folder: str
    """The setting `sync_folder`. It is empty if the project has opted out."""
    opted_out_in: list[str]
    """The folders whose settings hold the opt-out."""
    problems: list[str]
    """These are the problems of the last background sync."""


def sync(
    project: Project,
    folder: Path,
    name: str = "",
    announce: Callable[[str], None] = lambda line: None,
    progress: Progress = lambda done, total: None,
) -> Synced:
    """`name` stands in for the origin, and is remembered. `announce` is told what will leave, before the first time."""
    top = _checked_folder(project, folder)
    with _editing_state(project) as state:
        place = top / _folder_name(project, state, name)
        if is_first_time := str(place) not in state.folders:
            for host in HOST_NAMES:  # What follows would read new records too, but with no progress to show.
                summaries(project, kept_folder(project), host, progress)
        failures = keep_up_records(project, progress)
        if is_first_time:
            announce(_first_time(project, place))
        state.folders[str(place)], state.last_folder = "", str(top)
        shared = SharedFolder(place)
        # What is erased comes first, so that no record of it is sent.
        received = _sync_marks(project, shared, state)
        arrived, conflicts = _sync_memories(project, shared, state)
        finish_erasing(project)
        (records := RecordSync(project, shared)).run(progress)
        failures += [*filter(None, [shared.failure]), *erase_under_former_names(project, state, place)]
        if not failures:
            state.last_time = time.time()
    return Synced(place, shared.written, received + arrived + records.received, conflicts, shared.skipped, failures)


def sync_in_background(project: Project) -> bool:
    """Sync with `sync_folder`, if it is set. Return whether anything arrived. `status` shows what went wrong."""
    received, problems = 0, []
    try:
        before = load_state(project).opted_out_in
        if (opted_out := opted_out_in(project, "sync_folder", before)) != before:
            with _editing_state(project) as state:
                state.opted_out_in = opted_out
        if opted_out or not project.settings.sync_folder:
            return False
        folder = project.environment.expand(project.settings.sync_folder)
        if not folder.is_absolute():
            raise AmbientError(f"sync_folder must start with / or ~, unlike {folder}")
        done = sync(project, folder)
        received, problems = done.received, [*done.failures, *(f"{path} {why}" for path, why in done.skipped.items())]
    except BusyError:  # Another sync is under way.
        return False
    except Exception as error:
        problems = [describe(error)]
    with suppress(AmbientError, OSError), _editing_state(project) as state:
        state.background_time, state.background_problems = time.time(), problems
    return bool(received)


def sync_status(project: Project) -> SyncStatus:
    """Tell where and when the project is synced. This stores nothing and raises nothing."""
    state = SyncState()
    try:
        state = load_state(project)
        opted_out = opted_out_in(project, "sync_folder", state.opted_out_in)
    except (AmbientError, OSError) as error:
        return SyncStatus(state.last_folder, state.last_time, "", [], [describe(error)])
    folder = "" if opted_out else project.settings.sync_folder
    return SyncStatus(
        state.last_folder, state.last_time, folder, opted_out, state.background_problems if folder else []
    )


def is_sync_due(project: Project) -> bool:
    """Whether a session's first prompt must start one, as it must in a host that does not tell of its start."""
    with suppress(AmbientError, OSError):
        if project.settings.sync_folder:
            return not 0 <= time.time() - load_state(project).background_time < _RECENT_SECONDS
    return False


@contextmanager
def _editing_state(project: Project) -> Iterator[SyncState]:
    """Hold the lock on syncing. The state is stored if the block ends without an error."""
    with locked(project.data_folder / SYNC_LOCK):
        yield (state := load_state(project))
        save_state(project, state)


def _sync_marks(project: Project, shared: SharedFolder, state: SyncState) -> int:
    """Return how many were received."""
    received = 0
    for kind in (ErasedMarks, ForgottenMarks):
        with editing_forgotten(project) as forgotten:
            received += ItemSync(project, kind(project, forgotten), shared, state).run()
    with editing_dismissals(project) as dismissals:
        return received + ItemSync(project, Dismissals(dismissals), shared, state).run()


def _sync_memories(project: Project, shared: SharedFolder, state: SyncState) -> tuple[int, int]:
    """Sync the memories and then MEMORY.md. Return how many changes were received, and how many conflicts."""
    with changing(project) as change:
        # The state takes the erasures over, so that each makes one version.
        if erased := project.read_state("erased memories"):
            state.to_erase = sorted({*state.to_erase, *erased})
            note_erased_after_adopt(state, erased)
            save_state(project, state)
            project.update_state("erased memories", dict.fromkeys(erased))
        # What a kill left half written may hold text that is erased later.
        for path in (project.data_folder / "forgotten", *(folder.path for folder in synced_folders(project))):
            remove_temporary_files(path)
        memories = Memories(change, state)
        items = ItemSync(project, memories, shared, state)
        index = IndexSync(change, shared, state, memories.leaving)
        memories.restores_missing = memories.seem_lost() or index.seems_lost()
        if memories.restores_missing or state.memory_folders[:1] not in ([], memories.folders()[:1]):
            state.index = []  # A MEMORY.md that was begun anew is no change to the one before, so both are merged.
        index.note_changes()
        to_erase, state.to_erase, state.is_receiving = state.to_erase, [], True
        received = items.run(to_erase)
        state.memory_folders = memories.folders()
    with changing(project) as change:
        try:
            received += IndexSync(change, shared, state, memories.leaving).run()
            state.memory_folders, state.is_receiving = memories.folders(), False
        except AmbientError as reason:
            shared.skipped[str(synced_folders(project)[0].index_file)] = f"is not synced: {reason}"
    shared.skipped |= memories.skipped
    return received, items.conflicts


def _checked_folder(project: Project, folder: Path) -> Path:
    """It is not made, since a missing one may be a drive that is not mounted."""
    if "\0" in str(folder) or not os.path.isdir(folder):
        raise AmbientError(f"{folder} is not a folder; make it, or mount the drive that it is on")
    top, environment = Path(os.path.realpath(folder)), project.environment
    ours = (environment.data_folder, environment.cache_folder, *(one.path for one in synced_folders(project)))
    if any(top.is_relative_to(os.path.realpath(own)) for own in ours):
        raise AmbientError(f"{folder} lies among gptme-ambient's own files; choose a folder that your machines share")
    if is_in_git_tree(project, top):
        raise AmbientError(
            f"{folder} is in the project's repository, where conversations do not belong; choose another"
        )
    return top


def _folder_name(project: Project, state: SyncState, name: str) -> str:
    if name:
        if not name.strip() or len(name) > _MAX_NAME_CHARS or not name.isprintable():
            raise AmbientError(f"the name must be one line of at most {_MAX_NAME_CHARS} characters")
        state.names = {project.origin: name.strip().casefold()}
    name = state.names.get(project.origin, project.origin)
    if not name:
        raise AmbientError(
            "this project has no remote `origin` by which other machines could know it; "
            "run `gptme-ambient sync FOLDER --name NAME` once, with the same name on each machine"
        )
    return f"{readable(name)[-60:]}-{digest(name)[:8]}".lstrip("-")


def _first_time(project: Project, place: Path) -> str:
    hosts = read_hosts(project) if project.settings.keep_conversations else []
    count = sum(key.partition("/")[0] in hosts for key, _ in record_files(kept_folder(project)))
    line = f"These now go to {place}: {WHAT_LEAVES}. That is {counted(count, 'conversation')} so far."
    own = own_folder(project)
    is_left_out = all(folder.path.resolve() != own.path.resolve() for folder in synced_folders(project))
    return f"{line} The memories in {own.path} are left out." if is_left_out else line
