"""The parsed memories and cues that the database keeps, so that an event reads no memory file."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from .. import __version__
from ..errors import AmbientError
from ..project import Project
from ..store.database import Database
from .cued import CuedMemory
from .folders import Folder

_TABLES = ("memory_folders", "memories", "cues")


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


def key_of(needle: str) -> str:
    """Choose one or two words that any text which contains the needle has whole and in a row. It may be empty."""
    return max(keys_in(" ".join(re.findall(r"(?<=\W)\w+(?=\W)", needle))), key=lambda key: (len(key), key))


def keys_in(text: str) -> set[str]:
    words = re.findall(r"\w+", text)
    return {"", *words, *map(" ".join, pairwise(words))}
