"""Suggesting that the agent save what has come up again, since it words a memory better than we can."""

from __future__ import annotations

from ..project import Project
from ..recall.suggestions import claim_suggestion, suggesting
from ..text.echo import SUGGESTION
from .exchange import Exchange


def has_auto_memory(project: Project, *, is_interactive: bool) -> bool:
    """Unless its switch is set, auto-memory is on only where a person is there to see what is saved."""
    wanted = project.auto_memory.value
    return bool(project.enabled.value) and (is_interactive if wanted is None else wanted)


def with_suggestion(exchange: Exchange, block: str, subject: str) -> str:
    """`subject` stands for what has recurred, if anything has. Each is suggested once, and one a conversation."""
    talk = exchange.conversation
    may_save = talk.is_recorded and has_auto_memory(exchange.project, is_interactive=not talk.is_unattended)
    if block and subject and may_save and not exchange.state.has_suggested and exchange.has_room_for(SUGGESTION):
        with exchange.sparing("suggestion"):
            if claim_suggestion(exchange.project, subject, exchange.lock_wait):
                exchange.state = exchange.state._replace(has_suggested=True)
                exchange.count(SUGGESTION)
                exchange.log_fields["suggestion"] = True
                return suggesting(block)
    return block
