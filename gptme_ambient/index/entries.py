"""Turning documents into index entries. That is most of a build's work, so a long build uses two processes."""

from __future__ import annotations

import gc
import json
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import tantivy

from ..language.languages import language_of
from ..language.terms import joined_terms
from ..sources.documents import Document, Reading, Source
from .reading import RECALLED, SEARCH_ONLY, index_time
from .state import EVERY, stored_key

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

MIN_IDS_FOR_WORKERS = 2000

_WORKERS = 2
_CHUNK = 200

# A worker keeps the first copy of each source that it receives, so that the source's caches last between chunks.
_sources: dict[str, Source] = {}


class IndexEntry(NamedTuple):
    terms: str
    """This is empty for a document that is found only by its tags."""
    time: float
    language: str
    field: str
    """This is the index field that holds its terms."""
    tags: Sequence[str]
    stored: bytes

    def as_document(self, source_key: str, id: str, part: int) -> tantivy.Document:
        document = tantivy.Document()
        texts = {"key": stored_key(source_key, id), "source": source_key, self.field: self.terms}
        for field, text in [*texts.items(), *(("tags", tag) for tag in self.tags)]:
            document.add_text(field, text)
        document.add_integer("part", part)
        document.add_float("time", self.time)
        document.add_bytes("stored", self.stored)
        return document


IndexEntries = tuple[list[IndexEntry], Reading]
"""These are the entries of one id, and the source's reading without its documents."""


def make_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in ("key", "source", "tags"):
        builder.add_text_field(field, stored=field == "key", tokenizer_name="raw", index_option="basic")
    for field in (RECALLED, SEARCH_ONLY):
        builder.add_text_field(field, stored=True, tokenizer_name="whitespace", index_option="freq")
    builder.add_integer_field("part", stored=True)
    builder.add_float_field("time", stored=True, indexed=True, fast=True)
    builder.add_bytes_field("stored", stored=True)
    return builder.build()


def _entry(document: Document) -> IndexEntry:
    text = "\n".join([*(passage.text for passage in document.passages), *document.files])
    language = document.language or language_of(text)
    lines = [joined_terms(part, language) for part in (document.title, document.labels, f"{text} {document.keywords}")]
    passages = [(passage.text, passage.heading, passage.role, passage.turn) for passage in document.passages]
    stored = document._replace(day=0, passages=passages, keywords="", tags=(), language=language)  # type: ignore[arg-type]
    return IndexEntry(
        "\n".join([*lines, EVERY]) if text or document.labels else "\n\n",
        document.day.toordinal() + (index_time(document.time) % 1 if document.time > 0 else 0),
        language,
        SEARCH_ONLY if document.is_search_only else RECALLED,
        document.tags,
        json.dumps(stored, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"),
    )


def entries_of(source: Source, ids: Sequence[str], workers: Executor | None = None) -> Iterator[IndexEntries]:
    """Yield the entries of each id, in the order of `ids`."""
    if workers is None or len(ids) <= _CHUNK:
        yield from ((list(map(_entry, read.documents)), read._replace(documents=())) for read in source.read(ids))
        return
    from concurrent.futures import BrokenExecutor

    # Only a few chunks are under way, which bounds the memory.
    waiting: deque[Future[list[IndexEntries]]] = deque()
    starts, done = deque(range(0, len(ids), _CHUNK)), 0
    try:
        while starts or waiting:
            while starts and len(waiting) <= _WORKERS + 1:
                start = starts.popleft()
                waiting.append(workers.submit(_read_chunk, source, ids[start : start + _CHUNK]))
            yield from waiting.popleft().result()
            done += _CHUNK
    except BrokenExecutor:  # A worker was killed, or could not start.
        yield from entries_of(source, ids[done:])


def _read_chunk(source: Source, ids: Sequence[str]) -> list[IndexEntries]:
    return list(entries_of(_sources.setdefault(source.key, source), ids))


@contextmanager
def worker_processes() -> Iterator[Executor]:
    """Start the workers. Use them only in our own commands, since each imports its parent's main module."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    workers = ProcessPoolExecutor(_WORKERS, get_context("spawn"), _end_with_parent)
    try:
        yield workers
    finally:
        workers.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """Exit when the parent does. Otherwise a worker would wait for ever if its builder were killed."""
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(100_000)
    threading.Thread(target=watch, daemon=True).start()
