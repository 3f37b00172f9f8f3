"""Finding the memories whose cues fire, through the cache in the database.

Every event checks each folder and its most recently changed files for changes, and an opening checks every file.
"""

import json
import os
from collections.abc import Iterator, Sequence

from ..project import Project
from ..store.database import Database
from .cache import keys_in, reader_of, stamp_of
from .cued import CuedMemory
from .cues import Cue, Situation
from .folders import Folder

Fired = dict[str, tuple[CuedMemory, list[Cue]]]
"""This maps a memory's path to the memory and to its cues that fired."""

# The key narrows the search through the index, and the needle narrows it further without leaving SQLite.
_LIKELY_CUES = """
    SELECT fields, text, is_from_text, sentence
    FROM cues INDEXED BY cues_by_key CROSS JOIN memories USING (folder, file)
    WHERE folder = ? AND kind = ? AND key IN (SELECT value FROM json_each(?)) AND instr(?, needle) ORDER BY cues.rowid
"""


def fired_memories(project: Project, folders: Sequence[Folder], situation: Situation, *, checks_all: bool) -> Fired:
    fired: Fired = {}
    for memory, cue in _likely_cues(project, folders, situation, checks_all):
        if memory.holds_on(project.today) and situation.fires(cue):
            fired.setdefault(memory.path, (memory, []))[1].append(cue)
    return fired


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
        keys = json.dumps(list(keys_in(text)))
        for folder in folders:
            for fields, cue, is_from_text, sentence in database.rows(_LIKELY_CUES, str(folder.path), kind, keys, text):
                yield CuedMemory.from_json(fields), Cue(kind, cue, bool(is_from_text), sentence)
