"""Which project a folder belongs to, and where its state is kept."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import AmbientError, describe
from ..store.background import Deadline
from ..store.database import NOT_IMPORTED, Database, LockedError
from .checkout import CheckoutInfo, worktrees
from .folders import cache_folders, data_folders, workspace_cache
from .git_config import remote_address
from .recognition import LOOKUP_SECONDS, checkout_around, recognise
from .registry import Registration, read_registrations, registration_of
from .settings.environment import Environment
from .settings.layers import Switch, ignored_variables, plugin_is_left_out, read_layers, read_settings, read_switch
from .settings.schema import Settings
from .state import finish_import, open_database
from .workspace import spelling_of

MASTER_SWITCH = "GPTME_AMBIENT_MEMORY"
AUTO_MEMORY_SWITCH = "GPTME_AUTO_MEMORY"

# What was found by the deadline is still stored, even if another process is writing just then.
_LEAST_WAIT_SECONDS = 1.0
_MOST_WAIT_SECONDS, _RETRY_SECONDS = 15.0, 0.1


class Identity:
    """A checkout and its project, which is looked up on first use. A hook that is switched off never asks."""

    def __init__(self, checkout: CheckoutInfo, given_path: Path, environment: Environment) -> None:
        self.checkout, self._given_path, self._environment = checkout, given_path, environment
        self.failure = ""
        """This says why the project could not be looked up or stored."""
        self.is_locked_out = False
        """Whether the last wait for the database was in vain. The request's other parts then do not wait again."""
        self._registration: Registration | None = None
        self._places: set[str] | None = None

    @property
    def registration(self) -> Registration:
        if self._registration is None:
            checkout, registrations = self.checkout, []
            try:
                with open_database(self._environment, LOOKUP_SECONDS) as database:
                    if found := registration_of(database, checkout.id, checkout.location, checkout.origin):
                        paths = database.rows("SELECT path FROM places WHERE project = ?", found.name)
                        self._registration, self._places = found, {path for (path,) in paths}
                        return found
                    registrations = read_registrations(database)
            except (AmbientError, OSError) as error:
                self.failure = describe(error)
            self._registration = recognise(checkout, self._environment, registrations)
        return self._registration

    def is_registered(self) -> bool:
        """Whether the database knows this checkout as it is now, with all its folders."""
        return bool(self.registration) and self._places is not None and self._places.issuperset(self.present_folders())

    def update(self, checkout: CheckoutInfo, registration: Registration) -> None:
        self.checkout, self._registration, self.failure = checkout, registration, ""

    def root(self) -> Path:
        """Find the main checkout. git does not know that of a separate git folder, but we may have seen it."""
        checkout = self.checkout
        if checkout.root != checkout.git_folder:
            return checkout.root
        roots = (known.root for known in self.registration.checkouts if known.location == checkout.location)
        return Path(next(roots, checkout.root))

    def present_folders(self) -> list[str]:
        """List the checkout, its worktrees and the links through which it was entered."""
        checkout = self.checkout
        folders = [checkout.folder, *(worktrees(checkout.git_folder) if checkout.git_folder else ())]
        if checkout.root != checkout.git_folder:
            folders.append(checkout.root)
        for path in {self._given_path, Path(self._environment.get("PWD"))}:
            if path.is_absolute() and not path.is_relative_to(checkout.folder):
                folders.append(spelling_of(checkout.folder, path) or checkout.folder)
        return list(dict.fromkeys(map(str, folders)))

    def problems(self) -> list[str]:
        folder, problems = self.checkout.folder, [self.failure]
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
    deadline: Deadline = Deadline()
    """When the work for this request must be done, waiting for locks included."""
    only_looks: bool = False
    """Whether memory is off and the caller only reads. Nothing is then stored in the data folder or git's config."""

    def has_auto_memory(self, *, is_interactive: bool) -> bool:
        """Unless its switch is set, auto-memory is on only where a person is there to see what is saved."""
        wanted = self.auto_memory.value
        return bool(self.enabled.value) and (is_interactive if wanted is None else wanted)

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
        """The address of the remote `origin`, such as `github.com/owner/name`, unless that is another project's."""
        registration, origin = self.identity.registration, self.identity.checkout.origin
        return registration.own_origin if registration.checkouts and registration.origin == origin else origin

    @contextmanager
    def database(self, *, write: bool = False) -> Iterator[Database]:
        """Open one transaction. Keep it short if it writes, since all other projects wait for it."""
        left = self.deadline.at_least(_LEAST_WAIT_SECONDS).left() or _MOST_WAIT_SECONDS
        wait = _RETRY_SECONDS if self.identity.is_locked_out else min(left, _MOST_WAIT_SECONDS)
        try:
            with open_database(self.environment, wait, write=write) as database:
                yield database
        except LockedError:
            self.identity.is_locked_out = True
            raise
        if write:
            self.identity.is_locked_out = False

    def read_state(self, kind: str) -> dict[str, Any]:
        """Read one kind of the project's small state, such as its dismissals, by key."""
        name = self.identity.registration.name
        with self.database() as database:
            state = database.read_state(name, kind)
        if NOT_IMPORTED not in state:
            return state
        with self.database(write=True) as database:
            finish_import(database, self.environment, name)
            return database.read_state(name, kind)

    def update_state(self, kind: str, changes: Mapping[str, object]) -> None:
        """Store JSON values under some keys of that state, all or none. `None` deletes a key."""
        name = self.identity.registration.name
        if changes:
            with self.database(write=True) as database:
                for key, value in changes.items():
                    database.set_state(name, kind, key, value)

    def take_notice(self) -> str:
        """Return what the user has yet to be told about why this project is kept apart. It is said only once."""
        if (notice := self.identity.registration.notice) and not self.only_looks:
            with suppress(AmbientError, OSError), self.database(write=True) as database:
                database.run("UPDATE projects SET notice = '' WHERE name = ?", self.data_folder.name)
        return notice

    def has_origin(self, url: str) -> bool:
        """Whether this is the address of the project's repository, however it is spelled."""
        return bool(self.origin) and remote_address(url, self.root, self.environment) == self.origin

    def places(self) -> tuple[Path, ...]:
        """The folders in which this project is checked out, or once was."""
        name = self.identity.registration.name
        with self.database() as database:
            stored = [path for (path,) in database.rows("SELECT path FROM places WHERE project = ?", name)]
        others = sorted({*stored, *self.identity.present_folders()})
        return tuple(dict.fromkeys((self.workspace, self.root, *map(Path, others))))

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
