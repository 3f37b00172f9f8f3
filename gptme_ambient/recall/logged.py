"""What the log stores about each thing that is given: ids, numbers and offsets, but none of its words."""

from __future__ import annotations

from typing import Any, Literal

from ..evidence.spans import checksum, spans_of
from ..sources.documents import Document
from .block import Excerpt

LoggedItem = dict[str, Any]
BlockName = Literal["notes", "problems", "findings", "remedy"]


def logged_item(excerpt: Excerpt, block: BlockName, document: Document | None = None, **more: Any) -> LoggedItem:
    """`document` is the one that the excerpt quotes. There is no title, since a conversation's title is its prompt."""
    item: LoggedItem = {
        "path": excerpt.path,
        "source": excerpt.source,
        "similarity": round(excerpt.similarity, 3),
        "boosted": excerpt.boosted,
        "id": excerpt.id,
        "block": block,
        "check": checksum(quoted_text(excerpt)),
    }
    if document:
        item |= {"spans": spans_of(quoted_text(excerpt), document), "date": excerpt.date.isoformat()}
        item |= {"age": excerpt.age, "cautions": len(excerpt.cautions)}
    return item | more


def quoted_text(excerpt: Excerpt) -> str:
    return f"{excerpt.heading}\n{excerpt.excerpt}"
