"""The process that works behind a session: `python -m gptme_ambient.builder WORKSPACE TASK...`.

A task is the name of an index to update, `model` to download the embedding model, or `sync`. With none, it updates
every index, syncs and learns. It writes one line when the indexes are done, since a shared folder may be slow or away.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from .evidence.log import drop_old_entries
from .history.stores import keep_up_records
from .index.writing import Build
from .learn.learning import learn_in_background
from .memory.caching import keep_up_cache
from .memory.folders import memory_folders
from .project import Project, open_project
from .project.cleanup import clean_up
from .project.registering import register
from .project.settings import Environment
from .project.state import remove_imported_files
from .recall.documents import documents_corpus
from .recall.embeddings import model_files
from .remedies.documents import history_corpus
from .store.files import LOCK_WAIT_SECONDS
from .sync.syncing import sync_in_background


def run_tasks(workspace: str, tasks: Sequence[str]) -> None:
    project = open_project(workspace, Environment.current())
    register(project)
    try:
        _prepare(project, tasks)
    finally:  # The folder is also a backup, which a cache that cannot be written must not hold up.
        has_received = (not tasks or "sync" in tasks) and sync_in_background(project)
    if has_received:
        _update_indexes(project, ())
    keep_up_records(project)
    if not tasks and learn_in_background(project):
        keep_up_cache(project)
        sync_in_background(project)
    drop_old_entries(project)
    remove_imported_files(project.environment, LOCK_WAIT_SECONDS)
    clean_up(project, [folder.path for folder in memory_folders(project)])


def _prepare(project: Project, tasks: Sequence[str]) -> None:
    keep_up_cache(project)
    _update_indexes(project, tasks)
    if "model" in tasks:
        model_files(project, download=True)
    with suppress(OSError):  # The session may have ended.
        os.write(sys.stdout.fileno(), b"done\n")


def _update_indexes(project: Project, tasks: Sequence[str]) -> None:
    for corpus in (documents_corpus(project), history_corpus(project)):
        if (corpus.folder.name in tasks or not tasks) and corpus.sources and not corpus.current():
            corpus.update(Build(in_batches=True, uses_workers=True))


if __name__ == "__main__":
    gc.set_threshold(100_000)
    run_tasks(sys.argv[1], sys.argv[2:])
    gc.freeze()
