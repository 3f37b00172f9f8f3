"""Which project a folder belongs to, and where its state is kept."""

import os
import time
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from ..settings.environment import Environment
from ..settings.layers import Switch, ignored_variables, plugin_is_left_out, read_layers, read_settings, read_switch
from ..settings.schema import Settings
from .checkout import CheckoutInfo, worktrees
from .folders import cache_folders, data_folders, workspace_cache
from .git_config import remote_address
from .places import Ownership
from .recognition import checkout_around, recognise, recognise_quickly
from .registry import Registration, read_registrations
from .workspace import spelling_of

MASTER_SWITCH = "GPTME_AMBIENT_MEMORY"
AUTO_MEMORY_SWITCH = "GPTME_AUTO_MEMORY"

_NOTICE_SECONDS = 7 * 86_400


class Identity:
    """A checkout and its project, which is looked up on first use. A hook that is switched off never asks."""

    def __init__(self, checkout: CheckoutInfo, given_path: Path, environment: Environment) -> None:
        self.checkout, self._given_path, self._environment = checkout, given_path, environment
        self.failure = ""
        """Why `register` could not store it."""
        self._registration: Registration | None = None
        self._ownership: Ownership | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and self.checkout == other.checkout

    @property
    def registration(self) -> Registration:
        if self._registration is None:
            checkout, environment = self.checkout, self._environment
            self._registration = recognise_quickly(checkout, environment) or recognise(checkout, environment)[0]
        return self._registration

    def update(self, checkout: CheckoutInfo, registration: Registration) -> None:
        self.checkout, self._registration, self._ownership, self.failure = checkout, registration, None, ""

    def root(self) -> Path:
        """git does not know the main checkout of a separate git folder, but we may have seen it."""
        checkout = self.checkout
        if checkout.root != checkout.git_folder:
            return checkout.root
        roots = (known.root for known in self.registration.checkouts if known.location == checkout.location)
        return Path(next(roots, checkout.root))

    def present_folders(self) -> list[str]:
        """The checkout and its worktrees, and the links through which it was entered."""
        checkout = self.checkout
        folders = [checkout.folder, *(worktrees(checkout.git_folder) if checkout.git_folder else ())]
        if checkout.root != checkout.git_folder:
            folders.append(checkout.root)
        for path in {self._given_path, Path(self._environment.get("PWD"))}:
            if path.is_absolute() and not path.is_relative_to(checkout.folder):
                folders.append(spelling_of(checkout.folder, path) or checkout.folder)
        return list(dict.fromkeys(map(str, folders)))

    def ownership(self) -> Ownership:
        if self._ownership is None:
            own, environment = self.registration, self._environment
            others = [each for each in read_registrations(environment) if each.name != own.name]
            self._ownership = Ownership(own, self.checkout, self.present_folders(), others, environment)
        return self._ownership

    def problems(self) -> list[str]:
        registration, folder = self.registration, self.checkout.folder
        problems = [registration.damage or self.failure]
        if time.time() - registration.notice_time < _NOTICE_SECONDS:
            problems.append(registration.notice)
        if not self.checkout.git_folder and os.path.isfile(folder / ".git"):
            problems.append(
                f"{folder / '.git'} and its repository do not name each other, so this folder has a memory of its own; "
                "if it is a worktree, run `git worktree repair`"
            )
        return [problem for problem in problems if problem]


class Project(NamedTuple):
    workspace: Path
    root: Path
    """The main checkout, which worktrees and subfolders share."""
    main_workspace: Path
    """The main checkout's counterpart of the workspace. Outside a worktree, it is the workspace."""
    environment: Environment
    settings: Settings
    enabled: Switch
    auto_memory: Switch
    left_out_by: str
    """The file whose `[plugins] enabled` omits this plugin, if any."""
    settings_problems: tuple[str, ...]
    identity: Identity
    only_looks: bool = False
    """Whether memory is off and the caller only reads. Nothing is then stored in the data folder or git's config."""

    def for_looking(self) -> "Project":
        return self._replace(only_looks=not self.enabled.value)

    @property
    def problems(self) -> tuple[str, ...]:
        ignored = ignored_variables(self.workspace, self.environment)
        return (*ignored, *self.settings_problems, *self.identity.problems())

    @property
    def today(self) -> date:
        return self.environment.today

    @property
    def data_folder(self) -> Path:
        return data_folders(self.environment) / self.identity.registration.name

    @property
    def shared_cache_folder(self) -> Path:
        """The cache that all of the project's checkouts share. Each workspace's own is in its `workspaces/`."""
        return cache_folders(self.environment) / self.identity.registration.name

    @property
    def cache_folder(self) -> Path:
        return workspace_cache(self.shared_cache_folder, self.workspace)

    @property
    def origin(self) -> str:
        """The address of the remote `origin`, such as `github.com/owner/name`. It is empty if there is none."""
        return self.identity.checkout.origin

    def has_origin(self, url: str) -> bool:
        """Whether this is the address of the project's repository, however it is spelled."""
        return bool(self.origin) and remote_address(url, self.root, self.environment) == self.origin

    def places(self) -> tuple[Path, ...]:
        """The folders in which this project is checked out, or once was."""
        stored = (place.path for place in self.identity.registration.places)
        others = sorted({*stored, *self.identity.present_folders()})
        return tuple(dict.fromkeys((self.workspace, self.root, *map(Path, others))))

    def owns(self, folder: str, when: float) -> bool:
        """Whether a conversation that began in `folder`, at `when` seconds since 1970, was this project's."""
        return self.identity.ownership().owns(folder, when)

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
    given = environment.expand(workspace)
    folder = Path(os.path.realpath(given))
    if not folder.is_dir():
        raise AmbientError(f"the workspace {workspace} is not a folder")
    environment = environment.for_workspace(folder)
    checkout = checkout_around(folder, environment)
    identity = Identity(checkout, Path(os.path.abspath(given)), environment)
    root = identity.root()
    main_workspace = folder if root == checkout.git_folder else root / folder.relative_to(checkout.folder)
    problems: list[str] = []
    layers = read_layers(folder, environment, conversation_env or {}, problems, main_workspace)
    return Project(
        workspace=folder,
        root=root,
        main_workspace=main_workspace,
        environment=environment,
        settings=read_settings(folder, environment, layers, problems),
        enabled=read_switch(MASTER_SWITCH, layers, problems),
        auto_memory=read_switch(AUTO_MEMORY_SWITCH, layers, problems),
        left_out_by=plugin_is_left_out(layers),
        settings_problems=tuple(problems),
        identity=identity,
    )
