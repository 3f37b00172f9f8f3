"""Who a session is for, and what it hands back to the host."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..errors import Fault


class Conversation(NamedTuple):
    host: str
    id: str
    transcript: str = ""
    """Its own, which is never recalled."""
    state_file: Path | None = None
    """Where the host has a folder for it. Otherwise its state is kept in the project's data folder."""
    given: str = ""
    """What the host has put in the prompt by itself."""
    loaded: Collection[Path] = ()
    """The memory indexes that the host loads, where we cannot see its prompt."""
    max_bytes: int | None = None
    """The most that the host takes at once."""
    is_recorded: bool = True
    """Whether it counts in the log, the prompt history and the holdout."""
    is_unattended: bool = False
    """Whether the agent chooses its own work, with nobody watching."""


class Delivery(NamedTuple):
    briefing: str = ""
    """For the model, as early in the conversation as the host allows. It replaces an earlier one."""
    addition: str = ""
    """For the model, at the end."""
    summary: str = ""
    """One line for a user who is watching."""
    notice: str = ""
    """One line that the user must be told, watching or not."""
    faults: tuple[Fault, ...] = ()
    strength: float = -math.inf
    """The log-odds of its best finding. A remedy outranks any."""

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, (self.briefing, self.addition)))

    def joined(self, other: "Delivery") -> "Delivery":
        """With the addition, the lines and the faults of a later one."""
        return Delivery(
            self.briefing,
            "\n\n".join(filter(None, (self.addition, other.addition))),
            "\n".join(filter(None, (self.summary, other.summary))),
            self.notice or other.notice,
            (*self.faults, *other.faults),
            max(self.strength, other.strength),
        )
