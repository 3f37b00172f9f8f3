"""What a conversation gets for each event. It knows no host."""

from ..hosts.events import CommandRan, Compacted, Ended, Event, FileRead, MemoryChanged, Opened, Prompted
from .conversation import Conversation, Delivery
from .entry import Session

CommandFailed = CommandRan
"""Its name in release 0.2.0. A command that is given no status has failed."""

__all__ = [
    "CommandFailed",
    "CommandRan",
    "Compacted",
    "Conversation",
    "Delivery",
    "Ended",
    "Event",
    "FileRead",
    "MemoryChanged",
    "Opened",
    "Prompted",
    "Session",
]
