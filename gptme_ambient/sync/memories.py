"""The memories that are synced. One that is forgotten travels with its text, so `restore` works anywhere."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..history.leftovers import remove_cached_text
from ..memory.change import Change
from ..memory.entries import FORMAT, FORMAT_FIELD, is_index_name, is_project_document, read_entry
from ..memory.erasing import erase_versions
from ..memory.folders import Folder, is_in_git_tree, own_folder, private_folder
from ..memory.forgotten import kept_versions
from ..memory.scopes import folder_of
from ..memory.store import Store
from ..memory.versions import FORGOTTEN
from ..project import Project
from ..project.folders import name_digest
from ..store.walk import NOTE_SUFFIXES, walk_notes
from ..text.decoding import MAX_NOTE_BYTES, normalise, read_text
from ..text.frontmatter import read_header
from ..text.learned import FOLDER as LEARNED_FOLDER
from ..text.secrets import redact
from ..text.values import text_of
from .arrival import Arrivals
from .conflicts import as_copy
from .kind import BodyReader, Content, Fate, Kind, View, is_present
from .state import SyncState
from .versions import EMPTY, NewerFormatError, Version, fields_in, json_body

_MAX_NAME_BYTES = 220


class _Place(NamedTuple):
    folder: Folder
    file: str

    @property
    def path(self) -> Path:
        return self.folder.path / self.file


def synced_folders(project: Project) -> list[Folder]:
    """The first takes new memories. git carries a folder in the repository, and other tools' folders are theirs."""
    own, private = own_folder(project), private_folder(project)
    is_left_out = own.is_shared or is_in_git_tree(project, own.path) or own.path.resolve() == private.path.resolve()
    return [private] if is_left_out else [own, private]


class Memories(Kind):
    name = "memories"

    def __init__(self, change: Change, state: SyncState) -> None:
        self._project, self._folders = change.project, synced_folders(change.project)
        self._state, self._arrivals = state, Arrivals(change, self._folders[0])
        self._in_repository = [one for one in change.folders if one.is_cloned and one not in self._folders]
        self._places: dict[str, _Place] = {}
        self._has_erased = False
        self.skipped: dict[str, str] = {}
        """This maps the path of each memory that is not synced to the reason."""
        self.leaving: set[str] = set()
        """The memories that another machine has moved into the repository, and that this one has yet to pull."""

    def folders(self) -> list[str]:
        return [str(folder.path) for folder in self._folders if folder.path.is_dir()]

    def seem_lost(self) -> bool:
        """A file that is deleted by hand is removed everywhere, unless all are gone or their folder is."""
        known = self._state.items.get(self.name, {})
        expected = {item for item in known if is_present(known[item].held.fingerprint)}
        found = {*self._local, *self._state.to_erase, *self._moved}
        return (len(expected) > 1 and not expected & found) or not {*self._state.memory_folders} <= {*self.folders()}

    def scan(self) -> dict[str, Content | None]:
        return self._local

    def is_moved(self, item: str) -> bool:
        return item in self._moved

    def postpones(self, version: Version) -> bool:
        """A move waits until this checkout has pulled the memory."""
        if not version.is_moved or self.is_moved(version.item):
            return False
        self.leaving.add(version.item)
        # If the team's folder is here without a memory that this machine never had, the team has removed it since.
        return version.item in self._local or not self._in_repository

    def views(self, item: str, heads: Sequence[Version], read: BodyReader) -> dict[str, View]:
        """The newest text keeps the name, and each other one is put beside it. A change outweighs forgetting."""
        forgotten = [head for head in heads if head.is_forgotten]
        hidden = {EMPTY, *(head.content for head in forgotten)}
        by_text = {head.content: head for head in heads if head.content not in hidden}
        *others, shown = [head for head in heads if head in by_text.values()] or (forgotten or heads)[-1:]
        views = {}
        for other in others:
            fields = _fields(item, read(other))
            file, text = as_copy(fields["file"], fields["text"], other.id)
            copy = Content(json_body(file=file, text=text), time=other.time)
            views[name_digest(file)] = View([h for h in heads if h.content == other.content], partial(Content, *copy))
        rest = [head for head in heads if all(head.content != other.content for other in others)]
        return views | {item: View(rest, lambda: Content(read(shown), shown.is_forgotten, shown.time))}

    def erase(self, item: str) -> None:
        paths = {place.path for place, _, _ in self._kept() if name_digest(place.file) == item}
        if item in self._places:
            paths.add(self._places[item].path)
        for path in paths:
            erase_versions(Store(self._project), path)
            self._has_erased = True

    def apply(self, item: str, content: Content, old: Fate) -> None:
        fields = _fields(item, content.body) if content.body else {}
        if place := self._places.get(item) or (fields and _Place(self._folders[0], fields["file"])):
            self._arrivals.add(_checked(place).folder, place.path, fields.get("text"), content, old)

    def commit(self) -> None:
        self._arrivals.commit()
        if self._has_erased:
            remove_cached_text(self._project.shared_cache_folder)
        del self._local

    @cached_property
    def _local(self) -> dict[str, Content | None]:
        found: dict[str, Content | None] = {}
        for place in _files_in(self._folders):
            if (item := name_digest(place.file)) in found:
                self.skipped[str(place.path)] = f"is not synced, since {self._places[item].path} has its name"
                continue
            self._places[item], found[item] = place, None
            try:
                read_entry(_checked(place).path, place.folder)  # This refuses a file that is no memory.
                found[item] = Content(_body(place, place.path), time=place.path.stat().st_mtime)
            except UnreadableError as reason:
                self.skipped[str(place.path)] = f"is not synced: {reason}"
        seen = set(found)
        for place, info_file, when in self._kept():
            if (item := name_digest(place.file)) not in seen:
                seen.add(item)
                self._places[item] = place
                with suppress(UnreadableError):
                    if when is not None:
                        found[item] = Content(_body(place, info_file.with_suffix(".md")), True, when)
        return found

    @cached_property
    def _moved(self) -> set[str]:
        return {name_digest(place.file) for place in _files_in(self._in_repository)}

    def _kept(self) -> Iterator[tuple[_Place, Path, float | None]]:
        """Each kept version, newest first: where it was, the file about it, and when it was forgotten, if it was."""
        project = self._project
        for file, info in kept_versions(Store(project)).items():
            path = Path(info["path"])
            if not file.is_relative_to(project.data_folder):
                continue
            if folder := folder_of(path, self._folders):
                place = _Place(folder, path.relative_to(folder.path).as_posix())
            elif path.is_relative_to(project.environment.data_folder):  # The data folder has had another name.
                place = _Place(self._folders[-1], path.name)
            else:
                continue
            is_retired = path.parent.name == LEARNED_FOLDER and not info["fact"]  # It travels as a plain deletion.
            yield place, file, info["time"] if info["reason"] == FORGOTTEN and not is_retired else None


