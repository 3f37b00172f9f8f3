"""What a session must know of a conversation's past, across processes and resumes."""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

from ..store.database import Database
from ..text.items import Item

SessionKey = tuple[str, str, str]
"""The project, the host and the host's id for the conversation."""

OF_SESSION = "project = ? AND host = ? AND session = ?"
# An item is `lasting` if it comes back after a compaction, `given` until a compaction, and `past` from then on.
LASTING, GIVEN, PAST = "lasting", "given", "past"


class Given(NamedTuple):
    item: Item
    turn: int
    is_lasting: bool


class State(NamedTuple):
    turn: int = -1
    """This counts prompts from 0 at the opening."""
    turn_id: str = ""
    opened_at: float = 0.0
    withheld: bool = False
    wants_topic: bool = False
    """Whether no prompt has had a topic yet."""
    tasks: Sequence[str] = ()
    """The task files whose notes have been recalled."""
    tokens: int = 0
    """How much of its budget is spent."""
    interruptions: int = 0
    """How often cues have given it memories since its briefing."""
    is_fork: bool = False
    lacks_index: bool = False
    """Whether no index could be stored, nor built in memory in time. Each command would wait for that again."""
    compaction_id: str = ""
    faults: Sequence[str] = ()
    """The faults that have been reported."""
    given: Sequence[Given] = ()
    """The items that the model still has, or would have but for the holdout. They are rows of their own."""

    @property
    def has_opened(self) -> bool:
        return self.turn >= 0


def read_state(database: Database, key: SessionKey) -> State:
    for (fields,) in database.rows(f"SELECT state FROM sessions WHERE {OF_SESSION}", *key):
        query = f"SELECT fields, turn, standing FROM items WHERE {OF_SESSION} AND standing != ? ORDER BY rowid"
        given = [
            Given(Item.from_json(json.loads(item)), turn, standing == LASTING)
            for item, turn, standing in database.rows(query, *key, PAST)
        ]
        return State(**json.loads(fields), given=given)
    return State()


def write_state(database: Database, key: SessionKey, state: State) -> None:
    fields = {name: value for name, value in state._asdict().items() if name != "given"}
    database.insert("sessions", *key, time.time(), json.dumps(fields))
