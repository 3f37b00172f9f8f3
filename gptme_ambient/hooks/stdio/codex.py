"""Codex's hooks."""

from __future__ import annotations

import os
from pathlib import Path

from ...hosts.folders import codex_home
from ...project import Project
from ...session import Event
from ...sources.conversations.codex import exit_code_of
from .adapter import Payload, compacted, prompted

MAX_BYTES = 10_000


def events(payload: Payload) -> list[Event]:
    """It holds its start event back until the prompt, so nothing is gained by `Opened`."""
    name = payload.event_name
    if _is_memory_writer(payload):
        return []
    if name == "SessionStart" and payload.text("source") == "compact":
        return [compacted(payload, b'"compacted"')]
    if name == "UserPromptSubmit":
        return [prompted(payload.text("prompt"), payload.text("turn_id"))]
    is_command = name == "PostToolUse" and payload.text("tool_name") == "Bash"
    if is_command and exit_code_of(payload.transcript, payload.text("tool_use_id")):
        return [payload.failure(payload.text("tool_response"))]
    return []


def launch_folder(payload: Payload) -> Path:
    return payload.folder


def loaded(project: Project, launch_folder: Path) -> list[Path]:
    return []


def _is_memory_writer(payload: Payload) -> bool:
    memories = os.path.realpath(codex_home(payload.environment) / "memories")
    return Path(os.path.realpath(payload.folder)).is_relative_to(memories)
