"""The interface between a sync and each kind of item, such as memories or dismissals."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from .versions import EMPTY, Version, digest

Fate = Literal["replaced", "renamed", "erased"]
"""This says what became of the version that an item had. One that was renamed lives on as another item."""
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
    """The state that one item on this machine should have."""

    heads: Sequence[Version] = ()
    content: Callable[[], Content] = Content
    """It is called only if the item has to change."""


class Kind(ABC):
    """The caller holds the lock on these items for as long as it uses an instance."""

    name: str
    """The name of its subfolder in the shared folder."""
    restores_missing = False
    """Whether items that are missing here were lost, and so come back. Otherwise the user has removed them."""

    @abstractmethod
    def scan(self) -> dict[str, Content | None]:
        """Read each item on this machine. `None` marks one that must be left alone, as when it cannot be read."""

    @abstractmethod
    def apply(self, item: str, content: Content, old: Fate) -> None:
        """Change an item, at the latest in `commit`. Raises `AmbientError` for content that cannot be taken."""

    def views(self, item: str, heads: Sequence[Version], read: BodyReader) -> dict[str, View]:
        """Resolve an item's newest versions. There are several if machines changed it at the same time.

        By default their bodies are merged, and the item is gone only if all of them say so.
        """
        present = [head for head in heads if head.content != EMPTY]
        return {item: View(heads, lambda: Content(self.merged([read(head) for head in present]) if present else b""))}

    def merged(self, bodies: Sequence[bytes]) -> bytes:
        """Merge some bodies, which come oldest first."""
        return bodies[-1]

    def is_moved(self, item: str) -> bool:
        """Whether an item that is missing here is in the project's repository."""
        return False

    def postpones(self, version: Version) -> bool:
        """Whether this machine must act as if a version had not arrived yet."""
        return False

    def erase(self, item: str) -> None:  # noqa: B027
        """Remove what this machine has kept of an item's earlier versions."""

    def commit(self) -> None:  # noqa: B027
        """Write what `apply` has prepared."""
