"""Where a project's memories are kept, by this package and by other tools."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from ..settings import Project
from ..settings.host_folders import claude_home, claude_id
from ..walk import OUTSIDE, find_any_case, is_within

INDEX_NAME = "MEMORY.md"


class Folder(NamedTuple):
    origin: str
    path: Path
    boundary: Path
    """How far its links may lead: anywhere, unless it came with the repository."""

    @property
    def index_file(self) -> Path:
        found = find_any_case(self.path, INDEX_NAME)
        return found[0] if found else self.path / INDEX_NAME

    def target(self, path: Path) -> Path:
        """The file to read or replace, so that a link stays a link."""
        if not is_within(path, self.boundary):
            raise AmbientError(f"{path} is {OUTSIDE}")
        return Path(os.path.realpath(path))


def own_folder(project: Project) -> Folder:
    """The folder in which new memories are saved."""
    chosen = project.settings.memory_dir
    if chosen == "claude":
        return _folder(project, "claude", _claude_folders(project)[0])
    if chosen == "ante":
        return _folder(project, "ante", _ante_folder(project, project.root))
    if chosen:
        return _folder(project, "ambient", project.locate(chosen))
    for place in (project.workspace, project.root):
        for path in find_any_case(place, "memory"):
            if find_any_case(path, INDEX_NAME) and is_within(path, place):
                return Folder("workspace", path, place)
    return _folder(project, "ambient", project.data_folder / "memory")


def memory_folders(project: Project) -> list[Folder]:
    """Its own folder first, then every other that exists."""
    others = [
        *_gptme_folders(project),
        ("ante", _ante_folder(project, project.root)),
        ("ante", _ante_folder(project, project.workspace)),
        # What was saved here stays reachable after `memory_dir` or a `memory/` folder takes over.
        ("ambient", project.data_folder / "memory"),
    ]
    own = own_folder(project)
    folders = {os.path.realpath(own.path): own}
    for origin, path in others:
        if os.path.isdir(path) and is_within(path, (folder := _folder(project, origin, path)).boundary):
            folders.setdefault(os.path.realpath(path), folder)
    return list(folders.values())


def _folder(project: Project, origin: str, path: Path) -> Folder:
    is_cloned = origin == "workspace" or (
        path.is_relative_to(project.workspace) and project.workspace != project.environment.home
    )
    return Folder(origin, path, project.workspace if is_cloned else Path(path.absolute().anchor))


def _gptme_folders(project: Project) -> list[tuple[str, Path]]:
    """What `gptme.memory.resolve_roots` finds, without the seconds that importing gptme takes."""
    if explicit := project.environment.get("GPTME_MEMORY_DIRS"):
        return [("gptme", Path(path).expanduser().absolute()) for path in explicit.split(os.pathsep) if path.strip()]
    agent = project.environment.get("GPTME_AGENT_WORKSPACE")
    return [
        ("workspace", project.workspace / "memory"),
        *(("claude", path) for path in _claude_folders(project)),
        *([("agent", Path(agent).expanduser().absolute() / "memory")] if agent else []),
        ("gptme", project.environment.gptme_config_folder / "memory"),
    ]


def _claude_folders(project: Project) -> list[Path]:
    """Claude Code keys by the main checkout. gptme keys by the workspace, and ignores CLAUDE_CONFIG_DIR."""
    default = project.environment.home / ".claude"
    home = claude_home(project.environment)
    places = ((home, project.root), (default, project.workspace), (default, project.root))
    return [base / "projects" / claude_id(place) / "memory" for base, place in places]


def _ante_folder(project: Project, place: Path) -> Path:
    """Ante does not publish how it names a project, so take the first likely spelling that exists."""
    projects = project.environment.folder("ANTE_HOME", ".ante") / "projects"
    replaced = (r"[/\\:]", r"[/\\:.]", r"[^\w-]", r"[^A-Za-z0-9]") if projects.is_dir() else (r"[/\\:]",)
    spellings = [projects / re.sub(pattern, "-", str(place)) / "memory" for pattern in replaced]
    return next((path for path in spellings if os.path.isdir(path)), spellings[0])