def _files_in(folders: Sequence[Folder]) -> Iterator[_Place]:
    for folder in folders:
        skipped: dict[str, str] = {}
        listing = list(walk_notes(folder.path, folder.boundary, skipped)) if folder.path.exists() else []
        if unlisted := next((path for path in skipped if os.path.isdir(path) and not os.path.islink(path)), ""):
            raise AmbientError(f"{unlisted} {skipped[unlisted]}")
        files = sorted(inner + name for inner, notes in listing for name, _ in notes)
        yield from (_Place(folder, file) for file in files if _is_memory_name(file))


def _body(place: _Place, copy: Path) -> bytes:
    return json_body(file=place.file, text=redact(read_text(copy)))


def _is_memory_name(file: str) -> bool:
    path = Path(file)
    return file.lower().endswith(NOTE_SUFFIXES) and not (is_index_name(path.name) or is_project_document(path))


def _checked(place: _Place) -> _Place:
    if Path(os.path.realpath(place.path)) != Path(os.path.realpath(place.folder.path)) / place.file:
        raise UnreadableError("it is a link, or lies behind one")
    if not _is_plain_name(place.file):
        raise UnreadableError("its name would not do on every system")
    return place


def _is_plain_name(file: str) -> bool:
    is_short = len(file.encode(errors="replace")) <= _MAX_NAME_BYTES
    parts_are_plain = all(re.fullmatch(r"[^.\\:][^\\:]*", part) and part != "node_modules" for part in file.split("/"))
    return is_short and parts_are_plain and file.isprintable() and _is_memory_name(file)


def _fields(item: str, body: bytes) -> dict[str, str]:
    """The checked name and text of a memory that has arrived."""
    fields = fields_in(body, file=str, text=str)
    if not _is_plain_name(fields["file"]) or name_digest(fields["file"]) != item:
        raise UnreadableError("names a file that a memory cannot be")
    if len(body) > MAX_NOTE_BYTES:
        raise UnreadableError("is too large for a memory")
    text = redact(normalise(fields["text"]))
    if (format := text_of(read_header(text)[0].get(FORMAT_FIELD))).isdecimal() and int(format[:9]) > FORMAT:
        raise NewerFormatError(format)
    return {"file": fields["file"], "text": text}
