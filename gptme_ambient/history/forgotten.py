"""The list of what the user has forgotten or erased, other than memories."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..errors import AmbientError
from ..project import Project
from ..storage import locked, read_texts, read_versioned, write_versioned

VERSION = 2
FILE_NAME = "forgotten-conversations.json"


class Forgotten(NamedTuple):
    ids: Sequence[str] = ()
    """What `show` takes, for each. Version 1 of the file holds only these."""
    erased: Sequence[str] = ()
    """Those of the ids that are conversations of which no record may be kept."""
    turns: Mapping[str, Sequence[str]] = {}
    """By conversation, the ids of its turns, which its forks hold too."""

    def turns_of(self, ids: Iterable[str]) -> frozenset[str]:
        return frozenset(turn for id in ids for turn in self.turns.get(id, ()))


def read_forgotten(project: Project) -> Forgotten:
    path = project.data_folder / FILE_NAME
    turns = read_versioned(path, VERSION).get("turns", {})
    if not isinstance(turns, dict) or not all(isinstance(ids, list) for ids in turns.values()):
        raise AmbientError(f'"turns" in {path} must hold a list for each conversation')
    return Forgotten(read_texts(path, VERSION, "ids"), read_texts(path, VERSION, "erased"), turns)


def add_forgotten(project: Project, id: str, turns: Sequence[str] = (), *, is_erased: bool = False) -> None:
    with locked(project.data_folder / "forgotten-conversations.lock"):
        old = read_forgotten(project)
        erased = [*old.erased, id] if is_erased and id not in old.erased else old.erased
        all_turns = sorted({*old.turns.get(id, ()), *turns})
        new = Forgotten(
            list(dict.fromkeys([*old.ids, id])), erased, {**old.turns, id: all_turns} if turns else old.turns
        )
        write_versioned(project.data_folder / FILE_NAME, VERSION, new._asdict())


def remove_forgotten(project: Project, id: str) -> None:
    with locked(project.data_folder / "forgotten-conversations.lock"):
        old = read_forgotten(project)
        if id in old.erased:
            raise AmbientError(f"the conversation {id} was erased, which cannot be undone")
        if id not in old.ids:
            raise AmbientError(f"{id} is not forgotten")
        turns = {other: ids for other, ids in old.turns.items() if other != id}
        new = Forgotten([other for other in old.ids if other != id], old.erased, turns)
        write_versioned(project.data_folder / FILE_NAME, VERSION, new._asdict())
