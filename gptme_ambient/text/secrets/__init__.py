"""Finding and removing credentials."""

from collections.abc import Iterator

from . import commands, labels, shapes, stores
from .values import Secret

REDACTED = "[REDACTED]"


# The rules are our own, because detect-secrets 1.5 took 290 ms to start and 5 ms a note, which is too slow for a hook.
def _secrets(text: str) -> Iterator[Secret]:
    lowered = text.encode("ascii", "replace").lower().decode()  # This is quicker than `str.lower`, and keeps positions.
    for finder in (shapes, commands, stores, labels):
        yield from finder.find(text, lowered)


def kind_of_secret(text: str) -> str | None:
    """Say what kind of secret the text holds, if any, in words that do not reveal it."""
    return next((kind for _, _, kind in _secrets(text)), None)


def secrets_in(text: str) -> list[str]:
    return [text[start:end] for start, end, _ in _secrets(text)]


def redact(text: str) -> str:
    """Replace each secret. Line numbers stay as they were."""
    pieces, kept_from = [], 0
    for start, end, _ in sorted(_secrets(text)):
        if start >= kept_from:
            pieces += [text[kept_from:start], REDACTED]
        pieces.append("\n" * text.count("\n", max(start, kept_from), end))
        kept_from = max(kept_from, end)
    return "".join(pieces) + text[kept_from:]
