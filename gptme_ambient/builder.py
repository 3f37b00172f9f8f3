"""The process that updates the index behind a session: `python -m gptme_ambient.builder WORKSPACE [fetch]`."""

from __future__ import annotations

import gc
import os
import sys
import time
from contextlib import suppress

from .project import open_project
from .recall.corpus import corpus_of
from .settings import Environment


def build(workspace: str, *, fetches_model: bool) -> None:
    project, began = open_project(workspace, Environment.current()), time.time()
    corpus = corpus_of(project)
    for sources in (corpus.recalled, corpus.everything[len(corpus.recalled) :]):
        if sources and not corpus.current(sources):
            from .index.writing import Build

            corpus.update(sources, Build(in_batches=True, shares_work=True))
        with suppress(OSError):  # the session may have ended
            os.write(sys.stdout.fileno(), b"done\n")
    corpus.mark_checked(began)
    if fetches_model:
        from .recall.embeddings import model_files

        model_files(project, download=True)
    from .memory.folders import memory_folders
    from .project.cleanup import clean_up

    clean_up(project, [folder.path for folder in memory_folders(project)])


if __name__ == "__main__":
    gc.set_threshold(100_000)
    build(sys.argv[1], fetches_model=sys.argv[2:] == ["fetch"])
    gc.freeze()
