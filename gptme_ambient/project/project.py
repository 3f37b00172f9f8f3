"""Which project a folder belongs to, and where its state is kept."""

from __future__ import annotations

import os
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from ..settings.environment import Environment
from ..settings.layers import Switch, plugin_is_left_out, read_layers, read_settings, read_switch
from ..settings.schema import Settings
from .fingerprints import remote_address, remotes_of
from .recognition import Identity, cache_name, identify
from .registry import data_folders, fault_in_record
from .stays import Whereabouts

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
    identity: Identity
    whereabouts: Whereabouts

    @property
    def today(self) -> date:
        return self.environment.today

    @property
    def data_folder(self) -> Path:
        return data_folders(self.environment) / self.identity.record.name

    @property
    def cache_folder(self) -> Path:
        return self.environment.cache_folder / "projects" / cache_name(self.identity, self.workspace)

    @property
    def shared_cache_folder(self) -> Path:
        """The cache that all of the project's checkouts share."""
        return self.environment.cache_folder / "projects" / self.identity.record.name

    def has_origin(self, url: str) -> bool:
        """Whether this is the address of the project's repository, however it is spelled."""
        git_folder = self.identity.checkout.git_folder
        return bool(git_folder and remote_address(url) in remotes_of(git_folder))

    def places(self) -> tuple[Path, ...]:
        """The folders in which this project is checked out, or once was."""
        return tuple(dict.fromkeys((self.workspace, self.root, *self.whereabouts.places())))

    def owns(self, folder: str, when: float) -> bool:
        """Whether a conversation that began in `folder`, at `when` seconds since 1970, was this project's."""
        return self.whereabouts.owns(folder, when)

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
    environment = environment.for_workspace(folder)
    problems: list[str] = []
    layers = read_layers(folder, environment, conversation_env or {}, problems)
    identity = identify(folder, environment)
    if not identity.record.root and (fault := fault_in_record(environment, identity.record.name)):
        problems.append(fault)
    return Project(
        workspace=folder,
        root=identity.checkout.root,
        environment=environment,
        settings=read_settings(folder, environment, layers, problems),
        enabled=read_switch(MASTER_SWITCH, layers, problems),
        auto_memory=read_switch(AUTO_MEMORY_SWITCH, layers, problems),
        left_out_by=plugin_is_left_out(layers),
        problems=tuple(problems),
        identity=identity,
        whereabouts=Whereabouts(identity, environment),
    )
