"""The conversation that is being given something.

Every hook loads this module, so what only some of them need is imported where it is used.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ..hosts.registry import HOST_NAMES, host_named
from ..hosts.steps import Step
from .records import record_key

TRUNKS = ("main", "master", "trunk", "develop")


class CurrentConversation:
    """With no host, it stands for someone who asks by hand."""

    until: float | None = None
    """In a replay, the moment after which nothing is known yet."""
    is_fork = False
    """Whether its host has said that it is a fork."""

    def __init__(self, host: str = "", transcript: str = "") -> None:
        """The transcripts of a host that we do not know are never read, so it has nothing to leave out."""
        self._host, self._transcript = host_named(host) if transcript and host in HOST_NAMES else None, transcript
        self.name = self._host.name_of(transcript) if self._host else ""
        """The name of its transcript."""
        self.key = record_key(host, self.name) if self._host else ""
        """The key of its record."""

    @cached_property
    def family(self) -> str:
        """A conversation shares this id with the one that it was forked from."""
        from .condensing import condense
        from .recording import family_of

        return family_of(self._host.opening(self._transcript, condense)) if self._host else ""

    def may_belong_to(self, family: str) -> bool:
        """Until a fork's transcript is written, any conversation may be its parent."""
        return family == self.family or (self.is_fork and not self.family)

    def now(self) -> float:
        return time.time()

    def branch(self, workspace: Path) -> str:
        from .branches import branch_of

        return branch_of(workspace)

    def work_branch(self, workspace: Path) -> str:
        """Return the branch, unless it is one on which all work ends up, which says nothing about this work."""
        return "" if (branch := self.branch(workspace)) in TRUNKS else branch

    def latest_steps(self) -> Sequence[Step]:
        return self._host.latest_steps(self._transcript) if self._host else []
