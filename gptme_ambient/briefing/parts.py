"""The three parts, each kept from the faults of the others."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from datetime import date
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..background import Job
from ..errors import AmbientError
from ..evidence.log import last_session_day
from ..memory.folders import memory_folders
from ..memory.index_file import render_index
from ..preflight.block import Handoff, render_handoffs
from ..preflight.scan import pending_handoffs
from ..recall.engine import Recalled
from ..recall.history import History
from ..recall.library import Library
from ..settings import Project
from .sources import launcher_query, preview

Part = TypeVar("Part")


class Loaded(NamedTuple):
    """What gptme has put in the prompt by itself."""

    text: str = ""
    memory_folders: Collection[Path] = ()


class Briefing(NamedTuple):
    memory: str
    pending: int
    handoffs: str
    recalled: Recalled
    faults: list[str]

    @property
    def text(self) -> str:
        # What changes least comes first, for the provider's prompt cache.
        return "\n\n".join(filter(None, (self.memory, self.handoffs, self.recalled.block)))


def handoffs(project: Project, since: date | None = None) -> list[Handoff]:
    return pending_handoffs(project, since, last_session_day(project))


def _memory(project: Project, loaded: Loaded, faults: list[str]) -> str:
    """The project's MEMORY.md and Ante's. gptme loads those of its own roots."""
    own, *others = memory_folders(project)
    in_prompt = set(map(os.path.realpath, loaded.memory_folders))
    blocks: list[str] = []
    for folder in (own, *(other for other in others if other.origin == "ante")):
        try:
            if os.path.realpath(folder.path) not in in_prompt:
                blocks.append(render_index(folder, "\n".join([loaded.text if in_prompt else "", *blocks])))
        except AmbientError as error:
            faults.append(f"MEMORY.md: {error}")
    return "\n\n".join(filter(None, blocks))


def assemble(
    project: Project,
    loaded: Loaded,
    recall: Callable[[list[str]], Recalled],
    deadline: float | None,
    scan: Job[list[Handoff]] | None = None,
) -> Briefing:
    """`recall` is handed the list of faults, to add what it did without. `scan` is one begun earlier."""
    faults: list[str] = []

    def outcome(name: str, job: Job[Part], nothing: Part) -> Part:
        try:
            return job.result(deadline)
        except AmbientError as error:
            faults.append(f"{name}: {error}")
            return nothing

    memory_job = Job(lambda: _memory(project, loaded, faults))
    scan = scan or Job(lambda: handoffs(project))
    recall_job = Job(lambda: recall(faults))
    memory = outcome("MEMORY.md", memory_job, "")
    pending = outcome("preflight", scan, [])
    recalled = outcome("recall", recall_job, Recalled())
    block = render_handoffs(pending, project.settings.pending_limit, project.today)
    return Briefing(memory, len(pending), block, recalled, list(faults))


def preview_briefing(project: Project, prompt: str, library: Callable[[], Library]) -> Briefing:
    def recall(faults: list[str]) -> Recalled:
        opened, task = library(), launcher_query()
        recalled = preview(opened, task or prompt, History() if task else None)
        faults += opened.notices
        return recalled

    return assemble(project, Loaded(), recall, None)
