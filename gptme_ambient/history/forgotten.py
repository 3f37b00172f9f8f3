"""The list of what the user has forgotten or erased. Forgotten memories have an archive of their own."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..errors import AmbientError
from ..project import Project
from ..store.database import changes_between
from ..text.items import CUED_KINDS, Item
from .records import Record, conversation_id, split_name

ERASED_MEMORY = "erased-memory:"
"""This starts the name under which the turns that told an erased memory are listed."""


class Mark(NamedTuple):
    """This holds ids and digests, and none of the text that they stand for."""

    turns: Iterable[str] = ()
    """The ids of a conversation's turns, which its forks hold too."""
    shared_id: str = ""
    """A conversation's id among several machines, where that is another."""
    is_erased: bool = False
    """Whether no record of the conversation may be kept."""
    is_being_erased: bool = False
    """Whether its text may still be on disk, as after a kill."""
    deleted_at: float = 0.0
    """If it is forgotten only because its transcript was deleted, this is when that was noticed."""


class Forgotten(dict[str, Mark]):
    """This maps the name that `show` takes to a mark, for each thing that is forgotten or erased."""

    @property
    def erased(self) -> set[str]:
        return {id for id, mark in self.items() if mark.is_erased}

    @property
    def deleted(self) -> list[str]:
        return [id for id, mark in self.items() if mark.deleted_at and not mark.is_erased]

    def turns_of(self, ids: Iterable[str]) -> frozenset[str]:
        return frozenset(turn for id in ids for turn in self[id].turns)

    def shared_id(self, id: str) -> str:
        return self.get(id, Mark()).shared_id or id

    def has_part(self, part: str) -> bool:
        """Whether a remedy or a quote is forgotten, in whichever conversation."""
        return bool(part) and any(split_name(id)[1] == part for id in self)

    def hides_lesson(self, conversation: str, turn: str) -> bool:
        """Whether what was learned from a turn is withheld, since that conversation or a fork of it is forgotten."""
        turns = self.turns_of(id for id in self if not id.startswith(ERASED_MEMORY))
        return conversation_id(conversation) in self or turn in turns

    def hides(self, item: Item) -> bool:
        if item.kind in CUED_KINDS:
            return "learned_from" in item.details and self.hides_lesson(*item.details["learned_from"])
        return item.id in self or item.origin in self or self.has_part(split_name(item.id)[1])

    def add(self, id: str, turns: Iterable[str] = (), shared_id: str = "", *, is_erased: bool = False) -> None:
        old = self.get(id, Mark())
        all_turns = sorted({*old.turns, *turns} - {""})
        has_text = is_erased or old.is_being_erased or (old.is_erased and all_turns != list(old.turns))
        shared_id = old.shared_id if shared_id in ("", id) else shared_id
        self[id] = Mark(all_turns, shared_id, is_erased or old.is_erased, has_text)

    def add_conversation(self, record: Record, *, is_erased: bool = False) -> None:
        turns = (turn.id for turn in record.turns())
        self.add(record.id, turns, conversation_id(record.shared_key), is_erased=is_erased)

    def add_deleted(self, record: Record) -> None:
        """Forget a conversation whose transcript was deleted. Its forks keep the turns that they share."""
        if record.id not in self:
            self.add(record.id, shared_id=conversation_id(record.shared_key))
            self[record.id] = self[record.id]._replace(deleted_at=time.time())

    def remove(self, id: str) -> None:
        if id not in self:
            raise AmbientError(f"{id} is not forgotten")
        if self[id].is_erased:
            raise AmbientError(f"the conversation {id} was erased, which cannot be undone")
        del self[id]


def read_forgotten(project: Project) -> Forgotten:
    return Forgotten({id: Mark(**fields) for id, fields in project.read_state("forgotten").items()})


@contextmanager
def editing_forgotten(project: Project) -> Iterator[Forgotten]:
    """Change the list in place. Only the changes are stored, and only if the block ends without an error."""
    before = read_forgotten(project)
    yield (after := Forgotten(before))
    stored = ({id: mark._asdict() for id, mark in marks.items()} for marks in (before, after))
    project.update_state("forgotten", changes_between(*stored))
