"""Documents as the index takes them. Making them is most of a build, so two processes share a long one."""

from __future__ import annotations

import json
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

import tantivy

from ..sources.documents import Document, Source
from .languages import language_of
from .reading import MENDED, RECALLED, SEARCH_ONLY
from .state import EVERY, stored_key
from .terms import joined_terms

WORTH_SHARING = 2000

_WORKERS = 2
_CHUNK = 200

# In a worker: each source as it first arrived, with whatever it has looked up since.
_sources: dict[str, Source] = {}


class Entry(NamedTuple):
    terms: str
    """Empty for a document that only its failures are kept of."""
    time: float
    language: str
    use: str
    signatures: list[str]
    record: bytes

    def as_document(self, source_key: str, id: str, part: int) -> tantivy.Document:
        document = tantivy.Document()
        texts = {"key": stored_key(source_key, id), "source": source_key, "terms": self.terms, "use": self.use}
        for field, text in [*texts.items(), *(("errors", signature) for signature in self.signatures)]:
            document.add_text(field, text)
        document.add_integer("part", part)
        document.add_float("time", self.time)
        document.add_bytes("record", self.record)
        return document


Entries = tuple[list[Entry], str]
"""Those of one id, and the source's remark on it."""


def make_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in ("key", "source", "use", "errors"):
        builder.add_text_field(field, stored=field == "key", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("terms", stored=True, tokenizer_name="whitespace", index_option="freq")
    builder.add_integer_field("part", stored=True)
    builder.add_float_field("time", stored=True, indexed=True, fast=True)
    builder.add_bytes_field("record", stored=True)
    return builder.build()


def _entry(document: Document) -> Entry:
    text = "\n".join(passage.text for passage in document.passages)
    language = language_of(text)
    lines = [joined_terms(part, language) for part in (document.title, document.labels, f"{text} {document.keywords}")]
    clock = datetime.fromtimestamp(document.time) if document.time > 0 else datetime.min
    failures = [(f.day.toordinal(), f.signature, f.command, f.error, f.remedy) for f in document.failures]
    passages = [(passage.text, passage.heading, passage.role) for passage in document.passages]
    record = (language, document.title, document.labels, passages, failures, document.time, document.is_search_only)
    signatures = {f.signature for f in document.failures} | {MENDED for f in document.failures if f.remedy}
    return Entry(
        "\n".join([*lines, EVERY]) if text or document.labels else "\n\n",
        document.day.toordinal() + (clock.hour * 3600 + clock.minute * 60 + clock.second) / 86_400,
        language,
        SEARCH_ONLY if document.is_search_only else RECALLED,
        sorted(signatures - {""}),
        json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"),
    )


def entries_of(source: Source, ids: Sequence[str], workers: Executor | None = None) -> Iterator[Entries]:
    """For each id, in order."""
    if workers is None or len(ids) <= _CHUNK:
        yield from ((list(map(_entry, reading.documents)), reading.remark) for reading in source.read(ids))
        return
    # Only a few chunks are under way, which bounds the memory.
    waiting: deque[Future[list[Entries]]] = deque()
    for start in range(0, len(ids), _CHUNK):
        waiting.append(workers.submit(_read_chunk, source, ids[start : start + _CHUNK]))
        if len(waiting) > _WORKERS + 1:
            yield from waiting.popleft().result()
    while waiting:
        yield from waiting.popleft().result()


def _read_chunk(source: Source, ids: Sequence[str]) -> list[Entries]:
    return list(entries_of(_sources.setdefault(source.key, source), ids))


@contextmanager
def worker_processes() -> Iterator[Executor]:
    """Only for our own commands: a new interpreter imports the main module of whoever starts it."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    workers = ProcessPoolExecutor(_WORKERS, get_context("spawn"), _end_with_parent)
    try:
        yield workers
    finally:
        workers.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """A worker would wait for ever on a builder that was killed."""
    import gc
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(100_000)
    threading.Thread(target=watch, daemon=True).start()
