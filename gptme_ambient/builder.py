"""The process that updates the index behind a session: `python -m gptme_ambient.builder WORKSPACE [fetch]`."""

from __future__ import annotations

import gc
import os
import sys
import time
from contextlib import suppress

from .recall.shelf import shelf_of
from .settings import Environment, open_project


def build(workspace: str, *, fetches_model: bool) -> None:
    project, began = open_project(workspace, Environment.current()), time.time()
    shelf = shelf_of(project)
    for sources in (shelf.recalled, shelf.everything[len(shelf.recalled) :]):
        if sources and not shelf.current(sources):
            from .index.writing import Build

            shelf.update(sources, Build(in_batches=True, shares_work=True))
        with suppress(OSError):  # the session may have ended
            os.write(sys.stdout.fileno(), b"done\n")
    shelf.mark_checked(began)
    if fetches_model:
        from .recall.embeddings import model_files

        model_files(project, download=True)
    from .memory.folders import memory_folders
    from .settings.cleanup import clean_up

    clean_up(project, [folder.path for folder in memory_folders(project)])


if __name__ == "__main__":
    gc.set_threshold(100_000)
    build(sys.argv[1], fetches_model=sys.argv[2:] == ["fetch"])
    gc.freeze()
