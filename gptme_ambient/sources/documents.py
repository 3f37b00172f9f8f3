"""What a source is, and the documents that it gives."""

from __future__ import annotations

import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

Role = Literal["", "request", "outcome", "files"]


class Passage(NamedTuple):
    text: str
    heading: str = ""
    """The heading that it stands under."""
    role: Role = ""
    day: date | None = None
    """Where it is not the document's."""


class Failure(NamedTuple):
    """A command that failed, and what got past it."""

    signature: str
    """The same for the same error, whatever its paths, numbers and times."""
    command: str
    error: str
    remedy: str
    """Empty if nothing did."""
    day: date


class Document(NamedTuple):
    """All its text is redacted. With no passage and no label it is never recalled, but its failures count."""

    title: str
    day: date
    passages: tuple[Passage, ...]
    labels: str = ""
    """What its author says that it is about: tags, aliases and a description."""
    keywords: str = ""
    """More words that find it, such as its file's name. They weigh as its text does, and are not shown."""
    failures: tuple[Failure, ...] = ()
    time: float = 0.0
    """When it ended, in seconds since 1970, where that is known. It orders the documents of one day."""
    is_search_only: bool = False
    """Found by `search`, and never recalled unasked."""


class Reading(NamedTuple):
    """What one id of a source holds: a note, the episodes of a conversation, or nothing."""

    documents: tuple[Document, ...] = ()
    remark: str = ""
    """With documents, what had to be guessed. Without, why it is left out, if something is wrong with it."""


class Survey(NamedTuple):
    stamps: dict[str, int]
    """By id, newest first: a number that changes whenever what it holds does."""
    skipped: dict[str, str]
    """By path, why something is not read."""
    cursor: int
    slow: Collection[str] = ()
    """The ids that take seconds to read, which others should not wait for."""


class Source(ABC):
    """Sources are pickled to the processes that share a long build, so they hold plain values only."""

    tree: Path | None = None
    """A folder whose visible files are all that it depends on, if there is one."""

    def __init__(self, kind: str, place: str) -> None:
        """`place` is all that tells this source from others of its kind. When it changes, it is read anew."""
        self.kind = kind
        self.key = f"{zlib.crc32(os.fsencode(f'{kind} {place}')):08x}"

    @abstractmethod
    def survey(self) -> Survey:
        """All that it holds now. The index compares the stamps with those that it has read."""

    def cursor(self) -> int:
        """The survey's cursor alone: the same in every process until something changes. Each query asks."""
        return self.survey().cursor

    @abstractmethod
    def read(self, ids: Sequence[str]) -> Iterator[Reading]:
        """One reading for each id, in order. What cannot be read gets a remark, not an exception."""

    @abstractmethod
    def path(self, id: str) -> str:
        """What results call it: an absolute path, or a name that `show` takes."""

    def discard(self, ids: Sequence[str]) -> None:  # noqa: B027
        """Drop whatever the source itself has cached for ids that are gone."""


def digest(names: Sequence[str], stamps: Sequence[int]) -> int:
    """A cursor for some ids. Unlike that of text, the hash of numbers is the same in every process."""
    return hash((zlib.crc32("\0".join(names).encode(errors="surrogatepass")), *stamps))


def stamp_of(status: os.stat_result) -> int:
    # The time of last change also moves when a tool restores the modification time.
    return status.st_ctime_ns + status.st_mtime_ns + status.st_size
