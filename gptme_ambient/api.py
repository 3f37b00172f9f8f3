"""The Python interface. Like the commands, it needs no switch and counts as no session."""

from __future__ import annotations

import os
from datetime import date
from pathlib import Path

from .errors import AmbientError
from .memory.cue_fields import When
from .memory.entries import Entry
from .memory.folders import own_folder
from .memory.forgotten import forget, restore
from .memory.store import Store
from .preflight import scan
from .preflight.block import Handoff
from .project import Project, open_project
from .project.registering import register
from .project.settings import Environment
from .recall.block import Excerpt
from .recall.library import Library
from .recall.notes import NoteFinder
from .recall.prompt_history import PromptHistory
from .recall.recaller import Recalled
from .recall.selection import request_of
from .session.pipeline import preview

__all__ = ["AmbientError", "Entry", "Excerpt", "Handoff"]

Workspace = str | os.PathLike[str]


def _project(workspace: Workspace, today: date | None = None, *, stores: bool = False) -> Project:
    project = open_project(workspace, Environment.current(today))
    register(project := project if stores else project.for_looking())
    return project


def _recall(project: Project, prompt: str | None) -> Recalled:
    return NoteFinder(Library(project)).at_opening(prompt or "", PromptHistory.load(project), request_of(project))


def generate_ambient_memory_context(
    workspace: Workspace, prompt: str | None = None, *, today: date | None = None
) -> str:
    """The Relevant Memories block for a prompt, or `""` when nothing fits."""
    return _recall(_project(workspace, today), prompt).block


def recall_memories(workspace: Workspace, prompt: str | None = None, *, today: date | None = None) -> list[Excerpt]:
    """The excerpts of that block, best first."""
    return list(_recall(_project(workspace, today), prompt).excerpts)


def pending_handoffs(workspace: Workspace, *, since: date | None = None, today: date | None = None) -> list[Handoff]:
    """Every reply that is owed, the most pressing first."""
    return scan.pending_handoffs(_project(workspace, today), since)


def generate_briefing(workspace: Workspace, prompt: str | None = None, *, today: date | None = None) -> str:
    """MEMORY.md, Pending Handoffs and Relevant Memories. A part that fails is left out."""
    return preview(_project(workspace, today), prompt or "").text


def memory_folder(workspace: Workspace) -> Path:
    """The folder in which the project's new memories are saved."""
    return own_folder(_project(workspace)).path


def list_memories(workspace: Workspace) -> list[Entry]:
    """The project's memories, wherever they were written."""
    return Store(_project(workspace)).entries()


def save_memory(
    workspace: Workspace,
    name: str,
    *,
    type: str | None = None,
    description: str | None = None,
    body: str | None = None,
    today: date | None = None,
    scope: str | None = None,
    when: When | None = None,
) -> Entry:
    """Create a memory, or change the parts that are given of one that exists. `when` has its cues."""
    store = Store(_project(workspace, today, stores=True))
    return store.save(name, type, description, body, scope=scope, when=when).entry


def forget_memory(workspace: Workspace, name: str) -> Entry:
    """Take a memory out of MEMORY.md and out of recall."""
    return forget(Store(_project(workspace, stores=True)), name)


def restore_memory(workspace: Workspace, name: str) -> Entry:
    """Undo `forget_memory`, or the latest change."""
    return restore(Store(_project(workspace, stores=True)), name)
