"""The parsed memories and cues that the database keeps, so that an event reads no memory file.

Every event checks each folder and its most recently changed files for changes, and an opening checks every file.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from .. import __version__
from ..errors import AmbientError
from ..project import Project
from ..store.database import Database
from .cued import CuedMemory
from .cues import Cue, Situation
from .folders import Folder

Fired = dict[str, tuple[CuedMemory, list[Cue]]]
"""This maps a memory's path to the memory and to its cues that fired."""

_TABLES = ("memory_folders", "memories", "cues")
# The word narrows the search through the index, and the needle narrows it further without leaving SQLite.
_LIKELY_CUES = """
    SELECT fields, text, is_from_text, sentence FROM cues JOIN memories USING (folder, file)
    WHERE folder = ? AND kind = ? AND word IN (SELECT value FROM json_each(?)) AND instr(?, needle) ORDER BY file
"""


def fired_memories(project: Project, folders: Sequence[Folder], situation: Situation, *, checks_all: bool) -> Fired:
    fired: Fired = {}
    for memory, cue in _likely_cues(project, folders, situation, checks_all):
        if memory.holds_on(project.today) and situation.fires(cue):
            fired.setdefault(memory.path, (memory, []))[1].append(cue)
    return fired


def cached_memories(project: Project, folder: Folder) -> Callable[[str], CuedMemory | None]:
    """Return a function that finds a memory by its file, if the cache has the file as it is now."""
    rows: dict[tuple[str, int], str] = {}
    with suppress(AmbientError, OSError), project.database() as database:
        # A learned memory has no line in MEMORY.md, and there may be thousands.
        query = "SELECT file, stamp, fields FROM memories WHERE folder = ? AND file NOT LIKE 'learned/%'"
        rows = {(file, stamp): fields for file, stamp, fields in database.rows(query, str(folder.path))}

    def find(file: str) -> CuedMemory | None:
        fields = rows.get((file, stamp_of(os.path.join(folder.path, file))))
        return CuedMemory.from_json(fields) if fields else None

    return find


def cached_fields(database: Database, folder: str, file: str, stamp: int) -> str:
    rows = database.rows("SELECT fields FROM memories WHERE folder = ? AND file = ? AND stamp = ?", folder, file, stamp)
    return str(rows[0][0]) if rows else ""


def clear_cache(database: Database, folder: str) -> None:
    for table in _TABLES:
        database.run(f"DELETE FROM {table} WHERE folder = ?", folder)


def reader_of(folder: Folder) -> str:
    """Name all that decides how a folder's files are parsed, apart from the files."""
    return f"{__version__} {folder.boundary}"


def stamp_of(path: str | os.stat_result) -> int:
    """Return a number that changes whenever a file, or the list of a folder's files, does."""
    try:
        status = os.stat(path) if isinstance(path, str) else path
    except (OSError, ValueError):
        return 0
    return (status.st_ctime_ns + status.st_size + status.st_ino) % 2**63


def word_of(needle: str) -> str:
    """Choose a word that any text which contains the needle has whole. It is empty if there is none."""
    return max(re.findall(r"(?<=\W)\w+(?=\W)", needle), key=len, default="")


def _likely_cues(
    project: Project, folders: Sequence[Folder], situation: Situation, checks_all: bool
) -> Iterator[tuple[CuedMemory, Cue]]:
    folders = [folder for folder in folders if os.path.isdir(folder.path)]
    if not folders:
        return
    with project.database() as database:
        stale = [folder for folder in folders if checks_all or _has_changed(database, folder)]
        found = [] if stale else list(_select(database, folders, situation))
    if stale:
        from .caching import all_cues, refresh

        if project.only_looks:
            yield from all_cues(project, folders)
            return
        refresh(project, stale)
        with project.database() as database:
            found = list(_select(database, folders, situation))
    yield from found


def _has_changed(database: Database, folder: Folder) -> bool:
    base = os.path.join(folder.path, "")
    query = "SELECT watched FROM memory_folders WHERE folder = ? AND reader = ?"
    for (watched,) in database.rows(query, str(folder.path), reader_of(folder)):
        return any(stamp_of(base + name) != stamp for name, stamp in json.loads(watched).items())
    return True


def _select(database: Database, folders: Sequence[Folder], situation: Situation) -> Iterator[tuple[CuedMemory, Cue]]:
    for kind in (kind for kind, subjects in situation.subjects.items() if subjects):
        text = situation.text_for(kind).encode(errors="replace").decode()
        words = json.dumps(["", *set(re.findall(r"\w+", text))])
        for folder in folders:
            for fields, cue, is_from_text, sentence in database.rows(_LIKELY_CUES, str(folder.path), kind, words, text):
                yield CuedMemory.from_json(fields), Cue(kind, cue, bool(is_from_text), sentence)
