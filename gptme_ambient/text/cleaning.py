"""Making text fit to be indexed or shown."""

from .decoding import normalise
from .echo import without_echo
from .private import without_private
from .secrets import redact


def clean(text: str) -> str:
    """Make the text valid and normalised, and remove private parts, secrets and our own pasted blocks.

    Line numbers stay the same.
    """
    if not text:
        return text
    valid = normalise(text if text.isascii() else text.encode(errors="replace").decode())
    return redact(without_echo(without_private(valid)))
