"""What each kind of thing that any machine may change provides for an exchange."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple

from .versions import EMPTY, Version, digest

Fate = Literal["replaced", "moved", "erased"]
"""What became of the version that an item had. One that has moved lives on as another item."""
BodyReader = Callable[[Version], bytes]


class Content(NamedTuple):
    body: bytes = b""
    """Redacted. It is empty for an item that is not there."""
    is_forgotten: bool = False
    time: float = 0.0

    @property
    def fingerprint(self) -> str:
        return fingerprint(digest(self.body), self.is_forgotten)


def fingerprint(content: str, is_forgotten: bool) -> str:
    return f"{content} forgotten" if is_forgotten else content


def is_present(fingerprint: str) -> bool:
    return fingerprint != EMPTY and not fingerprint.endswith("forgotten")


class View(NamedTuple):
    """What one item on this machine should be."""

    heads: Sequence[Version] = ()
    content: Callable[[], Content] = Content
    """It is called only if the item has to change."""


class Kind(ABC):
    name: str
    """That of its folder in the shared one."""

    @abstractmethod
    def locked(self) -> AbstractContextManager[object]:
        """Keep other processes from changing these items. The methods below are called only inside it."""

    @abstractmethod
    def scan(self) -> dict[str, Content | None]:
        """By item, what is on this machine. None is for one that must be left alone, as when it cannot be read."""

    @abstractmethod
    def apply(self, item: str, content: Content, old: Fate) -> None:
        """Raises `AmbientError` for content that cannot be taken."""

    def views(self, item: str, heads: Sequence[Version], read: BodyReader) -> dict[str, View]:
        """What becomes of an item's newest versions, of which there are several if machines changed it at once.

        By default their bodies are merged, and the item is gone only if all of them say so.
        """
        present = [head for head in heads if head.content != EMPTY]
        return {item: View(heads, lambda: Content(self.merged([read(head) for head in present]) if present else b""))}

    def merged(self, bodies: Sequence[bytes]) -> bytes:
        """They come oldest first."""
        return bodies[-1]

    def lost(self, missing: Collection[str], total: int) -> Collection[str]:
        """The missing items that nobody meant to remove, which come back. `total` is how many items there were."""
        return ()

    def other_bodies(self) -> Iterable[bytes]:
        """Those that this machine can supply beside the scanned ones, should the shared folder lose a file."""
        return ()

    def erase(self, item: str) -> None:  # noqa: B027
        """Remove what this machine has kept of an item's earlier versions."""
