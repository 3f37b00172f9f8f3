"""One exchange with a shared folder, by hand or behind a session."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, describe
from ..history.forgotten import editing_forgotten, read_forgotten
from ..history.record_files import kept_folder, record_files, summaries
from ..history.removal import finish_erasing
from ..history.upkeep import keep_up_records
from ..hosts.registry import HOST_NAMES
from ..memory.folders import is_in_git_tree, own_folder
from ..project import Project
from ..project.folders import readable
from ..recall.history import read_hosts, record_stores
from ..storage import BusyError, locked, read_texts, write_versioned
from ..text.quoting import counted
from .exchange import Exchange
from .folder import Progress, SharedFolder
from .index_notes import IndexNotes, the_item
from .interruptions import marked_unfinished, tidy_up
from .marks import DeletedMarks, Dismissals, ErasedMarks, ForgottenMarks, SettledProposals
from .memories import Memories, synced_folders
from .records import RecordExchange
from .state import SyncState
from .versions import digest

WHAT_LEAVES = (
    "this project's memories, its dismissals and the records of its conversations (what was said, the names of files "
    "and the commands), also those that are forgotten. Secrets are redacted, and no transcript is copied"
)

_LAST_VERSION = 1
_MAX_NAME_CHARS = 200
_RECENT_SECONDS = 60


class Synced(NamedTuple):
    folder: Path
    """The project's own, within the shared one."""
    sent: int
    received: int
    conflicts: int
    """How many memories have got a second version beside them in this exchange."""
    skipped: dict[str, str]
    """By path, why a file was left alone."""
    failures: list[str]
    """What kept a part of the exchange from being done."""


def sync(
    project: Project,
    folder: Path,
    name: str = "",
    announce: Callable[[str], None] = lambda line: None,
    progress: Progress = lambda done, total: None,
) -> Synced:
    """`name` stands in for the origin, and is remembered. `announce` is told what will leave, before the first time."""
    top = _checked_folder(project, folder)
    with locked(project.data_folder / "sync.lock"):
        tidy_up(project, synced_folders(project))
        with marked_unfinished(project):
            return _sync(project, top, name, announce, progress)


def _sync(project: Project, top: Path, name: str, announce: Callable[[str], None], progress: Progress) -> Synced:
    state = SyncState(project)
    place = top / _folder_name(project, state, name)
    # What follows would read new records too, but with no progress to show.
    for host in HOST_NAMES if str(place) not in state.folders else ():
        summaries(project, kept_folder(project), host, progress)
    failures = keep_up_records(project, record_stores(project, HOST_NAMES), read_hosts(project), progress)
    if str(place) not in state.folders:
        announce(_first_time(project, place))
        state.folders.append(str(place))
    shared = SharedFolder(place, project.shared_cache_folder / "sync" / digest(str(place)))
    _take_erased_memories(project, state)
    memories = Memories(project, state.memory_folders)
    if state.memory_folders[:1] not in ([], memories.folders()[:1]):
        state.items.pop(IndexNotes.name, None)  # Another MEMORY.md is no new version of the one before.
    # What is erased or deleted comes first, so that no record of it is sent.
    kinds = [ErasedMarks(project), DeletedMarks(project), ForgottenMarks(project), Dismissals(project)]
    received = conflicts = 0
    for kind in (*kinds, SettledProposals(project), memories, IndexNotes(project)):
        (exchange := Exchange(kind, shared, state)).run()
        received, conflicts = received + exchange.received, conflicts + exchange.conflicts
    state.memory_folders = memories.folders()
    state.save()
    finish_erasing(project)
    try:
        (records := RecordExchange(project, shared, progress)).run()
    finally:
        shared.store_cache()
    skipped, failures = memories.skipped | shared.skipped(), [*failures, *filter(None, [shared.failure])]
    return Synced(place, shared.written, received + records.received, conflicts, skipped, failures)


def sync_in_background(project: Project) -> bool:
    """Sync with `sync_folder`, if it is set. Returns whether anything arrived. `status` shows what went wrong."""
    if not project.settings.sync_folder:
        return False
    received, problems = 0, []
    try:
        folder = project.environment.expand(project.settings.sync_folder)
        if not folder.is_absolute():
            raise AmbientError(f"sync_folder must start with / or ~, unlike {folder}")
        done = sync(project, folder)
        received, problems = done.received, [*done.failures, *(f"{path} {why}" for path, why in done.skipped.items())]
    except BusyError:  # Another exchange is under way.
        return False
    except Exception as error:
        problems = [describe(error)]
    with suppress(OSError):
        write_versioned(_last_file(project), _LAST_VERSION, {"problems": problems}, durable=False)
    return bool(received)


def is_sync_due(project: Project) -> bool:
    """Whether a session's first prompt must start one, as it must in a host that does not tell of its start."""
    if not project.settings.sync_folder:
        return False
    with suppress(OSError):
        return not 0 <= time.time() - _last_file(project).stat().st_mtime < _RECENT_SECONDS
    return True


def background_problems(project: Project) -> list[str]:
    """Those of the last exchange behind a session."""
    with suppress(AmbientError, OSError):
        return read_texts(_last_file(project), _LAST_VERSION, "problems")
    return []


def _last_file(project: Project) -> Path:
    return project.shared_cache_folder / "sync" / "last.json"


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


def _take_erased_memories(project: Project, state: SyncState) -> None:
    """The state takes them over, so that each makes one version. MEMORY.md may have repeated what they said."""
    if erased := read_forgotten(project).erased_memories:
        state.to_erase[Memories.name] = sorted({*state.to_erase.get(Memories.name, ()), *erased})
        state.to_erase[IndexNotes.name] = [the_item()]
        state.save()
        with editing_forgotten(project) as forgotten:
            del forgotten.erased_memories[: len(erased)]
