"""The folder from which a project's settings and notes are read."""

from __future__ import annotations

import os
from pathlib import Path

from ..settings.environment import Environment
from ..walk import names_in
from .checkout import has_git, upwards
from .recognition import kept_apart


def find_workspace(start: str | os.PathLike[str], environment: Environment) -> Path:
    first = Path(os.path.realpath(start))
    workspace = workspace_around(first, environment)
    if first != workspace:
        # gptme loads the .env of the folder that it was given, which `open_project` never hears of.
        environment.for_workspace(workspace, first)
    return workspace


def workspace_around(first: Path, environment: Environment) -> Path:
    folders = upwards(first, environment.home)
    for depth, folder in enumerate(folders):
        if has_git(folder):
            return kept_apart(folders[:depth], environment) or folder
        if os.path.exists(folder / "gptme.toml") or any(
            name.lower() in ("journal", "knowledge") and (folder / name).is_dir() for name in names_in(folder)
        ):
            return folder
    return first
