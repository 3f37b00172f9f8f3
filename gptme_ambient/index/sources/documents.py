"""What a source is, and the documents that it gives."""

import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from operator import attrgetter
from typing import Any, Literal, NamedTuple

# The time of last change also moves when a tool restores the modification time.
STAMPED_FIELDS = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size")

Role = Literal["", "request", "outcome", "user", "report", "failure"]
"""In a conversation, `user` is for the user's words within a turn, and the agent's other replies have no role."""


class Passage(NamedTuple):
    text: str
    heading: str = ""
    """The heading above the passage."""
    role: Role = ""
    day: date | None = None
    """The passage's own date, if that differs from the document's."""
    turn: str = ""
    """In a conversation, the id of the passage's turn."""


class Document(NamedTuple):
    """A searchable unit, whose text is all redacted. With no passage and no label, it is found only by its tags."""

    title: str
    day: date
    passages: tuple[Passage, ...]
    labels: str = ""
    """The tags, aliases and description that its author gave."""
    keywords: str = ""
    """More words that find it, such as its file's name. They weigh as its text does, and are not shown."""
    files: Sequence[str] = ()
    """The files that were changed."""
    time: float = 0.0
    """When it ended, in seconds since 1970, where that is known. It orders the documents of one day."""
    is_search_only: bool = False
    """Whether only `search` finds it, so that it is never recalled unasked."""
    family: str = ""
    """For a conversation, an id that it shares with its forks. Other documents have none."""
    tags: Sequence[str] = ()
    """Exact values by which it is looked up, such as an error's signature."""
    data: Mapping[str, Any] = {}
    """JSON that the index stores with it."""
    language: str = ""
    """The language of the text. If this is empty, the index detects it."""
    valid_until: str = ""
    """The last day on which it holds, as YYYY-MM-DD. It is compared when asked, since the index may be older."""

    def has_expired(self, today: date) -> bool:
        return "" < self.valid_until < today.isoformat()

    def texts(self, role: Role) -> list[str]:
        return [passage.text for passage in self.passages if passage.role == role]


class Reading(NamedTuple):
    """What one id of a source holds: a note, the episodes of a conversation, or nothing."""

    documents: tuple[Document, ...] = ()
    remark: str = ""
    """If there are documents, this says what had to be guessed. If there are none, it says what was wrong."""
    is_retried: bool = False
    """Whether the next update must read the id again, since the fault may end without a change to its stamp."""


class Survey(NamedTuple):
    stamps: dict[str, int]
    """This maps each id, newest first, to a number that changes whenever its content does."""
    skipped: dict[str, str]
    """This maps a path to the reason why it is not read."""
    cursor: int | None
    """A number that changes whenever any stamp does. It is None if the survey failed and must be repeated."""
    slow: Collection[str] = ()
    """The ids that take seconds to read, which others should not wait for."""


class Details(NamedTuple):
    """What an excerpt says about its document, beside the text."""

    age: str = ""
    cautions: tuple[str, ...] = ()


class Source(ABC):
    """Sources are pickled to the processes that share a long build, so they hold plain values only."""

    gives_remedies: Literal["first", "last", "never"] = "last"
    """When a document that quotes an error is given as its remedy: before any conversation's remedy, or after."""
    topics_in: Literal["titles", "text", "nothing"] = "titles"
    """Where a rare word of a prompt must stand in its documents for the prompt to count as having a topic."""
    is_erasable = False
    """Whether the index is built anew when an id goes, since a deleted document's text would stay in its files."""
    unawaited: Collection[str] = ()
    """Ids whose changes no query needs to wait for."""

    def __init__(self, kind: str, place: str) -> None:
        """`place` is all that tells this source from others of its kind. When it changes, it is read anew."""
        self.kind = kind
        self.key = f"{zlib.crc32(os.fsencode(f'{kind} {place}')):08x}"

    @abstractmethod
    def survey(self) -> Survey:
        """List all that the source holds now. The index compares the stamps with those that it has read."""

    def cursor(self) -> int | None:
        """Return the survey's cursor. Every query calls this, so a source may have a quicker way than a survey."""
        return self.survey().cursor

    @abstractmethod
    def read(self, ids: Sequence[str]) -> Iterator[Reading]:
        """Yield one reading for each id, in order. What cannot be read gets a remark, not an exception."""

    @abstractmethod
    def path(self, id: str) -> str:
        """Return the path that results show: an absolute one, or a name such as `ticket:7`."""

    def short_name(self, id: str) -> str:
        """Return the name that `show` takes. It is empty for a file that the agent can open by its path."""
        return self.path(id)

    def find(self, name: str) -> list[str]:
        """List the ids that a short name or a path stands for."""
        return [id for id in self.survey().stamps if name in (self.short_name(id), self.path(id))]

    def exists(self, id: str) -> bool:
        """Whether an id that the index holds is still there, since the index may be a little behind."""
        return True

    def details(self, id: str, document: Document) -> Details:
        return Details()


def digest(names: Sequence[str], stamps: Sequence[int]) -> int:
    """Make a cursor for some ids. Only numbers go into `hash`, since the hash of a text differs between processes."""
    return hash((zlib.crc32("\0".join(names).encode(errors="surrogatepass")), *stamps))


def stamp_of(status: os.stat_result) -> int:
    return int(sum(STAMPED_FIELDS(status)))
