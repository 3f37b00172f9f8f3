"""The Python interface. Like the commands, it needs no switch and counts as no session."""

from __future__ import annotations

import os
from datetime import date
from pathlib import Path

from .ambient import Ambient
from .errors import AmbientError
from .memory.entries import Entry
from .preflight.block import Handoff
from .project import open_project
from .recall.block import Excerpt
from .settings import Environment

__all__ = ["AmbientError", "Entry", "Excerpt", "Handoff", "Memory"]

Workspace = str | os.PathLike[str]
Memory = Excerpt


def _ambient(workspace: Workspace, today: date | None = None) -> Ambient:
    return Ambient(open_project(workspace, Environment.current(today)))


def _looking(workspace: Workspace, today: date | None = None) -> Ambient:
    return Ambient(open_project(workspace, Environment.current(today)).for_looking())


def generate_ambient_memory_context(
    workspace: Workspace, prompt: str | None = None, *, today: date | None = None
) -> str:
    """The Relevant Memories block for a prompt, or `""` when nothing fits."""
    return _looking(workspace, today).recall(prompt or "").block


def recall_memories(workspace: Workspace, prompt: str | None = None, *, today: date | None = None) -> list[Excerpt]:
    """The excerpts of that block, best first."""
    return list(_looking(workspace, today).recall(prompt or "").excerpts)


def pending_handoffs(workspace: Workspace, *, since: date | None = None, today: date | None = None) -> list[Handoff]:
    """Every reply that is owed, the most pressing first."""
    return _looking(workspace, today).handoffs(since)


def generate_briefing(workspace: Workspace, prompt: str | None = None, *, today: date | None = None) -> str:
    """MEMORY.md, Pending Handoffs and Relevant Memories. A part that fails is left out."""
    return _looking(workspace, today).briefing(prompt or "").text


def memory_folder(workspace: Workspace) -> Path:
    """The folder in which the project's new memories are saved."""
    return _looking(workspace).memory_folder()


def list_memories(workspace: Workspace) -> list[Entry]:
    """The project's memories, wherever they were written."""
    return _looking(workspace).memories()


def save_memory(
    workspace: Workspace,
    name: str,
    *,
    type: str | None = None,
    description: str | None = None,
    body: str | None = None,
    today: date | None = None,
    scope: str | None = None,
) -> Entry:
    """Create a memory, or change the parts that are given of one that exists."""
    return _ambient(workspace, today).save(name, type, description, body, scope=scope).entry


def forget_memory(workspace: Workspace, name: str) -> Entry:
    """Take a memory out of MEMORY.md and out of recall."""
    return _ambient(workspace).forget_memory(name)


def restore_memory(workspace: Workspace, name: str) -> Entry:
    """Undo `forget_memory`, or the latest change."""
    return _ambient(workspace).restore_memory(name)
