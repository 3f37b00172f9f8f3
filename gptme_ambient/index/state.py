"""The files that record what tantivy does not: the sources' states, and statistics."""

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

# Raise this whenever terms, documents or the schema change: an index of another format is rebuilt.
FORMAT = 6
STATE_FILE = "state.json"
SEGMENTS_FOLDER = "segments"
# This file exists while a builder writes. During that time, tantivy's commit may be ahead of the state.
WRITING_FILE = "writing"
# Every document that can be recalled holds this term, so its frequency is the number of documents.
EVERY = "*"


class SourceState(NamedTuple):
    cursor: int | None = None
    """This is None while part of the source is still to be read."""
    ledger: int = 0
    """The checksum of the file that holds the source's stamps."""
    ids: int = 0
    """The number of the source's ids that gave a document."""
    skipped: Mapping[str, str] = {}
    unclear: Mapping[str, str] = {}
    """This maps a note's path to what had to be guessed in reading it."""


class IndexState(NamedTuple):
    """What we know about one commit of the index."""

    version: int = FORMAT
    commit: int = 0
    updated: float = 0.0
    sources: Mapping[str, SourceState] = {}
    """This maps each source's key to its state."""
    days: Mapping[str, int] = {}
    """This maps a day's ordinal to its number of documents."""
    languages: Mapping[str, int] = {}
    deleted: int = 0
    surplus: Mapping[str, int] = {}
    """For each term, this counts the deleted documents that tantivy includes until it merges their segments."""


def read_state(folder: Path) -> IndexState:
    state = IndexState(**read_checksummed(folder / STATE_FILE))
    if state.version != FORMAT:
        raise ValueError("the index is of another format")
    return state._replace(sources={key: SourceState(*fields) for key, fields in state.sources.items()})


def stored_key(source_key: str, id: str) -> str:
    """Escape the key, since tantivy requires valid Unicode and a file's name may not be."""
    return json.dumps(f"{source_key}:{id}")


def checksummed(fields: object) -> bytes:
    data = json.dumps(fields, separators=(",", ":")).encode()
    return b"%08x\n%b" % (zlib.crc32(data), data)


def read_checksummed(path: Path, expected: int | None = None) -> Any:
    data = path.read_bytes()
    stated = int(data[:8], 16)
    if zlib.crc32(data[9:]) != stated or expected not in (None, stated):
        raise ValueError(f"{path.name} is damaged")
    return json.loads(data[9:])


def commit_of(folder: Path) -> tuple[int, int]:
    """Return a number that tells tantivy's commits apart, and how many deleted documents this one still counts.

    tantivy reads a damaged segment without noticing, so the number covers each file's size and time.
    """
    meta = (folder / SEGMENTS_FOLDER / "meta.json").read_bytes()
    segments = json.loads(meta)["segments"]
    live = tuple(segment["segment_id"].replace("-", "") for segment in segments)
    with os.scandir(folder / SEGMENTS_FOLDER) as entries:
        files = sorted((e.name, e.stat().st_size, e.stat().st_mtime_ns) for e in entries if e.name.startswith(live))
    deleted = sum(segment["deletes"]["num_deleted_docs"] for segment in segments if segment["deletes"])
    return zlib.crc32(meta + repr(files).encode()), deleted
