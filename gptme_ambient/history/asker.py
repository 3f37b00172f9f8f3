"""The conversation that is being given something, which must not be told of itself."""

from __future__ import annotations

from functools import cached_property

from ..hosts.base import Host
from ..hosts.registry import HOST_NAMES, host_named
from .condensing import condense
from .recording import family_of
from .records import record_key


class Asker:
    def __init__(self, host: Host | None = None, transcript: str = "", until: float | None = None) -> None:
        self._host, self._transcript = host if transcript else None, transcript
        self.key = record_key(self._host.name, self._host.name_of(transcript)) if self._host else ""
        """That of its record. It is empty for someone who asks by hand."""
        self.until = until
        """In a replay, the moment after which nothing is known yet."""

    @classmethod
    def of_transcript(cls, host: str, transcript: str) -> Asker:
        """The transcripts of a host that we do not know are never read, so there is nothing to leave out."""
        return cls(host_named(host), transcript) if host in HOST_NAMES else cls()

    @cached_property
    def family(self) -> str:
        """What it shares with the conversation that it was forked from."""
        return family_of(self._host.opening(self._transcript, condense)) if self._host else ""
