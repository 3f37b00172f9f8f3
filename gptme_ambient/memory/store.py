"""Saving and finding memories, in whichever folder they are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..settings import Project
from ..storage import locked, write_files
from ..text.decoding import decode, normalise, read_bytes
from ..text.quoting import one_line, printable
from ..text.secrets import kind_of_secret
from . import advice, policy
from .entries import TYPES, Entry, file_name, read_entries, read_entry, render_entry
from .folders import Folder, memory_folders
from .index_file import cap_warning, is_pointer, linked_files, with_pointer
from .relative_dates import with_dates

MAX_NAME_CHARS = 400
MAX_DESCRIPTION_CHARS = 1000
MAX_BODY_CHARS = 200_000

# gptme's own, so that the two never write a folder at once.
_LOCK_NAME = ".memory.lock"


class Saved(NamedTuple):
    entry: Entry
    is_new: bool
    hints: tuple[str, ...]


class FolderEdit:
    """Changes to one folder, staged under its lock and written together."""

    def __init__(self, folder: Folder) -> None:
        self.folder, self.files = folder, dict[Path, bytes]()
        self.policy = self._old_policy = policy.read_policy(folder.path)
        text, self._newline = self.read(folder.index_file)
        self.lines = text.removesuffix("\n").split("\n") if text else []
        self._old_lines = list(self.lines)

    def read(self, path: Path) -> tuple[str, str]:
        """A file's text as it was written, and its line end."""
        try:
            text = decode(read_bytes(self.folder.target(path))) if os.path.lexists(path) else ""
        except UnreadableError as reason:
            raise AmbientError(f"{path}: {reason}; nothing was changed") from None
        return text.replace("\r\n", "\n").replace("\r", "\n"), "\r\n" if "\r\n" in text else "\n"

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.folder.path).as_posix()

    @property
    def index_text(self) -> str:
        return "".join(line + "\n" for line in self.lines)

    def commit(self) -> None:
        if self.policy and self.policy != self._old_policy:
            self.files[self.folder.path / policy.FILE_NAME] = self.policy.as_bytes()
        if self.lines != self._old_lines:
            grows = len(self.index_text) > sum(len(line) + 1 for line in self._old_lines)
            if self.policy and grows and len(self.index_text.encode()) > self.policy.budget:
                raise AmbientError(
                    f"MEMORY.md would pass the {self.policy.budget} bytes that {policy.FILE_NAME} allows"
                )
            self.files[self.folder.index_file] = self.index_text.replace("\n", self._newline).encode()
        write_files({self.folder.target(path): data for path, data in self.files.items()})


@contextmanager
def editing(folder: Folder) -> Iterator[FolderEdit]:
    with locked(folder.target(folder.path) / _LOCK_NAME):
        yield FolderEdit(folder)


