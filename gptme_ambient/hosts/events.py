"""What happens in a running conversation, in the same terms for every host."""

from typing import NamedTuple


class Opened:
    """The conversation began or was resumed, and no prompt is known yet."""


class Forked(Opened):
    """It began as a copy of another, and its transcript may not tell of which until the first prompt is answered."""


class Prompted(NamedTuple):
    prompt: str
    id: str = ""
    """The same when the host tells of one prompt twice."""
    is_first: bool = False
    """Whether the host knows that nothing came before it, as after the first prompt was undone."""
    time: float | None = None
    """When it was written, if that may be well before now."""


class CommandProposed(NamedTuple):
    """The agent asks to run a command, which the host can still refuse."""

    command: str


class CommandRan(NamedTuple):
    command: str
    output: str
    status: int | None
    """The exit status. None if the host does not tell it."""


class FileRead(NamedTuple):
    """The agent opened files with a tool other than the shell."""

    paths: tuple[str, ...]


class FileEdited(NamedTuple):
    """The agent wrote or changed files with a tool other than the shell."""

    paths: tuple[str, ...]


class Compacted(NamedTuple):
    """The model no longer has the briefing."""

    id: str = ""


class MemoryChanged:
    """A person saved or forgot something, so the briefing is out of date."""


class Ended:
    """The conversation is over, at least until it is resumed."""


Event = Opened | Prompted | CommandProposed | CommandRan | FileRead | FileEdited | Compacted | MemoryChanged | Ended

HELD = "Command blocked by a hook: "
"""This goes before the reason for a hold in the hosts that add no such words, so that a transcript shows the hold."""
