"""The corpus of what earlier conversations met and found out. All of a project's checkouts share it."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..history.record_files import kept_folder
from ..history.store import RecordStore
from ..history.upkeep import keep_up_records
from ..hosts.registry import HOST_NAMES, host_named
from ..index.corpus import Corpus
from ..index.freshness import Freshness
from ..project import Project
from ..sources.history import HistorySource
from ..sources.history_documents import HISTORY_NAME


def history_corpus(project: Project, freshness: Freshness | None = None, current: str = "") -> Corpus:
    """`current` is the key of the conversation that is asking, if one is."""
    sources = [HistorySource(store, current) for store in record_stores(project)]
    return Corpus(project, project.shared_cache_folder / HISTORY_NAME, sources, freshness or Freshness())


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


def remove_deleted_records(project: Project) -> list[str]:
    """Bring the records in line with the transcripts, whether or not an index reads them. Returns the problems."""
    return keep_up_records(project, record_stores(project, HOST_NAMES), read_hosts(project))
