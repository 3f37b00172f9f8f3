"""MEMORY.md: reading it, and the part of it that a session is given."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from .. import __version__
from ..errors import AmbientError, UnreadableError
from ..project import Project
from ..text.cleaning import clean
from ..text.decoding import normalise, read_text
from .cache import cached_fields, clear_cache, stamp_of
from .cap import MAX_BYTES, MAX_LINES, lines_of
from .entries import is_project_document
from .folders import Folder, index_holders
from .git_merges import without_stale_lines
from .index_block import IndexBlock, block_of
from .links import links_in, unescaped

__all__ = [
    "MAX_BYTES",
    "MAX_LINES",
    "index_target",
    "lines_of",
    "linked_files",
    "read_index",
    "read_indexes",
]


def index_target(folder: Folder, *, to_write: bool = False) -> Path:
    """The file that a folder's MEMORY.md is, or leads to."""
    path = folder.index_file
    real = folder.target(path)
    if folder.is_cloned and path.is_symlink() and not _is_index(real, to_write):
        raise AmbientError(f"{path} is a link to {real}, which is not a memory index")
    return real


def _is_index(path: Path, to_write: bool) -> bool:
    """Whether a clone's MEMORY.md may link to this file. Any note may be read, but only an index may be written."""
    if path.suffix.lower() not in (".md", ".markdown") or is_project_document(path):
        return False
    if not to_write or "memor" in f"{path.parent.name}/{path.name}".lower():
        return True
    try:
        return bool(re.match(r"(?i)\s*(?:\Z|#+ .*memor)", read_text(path)))
    except UnreadableError:
        return False


def read_index(folder: Folder) -> str:
    path = folder.index_file
    try:
        return normalise(unescaped(read_text(index_target(folder)))) if os.path.lexists(path) else ""
    except UnreadableError as reason:
        raise AmbientError(f"{path}: {reason}") from None


def linked_files(line: str) -> list[str]:
    """The local files that a line links to, relative to MEMORY.md."""
    return [link.file for link in links_in(line) if link.form != "bare"]


def read_indexes(project: Project, given: str, loaded: Collection[Path] = ()) -> tuple[IndexBlock, list[str]]:
    """Read every index for a session, and list the faults.

    Lines that `given` holds are left out, and so is the head of each file in `loaded`, which the host reads itself.
    """
    texts, faults = {}, []
    for folder in index_holders(project):
        try:
            texts[folder] = without_stale_lines(_cached_index(project, folder), folder)
        except AmbientError as error:
            faults.append(str(error))
    return block_of(texts, given, loaded, project) if texts else IndexBlock(), faults


def _cached_index(project: Project, folder: Folder) -> str:
    """Read MEMORY.md without its secrets. The cache spares most openings the import of the library that decodes."""
    path, stamp = str(folder.index_file), stamp_of(str(index_target(folder)))
    with suppress(AmbientError, OSError), project.database() as database:
        if text := cached_fields(database, path, __version__, stamp):
            return text
    text = clean(read_index(folder))
    if not project.only_looks:
        with suppress(AmbientError, OSError), project.database(write=True) as database:
            clear_cache(database, path)
            database.insert("memories", path, __version__, stamp, text)
    return text
