"""Which folder a memory is saved in, and which memory a name means."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ..project import Project
from ..settings.layers import PLUGIN_NAME, read_layers
from ..text.decoding import normalise
from .entries import Entry, file_name
from .folders import SHARED_ORIGINS, Folder, is_in_git_tree, own_folder, private_folder, user_folder

SCOPES = ("project", "user")


def folder_for(project: Project, kind: str | None, scope: str | None) -> Folder:
    """Where a new memory goes."""
    if scope == "user":
        return user_folder(project)
    own = own_folder(project)
    is_unfit = (kind == "user" and would_be_committed(project, own.path)) or (scope == "project" and own.is_shared)
    return private_folder(project) if is_unfit else own


def would_be_committed(project: Project, path: Path) -> bool:
    """Whether a place is in the repository's git tree, and the user did not choose it themselves."""
    chosen = project.settings.memory_dir
    if not is_in_git_tree(project, path):
        return False
    layers = read_layers(project.workspace, project.environment, {}, [], project.main_workspace) if chosen else []
    is_users = any(
        layer.is_trusted and layer.table("plugin", PLUGIN_NAME).get("memory_dir") == chosen for layer in layers
    )
    return not (is_users and path.is_relative_to(own_folder(project).path))


def is_in_scope(project: Project, folder: Folder, scope: str | None) -> bool:
    if scope == "user":
        return folder.path.resolve() == user_folder(project).path.resolve()
    return scope is None or not folder.is_shared


def is_shared_more_widely(old: Entry, new: Entry) -> bool:
    """Whether other projects read the old memory and not the new one, so that the new one cannot replace it."""
    return old.origin in SHARED_ORIGINS and new.origin not in SHARED_ORIGINS


def folder_of(path: Path, folders: Iterable[Folder]) -> Folder | None:
    holders = [folder for folder in folders if path.is_relative_to(folder.path)]
    return max(holders, key=lambda folder: len(folder.path.parts), default=None)


def named(name: str, entries: list[Entry]) -> Entry | None:
    """Find a memory by its name, else by its file. `claude:NAME` chooses among folders that use the same name."""
    wanted = normalise(name).strip().casefold()
    found = [entry for entry in entries if wanted in (entry.name.casefold(), f"{entry.origin}:{entry.name}".casefold())]
    if not found:
        files = (wanted, f"{wanted}.md", file_name(name.encode(errors="replace").decode()))
        found = [
            entry for entry in entries if normalise(entry.path.name).casefold() in files or str(entry.path) == name
        ]
    if found and found[0].type == "user":  # A memory in the repository may be about a teammate.
        found = [entry for entry in found if entry.type == "user" and entry.origin == "ambient"] or found
    return found[0] if found else None


def name_for(entry: Entry, entries: list[Entry]) -> str:
    """The shortest words that mean this memory in a command."""
    rivals = [other for other in entries if other.name.casefold() == entry.name.casefold()]
    for name in (entry.name, f"{entry.origin}:{entry.name}"):
        found = named(name, rivals)
        if found and found.path == entry.path and name.isprintable() and not name.startswith("-"):
            return name
    return str(entry.path)
