"""Saving and finding memories, in whichever folder they are."""

from __future__ import annotations

import os
import re
from difflib import get_close_matches
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from ..project import Project
from ..text.decoding import normalise
from ..text.quoting import one_line, printable
from ..text.secrets import kind_of_secret, redact
from . import advice, policy
from .change import Change, changing
from .entries import TYPES, Entry, file_name, first_line, read_entries, read_entry, render_entry
from .folders import Folder, memory_folders
from .index_file import cap_warning
from .links import unescaped
from .named_files import store_named_files
from .relative_dates import with_dates
from .scopes import SCOPES, folder_for, folder_of, is_in_scope, is_shared_more_widely, named, would_be_committed
from .text_file import TextFile
from .versions import REPLACED, SUPERSEDED, fact_of, keep

MAX_NAME_CHARS = 400
MAX_DESCRIPTION_CHARS = 1000
MAX_BODY_CHARS = 200_000
MODES = ("either", "create", "update")


class UnknownMemoryError(AmbientError):
    """No memory has that name."""


class SecretError(AmbientError):
    """The text was refused because it seems to hold a secret."""


class Saved(NamedTuple):
    entry: Entry
    is_new: bool
    hints: tuple[str, ...]


class _Draft(NamedTuple):
    """What was asked for. A part that is empty, or a body that is None, was not given."""

    name: str
    kind: str
    description: str
    body: str | None
    scope: str | None


class Store:
    def __init__(self, project: Project) -> None:
        self.project = project

    @property
    def folders(self) -> list[Folder]:
        return memory_folders(self.project)

    def entries(self) -> list[Entry]:
        return read_entries(self.folders)

    def find(self, name: str) -> Entry:
        return _find(name, self.entries())

    def folder_of(self, path: Path) -> Folder | None:
        return folder_of(path, self.folders)

    def save(
        self,
        name: str,
        kind: str | None,
        description: str | None,
        body: str | None,
        *,
        scope: str | None = None,
        mode: str = "either",
        supersedes: str | None = None,
        allows_secrets: bool = False,
    ) -> Saved:
        """Create a memory, or change the parts that are given of one that exists.

        `create` looks for one that exists only in the folder where a new one would go, and `update` needs one.
        """
        if mode not in MODES:
            raise AmbientError(f"unknown mode {mode!r}; use one of {', '.join(MODES)}")
        draft = _checked(name, kind, description, body, scope, allows_secrets)
        with changing(self.project) as change:
            saved, others = _save(change, draft, mode, supersedes), change.entries()
        hints = (advice.structure_hint(saved.entry.type, saved.entry.body), advice.similar_hint(saved.entry, others))
        return saved._replace(hints=tuple(filter(None, (*hints, *saved.hints))))

    def remember(
        self, text: str, *, scope: str | None = None, supersedes: str | None = None, allows_secrets: bool = False
    ) -> Saved:
        """Save one line under a name made of its first words."""
        body = _checked("text", None, None, text, scope, allows_secrets).body or ""
        line, body = " ".join(printable(body).split()), body.strip()
        if not line:
            raise AmbientError("there is nothing to remember")
        stem = "-".join(re.findall(r"[^\W_]+", redact(line).casefold())[:6])[:60] or "note"
        with changing(self.project) as change:
            folder = folder_for(self.project, None, scope)
            change.lock(folder)
            entries, dated = change.entries(), with_dates(body, self.project.today)
            for number in count(1):
                name = stem if number == 1 else f"{stem}-{number}"
                taken = named(name, entries)
                if not taken or (taken.body == dated and folder_of(taken.path, change.folders) == folder):
                    break
            kind = taken.type if taken else "user" if scope == "user" else "project"
            saved = _save(change, _Draft(name, kind, _shortened(line), body, scope), "create", supersedes)
            others = change.entries()
        return saved._replace(hints=tuple(filter(None, (advice.similar_hint(saved.entry, others), *saved.hints))))

    def supersede(self, old_name: str, new_name: str) -> Entry:
        """Mark a memory as superseded by another and take its line out, and return it. `restore` undoes that."""
        with changing(self.project) as change:
            folder, old = find_locked(change, old_name)
            _supersede(change, folder, old, _find(new_name, change.entries()))
            change.commit()
            return read_entry(old.path, folder)

    def relink(self, old: Entry) -> None:
        """Carry a description that was edited by hand over to MEMORY.md."""
        with changing(self.project) as change:
            if (folder := folder_of(old.path, change.folders)) and old.path.exists():
                change.lock(folder)
                change.point_at(folder, read_entry(old.path, folder), old)
                change.commit()


