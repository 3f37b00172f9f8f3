"""One change to the memories: read and staged under their locks, then written together."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..errors import AmbientError
from ..project import Project
from ..project.folders import FOLDER_LOCK, memories_lock
from ..store.files import locked, write_files
from . import policy
from .entries import Entry, read_entries, read_entry
from .folders import Folder, index_holders, is_in_any_git_tree, memory_folders
from .index_file import index_target
from .pointers import IndexEditor, RemovedLine
from .text_file import TextFile

CONVERTED_FOLDER = "converted"

RemovedLines = dict[str, list[RemovedLine]]
"""This maps a folder's path to the lines that were removed from its MEMORY.md."""


@contextmanager
def changing(project: Project) -> Iterator[Change]:
    """Start a change."""
    with locked(memories_lock(project.environment)), ExitStack() as locks:
        yield Change(project, locks)


class Change:
    def __init__(self, project: Project, locks: ExitStack) -> None:
        self.project, self._locks = project, locks
        self.folders = memory_folders(project)
        self.files: dict[Path, bytes] = {}
        """The files are written in this order, so a backup copy is written before the file that it saves."""
        self._locked: set[Path] = set()
        self._read: dict[tuple[Path, int, int, int], Entry] = {}
        self._indexes: dict[Path, tuple[Folder, IndexEditor]] = {}
        self._policies: dict[Path, policy.Policy | None] = {}

    def entries(self) -> list[Entry]:
        return read_entries(self.folders, self._read_once)

    def _read_once(self, path: Path, folder: Folder) -> Entry:
        try:
            status = path.stat()
        except OSError:
            return read_entry(path, folder)
        key = (path, status.st_ino, status.st_mtime_ns, status.st_size)
        if key not in self._read:
            self._read[key] = read_entry(path, folder)
        return self._read[key]

    def lock(self, folder: Folder) -> bool:
        """Lock a folder against gptme. Return True if it was not locked yet, so that earlier reads may be stale."""
        place = folder.target(folder.path)
        if place in self._locked or folder.origin == "root":
            return False
        self._locks.enter_context(locked(place / FOLDER_LOCK))
        self._locked.add(place)
        if all(folder.path != known.path for known in self.folders):
            self.folders.append(folder)
        return True

    def index(self, folder: Folder) -> IndexEditor:
        self.lock(folder)
        path = index_target(folder, to_write=True)
        if path not in self._indexes:
            self._indexes[path] = folder, IndexEditor(TextFile(path), folder)
        return self._indexes[path][1]

    def policy_of(self, folder: Folder) -> policy.Policy | None:
        if folder.path not in self._policies:
            self._policies[folder.path] = policy.read_policy(folder.path)
        return self._policies[folder.path]

    def is_selected(self, folder: Folder, entry: Entry) -> bool:
        """Whether gptme's policy, if there is one, lets MEMORY.md list it."""
        chosen = self.policy_of(folder)
        return not chosen or entry.path.relative_to(folder.path).as_posix() in chosen.selected

    def select(self, folder: Folder, entry: Entry, is_wanted: bool) -> None:
        if (chosen := self.policy_of(folder)) and self.is_selected(folder, entry) != is_wanted:
            file = entry.path.relative_to(folder.path).as_posix()
            others = [kept for kept in chosen.selected if kept != file]
            chosen = chosen._replace(selected=[*others, file] if is_wanted else others)
            self._policies[folder.path] = chosen
            self.files[folder.path / policy.FILE_NAME] = chosen.as_bytes()

    def point_at(self, folder: Folder, entry: Entry, old: Entry | None) -> None:
        """Make the indexes say what the memory says now. A learned memory has no line."""
        if entry.learned:
            return
        if old and old.description != entry.description:
            is_private = not is_in_any_git_tree(self.project, entry.path)
            for holder in self._holders_of(folder, old):
                # The words of a private memory are never written where git would carry them off.
                if not (is_private and is_in_any_git_tree(self.project, holder.index_file)):
                    self.index(holder).reword(old, entry.description)
        index = self.index(folder)
        if old is None and index.mentions(entry):  # The line is left over from an earlier file of this name.
            index.take_out(entry._replace(description="", body=""), self.entries())
        if self.is_selected(folder, entry) and not entry.is_superseded and not index.mentions(entry):
            index.add(entry)

    def take_out(self, folder: Folder, entry: Entry) -> RemovedLines:
        others = self.entries()
        return {str(held.path): self.index(held).take_out(entry, others) for held in self._holders_of(folder, entry)}

    def put_back(self, folder: Folder, entry: Entry, taken: RemovedLines) -> None:
        for holder in dict.fromkeys([folder, *index_holders(self.project)]):
            if (lines := taken.get(str(holder.path))) and not (index := self.index(holder)).mentions(entry):
                index.put_back(lines)

    def _holders_of(self, folder: Folder, entry: Entry) -> list[Folder]:
        """List the memory's own folder, and any other folder whose MEMORY.md mentions it."""
        holders = [folder]
        for other in index_holders(self.project):
            try:
                path = index_target(other, to_write=True)
                if path == Path(os.path.realpath(folder.index_file)):
                    continue
                trial = IndexEditor(TextFile(path), other)
            except AmbientError:  # That MEMORY.md cannot be read, or we may not write to it.
                continue
            trial.take_out(entry, ())
            if trial.file.is_changed:
                holders.append(other)
        return holders

    def write(self, file: TextFile, text: str) -> None:
        file.lines = text.removesuffix("\n").split("\n")
        self.files[file.path] = file.as_bytes()

    def commit(self) -> None:
        for path, (folder, index) in self._indexes.items():
            if index.file.is_changed:
                if not index.file.is_utf8:  # The encoding may have been guessed wrong, so the old bytes are kept.
                    copy = self.project.data_folder / CONVERTED_FOLDER / f"{time.time_ns()}-{path.name}"
                    self.files[copy] = index.file.data
                self.files[path] = data = index.file.as_bytes()
                chosen = self.policy_of(folder)
                if chosen and len(data) > max(chosen.budget, len(index.file.data)):
                    raise AmbientError(f"MEMORY.md would pass the {chosen.budget} bytes that {policy.FILE_NAME} allows")
        write_files(self.files)
