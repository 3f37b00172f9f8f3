"""The record stores of all hosts, and keeping them up where no index asks for it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable

from ..errors import AmbientError, describe
from ..hosts.registry import HOST_NAMES, host_named
from ..project import Project
from .leftovers import empty_indexes_holding
from .record_files import kept_folder
from .removal import finish_erasing
from .store import RecordStore


def wanted_hosts(project: Project) -> list[str]:
    wanted = project.settings.conversation_hosts
    return [name for name in HOST_NAMES if wanted is None or name in wanted]


def read_hosts(project: Project) -> list[str]:
    return [] if project.settings.conversations is False else wanted_hosts(project)


def host_problems(project: Project) -> list[str]:
    unknown = [name for name in project.settings.conversation_hosts or () if name not in HOST_NAMES]
    return [f"conversation_hosts names {name!r}, which is none of {', '.join(HOST_NAMES)}" for name in unknown]


def record_stores(project: Project, hosts: Iterable[str] | None = None) -> list[RecordStore]:
    """List the store of each host that was used here or has records. The default is the hosts that are read."""
    stores = (RecordStore(project, host_named(name)) for name in (read_hosts(project) if hosts is None else hosts))
    return [
        store
        for store in stores
        if os.path.isdir(store.host.home(project.environment)) or os.path.isdir(kept_folder(project) / store.host.name)
    ]


def newest_conversations(project: Project) -> list[tuple[RecordStore, str]]:
    """List the key of each conversation that is read, with its store, the newest first."""
    found = [(stamped, key, store) for store in record_stores(project) for key, stamped in store.survey().items()]
    return [(store, key) for _, key, store in sorted(found, key=lambda one: one[:2], reverse=True)]


def keep_up_records(project: Project, progress: Callable[[int, int], None] = lambda done, total: None) -> list[str]:
    """Bring the records in line with the transcripts, and finish what a kill left undone. Returns the problems.

    A host that is not read gets no new records, but the deletion of one of its transcripts is still noticed.
    """
    if project.only_looks:
        return []
    problems = []
    try:
        finish_erasing(project)
    except (AmbientError, OSError) as error:
        problems.append(f"the text of an erased conversation is not all gone yet ({describe(error)})")
    try:
        for store in record_stores(project, HOST_NAMES):
            store.survey()
            if store.host.name in read_hosts(project) and project.settings.keep_conversations:
                store.keep_up(progress)
    except OSError as error:
        problems.append(f"records cannot be kept, so conversations are lost with their transcripts ({describe(error)})")
    empty_indexes_holding(project)
    return problems
