"""Files as the index takes them. Reading them is most of a build, so two processes share a long one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import tantivy

from ..errors import UnreadableError
from ..index.terms import joined_terms
from .forked import can_fork, in_second_process
from .index import stored_key
from .sources import Source
from .survey import source_of

_WORTH_SHARING = 500


class Reading(NamedTuple):
    remark: str = ""
    """Why the file is left out, or for one that is not, what had to be guessed."""
    terms: str = ""
    """Empty for a file that is left out."""
    title: str = ""
    day: int = 0

    def as_document(self, key: str) -> tantivy.Document:
        document = tantivy.Document()
        document.add_text("key", stored_key(key))
        document.add_text("terms", self.terms)
        document.add_integer("day", self.day)
        document.add_bytes("title", self.title.encode(errors="replace"))
        return document


def _read(key: str, sources: Sequence[Source]) -> Reading:
    source, name = source_of(key, sources)
    try:
        note = source.read(name)
    except UnreadableError as reason:
        return Reading(str(reason))
    if note is None or not (note.body.strip() or note.labels):
        return Reading()
    terms = "\n".join(map(joined_terms, (note.title, note.labels, note.body)))
    return Reading(note.doubt, terms, note.title, note.day.toordinal())


@contextmanager
def readings_of(keys: Sequence[str], sources: Sequence[Source]) -> Iterator[Iterator[Reading]]:
    """One for each key, in order."""
    if len(keys) < _WORTH_SHARING or not can_fork():
        yield (_read(key, sources) for key in keys)
        return
    # This process also feeds the index, so it takes only one file in three.
    with in_second_process(lambda: (_read(key, sources) for at, key in enumerate(keys) if at % 3)) as theirs:
        yield (
            Reading(*fields) if at % 3 and (fields := next(theirs, None)) else _read(key, sources)
            for at, key in enumerate(keys)
        )
