"""Which folder a memory is saved in, and which memory a name means."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ..project import Project
from ..project.settings.layers import PLUGIN_NAME, read_layers
from ..text.decoding import normalise
from ..text.secrets import kind_of_secret
from .entries import Entry, file_name, name_key
from .folders import SHARED_ORIGINS, Folder, is_in_any_git_tree, is_in_git_tree, own_folder, private_folder, user_folder

SCOPES = ("project", "user")


def folder_for(project: Project, kind: str | None, scope: str | None, *, is_secret: bool = False) -> Folder:
    """Choose the folder for a new memory."""
    folder = user_folder(project) if scope == "user" else own_folder(project)
    is_unfit = (
        (is_secret and is_in_any_git_tree(project, folder.path))
        or (kind == "user" and scope != "user" and would_be_committed(project, folder.path))
        or (scope == "project" and folder.is_shared)
    )
    return private_folder(project) if is_unfit else folder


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
    """Find a memory by its name, else by its file, else by either with other separators.

    `claude:NAME` chooses among folders that use the same name.
    """
    wanted = normalise(name).strip().casefold()
    files = (wanted, f"{wanted}.md", file_name(name.encode(errors="replace").decode()))
    found = (
        [entry for entry in entries if wanted in (entry.name.casefold(), f"{entry.origin}:{entry.name}".casefold())]
        or [entry for entry in entries if normalise(entry.path.name).casefold() in files or str(entry.path) == name]
        or [entry for entry in entries if name_key(name) in map(name_key, (entry.name, entry.path.stem))]
    )
    found.sort(key=lambda entry: bool(entry.learned))
    # These two kinds are kept out of the repository, so they come before its memory of the same name.
    for entry in found[1:]:
        is_personal = entry.type == found[0].type == "user"
        if entry.origin == "ambient" and (is_personal or kind_of_secret(f"{entry.description}\n{entry.body}")):
            return entry
    return found[0] if found else None


def name_for(entry: Entry, entries: list[Entry]) -> str:
    """The shortest words that mean this memory in a command."""
    rivals = [other for other in entries if other.name.casefold() == entry.name.casefold()]
    for name in (entry.name, f"{entry.origin}:{entry.name}"):
        found = named(name, rivals)
        if found and found.path == entry.path and name.isprintable() and not name.startswith("-"):
            return name
    return str(entry.path)
