"""How findings and recaps are tagged in the index, and read back from it."""

from __future__ import annotations

from ..history.findings import Finding
from .documents import Document

HISTORY_NAME = "history"
"""The name of their index's folder."""
NOTABLE = "notable"
"""The tag of the findings whose wording is most promising."""


def conversation_tag(key: str) -> str:
    return f"conversation:{key}"


def finding_tag(id: str) -> str:
    return f"finding:{id}"


def branch_tag(branch: str) -> str:
    return f"branch:{branch}"


def recap_tag(branch: str) -> str:
    return f"recap:{branch}"


def finding_in(document: Document) -> Finding:
    """It lacks its command and its error, of which only the terms are needed."""
    return Finding(**{**document.data, "text": document.passages[0].text, "subject": document.title})