def _find(name: str, entries: list[Entry]) -> Entry:
    if entry := named(name, entries):
        return entry

    nearest = get_close_matches(name[:MAX_NAME_CHARS], [entry.name for entry in entries], 1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else "`list` shows them all"
    raise UnknownMemoryError(f"there is no memory named {one_line(name, 80)!r}; {hint}")


def find_locked(change: Change, name: str) -> tuple[Folder, Entry]:
    """Find a memory, lock its folder, and read the memory again under the lock."""
    while True:
        entry = _find(name, change.entries())
        folder = folder_of(entry.path, change.folders) or change.folders[0]
        if not change.lock(folder):
            return folder, entry


def _destination(change: Change, draft: _Draft, mode: str) -> tuple[Folder, Entry | None]:
    """Choose and lock the folder to write in. Return it with the memory there that is to be changed, if any."""
    project = change.project
    home = folder_for(project, draft.kind, draft.scope)
    home = next((folder for folder in change.folders if folder.path.resolve() == home.path.resolve()), home)
    while True:
        allowed = [home] if mode == "create" else [f for f in change.folders if is_in_scope(project, f, draft.scope)]
        entries = [entry for entry in change.entries() if folder_of(entry.path, change.folders) in allowed]
        old = _find(draft.name, entries) if mode == "update" else named(draft.name, entries)
        is_personal = mode == "either" and draft.description and draft.kind == "user"
        if is_personal and old and old.type == "user" and would_be_committed(project, old.path):
            old = None  # The repository's memory may be about a teammate, so this one is saved privately.
        if not old and not (draft.kind and draft.description):
            raise AmbientError(f"a new memory needs a description and a type ({', '.join(TYPES)})")
        folder = (old and folder_of(old.path, change.folders)) or home
        if old and draft.kind == "user" != old.type and would_be_committed(project, old.path):
            raise AmbientError(
                f"{old.name!r} is in the repository, which holds no memory of type user; save it under another name"
            )
        if not change.lock(folder):
            return folder, old


def _save(change: Change, draft: _Draft, mode: str, supersedes: str | None) -> Saved:
    outdated = find_locked(change, supersedes) if supersedes else None
    folder, old = _destination(change, draft, mode)
    today = change.project.today
    is_rewritten = mode == "create" and bool(draft.kind and draft.description)
    body = with_dates(draft.body or "", today) if is_rewritten or draft.body is not None else None
    description = with_dates(draft.description, today)
    # A description that only repeated the old body would keep the old fact alive.
    if old and body and not description and old.description in _default_descriptions(old.body):
        description = first_line(body)
    base = old or Entry(draft.name, "", "", "", _free_path(folder, draft.name), folder.origin, today)
    new = base._replace(
        type=draft.kind or base.type,
        description=description or base.description,
        body=base.body if body is None else body,
        is_superseded=base.is_superseded and not is_rewritten,
    )
    fields = {"name": new.name, "description": new.description, "type": draft.kind, "updated": today.isoformat()}
    fields = {name: value for name, value in fields.items() if value}
    if base.is_superseded and is_rewritten:
        fields |= {"status": "", "superseded_by": ""}
    if old and old != new:
        keep(change, folder, old, REPLACED, fact_of(old, new))
    _rewrite(change, folder, new.path, fields, body)
    if outdated:
        _supersede(change, *outdated, new)
    change.point_at(folder, new, old)
    change.commit()
    store_named_files(f"{new.description}\n{new.body}", change.project)
    hints = (
        f"Other projects share this memory, in {folder.path}." if folder.is_shared and not draft.scope else "",
        "The previous version is kept, and `restore` brings it back." if old and is_rewritten and old != new else "",
        cap_warning(unescaped(change.index(folder).file.text)),
        ""
        if change.is_selected(folder, new)
        else f"{policy.FILE_NAME} does not select it, so it is only recalled on a match.",
        "It is marked as superseded, so it is not recalled." if new.is_superseded else "",
    )
    return Saved(read_entry(new.path, folder), not old, tuple(filter(None, hints)))


def _supersede(change: Change, folder: Folder, old: Entry, new: Entry) -> None:
    if old.path == new.path:
        raise AmbientError(f"{old.name!r} cannot supersede itself")
    if new.is_superseded:
        raise AmbientError(f"{new.name!r} is superseded itself; `restore` it first")
    if is_shared_more_widely(old, new):
        raise AmbientError(
            f"other projects read {old.name!r} and not {new.name!r}; update or forget {old.name!r}, "
            "or save its successor with the scope user"
        )
    keep(change, folder, old, SUPERSEDED, fact_of(old, new), change.take_out(folder, old))
    _rewrite(change, folder, old.path, {"status": "superseded", "superseded_by": new.name}, None)
    if change.policy_of(folder) and change.is_selected(folder, old):
        change.select(folder, old, False)
        # The policy now selects the successor in place of the old memory.
        if folder_of(new.path, change.folders) == folder:
            change.select(folder, new, True)
            change.point_at(folder, new, new)


def _rewrite(change: Change, folder: Folder, path: Path, fields: dict[str, str], body: str | None) -> None:
    file = TextFile(folder.target(path))
    file.lines = render_entry(file.text, fields, body).removesuffix("\n").split("\n")
    change.files[file.path] = file.as_bytes()


def _free_path(folder: Folder, name: str) -> Path:
    """Choose an unused path. The usual one may be taken by a file that is unreadable or is not a memory."""
    used, first = set(map(str.casefold, os.listdir(folder.path))), file_name(name)
    files = (first if number == 1 else f"{first.removesuffix('.md')}-{number}.md" for number in count(1))
    return folder.path / next(file for file in files if file.casefold() not in used)


def _shortened(line: str) -> str:
    return line if len(line) <= 200 else line[:199] + "…"


def _default_descriptions(body: str) -> tuple[str, str]:
    return first_line(body), _shortened(" ".join(body.split()))


def _checked(
    name: str, kind: str | None, description: str | None, body: str | None, scope: str | None, allows_secrets: bool
) -> _Draft:
    if scope is not None and scope not in SCOPES:
        raise AmbientError(f"unknown scope {one_line(scope, 80)!r}; use {' or '.join(SCOPES)}")
    parts = {"name": (name, MAX_NAME_CHARS), "description": (description, MAX_DESCRIPTION_CHARS)}
    for part, (text, limit) in {**parts, "type": (kind, 100), "text": (body, MAX_BODY_CHARS)}.items():
        if text and len(text) > limit:
            raise AmbientError(f"the {part} is longer than the limit of {limit:,} characters; nothing was saved")
        if text and re.search(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\ud800-\udfff\ufffe\uffff]", text):
            raise AmbientError(f"the {part} holds bytes that are not text; nothing was saved")
        if not allows_secrets and (secret := kind_of_secret(text or "")):
            raise SecretError(f"the {part} holds what looks like a secret ({secret}); note where it is kept instead")
    kind = kind and kind.strip().lower()
    if kind and kind not in TYPES:
        raise AmbientError(f"unknown type {kind!r}; use one of {', '.join(TYPES)}")
    name, description = (" ".join(printable(normalise(text or "")).split()) for text in (name, description))
    if not name:
        raise AmbientError("a memory needs a name")
    return _Draft(name, kind or "", description, body and normalise(body).strip("\n"), scope)
