"""The process that works behind a session: `python -m gptme_ambient.builder WORKSPACE TASK...`.

A task is the name of an index to update, or `model` to download the embedding model. With none, it updates every
index. It writes one line when it is done, and then tidies up.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from .history.leftovers import remove_old_states
from .index.writing import Build
from .memory.folders import memory_folders
from .project import open_project
from .project.cleanup import clean_up
from .recall.documents import documents_corpus
from .recall.embeddings import model_files
from .recall.history import history_corpus, remove_deleted_records
from .settings import Environment


def run_tasks(workspace: str, tasks: Sequence[str]) -> None:
    project = open_project(workspace, Environment.current())
    for corpus in (documents_corpus(project), history_corpus(project)):
        if (corpus.folder.name in tasks or not tasks) and corpus.sources and not corpus.current():
            corpus.update(Build(in_batches=True, uses_workers=True))
    if "model" in tasks:
        model_files(project, download=True)
    with suppress(OSError):  # The session may have ended.
        os.write(sys.stdout.fileno(), b"done\n")
    remove_deleted_records(project)
    remove_old_states(project)
    clean_up(project, [folder.path for folder in memory_folders(project)])


if __name__ == "__main__":
    gc.set_threshold(100_000)
    run_tasks(sys.argv[1], sys.argv[2:])
    gc.freeze()
