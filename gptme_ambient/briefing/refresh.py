"""Bringing the index up to date for a session, in a process that outlives it."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from ..background import DeadlineError, Job
from ..errors import AmbientError
from ..recall.library import Library
from ..settings import Project
from .sources import open_library

STILL_BUILDING = "the index is still being built in the background, and will be ready for a later session"


def start_builder(project: Project, *, fetch_model: bool = False) -> Job[int]:
    """A thread would die with the session, and would fight gptme's start-up for the interpreter."""
    flags = getattr(subprocess, "DETACHED_PROCESS", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    process = subprocess.Popen(
        [sys.executable, "-m", "gptme_ambient", "index", "--workspace", str(project.workspace)],
        # `-m` imports from the working folder, which must not be a cloned repository.
        cwd=Path(__file__).parents[2],
        env={**os.environ, "GPTME_AMBIENT_SEMANTIC": str(fetch_model)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
    return Job(process.wait)


def fresh_library(project: Project, deadline: float, builder: Job[int] | None = None) -> Library:
    """A library that is ready to answer. `builder` is one that began after the prompt was written."""
    library = open_library(project)
    if not library.sources or project.settings.ranker == "sklearn" or (not builder and library.open_if_current()):
        return library
    builder = builder or start_builder(project)
    try:
        # Some time is kept back, to answer from the index as it is.
        has_succeeded = builder.result(deadline - 0.25 * (deadline - time.monotonic())) == 0
    except DeadlineError:
        if not library.open_as_it_is():
            raise DeadlineError(STILL_BUILDING) from None
        library.notice("the index is being updated in the background, so the newest notes may be missing")
        return library
    if has_succeeded:
        library.open_as_it_is()
    return library  # with no index open, its first use tries again here and names the cause


def load_rankers(project: Project) -> None:
    """Pay for the heavy optional imports ahead of the prompt."""
    if project.settings.ranker == "sklearn":
        from ..recall import recipe  # noqa: F401
    elif project.settings.semantic:
        from ..recall.semantic import Embedder

        with suppress(AmbientError):  # recall says why
            Embedder(project, download=False)
