"""The memories that need a decision, each with the command that settles it. Nothing is changed here."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import chain
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..project.folders import name_digest
from ..text.decoding import read_text
from ..text.private import without_private
from ..text.quoting import one_line
from ..text.secrets import redact
from .cap import cap_warning, lines_of
from .entries import Entry, is_log, name_key
from .folders import Folder, index_holders, user_folder
from .git_merges import has_conflict
from .index_file import read_index
from .links import links_by_line
from .named_files import gone_files
from .overlap import overlaps
from .policy import read_policy
from .scopes import is_shared_more_widely, name_for
from .store import Store

CONTRADICTED = "contradicted"
"""This kind of state has, by a digest of a memory's name, the conversation that contradicted it and when."""

_GIT_SECONDS = 10


class ReviewItem(NamedTuple):
    kind: str
    """It is `conflict`, `bad_cue`, `contradiction`, `overlap`, `missing_files`, `dead_link`, `unlinked`, `cap` or
    `unreadable`."""
    summary: str
    names: tuple[str, ...]
    """These are the memories concerned, the older first."""
    command: str
    """These are the words to type after `gptme-ambient`."""


def review_memories(store: Store) -> list[ReviewItem]:
    entries = store.entries()
    items = [
        *_merge_conflicts(entries),
        *_bad_cues(entries),
        *_contradicted(entries, store),
        *_overlap_items(entries, store.project.today),
        *_missing_file_items(store, entries),
        *_index_items(store, entries),
    ]
    return [item._replace(summary=one_line(redact(item.summary), 1500)) for item in items]


def index_problems(store: Store) -> list[str]:
    entries = store.entries()
    return [item.summary for item in (*_merge_conflicts(entries), *_bad_cues(entries), *_index_items(store, entries))]


def _merge_conflicts(entries: list[Entry]) -> Iterator[ReviewItem]:
    for entry in entries:
        with suppress(UnreadableError):
            if entry.origin == "workspace" and has_conflict(read_text(entry.path)):
                name = name_for(entry, entries)
                summary = f"git has left two versions in {entry.path}; keep one, or save the other under a new name"
                yield ReviewItem("conflict", summary, (name,), shlex.join(["edit", name]))


def _bad_cues(entries: list[Entry]) -> Iterator[ReviewItem]:
    for entry in entries:
        if entry.cue_problems:
            name = name_for(entry, entries)
            summary = f"{entry.path} has a cue that is ignored: {redact(entry.cue_problems[0])}"
            yield ReviewItem("bad_cue", summary, (name,), shlex.join(["edit", name]))


def _contradicted(entries: list[Entry], store: Store) -> Iterator[ReviewItem]:
    noted = store.project.read_state(CONTRADICTED)
    for entry in entries:
        conversation, when = noted.get(name_digest(entry.name), ("", 0))
        if when > entry.path.stat().st_mtime and not entry.is_superseded:
            name = name_for(entry, entries)
            summary = (
                f"the conversation {conversation} may contradict {name!r}, which was left as it is; "
                f"`show {conversation}` prints it, and `save {name}` settles this with no change"
            )
            yield ReviewItem("contradiction", summary, (name,), shlex.join(["edit", name]))


def _overlap_items(entries: list[Entry], today: date) -> Iterator[ReviewItem]:
    current = [entry for entry in entries if entry.holds_on(today)]
    for overlap in sorted(overlaps(current), key=lambda overlap: not overlap.contradicts):
        names = name_for(overlap.older, entries), name_for(overlap.newer, entries)
        old, new = (
            f"{name!r} ({entry.updated}: {one_line(redact(without_private(entry.description)), 120)})"
            for name, entry in zip(names, (overlap.older, overlap.newer), strict=True)
        )
        kind, verb = ("contradiction", "may contradict") if overlap.contradicts else ("overlap", "overlaps")
        summary, command = f"{new} {verb} the older {old}", ["supersede", *names]
        if is_shared_more_widely(overlap.older, overlap.newer):
            summary, command = f"{summary}, which other projects share", ["edit", names[0]]
        yield ReviewItem(kind, summary, names, shlex.join(command))


def _missing_file_items(store: Store, entries: list[Entry]) -> Iterator[ReviewItem]:
    everywhere = user_folder(store.project).path
    current = [e for e in entries if not (e.is_superseded or e.path.is_relative_to(everywhere) or is_log(e))]
    texts = [(f"{entry.description}\n{entry.body}", entry.path.parent) for entry in current]
    for entry, files in zip(current, gone_files(texts, store.project, _GIT_SECONDS), strict=True):
        if files:
            name, listed = name_for(entry, entries), ", ".join(f"`{file}`" for file in files[:5])
            summary = f"{name!r} names {listed}, which no longer {'exists' if len(files) == 1 else 'exist'}"
            yield ReviewItem("missing_files", summary, (name,), shlex.join(["edit", name]))


def _index_items(store: Store, entries: list[Entry]) -> Iterator[ReviewItem]:
    folders = store.folders
    for folder in dict.fromkeys([*folders, *index_holders(store.project)]):
        # `edit` alone opens the project's own MEMORY.md.
        edit = "edit" if folder == folders[0] else shlex.join(["edit", str(folder.index_file)])
        try:
            text, has_policy = read_index(folder), read_policy(folder.path) is not None
        except AmbientError as error:
            yield ReviewItem("unreadable", str(error), (), edit)
            continue
        held = [entry for entry in entries if entry.path.is_relative_to(folder.path)]
        linked, dead = _follow_links(folder, text, held)
        for file in dead:
            summary = f"dead link to {file} in {folder.index_file}; remove the line, or restore the memory"
            yield ReviewItem("dead_link", summary, (), edit)
        needs_lines = folder in folders and not has_policy
        for entry in held:
            is_due = entry.origin == folder.origin and entry.holds_on(store.project.today) and not is_log(entry)
            is_due = is_due and not entry.learned
            if needs_lines and is_due and entry not in linked:
                name = name_for(entry, entries)
                summary = f"unlinked file {entry.path}; `save {name}` adds it to MEMORY.md"
                yield ReviewItem("unlinked", summary, (name,), shlex.join(["save", name]))
        if warning := cap_warning(text):
            yield ReviewItem("cap", warning if folder == folders[0] else f"{folder.path}{os.sep}{warning}", (), edit)


def _follow_links(folder: Folder, text: str, entries: list[Entry]) -> tuple[set[Entry], list[str]]:
    """Find the memories that an index links to, and the linked files that do not exist."""
    by_name: dict[str, list[Entry]] = {}
    for entry in entries:
        for name in {name_key(entry.path.name), name_key(f"{entry.name}.md")}:
            by_name.setdefault(name, []).append(entry)
    linked, dead = set[Entry](), set[str]()
    for link in chain.from_iterable(links_by_line(lines_of(text))):
        found = [
            one for one in by_name.get(name_key(os.path.basename(link.file)), ()) if link.leads_to(one, folder.path)
        ]
        linked.update(found)
        # At the workspace's root, a wiki link may mean any note in it.
        is_sure = link.form == "inline" or (link.form == "wiki" and folder.origin != "root")
        if not found and is_sure and not os.path.exists(folder.path / link.file):
            dead.add(link.file)
    return linked, sorted(dead)
