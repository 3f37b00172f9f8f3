"""What a conversation gets for each event. It knows no host.

Every event takes the five steps in `pipeline.py`: moment, finders, choose, store and render.
"""

from ..hosts.events import (
    CommandProposed,
    CommandRan,
    Compacted,
    Ended,
    Event,
    FileEdited,
    FileRead,
    MemoryChanged,
    Opened,
    Prompted,
)
from .conversation import Conversation, Delivery
from .pipeline import Session

__all__ = [
    "CommandProposed",
    "CommandRan",
    "Compacted",
    "Conversation",
    "Delivery",
    "Ended",
    "Event",
    "FileEdited",
    "FileRead",
    "MemoryChanged",
    "Opened",
    "Prompted",
    "Session",
]
