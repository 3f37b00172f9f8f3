"""The Python interface. Like the commands, it needs no switch and counts as no session."""

from __future__ import annotations

import os
from datetime import date
from pathlib import Path

from .briefing import parts
from .briefing.sources import open_library, preview
from .errors import AmbientError
from .memory import forgotten
from .memory.entries import Entry
from .memory.folders import own_folder
from .memory.store import Store
from .preflight.block import Handoff
from .recall.block import Memory
from .settings import Environment, open_project

__all__ = ["AmbientError", "Entry", "Handoff", "Memory"]

Workspace = str | os.PathLike[str]


def generate_ambient_memory_context(
    workspace: Workspace, prompt: str | None = None, *, today: date | None = None
) -> str:
    """The Relevant Memories block for a prompt, or `""` when nothing fits."""
    return preview(open_library(open_project(workspace, Environment.current(today))), prompt or "").block


def recall_memories(workspace: Workspace, prompt: str | None = None, *, today: date | None = None) -> list[Memory]:
    """The excerpts of that block, best first."""
    return list(preview(open_library(open_project(workspace, Environment.current(today))), prompt or "").memories)


def pending_handoffs(workspace: Workspace, *, since: date | None = None, today: date | None = None) -> list[Handoff]:
    """Every reply that is owed, the most pressing first."""
    return parts.handoffs(open_project(workspace, Environment.current(today)), since)


def generate_briefing(workspace: Workspace, prompt: str | None = None, *, today: date | None = None) -> str:
    """MEMORY.md, Pending Handoffs and Relevant Memories. A part that fails is left out."""
    project = open_project(workspace, Environment.current(today))
    return parts.preview_briefing(project, prompt or "", lambda: open_library(project)).text


def memory_folder(workspace: Workspace) -> Path:
    """The folder in which the project's new memories are saved."""
    return own_folder(open_project(workspace, Environment.current())).path


def list_memories(workspace: Workspace) -> list[Entry]:
    """The project's memories, wherever they were written."""
    return Store(open_project(workspace, Environment.current())).entries()


def save_memory(
    workspace: Workspace,
    name: str,
    *,
    type: str | None = None,
    description: str | None = None,
    body: str | None = None,
    today: date | None = None,
) -> Entry:
    """Create a memory, or change the parts that are given of one that exists."""
    return Store(open_project(workspace, Environment.current(today))).save(name, type, description, body).entry


def forget_memory(workspace: Workspace, name: str) -> Entry:
    """Take a memory out of MEMORY.md and out of recall."""
    return forgotten.forget(Store(open_project(workspace, Environment.current())), name)


def restore_memory(workspace: Workspace, name: str) -> Entry:
    """Undo `forget_memory`."""
    return forgotten.restore(Store(open_project(workspace, Environment.current())), name)
