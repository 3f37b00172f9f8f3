"""One conversation's memory: which events need work, and who does it."""

from __future__ import annotations

from ..background import Job
from ..errors import Fault
from ..hosts.events import CommandRan, Compacted, Ended, Event, Opened, Prompted
from ..project import Project
from ..storage import BusyError
from .conversation import Conversation, Delivery
from .exchange import Exchange


class Session:
    """Use one instance for each event."""

    def __init__(self, project: Project, conversation: Conversation, began: float | None = None) -> None:
        """`began` is the reading of `time.monotonic()` from which the deadline counts."""
        self._exchange = Exchange(project, conversation, began)

    def handle(self, event: Event) -> Delivery:
        """Never raises: a crash is logged, so that `status` shows it."""
        try:
            return self._dispatch(event) if self._needs_work(event) else Delivery()
        except BusyError:  # A second copy of the hook is answering the same event.
            return Delivery()
        except Exception as error:
            return self.report(Fault.of("hook", error))

    def report(self, fault: Fault) -> Delivery:
        self._exchange.faults.append(fault)
        return Delivery(faults=self._exchange.finish("fault"))

    def _needs_work(self, event: Event) -> bool:
        state, settings = self._exchange.state, self._exchange.project.settings
        if isinstance(event, Opened | Ended):
            return True
        if isinstance(event, Prompted):
            is_repeated = state.has_opened and bool(event.id) and event.id == state.turn_id
            return not is_repeated and (
                event.is_first or not state.has_opened or state.wants_topic or settings.per_turn
            )
        if isinstance(event, CommandRan):
            return settings.on_failure
        if isinstance(event, Compacted):
            return state.briefed and not (event.id and event.id == state.compaction_id)
        return state.has_opened

    def _dispatch(self, event: Event) -> Delivery:
        """A hook is a process, so each event imports only what it needs."""
        exchange = self._exchange
        if isinstance(event, Opened | Ended):
            exchange.start_builder()
            if isinstance(event, Opened) and exchange.conversation.state_file:
                Job(self._warm_up)
            return Delivery()
        if isinstance(event, CommandRan):
            from .commands import after_command

            return after_command(exchange, event)
        from . import briefings

        with exchange.exclusively():
            if not self._needs_work(event):
                return Delivery()
            if not isinstance(event, Prompted):
                return briefings.brief_again(exchange, event.id if isinstance(event, Compacted) else "")
            if event.is_first or not exchange.state.has_opened:
                return briefings.open_conversation(exchange, event)
            return briefings.later_turn(exchange, event)

    def _warm_up(self) -> None:
        """Inside a host that is still starting, load now what the first prompt would wait for."""
        from . import briefings

        briefings.warm_up(self._exchange.project)
