"""The list of what the user has forgotten, erased or deleted. Forgotten memories have an archive of their own."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, NamedTuple

from ..errors import AmbientError
from ..project import Project
from ..storage import locked, read_versioned, write_versioned
from .records import Record, conversation_id

VERSION = 2
FILE_NAME = "forgotten-conversations.json"

_LOCK_NAME = "forgotten-conversations.lock"


class Forgotten(NamedTuple):
    """It holds ids and digests, and none of the text that they stand for."""

    ids: list[str]
    """What `show` takes, for each thing that is forgotten or erased. Version 1 of the file holds only these."""
    erased: list[str]
    """Those of the ids that are conversations of which no record may be kept."""
    being_erased: list[str]
    """Those of the erased whose text may still be on disk, as after a kill."""
    turns: dict[str, list[str]]
    """By conversation, the ids of its turns, which its forks hold too."""
    shared_ids: dict[str, str]
    """By conversation, its id among several machines, where that is another."""
    deleted: dict[str, float]
    """For each conversation that is forgotten because its transcript was deleted, when that was noticed."""
    erased_memories: list[str]
    """A digest of the file's name, for each memory that has been erased since the last `sync`."""

    def turns_of(self, ids: Iterable[str]) -> frozenset[str]:
        return frozenset(turn for id in ids for turn in self.turns.get(id, ()))

    def add(self, id: str, turns: Iterable[str] = (), shared_id: str = "", *, is_erased: bool = False) -> None:
        old_turns = set(self.turns.get(id, ()))
        new_turns = set(turns) - old_turns - {""}
        if id not in self.ids:
            self.ids.append(id)
        if new_turns:
            self.turns[id] = sorted(old_turns | new_turns)
        if shared_id not in ("", id):
            self.shared_ids[id] = shared_id
        if is_erased and id not in self.erased:
            self.erased.append(id)
        if (is_erased or (new_turns and id in self.erased)) and id not in self.being_erased:
            self.being_erased.append(id)

    def add_conversation(self, record: Record, *, is_erased: bool = False) -> None:
        turns = (turn.id for turn in record.turns())
        self.add(record.id, turns, conversation_id(record.shared_key), is_erased=is_erased)

    def add_deleted(self, record: Record) -> None:
        """Forget a conversation whose transcript was deleted. Its forks keep the turns that they share."""
        if record.id not in self.ids:
            self.add(record.id, shared_id=conversation_id(record.shared_key))
            self.deleted[record.id] = time.time()

    def remove(self, id: str) -> None:
        if id in self.erased:
            raise AmbientError(f"the conversation {id} was erased, which cannot be undone")
        if id not in self.ids:
            raise AmbientError(f"{id} is not forgotten")
        self.ids.remove(id)
        self.turns.pop(id, None)
        self.deleted.pop(id, None)
        self.shared_ids.pop(id, None)


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(text, str) for text in value)


_LISTS = ("ids", "erased", "being_erased", "erased_memories")
_TABLES = {
    "turns": ("a list of texts", _are_texts),
    "shared_ids": ("a text", lambda value: isinstance(value, str)),
    "deleted": ("a time", lambda value: isinstance(value, int | float)),
}


def read_forgotten(project: Project) -> Forgotten:
    """A damaged list is an error, since passing over it would bring back all that it hides."""
    path = project.data_folder / FILE_NAME
    stored = read_versioned(path, VERSION)
    fields: dict[str, Any] = {name: stored.get(name, [] if name in _LISTS else {}) for name in Forgotten._fields}
    for name in _LISTS:
        if not _are_texts(fields[name]):
            raise AmbientError(f'"{name}" in {path} must be a list of texts')
    for name, (wanted, is_valid) in _TABLES.items():
        if not isinstance(fields[name], dict) or not all(map(is_valid, fields[name].values())):
            raise AmbientError(f'"{name}" in {path} must hold {wanted} for each conversation')
    return Forgotten(**fields)


@contextmanager
def editing_forgotten(project: Project) -> Iterator[Forgotten]:
    """Change the list in place, under its lock. It is stored if the block ends without an error."""
    with locked(project.data_folder / _LOCK_NAME):
        before = read_forgotten(project)
        yield (after := deepcopy(before))
        if after != before:
            write_versioned(project.data_folder / FILE_NAME, VERSION, after._asdict())