class Store:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.folders = memory_folders(project)

    def entries(self) -> list[Entry]:
        return read_entries(self.folders)

    def find(self, name: str) -> Entry:
        entries = self.entries()
        if entry := _named(name, entries):
            return entry
        from difflib import get_close_matches

        nearest = get_close_matches(name[:MAX_NAME_CHARS], [entry.name for entry in entries], 1)
        hint = f"did you mean {nearest[0]!r}?" if nearest else "`list` shows them all"
        raise AmbientError(f"there is no memory named {one_line(name, 80)!r}; {hint}")

    def folder_of(self, path: Path) -> Folder | None:
        holders = [folder for folder in self.folders if path.is_relative_to(folder.path)]
        return max(holders, key=lambda folder: len(folder.path.parts), default=None)

    def save(self, name: str, kind: str | None, description: str | None, body: str | None) -> Saved:
        """Create a memory, or change the parts that are given of one that exists."""
        name, kind, description, body = _checked(name, kind, description, body)
        entries = self.entries()
        old = _named(name, entries)
        if not old and not (kind and description):
            raise AmbientError(f"a new memory needs a description and a type ({', '.join(TYPES)})")
        folder = (old and self.folder_of(old.path)) or self.folders[0]
        path, today = old.path if old else folder.path / file_name(name), self.project.today
        changes = {
            "name": old.name if old else name,
            "description": with_dates(description, today) if description else old.description if old else "",
            "type": kind or "",
            "updated": today.isoformat(),
        }
        with editing(folder) as edit:
            text, newline = edit.read(path)
            text = render_entry(text, {k: v for k, v in changes.items() if v}, body and with_dates(body, today))
            edit.files[path] = text.replace("\n", newline).encode()
            is_listed = _point_at(edit, path, changes, old)
            edit.commit()
            saved = read_entry(path, folder)
        hints = (
            advice.structure_hint(saved.type, saved.body),
            "" if old else advice.similar_hint(saved, entries),
            cap_warning(edit.index_text),
            "" if is_listed else f"{policy.FILE_NAME} does not select it, so it is only recalled on a match.",
            "It is marked as superseded, so it is not recalled." if saved.is_superseded else "",
        )
        return Saved(saved, not old, tuple(filter(None, hints)))

    def remember(self, text: str) -> Saved:
        """Save one line under a name made of its first words."""
        _checked("text", None, None, text)
        line = " ".join(text.split())
        if not line:
            raise AmbientError("there is nothing to remember")
        stem = "-".join(re.findall(r"[^\W_]+", line.casefold())[:6])[:60] or "note"
        entries, description = self.entries(), line if len(line) <= 200 else line[:199] + "…"
        for number in range(1, len(entries) + 2):
            name = stem if number == 1 else f"{stem}-{number}"
            taken = _named(name, entries)
            if not taken or taken.body == with_dates(text.strip(), self.project.today):
                break
        saved = self.save(name, "project", description, text.strip())
        unasked = advice.structure_hint(saved.entry.type, saved.entry.body)
        return saved._replace(hints=tuple(hint for hint in saved.hints if hint != unasked))

    def relink(self, old: Entry) -> None:
        """Carry a description that was edited by hand over to MEMORY.md."""
        if (folder := self.folder_of(old.path)) and old.path.exists():
            with editing(folder) as edit:
                new = read_entry(old.path, folder)
                _point_at(edit, new.path, {"name": new.name, "description": new.description}, old)
                edit.commit()


def _point_at(edit: FolderEdit, path: Path, fields: dict[str, str], old: Entry | None) -> bool:
    name = edit.name_of(path)
    if edit.policy and name not in edit.policy.selected:
        return False
    has_pointer = any(is_pointer(line, name) for line in edit.lines)
    is_linked = has_pointer or any(normalise(name) in linked_files(line) for line in edit.lines)
    is_reworded = has_pointer and (not old or old.description != fields["description"])
    if is_reworded or not (is_linked or (old and old.is_superseded)):
        edit.lines = with_pointer(edit.lines, name, fields["name"], fields["description"])
    return True


def _named(name: str, entries: list[Entry]) -> Entry | None:
    """By its name, else by its file. `claude:NAME` chooses among folders that use the same name."""
    wanted = normalise(name).strip().casefold()
    for entry in entries:
        if wanted in (entry.name.casefold(), f"{entry.origin}:{entry.name}".casefold()):
            return entry
    files = (wanted, f"{wanted}.md", file_name(name.encode(errors="replace").decode()))
    return next((entry for entry in entries if normalise(entry.path.name).casefold() in files), None)


def _checked(
    name: str, kind: str | None, description: str | None, body: str | None
) -> tuple[str, str | None, str | None, str | None]:
    parts = {"name": (name, MAX_NAME_CHARS), "description": (description, MAX_DESCRIPTION_CHARS)}
    for part, (text, limit) in {**parts, "type": (kind, 100), "text": (body, MAX_BODY_CHARS)}.items():
        if text and len(text) > limit:
            raise AmbientError(f"the {part} is longer than the limit of {limit:,} characters; nothing was saved")
        if text and re.search(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\ud800-\udfff\ufffe\uffff]", text):
            raise AmbientError(f"the {part} holds bytes that are not text; nothing was saved")
        if secret := kind_of_secret(text or ""):
            raise AmbientError(f"the {part} holds what looks like a secret ({secret}); note where it is kept instead")
    kind = kind and kind.strip().lower()
    if kind and kind not in TYPES:
        raise AmbientError(f"unknown type {kind!r}; use one of {', '.join(TYPES)}")
    name, description = (" ".join(printable(normalise(text or "")).split()) for text in (name, description))
    if not name:
        raise AmbientError("a memory needs a name")
    return name, kind, description, body and normalise(body).strip("\n")
