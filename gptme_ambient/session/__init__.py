"""What a conversation gets for each event. It knows no host."""

from .events import CommandFailed, Compacted, Conversation, Delivery, Event, MemoryChanged, Opened, Prompted
from .session import Session

__all__ = [
    "CommandFailed",
    "Compacted",
    "Conversation",
    "Delivery",
    "Event",
    "MemoryChanged",
    "Opened",
    "Prompted",
    "Session",
]
