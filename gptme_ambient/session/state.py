"""What a session must know of a conversation's past, across processes and resumes."""

from __future__ import annotations

import re
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import AmbientError
from ..history.leftovers import STATE_VERSION, sessions_folder
from ..project import Project
from ..storage import read_versioned, write_versioned
from .conversation import Conversation


class State(NamedTuple):
    turn: int = -1
    """From 0 at the opening."""
    turn_id: str = ""
    opened_at: float = 0.0
    withheld: bool = False
    briefed: bool = False
    wants_topic: bool = False
    """Whether no prompt has had a topic yet."""
    block: str = ""
    excerpts: Sequence[dict[str, Any]] = ()
    """Those of the block."""
    shown: Mapping[str, int] = {}
    """By path, the turn on which it was recalled."""
    remedied: Sequence[str] = ()
    """The signatures of the errors that got a remedy."""
    findings: Sequence[Sequence[int]] = ()
    """The fingerprint of each finding that was given."""
    opening_ids: Sequence[str] = ()
    """Those of the findings and the recap of its opening, which are looked up again after a compaction."""
    lists_problems: bool = False
    """Whether its opening listed recurring problems."""
    has_suggested: bool = False
    """Whether it has been advised to save a memory."""
    branch: str = ""
    """The one that it opened on."""
    tasks: Sequence[str] = ()
    """The task files whose notes have been recalled."""
    tokens: int = 0
    """How much of its budget is spent."""
    compaction_id: str = ""
    faults: Sequence[str] = ()
    """Those that have been reported."""

    @property
    def has_opened(self) -> bool:
        return self.turn >= 0


def state_file(project: Project, conversation: Conversation) -> Path:
    if conversation.state_file:
        return conversation.state_file
    name = re.sub(r"[^A-Za-z0-9-]", "_", conversation.id)[:80]
    if name != conversation.id:
        name += f"-{zlib.crc32(conversation.id.encode(errors='replace')):08x}"
    return sessions_folder(project) / f"{conversation.host}-{name}.json"


def read_state(path: Path) -> State:
    """A state that cannot be read costs the conversation a second briefing, and nothing else."""
    try:
        stored = read_versioned(path, STATE_VERSION)
    except (AmbientError, OSError):
        return State()
    kinds = {name: (list,) if default == () else type(default) for name, default in State._field_defaults.items()}
    usable: dict[str, Any] = {
        name: value for name, value in stored.items() if name in kinds and isinstance(value, kinds[name])
    }
    return State(**usable)


def write_state(path: Path, state: State) -> None:
    write_versioned(path, STATE_VERSION, state._asdict(), durable=False)
