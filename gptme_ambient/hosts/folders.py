"""Where each host keeps its files."""

from __future__ import annotations

from pathlib import Path

from ..settings.environment import Environment


def codex_home(environment: Environment) -> Path:
    return environment.folder("CODEX_HOME", ".codex")


def gemini_home(environment: Environment) -> Path:
    return environment.folder("GEMINI_CLI_HOME", "") / ".gemini"
