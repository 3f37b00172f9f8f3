"""The folder from which a project's settings and notes are read."""

import os
from pathlib import Path

from ..store.walk import names_in
from .checkout import has_git, upwards
from .recognition import kept_apart
from .settings.environment import Environment


def find_workspace(start: str | os.PathLike[str], environment: Environment) -> Path:
    """Find the workspace. It is spelled as `start` is, since transcripts may name the project by a link to it."""
    first = Path(os.path.realpath(start))
    workspace = workspace_around(first, environment)
    if first != workspace:
        # gptme loads the .env of the folder that it was given, which `open_project` never hears of.
        environment.for_workspace(workspace, first)
    given = Path(os.path.abspath(start))
    return workspace if given == first else spelling_of(workspace, given) or workspace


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


def spelling_of(folder: Path, path: Path) -> Path | None:
    """Return the start of a path that leads to a folder, perhaps through links."""
    return next((start for start in (path, *path.parents) if os.path.realpath(start) == str(folder)), None)
