"""Getting an up-to-date index for a session, within its deadline."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress

from ..background import DeadlineError, Job
from ..errors import AmbientError
from ..recall.engine import Recalled
from ..recall.library import Library
from ..settings import Project
from .builder import start_builder
from .sources import open_library

STILL_BUILDING = "the index is still being built in the background, and will be ready for a later session"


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


def recall_fresh(
    project: Project, recall: Callable[[Library], Recalled], deadline: float, builder: Job[int] | None
) -> tuple[Recalled, list[str]]:
    """The answer and its notices. It is worked out while the builder runs, and stands if that changes nothing."""
    early = open_library(project)
    is_quick = project.settings.ranker != "sklearn" and not project.settings.semantic
    answer = recall(early) if builder and is_quick and early.open_as_it_is() else None
    library = fresh_library(project, deadline, builder)
    if answer is not None and library.index.state.commit == early.index.state.commit:
        return answer, early.notices + library.notices
    return recall(library), library.notices


def load_rankers(project: Project) -> None:
    """Pay for the heavy optional imports ahead of the prompt."""
    if project.settings.ranker == "sklearn":
        from ..recall import recipe  # noqa: F401
    elif project.settings.semantic:
        from ..recall.semantic import Embedder

        with suppress(AmbientError):  # recall says why
            Embedder(project, download=False)
