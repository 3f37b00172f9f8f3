"""Parsing the memory files that have changed, for the cache in the database."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import UnreadableError
from ..project import Project
from ..store.database import Database
from ..store.walk import walk_notes
from ..text.cleaning import clean
from ..text.hashing import sha256_hex
from ..text.quoting import one_line
from .cache import clear_cache, key_of, reader_of, stamp_of
from .cued import CuedMemory, Standing
from .cues import Cue
from .entries import Entry, is_index_name, read_entries, read_entry
from .folders import Folder, memory_folders, user_folder
from .named_files import names_in_text
from .text_cues import cues_of

WATCHED_FILES = 100

_LINE_CHARS = 400
_BATCH = 500
# Parsing may take this share of the time that an event has left. The next event goes on from there.
_DEADLINE_SHARE = 0.5

Parsed = tuple[CuedMemory, tuple[Cue, ...]]


def parsed(entry: Entry, folder: Folder, project: Project) -> Parsed:
    description, body, learned = clean(entry.description), clean(entry.body), entry.learned
    cues = cues_of(entry)
    is_rule = entry.type == "feedback" or any(cue.kind == "before" for cue in cues)
    memory = CuedMemory(
        name=one_line(clean(entry.name), _LINE_CHARS),
        path=str(entry.path),
        description=one_line(description, _LINE_CHARS),
        fact="memory:" + sha256_hex(f"{description}\n{body}".casefold().encode())[:12],
        kind="memory" if not is_rule else "team rule" if folder.is_cloned else "rule",
        updated=entry.updated.isoformat(),
        valid_until=entry.valid_until.isoformat() if entry.valid_until else "",
        is_superseded=entry.is_superseded,
        # The user's own folder may tell of any project.
        named_files=[] if folder == user_folder(project) else names_in_text(f"{description}\n{body}"),
        learned=learned and Standing(*learned[:4], learned.branch, learned.turn),
    )
    return memory, tuple(cue._replace(sentence=one_line(cue.sentence, _LINE_CHARS)) for cue in cues)


def all_cues(project: Project, folders: Sequence[Folder]) -> Iterator[tuple[CuedMemory, Cue]]:
    """Read every cue from its file, and store nothing."""
    for folder in folders:
        for memory, cues in (parsed(entry, folder, project) for entry in read_entries([folder])):
            yield from ((memory, cue) for cue in cues)


def refresh(project: Project, folders: Sequence[Folder]) -> None:
    project = project._replace(deadline=project.deadline.share(_DEADLINE_SHARE))
    for folder in folders:
        _refresh(project, folder)


def keep_up_cache(project: Project) -> None:
    """Bring the project's folders up to date, and drop every folder that is gone."""
    refresh(project, [folder for folder in memory_folders(project) if os.path.isdir(folder.path)])
    with project.database() as database:
        cached = database.rows("SELECT DISTINCT folder FROM memories UNION SELECT folder FROM memory_folders")
    if gone := [folder for (folder,) in cached if not os.path.exists(folder)]:
        with project.database(write=True) as database:
            for folder in gone:
                clear_cache(database, folder)


def erase_from_cache(database: Database, path: Path) -> None:
    """Empty the cache of a memory's folder, where an outdated row may hold its text, and that of every MEMORY.md."""
    for (folder,) in database.rows("SELECT DISTINCT folder FROM memories"):
        if path.is_relative_to(folder) or (is_index_name(folder) and not os.path.isdir(folder)):
            clear_cache(database, folder)


def _refresh(project: Project, folder: Folder) -> None:
    key, base = str(folder.path), os.path.join(folder.path, "")
    with project.database() as database:
        rows = database.rows("SELECT reader, watched FROM memory_folders WHERE folder = ?", key)
        reader, watched = rows[0] if rows else ("", "{}")
        known = dict(database.rows("SELECT file, stamp FROM memories WHERE folder = ?", key))
    # A folder is stamped before it is listed, so that a file which arrives meanwhile is seen by the next event.
    before = {name: stamp_of(base + name) for name in {"", *json.loads(watched)} if name[-1:] in ("", "/")}
    listing = dict(walk_notes(folder.path, folder.boundary, {}))
    files = {
        inner + name: status for inner, notes in listing.items() for name, status in notes if not is_index_name(name)
    }
    newest = sorted(files, key=lambda file: files[file].st_ctime_ns, reverse=True)
    stamps = {file: stamp_of(files[file]) for file in newest}
    changed = [file for file in newest if known.get(file) != stamps[file] or reader != reader_of(folder)]
    to_watch = {inner: before.get(inner, 0) for inner in ("", *listing)} | dict(list(stamps.items())[:WATCHED_FILES])
    if not changed and known.keys() == files.keys() and json.loads(watched) == to_watch:
        return
    with project.database(write=True) as database:
        if reader != reader_of(folder):
            clear_cache(database, key)
        for file in known.keys() - files.keys():
            _drop(database, key, file)
        # Until every file is parsed, the next event must find a change.
        database.insert("memory_folders", key, reader_of(folder), json.dumps({"": -1} if changed else to_watch))
    while changed:
        batch = dict(_parse_some(project, folder, changed[:_BATCH]))
        changed = changed[len(batch) :]
        with project.database(write=True) as database:
            for file, found in batch.items():
                _store(database, key, file, stamps[file], found)
            if not changed:
                database.insert("memory_folders", key, reader_of(folder), json.dumps(to_watch))
        if project.deadline.left() == 0:
            return


def _parse_some(project: Project, folder: Folder, files: list[str]) -> Iterator[tuple[str, Parsed | None]]:
    """Parse at least one file, and stop at the deadline. `status` names a file that cannot be read."""
    for file in files:
        try:
            yield file, parsed(read_entry(folder.path / file, folder), folder, project)
        except UnreadableError:
            yield file, None
        if project.deadline.left() == 0:
            return


def _store(database: Database, folder: str, file: str, stamp: int, found: Parsed | None) -> None:
    _drop(database, folder, file)
    database.insert("memories", folder, file, stamp, json.dumps(found[0]) if found else "")
    if not found:
        return
    for cue in found[1]:
        needle = cue.needle.encode(errors="replace").decode()
        database.insert("cues", folder, file, key_of(needle), needle, *cue)


def _drop(database: Database, folder: str, file: str) -> None:
    for table in ("memories", "cues"):
        database.run(f"DELETE FROM {table} WHERE folder = ? AND file = ?", folder, file)
