"""The documents of a conversation, a commit or a note as text for reading."""

from collections.abc import Sequence

from ..index.sources.documents import Document
from .episodes import ADDENDUM

MAX_DIGEST_CHARS = 12_000

_MIN_PART_CHARS = 200
_NOTICE_CHARS = 40
_LABELS = {"request": "Request", "user": "User", "outcome": "Outcome", "report": "Subagent", "failure": "Failed"}


def digest(documents: Sequence[Document]) -> str:
    """Long parts are shortened first. If that is not enough, the earliest are left out."""
    parts = [part for document in documents for part in _parts(document)]
    room, first = MAX_DIGEST_CHARS - _NOTICE_CHARS, len(parts)
    while first and (room := room - min(len(parts[first - 1]), _MIN_PART_CHARS) - 2) >= 0:
        first -= 1
    kept, room = parts[first:], MAX_DIGEST_CHARS - _NOTICE_CHARS - 2 * (len(parts) - first)
    for done, at in enumerate(sorted(range(len(kept)), key=lambda at: len(kept[at]))):
        share = room // (len(kept) - done)
        if len(kept[at]) > share:
            shown = share - _NOTICE_CHARS
            kept[at] = f"{kept[at][:shown]}… [{len(kept[at]) - shown:,} characters cut]"
        room -= len(kept[at])
    return "\n\n".join([f"[{first:,} earlier parts cut]", *kept] if first else kept)


def _parts(document: Document) -> list[str]:
    """List a document's paragraphs. In a conversation, the agent's words on the way to an outcome are left out."""
    has_roles = any(passage.role for passage in document.passages)
    parts = [] if has_roles and not document.texts("request") else [f"## {document.title} ({document.day})"]
    for passage in document.passages:
        if passage.role and passage.heading != ADDENDUM:
            parts.append(f"{_LABELS[passage.role]}: {passage.text}")
        elif not has_roles and passage.text != document.title:
            parts.append(passage.text)
    return [*parts, f"Files: {', '.join(document.files)}"] if document.files else parts
