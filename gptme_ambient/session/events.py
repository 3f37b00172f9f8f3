"""What a host tells a session, and what it gets back."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import Fault

if TYPE_CHECKING:
    from ..briefing.head_start import HeadStart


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


class Opened:
    """It began or was resumed, and no prompt is known yet."""


class Prompted(NamedTuple):
    prompt: str
    id: str = ""
    """The same when the host tells of one prompt twice."""
    is_first: bool = False
    """Whether the host knows that nothing came before it, as after the first prompt was undone."""
    head_start: HeadStart | None = None
    """One that began after the prompt was written."""


class CommandFailed(NamedTuple):
    command: str
    output: str


class Compacted(NamedTuple):
    """The model no longer has the briefing."""

    id: str = ""


class MemoryChanged:
    """A person saved or forgot something, so the briefing is out of date."""


Event = Opened | Prompted | CommandFailed | Compacted | MemoryChanged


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
    head_start: HeadStart | None = None
    """After `Opened`, for a host that can hand it back with the first prompt."""

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, (self.briefing, self.addition)))
