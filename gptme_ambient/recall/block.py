"""The Relevant Memories block, as the model reads it."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..text.echo import MEMORIES_CAUTION, MEMORIES_HEADING
from ..text.quoting import counted, one_line, quote

_TITLE_CHARS = 100
_PATH_CHARS = 400


class Memory(NamedTuple):
    """One recalled excerpt."""

    path: str
    title: str
    source: str
    date: datetime.date
    similarity: float
    excerpt: str
    boosted: bool = False
    age: str = ""
    """How old a saved memory is, in words. Empty for other notes."""
    cautions: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "date": self.date.isoformat(), "similarity": round(self.similarity, 4)}


def render_memory(memory: Memory) -> str:
    facts = [one_line(memory.source, 30), str(memory.date), f"similarity: {memory.similarity:.2f}"]
    lines = [
        f"### {one_line(memory.title, _TITLE_CHARS)} ({', '.join(facts + ['boosted'] * memory.boosted)})",
        "",
        quote(memory.excerpt),
        "",
        f"Path: `{one_line(memory.path, _PATH_CHARS)}`" + (f" ({memory.age})" if memory.age else ""),
        *(f"Caution: {one_line(caution, 200)}" for caution in memory.cautions),
    ]
    return "\n".join(lines)


def render_block(memories: Sequence[Memory]) -> str:
    if not memories:
        return ""
    kinds = {one_line(memory.source, 30) for memory in memories}
    sources = " + ".join(sorted(kinds, key=lambda kind: (kind not in ("journal", "knowledge"), kind)))
    lead = f"*Top {counted(len(memories), 'result')} from {sources} history:*"
    return "\n\n".join([MEMORIES_HEADING, lead, *map(render_memory, memories), MEMORIES_CAUTION])
