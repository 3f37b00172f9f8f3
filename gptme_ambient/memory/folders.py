"""Where a project's memories are kept, by this package and by other tools."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from ..hosts.claude.folders import claude_home, claude_id, claude_memory_folder
from ..project import Project
from ..store.walk import OUTSIDE, find_any_case, is_within, names_in

INDEX_NAME = "MEMORY.md"

SHARED_ORIGINS = ("agent", "gptme")


class Folder(NamedTuple):
    origin: str
    path: Path
    boundary: Path
    """Links may not lead out of this folder. It is the file system's root unless the folder came with a clone."""
    is_shared: bool = False
    """Whether other projects read it too."""

    @property
    def is_cloned(self) -> bool:
        return self.boundary != self.boundary.parent

    @property
    def index_file(self) -> Path:
        found = find_any_case(self.path, INDEX_NAME)
        return found[0] if found else self.path / INDEX_NAME

    def target(self, path: Path) -> Path:
        """Resolve a path to the file that is read or replaced, so that a link stays a link."""
        real = Path(os.path.realpath(path))
        if real != path and self.is_cloned:
            if _hidden_steps(real, self.boundary) - _hidden_steps(path, self.boundary):
                raise AmbientError(f"{path} is a link that leads to a hidden file")
            if not is_within(path, self.boundary):
                raise AmbientError(f"{path} is {OUTSIDE}")
        return real


def _hidden_steps(path: Path, boundary: Path) -> set[str]:
    steps = path.parts[len(boundary.parts) :] if path.is_relative_to(boundary) else ()
    return {step for step in steps if step.startswith(".")}


def _is_in_bounds(folder: Folder) -> bool:
    try:
        folder.target(folder.path)
    except AmbientError:
        return False
    return True


def own_folder(project: Project) -> Folder:
    """The folder in which new memories are saved."""
    chosen = project.settings.memory_dir
    if chosen == "claude":
        return _folder(project, "claude", _claude_folders(project)[0])
    if chosen == "ante":
        return _folder(project, "ante", _ante_folder(project, project.root))
    if chosen:
        return _folder(project, "ambient", project.locate(chosen))
    for place in dict.fromkeys((project.workspace, _top(project))):
        for path in find_any_case(place, "memory"):
            if find_any_case(path, INDEX_NAME) and _is_in_bounds(folder := Folder("workspace", path, place)):
                return folder
    return private_folder(project)


def _top(project: Project) -> Path:
    """Choose the checkout whose `memory/` counts. A worktree that has one is not given the main checkout's."""
    checkout = project.identity.checkout.folder
    names = (name for path in find_any_case(checkout, "memory") for name in names_in(path))
    return checkout if checkout != project.root and any(name[0] != "." for name in names) else project.root


def private_folder(project: Project) -> Folder:
    """The project's memory folder in our data folder, outside its repository."""
    path = project.data_folder / "memory"
    return Folder("ambient", path, Path(path.anchor))


def user_folder(project: Project) -> Folder:
    """The folder for memories that hold in every project. We share it with gptme."""
    path = project.environment.gptme_config_folder / "memory"
    return Folder("gptme", path, Path(path.anchor), is_shared=True)


def memory_folders(project: Project) -> list[Folder]:
    """List the project's own folder first, then its other folders that exist, then those that projects share."""
    others = [
        *_gptme_folders(project),
        *(_folder(project, "ante", _ante_folder(project, place)) for place in (project.root, project.workspace)),
        # What was saved here stays reachable after `memory_dir` or a `memory/` folder takes over.
        private_folder(project),
        user_folder(project),
    ]
    own = own_folder(project)
    folders = {os.path.realpath(own.path): own}
    for folder in sorted(dict.fromkeys(others), key=lambda folder: folder.is_shared):
        if os.path.isdir(folder.path) and _is_in_bounds(folder):
            folders.setdefault(os.path.realpath(folder.path), folder)
    return list(folders.values())


