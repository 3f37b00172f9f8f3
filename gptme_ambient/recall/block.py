"""The Relevant Memories block, as the model reads it."""

import datetime
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..text.echo import notes_block
from ..text.quoting import one_line, quote

CONVERSATION_TITLE_CHARS = 160
"""A conversation's title is all that is shown of its request."""

_TITLE_CHARS = 100
_PATH_CHARS = 400


class Excerpt(NamedTuple):
    """One recalled excerpt."""

    path: str
    title: str
    source: str
    date: datetime.date
    similarity: float
    excerpt: str
    boosted: bool = False
    age: str = ""
    """This is a saved memory's age in words. It is empty for other notes."""
    cautions: tuple[str, ...] = ()
    heading: str = ""
    """This is the heading above the excerpt, if the excerpt does not include it."""
    id: str = ""
    """For a conversation or a commit, this is the id that `show` takes."""

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "date": self.date.isoformat(), "similarity": round(self.similarity, 4)}


def render_excerpt(excerpt: Excerpt) -> str:
    facts = [one_line(excerpt.source, 30), str(excerpt.date)]
    if excerpt.similarity:  # An excerpt that was chosen by its date has no similarity.
        facts.append(f"similarity: {excerpt.similarity:.2f}")
    # Give an id where there is one, since an agent that is given a transcript's path would read raw JSON Lines.
    place = (
        f"More: `gptme-ambient show {excerpt.id}`" if excerpt.id else f"Path: `{one_line(excerpt.path, _PATH_CHARS)}`"
    )
    title = one_line(excerpt.title, CONVERSATION_TITLE_CHARS if excerpt.source == "conversation" else _TITLE_CHARS)
    lines = [
        f"### {title} ({', '.join([*facts, 'boosted'] if excerpt.boosted else facts)})",
        "",
        *([f"Under: {one_line(excerpt.heading, _TITLE_CHARS)}"] if excerpt.heading else []),
        quote(excerpt.excerpt),
        "",
        place + (f" ({excerpt.age})" if excerpt.age else ""),
        *(f"Caution: {one_line(caution, 200)}" for caution in excerpt.cautions),
    ]
    return "\n".join(lines)


def render_block(excerpts: Sequence[Excerpt]) -> str:
    return notes_block(list(map(render_excerpt, excerpts)), [excerpt.source for excerpt in excerpts])
