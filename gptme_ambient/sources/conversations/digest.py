"""A conversation or a commit as text for reading."""

from __future__ import annotations

from collections.abc import Sequence

from ..documents import Document

MAX_DIGEST_CHARS = 12_000
_MIN_PART_CHARS = 200
_MAX_FAILURES = 8
_NOTICE_CHARS = 40
_LABELS = {"request": "Request: ", "outcome": "Outcome: ", "files": "Files: ", "": ""}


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
    parts = [f"## {document.title} ({document.day})"]
    is_talk = any(passage.role in ("request", "outcome") for passage in document.passages)
    for passage in document.passages:
        if passage.role or not (is_talk or passage.text == document.title):
            parts.append(_LABELS[passage.role] + passage.text)
    # One for each error, with a remedy if any of them had one.
    by_error = {failure.signature: failure for failure in sorted(document.failures, key=lambda one: bool(one.remedy))}
    failures = sorted(by_error.values(), key=lambda failure: not failure.remedy)
    for failure in failures[:_MAX_FAILURES]:
        remedy = f"\nRemedy: {failure.remedy}" if failure.remedy else ""
        parts.append(f"Failed: `{failure.command}`\nError: {failure.error}{remedy}")
    if len(failures) > _MAX_FAILURES:
        parts.append(f"[{len(failures) - _MAX_FAILURES} more failures cut]")
    return parts
