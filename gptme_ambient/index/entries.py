"""Turning documents into index entries."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import tantivy

from ..language.languages import language_of
from ..language.terms import joined_terms
from .reading import RECALLED, SEARCH_ONLY, index_time
from .sources.documents import Document, Reading, Source
from .state import EVERY, stored_key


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


def entries_of(source: Source, ids: Sequence[str]) -> Iterator[IndexEntries]:
    """Yield the entries of each id, in the order of `ids`."""
    for reading in source.read(ids) if ids else ():
        yield list(map(_entry, reading.documents)), reading._replace(documents=())
