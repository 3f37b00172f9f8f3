"""Saving and finding memories, in whichever folder they are."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from difflib import get_close_matches
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from ..project import Project
from ..store.files import make_private_folder
from ..text.decoding import normalise
from ..text.frontmatter import read_header
from ..text.learned import FIELD as LEARNED_FIELD
from ..text.quoting import one_line
from ..text.secrets import redact
from ..text.values import Fields
from . import advice, policy
from .cap import cap_warning
from .change import Change, changing
from .cue_fields import When
from .drafts import MAX_NAME_CHARS, Draft, checked_draft, default_description, drafted_text
from .entries import FORMAT_FIELD, TYPES, Entry, entry_of, file_name, read_entries, read_entry, render_entry
from .folders import Folder, index_holders, is_in_any_git_tree, memory_folders, private_folder
from .header_edits import with_mapping
from .index_file import index_target
from .named_files import store_named_files
from .relative_dates import with_dates
from .scopes import folder_for, folder_of, is_in_scope, is_shared_more_widely, named, would_be_committed
from .text_file import TextFile
from .versions import REPLACED, SUPERSEDED, fact_of, keep

MODES = ("either", "create", "update")

# A line that `remember` is given is a rule if a clause of it starts with one of these words.
_RULE = r"(?i)(?:^|[.,:;] )(?:please )?(?:always|never|do not|don't)\b"


class UnknownMemoryError(AmbientError):
    """No memory has that name."""


class Saved(NamedTuple):
    entry: Entry
    is_new: bool
    hints: tuple[str, ...]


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
        when: When | None = None,
    ) -> Saved:
        """Create a memory, or change the parts that are given of one that exists.

        `create` looks for one that exists only in the folder where a new one would go, and `update` needs one.
        """
        if mode not in MODES:
            raise AmbientError(f"unknown mode {mode!r}; use one of {', '.join(MODES)}")
        draft = checked_draft(name, kind, description, body, scope, allows_secrets=allows_secrets, when=when)
        with changing(self.project) as change:
            saved, others = _save(change, draft, mode, supersedes), change.entries()
        hints = (advice.structure_hint(saved.entry.type, saved.entry.body), advice.similar_hint(saved.entry, others))
        return saved._replace(hints=tuple(filter(None, (*hints, *saved.hints))))

    def remember(
        self,
        text: str,
        *,
        scope: str | None = None,
        supersedes: str | None = None,
        allows_secrets: bool = False,
        when: When | None = None,
    ) -> Saved:
        """Save one line under a name made of its first words."""
        draft = checked_draft("text", None, None, text, scope, allows_secrets=allows_secrets, when=when)
        body = (draft.body or "").strip()
        line = draft.description or default_description(body)
        if not line:
            raise AmbientError("there is nothing to remember")
        stem = "-".join(re.findall(r"[^\W_]+", redact(draft.description or body).casefold())[:6])[:60] or "note"
        with changing(self.project) as change:
            folder = folder_for(self.project, None, scope, is_secret=allows_secrets)
            change.lock(folder)
            entries, dated = change.entries(), with_dates(body, self.project.today)
            for number in count(1):
                name = stem if number == 1 else f"{stem}-{number}"
                taken = named(name, entries)
                if not taken or (taken.body == dated and folder_of(taken.path, change.folders) == folder):
                    break
            usual = "feedback" if re.search(_RULE, line) else "user" if scope == "user" else "project"
            kind = draft.kind or (taken.type if taken else usual)
            draft = draft._replace(name=name, kind=kind, description=line, body=body)
            saved = _save(change, draft, "create", supersedes)
            others = change.entries()
        return saved._replace(hints=tuple(filter(None, (advice.similar_hint(saved.entry, others), *saved.hints))))

    def edit(self, name: str, editor: Callable[[Path], None]) -> Path:
        """Have a memory edited, and carry a new description over. No name, or its path, stands for a MEMORY.md."""
        holders = {str(folder.index_file): folder for folder in index_holders(self.project)} | {"": self.folders[0]}
        entry = None if name in holders else self.find(name)
        path = entry.path if entry else index_target(holders[name], to_write=True)
        make_private_folder(path.parent)
        editor(path)
        if entry:
            self.relink(entry)
        return path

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


def _destination(change: Change, draft: Draft, mode: str) -> tuple[Folder, Entry | None]:
    """Choose and lock the folder to write in. Return it with the memory that is to be changed, if any.

    That memory is in another folder only if it was learned, or if it is in a git tree and is to get a secret.
    """
    project = change.project
    home = folder_for(project, draft.kind, draft.scope, is_secret=draft.allows_secrets)
    home = next((folder for folder in change.folders if folder.path.resolve() == home.path.resolve()), home)
    while True:
        allowed = [home] if mode == "create" else [f for f in change.folders if is_in_scope(project, f, draft.scope)]
        entries = [
            entry
            for entry in change.entries()
            if folder_of(entry.path, change.folders) in (home, *allowed) or (entry.learned and not home.is_shared)
        ]
        old = _find(draft.name, entries) if mode == "update" else named(draft.name, entries)
        is_personal = mode == "either" and draft.description and draft.kind == "user"
        if is_personal and old and old.type == "user" and would_be_committed(project, old.path):
            old = None  # The repository's memory may be about a teammate, so this one is saved privately.
        if not old and not (draft.kind and draft.description):
            raise AmbientError(f"a new memory needs a description and a type ({', '.join(TYPES)})")
        folder = (old and folder_of(old.path, change.folders)) or home
        if old and old.learned:
            folder = home if draft.kind else folder_for(project, old.type, draft.scope, is_secret=draft.allows_secrets)
        elif old and draft.allows_secrets and is_in_any_git_tree(project, old.path):
            folder = private_folder(project)
            old = named(old.name, read_entries([folder])) or old
        elif old and draft.kind == "user" != old.type and would_be_committed(project, old.path):
            raise AmbientError(
                f"{old.name!r} is in the repository, which holds no memory of type user; save it under another name"
            )
        if not change.lock(folder):
            return folder, old


def _save(change: Change, draft: Draft, mode: str, supersedes: str | None) -> Saved:
    project = change.project
    outdated = find_locked(change, supersedes) if supersedes else None
    folder, base = _destination(change, draft, mode)
    old = base if base and base.path.is_relative_to(folder.path) and not base.learned else None
    path = old.path if old else _free_path(folder, base.name if base else draft.name)
    is_rewritten = mode == "create" and bool(draft.kind and draft.description)
    file = TextFile(folder.target(path))
    before = TextFile(base.path).text if base else ""
    text = drafted_text(before, base, draft, project.today, is_rewritten=is_rewritten)
    new = entry_of(*read_header(normalise(text)), path, folder, project.today)
    is_changed = _contents(before) != _contents(text)
    if old and (is_changed or not file.is_utf8):
        keep(change, folder, old, REPLACED, fact_of(old, new))
    elif base and base.learned:  # `restore` then puts its words back, as the user's own.
        data = with_mapping(before, LEARNED_FIELD, None).encode()
        keep(change, folder, base._replace(path=path), REPLACED, fact_of(base, new), data=data)
    change.write(file, text)
    if outdated:
        _supersede(change, *outdated, new)
    change.point_at(folder, new, old)
    change.commit()
    if base and base.learned:
        base.path.unlink()
    store_named_files(f"{new.description}\n{new.body}", project)
    hints = _hints(change, folder, draft, new)
    if base and base.learned:
        hints.append("It was a learned memory, and is now your own.")
    elif base and not old:
        hints.append(f"The version in {base.path} is unchanged, and sessions are given both.")
    if old and is_rewritten and is_changed:
        hints.append("The previous version is kept, and `restore` brings it back.")
    return Saved(read_entry(path, folder), not old, tuple(hints))


def _hints(change: Change, folder: Folder, draft: Draft, saved: Entry) -> list[str]:
    """Say what is unexpected about where a memory went, or about when it is given."""
    project, hints = change.project, list[str]()
    if folder.is_shared and not draft.scope:
        hints.append(f"Other projects share this memory, in {folder.path}.")
    if draft.allows_secrets and is_in_any_git_tree(project, folder_for(project, draft.kind, draft.scope).path):
        hints.append("It may hold a secret, so it is kept out of the git tree.")
    if warning := cap_warning(change.index(folder).file.text):
        hints.append(warning)
    if not change.is_selected(folder, saved):
        hints.append(f"{policy.FILE_NAME} does not select it, so it is only recalled on a match.")
    if saved.is_superseded:
        hints.append("It is marked as superseded, so it is not recalled.")
    if saved.has_expired(project.today):
        hints.append(f"It expired after {saved.valid_until}, so it is not recalled. `edit` changes that.")
    return hints


def _contents(text: str) -> tuple[Fields, str]:
    """Read a topic file without the stamps that every save writes."""
    fields, body = read_header(text)
    return {name: value for name, value in fields.items() if name not in ("updated", FORMAT_FIELD)}, body.strip("\n")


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
    # Even the name of a private memory stays out of a git tree.
    is_told = is_in_any_git_tree(change.project, new.path) or not is_in_any_git_tree(change.project, old.path)
    fields = {"status": "superseded", "superseded_by": new.name if is_told else ""}
    file = TextFile(folder.target(old.path))
    change.write(file, render_entry(file.text, fields, None))
    if change.policy_of(folder) and change.is_selected(folder, old):
        change.select(folder, old, False)
        # The policy now selects the successor in place of the old memory.
        if folder_of(new.path, change.folders) == folder:
            change.select(folder, new, True)
            change.point_at(folder, new, new)


def _free_path(folder: Folder, name: str) -> Path:
    """Choose an unused path. The usual one may be taken by a file that is unreadable or is not a memory."""
    used, first = set(map(str.casefold, os.listdir(folder.path))), file_name(name)
    files = (first if number == 1 else f"{first.removesuffix('.md')}-{number}.md" for number in count(1))
    return folder.path / next(file for file in files if file.casefold() not in used)