def root_folder(project: Project) -> Folder:
    """The workspace's root, which may hold a MEMORY.md. Its other files are not memories."""
    return Folder("root", project.workspace, project.workspace)


def root_index(project: Project) -> Path | None:
    """A MEMORY.md at the workspace's root, as OpenClaw keeps it."""
    path = root_folder(project).index_file
    return path if os.path.isfile(path) else None


def index_holders(project: Project) -> list[Folder]:
    """Every folder with a MEMORY.md, nearest first, and each file once."""
    own, *others = memory_folders(project)
    holders: dict[str, Folder] = {}
    for folder in sorted((own, root_folder(project), *others), key=lambda folder: folder.is_shared):
        if os.path.lexists(path := folder.index_file) and not os.path.isdir(path):
            holders.setdefault(os.path.realpath(path), folder)
    return list(holders.values())


def is_in_git_tree(project: Project, path: Path) -> bool:
    """Whether a path is in a checkout of this project."""
    real = Path(os.path.realpath(path))
    checkouts = (project.workspace, project.identity.checkout.folder, project.root)
    return any(map(real.is_relative_to, checkouts)) and is_in_any_git_tree(project, real)


def is_in_any_git_tree(project: Project, path: Path) -> bool:
    """Whether a path is in a checkout of any repository. One that holds the whole home folder does not count."""
    real, home = Path(os.path.realpath(path)), project.environment.home
    return any(os.path.lexists(place / ".git") for place in (real, *real.parents) if not home.is_relative_to(place))


def _folder(project: Project, origin: str, path: Path) -> Folder:
    if path == (shared := user_folder(project)).path:
        return shared
    is_inside = path.is_relative_to(project.workspace) and project.workspace != project.environment.home
    if is_inside:
        return Folder(origin, path, project.workspace)
    return Folder(origin, path, Path(path.absolute().anchor), is_shared=origin in SHARED_ORIGINS)


def _gptme_folders(project: Project) -> list[Folder]:
    """List the folders that `gptme.memory.resolve_roots` finds, without importing gptme, which takes seconds."""
    environment = project.environment
    if explicit := environment.get("GPTME_MEMORY_DIRS"):
        paths = filter(str.strip, explicit.split(os.pathsep))
        return [_folder(project, "gptme", environment.expand(path).absolute()) for path in paths]
    folders = [Folder("workspace", place / "memory", place) for place in (project.workspace, _top(project))]
    folders += (_folder(project, "claude", path) for path in _claude_folders(project))
    if (agent := environment.get("GPTME_AGENT_WORKSPACE")) and environment.expand(agent).resolve() != project.root:
        folders.append(_folder(project, "agent", environment.expand(agent).absolute() / "memory"))
    return folders


def _claude_folders(project: Project) -> list[Path]:
    """List the places of Claude Code's memories. The first is the one that Claude Code itself uses.

    Claude Code names the folder after the main checkout. gptme names it after the workspace, and ignores
    CLAUDE_CONFIG_DIR.
    """
    default = project.environment.home / ".claude"
    home = claude_home(project.environment)
    places = ((home, project.root), (default, project.workspace), (default, project.root))
    moved = claude_memory_folder(project.root, project.workspace, project.environment)
    return [*filter(None, [moved]), *(base / "projects" / claude_id(place) / "memory" for base, place in places)]


def _ante_folder(project: Project, place: Path) -> Path:
    """Ante does not publish how it names a project, so take the first likely spelling that exists."""
    projects = project.environment.folder("ANTE_HOME", ".ante") / "projects"
    replaced = (r"[/\\:]", r"[/\\:.]", r"[^\w-]", r"[^A-Za-z0-9]") if projects.is_dir() else (r"[/\\:]",)
    spellings = [projects / re.sub(pattern, "-", str(place)) / "memory" for pattern in replaced]
    return next((path for path in spellings if os.path.isdir(path)), spellings[0])
