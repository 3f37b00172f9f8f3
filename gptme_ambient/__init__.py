"""Tells a gptme agent what it should remember, at the moment that it applies."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import (
        AmbientError,
        Entry,
        Excerpt,
        Handoff,
        forget_memory,
        generate_ambient_memory_context,
        generate_briefing,
        list_memories,
        memory_folder,
        pending_handoffs,
        recall_memories,
        restore_memory,
        save_memory,
    )

__version__ = "0.4.0"
__all__ = [
    "AmbientError",
    "Entry",
    "Excerpt",
    "Handoff",
    "forget_memory",
    "generate_ambient_memory_context",
    "generate_briefing",
    "list_memories",
    "memory_folder",
    "pending_handoffs",
    "recall_memories",
    "restore_memory",
    "save_memory",
]


def __getattr__(name: str) -> object:
    # gptme imports this package on every launch, switched on or not.
    if name in __all__:
        from . import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
