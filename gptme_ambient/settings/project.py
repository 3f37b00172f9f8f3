"""Which project a folder belongs to, and where its state is kept."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from ..walk import is_within, names_in
from .environment import Environment
from .layers import Switch, plugin_is_left_out, read_layers, read_settings, read_switch
from .schema import Settings

MASTER_SWITCH = "GPTME_AMBIENT_MEMORY"
AUTO_MEMORY_SWITCH = "GPTME_AUTO_MEMORY"


class Project(NamedTuple):
    workspace: Path
    root: Path
    """The main checkout, which worktrees and subfolders share."""
    environment: Environment
    settings: Settings
    enabled: Switch
    auto_memory: Switch
    left_out_by: str
    """The file whose `[plugins] enabled` omits this plugin, if any."""
    problems: tuple[str, ...]

    @property
    def today(self) -> date:
        return self.environment.today

    @property
    def data_folder(self) -> Path:
        return self.environment.data_folder / "projects" / project_id(self.root)

    @property
    def cache_folder(self) -> Path:
        return self.environment.cache_folder / "projects" / project_id(self.workspace)

    def places(self) -> tuple[Path, ...]:
        """The folders in which this project is checked out, or once was."""
        return tuple(dict.fromkeys((self.workspace, self.root)))

    def owns(self, folder: str, when: float) -> bool:
        """Whether a conversation that began in `folder`, at `when` seconds since 1970, was this project's."""
        return main_checkout(find_workspace(folder, self.environment), self.environment) == self.root

    def locate(self, setting: str) -> Path:
        """The path that a setting names."""
        return Path(os.path.normpath(self.workspace / self.environment.expand(setting)))

    def boundary_of(self, folder: Path) -> Path:
        """How far links under a configured folder may lead.

        A folder outside the workspace can only have come from the user's own config.
        """
        return self.workspace if folder.is_relative_to(self.workspace) else folder

    def shown(self, path: str | Path) -> str:
        """A path as results give it: relative to the workspace where inside it."""
        path = Path(path)
        return (path.relative_to(self.workspace) if path.is_relative_to(self.workspace) else path).as_posix()


def open_project(
    workspace: str | os.PathLike[str],
    environment: Environment,
    conversation_env: Mapping[str, object] | None = None,
) -> Project:
    folder = Path(os.path.realpath(environment.expand(workspace)))
    if not folder.is_dir():
        raise AmbientError(f"the workspace {workspace} is not a folder")
    layers = read_layers(folder, environment, conversation_env or {})
    problems: list[str] = []
    return Project(
        workspace=folder,
        root=main_checkout(folder, environment),
        environment=environment,
        settings=read_settings(folder, layers, problems),
        enabled=read_switch(MASTER_SWITCH, layers, problems),
        auto_memory=read_switch(AUTO_MEMORY_SWITCH, layers, problems),
        left_out_by=plugin_is_left_out(layers),
        problems=tuple(problems),
    )


def _upwards(start: Path, environment: Environment) -> list[Path]:
    """The start and its parents, short of the home folder: dotfiles kept in git make no project."""
    home = Path(os.path.realpath(environment.home))
    return [start, *(folder for folder in start.parents if not is_within(home, folder))]


def find_workspace(start: str | os.PathLike[str], environment: Environment) -> Path:
    first = Path(os.path.realpath(start))
    for folder in _upwards(first, environment):
        if any(os.path.exists(folder / name) for name in ("gptme.toml", ".git")) or any(
            name.lower() in ("journal", "knowledge") and (folder / name).is_dir() for name in names_in(folder)
        ):
            return folder
    return first


def main_checkout(workspace: Path, environment: Environment) -> Path:
    checkout = next(
        (folder for folder in _upwards(workspace, environment) if os.path.exists(folder / ".git")), workspace
    )
    link = checkout / ".git"
    try:
        if not link.is_file():
            return checkout
        record = checkout / os.fsdecode(link.read_bytes()).removeprefix("gitdir:").strip()
        # git links a worktree both ways. One way alone would let any folder claim a project's memory.
        if not (record / os.fsdecode((record / "gitdir").read_bytes()).strip()).samefile(link):
            return checkout
        common = record.resolve().parent.parent
    except (OSError, ValueError):
        return checkout
    return common.parent if common.name == ".git" else common


def project_id(folder: Path) -> str:
    """The sanitised path, with a hash that keeps `a-b`, `a/b` and `a_b` apart."""
    from hashlib import sha256

    readable = re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")[-100:]
    return f"{readable}-{sha256(os.fsencode(folder)).hexdigest()[:12]}"
