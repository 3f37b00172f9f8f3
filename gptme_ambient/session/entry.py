"""One conversation's memory, as a host's adapter uses it."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ..errors import Fault
from ..history.asker import Asker
from ..hosts.events import CommandRan, Event
from ..project import Project
from .conversation import Conversation, Delivery

if TYPE_CHECKING:
    from .dispatch import Dispatcher


class Session:
    """Use one instance for each event."""

    def __init__(
        self, project: Project, conversation: Conversation, began: float | None = None, asker: Asker | None = None
    ) -> None:
        """`began` is the reading of `time.monotonic()` from which the deadline counts. A replay gives an `asker`."""
        self._project, self._conversation, self._asker = project, conversation, asker
        self._began = time.monotonic() if began is None else began

    def handle(self, event: Event) -> Delivery:
        """Never raises: a crash is logged, so that `status` shows it."""
        if isinstance(event, CommandRan) and not self._asker:
            from .screening import gets_nothing  # It loads tantivy, which a plugin that is switched off must not.

            with suppress(Exception):  # The dispatcher meets the same fault, and reports it.
                if gets_nothing(self._project, self._conversation, event):
                    return Delivery()
        return self._dispatcher().handle(event)

    def report(self, fault: Fault) -> Delivery:
        return self._dispatcher().report(fault)

    def _dispatcher(self) -> Dispatcher:
        # Most commands get nothing, and a hook that is a process would spend half its time on this import.
        from .dispatch import Dispatcher

        return Dispatcher(self._project, self._conversation, self._began, self._asker)
