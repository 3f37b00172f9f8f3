"""Describing an excerpt by its places in a document, so that the log can find it again without holding its text."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence

from ..sources.documents import Document
from ..text.quoting import defuse

Spans = Sequence[Sequence[int]]
"""Each span is a start and a length."""

# What an excerpt may add to its document's words. Logged spans point into this text, so it must never change.
_OUR_WORDS = "\n[…]\n\nRequest: \nUser: \nOutcome: \nFailed: \nSubagent: \nFiles: , \t"
# An excerpt is still found if an edit above it has moved it this far.
_MAX_SHIFT = 3000
_MAX_DOCUMENTS_SHIFTED = 10


def checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def spans_of(excerpt: str, document: Document) -> Spans:
    """Cover the excerpt with the longest possible pieces of the document. Return no spans if that cannot be done."""
    text, spans, done = _text_of(document), [], 0
    while done < len(excerpt):
        start, length, too_long = 0, 0, len(excerpt) - done + 1
        while too_long - length > 1:
            middle = (length + too_long) // 2
            if (found := text.find(excerpt[done : done + middle], start)) >= 0:
                start, length = found, middle
            else:
                too_long = middle
        if not length:
            return []
        spans.append((start, length))
        done += length
    return spans


def find_excerpt(spans: Spans, check: int, documents: Iterable[Document]) -> tuple[str, Document] | None:
    """Find the excerpt that has this checksum, with the document that holds it."""
    texts = [(_text_of(document), document) for document in documents]
    for shift in sorted(range(-_MAX_SHIFT, _MAX_SHIFT), key=abs):
        moved = [(start + shift if start >= len(_OUR_WORDS) else start, length) for start, length in spans]
        for text, document in texts[:_MAX_DOCUMENTS_SHIFTED] if shift else texts:
            excerpt = "".join(text[start : start + length] for start, length in moved)
            if checksum(excerpt) == check:
                return excerpt, document
    return None


def _text_of(document: Document) -> str:
    # The passages come last, since a journal or a conversation grows at its end.
    parts = [document.title, ", ".join(document.files), *(passage.text for passage in document.passages)]
    lines = defuse("\n\n".join(parts)).split("\n")
    return _OUR_WORDS + "\n".join(line.rstrip() for line in lines)
