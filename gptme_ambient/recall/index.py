"""Reading the index: a shortlist for some terms, and how many notes hold a term."""

from __future__ import annotations

import json
import math
import os
import zlib
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import tantivy
from tantivy import Occur, Query

# Raise this whenever terms, notes or the schema change: an index of another format is rebuilt.
FORMAT = 2
STATE_FILE = "state.json"
SEGMENTS_FOLDER = "segments"


class State(NamedTuple):
    """What tantivy does not record about one commit."""

    version: int = FORMAT
    commit: int = 0
    fingerprint: int = 0
    updated: float = 0.0
    counts: Mapping[str, int] = {}
    """Notes by key prefix."""
    skipped: Mapping[str, str] = {}
    doubts: Mapping[str, str] = {}
    """By path, what had to be guessed in reading a note."""
    deleted: int = 0
    surplus: Mapping[str, int] = {}
    """By term, the deleted notes that tantivy still counts, until it merges their segments."""


class Indexed(NamedTuple):
    key: str
    title: str
    day: date
    heading: list[str]
    labels: list[str]
    body: list[str]


def make_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("key", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("terms", stored=True, tokenizer_name="whitespace", index_option="freq")
    builder.add_integer_field("day", stored=True, indexed=True, fast=True)
    builder.add_bytes_field("title", stored=True)
    return builder.build()


def stored_key(key: str) -> str:
    """File names need not be valid Unicode, which tantivy requires."""
    return json.dumps(key)


def checksummed(data: bytes) -> bytes:
    return b"%08x\n%b" % (zlib.crc32(data), data)


def read_checksummed(path: Path) -> Any:
    data = path.read_bytes()
    if checksummed(data[9:])[:9] != data[:9]:
        raise ValueError(f"{path.name} is damaged")
    return json.loads(data[9:])


def commit_of(folder: Path) -> tuple[int, int]:
    """A number that tells tantivy's commits apart, and how many deleted notes this one counts.

    tantivy reads a damaged segment without noticing, so the number covers each file's size and time.
    """
    meta = (folder / SEGMENTS_FOLDER / "meta.json").read_bytes()
    segments = json.loads(meta)["segments"]
    live = tuple(segment["segment_id"].replace("-", "") for segment in segments)
    with os.scandir(folder / SEGMENTS_FOLDER) as entries:
        files = sorted((e.name, e.stat().st_size, e.stat().st_mtime_ns) for e in entries if e.name.startswith(live))
    deleted = sum(segment["deletes"]["num_deleted_docs"] for segment in segments if segment["deletes"])
    return zlib.crc32(meta + repr(files).encode()), deleted


class Index:
    """One commit of the index. Later updates do not change what it answers."""

    def __init__(self, engine: tantivy.Index, state: State) -> None:
        engine.config_reader("manual")
        self.engine, self.state = engine, state
        self._schema, self._searcher = engine.schema, engine.searcher()
        self.size = self._searcher.num_docs
        self._idf: dict[str, float] = {}

    def frequency(self, term: str) -> int:
        """How many notes hold the term."""
        return self._searcher.doc_freq("terms", term) - self.state.surplus.get(term, 0)

    def idf(self, term: str) -> float:
        """Smoothed, as in scikit-learn."""
        if term not in self._idf:
            self._idf[term] = math.log((1 + self.size) / (1 + self.frequency(term))) + 1
        return self._idf[term]

    def count(self, terms: Iterable[str]) -> int:
        """How many notes hold all the terms."""
        query = Query.boolean_query([(Occur.Must, self._holds(term)) for term in terms])
        result: Any = self._searcher.search(query, 1)
        return int(result.count)

    def shortlist(self, terms: Iterable[str], limit: int, span: tuple[date, date] | None = None) -> list[Indexed]:
        """The best notes by BM25. The query is built from terms, so no text is ever parsed as syntax."""
        query = Query.boolean_query([(Occur.Should, self._holds(term)) for term in terms])
        if span:
            first, last = (day.toordinal() for day in span)
            dated = Query.range_query(self._schema, "day", tantivy.FieldType.Integer, first, last)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, Query.const_score_query(dated, 0))])
        return self._fetch(query, limit)

    def get(self, key: str) -> Indexed | None:
        return next(iter(self._fetch(Query.term_query(self._schema, "key", stored_key(key)), 1)), None)

    def _holds(self, term: str) -> Query:
        return Query.term_query(self._schema, "terms", term, "freq")

    def _fetch(self, query: Query, limit: int) -> list[Indexed]:
        notes = []
        for _, address in self._searcher.search(query, limit, count=False).hits:
            stored = self._searcher.doc(address)
            heading, labels, body = (line.split() for line in stored["terms"][0].split("\n"))
            title, day = bytes(stored["title"][0]).decode(), date.fromordinal(stored["day"][0])
            notes.append(Indexed(json.loads(stored["key"][0]), title, day, heading, labels, body))
        return notes


def is_index_fault(error: BaseException) -> bool:
    """Damaged segments surface as any exception, or as a Rust panic, which is no `Exception`."""
    return isinstance(error, Exception) or type(error).__name__ == "PanicException"


def open_index(folder: Path) -> Index | None:
    """The stored index, or None if it is missing, damaged, of another format or in mid-update."""
    try:
        state = State(**read_checksummed(folder / STATE_FILE))
        if state.version != FORMAT or commit_of(folder)[0] != state.commit:
            return None
        index = Index(tantivy.Index.open(str(folder / SEGMENTS_FOLDER)), state)
        # Checked again, since a builder may have committed meanwhile.
        return index if commit_of(folder)[0] == state.commit else None
    except BaseException as error:
        if not is_index_fault(error):
            raise
        return None
