"""Earlier conversations, with one reader for each host."""

from .source import ConversationSource, conversation_sources

__all__ = ["ConversationSource", "conversation_sources"]
