"""Who a session is for, and what it hands back to the host."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..errors import Fault
from ..text.items import Item


class Conversation(NamedTuple):
    host: str
    id: str
    transcript: str = ""
    """The path of its own transcript, which is never recalled."""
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
    """This is for the model, as early in the conversation as the host allows. It replaces an earlier briefing."""
    addition: str = ""
    """This is for the model, at the end of the conversation."""
    summary: str = ""
    """This is one line for a user who is watching."""
    notice: str = ""
    """This is what the user must be told, watching or not."""
    faults: tuple[Fault, ...] = ()
    items: tuple[Item, ...] = ()
    refusal: str = ""
    """If the proposed command is to be held, this is the reason that the model is given."""

    @property
    def text(self) -> str:
        return self.briefing or self.addition
