"""Which events need work, and who does it."""

from __future__ import annotations

from ..background import Job
from ..errors import Fault
from ..history.asker import Asker
from ..hosts.events import CommandRan, Compacted, Ended, Event, FileRead, Forked, Opened, Prompted
from ..project import Project
from ..storage import BusyError
from .conversation import Conversation, Delivery
from .exchange import Exchange
from .moments import findings_after_command, findings_at_prompt
from .remedies import remedy_after_command
from .tasks import opened_task

_PROMPT_END_CHARS = 20_000


class Dispatcher:
    """Use one instance for each event."""

    def __init__(self, project: Project, conversation: Conversation, began: float, asker: Asker | None) -> None:
        self._exchange = Exchange(project, conversation, began, asker)

    def handle(self, event: Event) -> Delivery:
        """Never raises: a crash is logged, so that `status` shows it."""
        self._exchange.event = event
        try:
            return self._dispatch(_shortened(event) if isinstance(event, Prompted) else event)
        except BusyError:  # A second copy of the hook is answering the same event.
            return Delivery()
        except Exception as error:
            return self.report(Fault.of("hook", error))

    def report(self, fault: Fault) -> Delivery:
        self._exchange.faults.append(fault)
        return Delivery(faults=self._exchange.finish("fault"))

    def _dispatch(self, event: Event) -> Delivery:
        exchange, settings = self._exchange, self._exchange.project.settings
        if isinstance(event, Forked):
            with exchange.exclusively():
                exchange.state = exchange.state._replace(is_fork=True)
                exchange.finish("fault")
        if isinstance(event, Opened | Ended):
            exchange.start_builder()
            if isinstance(event, Opened) and exchange.conversation.state_file:
                Job(self._brief, event)
            return Delivery()
        if isinstance(event, CommandRan | FileRead):
            if exchange.conversation.is_unattended and opened_task(exchange.project.workspace, event):
                return self._brief(event)
            if isinstance(event, FileRead) or not settings.on_failure:
                return Delivery()
            return remedy_after_command(exchange, event) or findings_after_command(exchange, event)
        if self._needs_briefing(event):
            with exchange.exclusively():
                return self._brief(event) if self._needs_briefing(event) else Delivery()
        is_new_prompt = isinstance(event, Prompted) and not self._is_repeated(event)
        return findings_at_prompt(exchange, event) if isinstance(event, Prompted) and is_new_prompt else Delivery()

    def _is_repeated(self, event: Prompted) -> bool:
        state = self._exchange.state
        return state.has_opened and bool(event.id) and event.id == state.turn_id

    def _needs_briefing(self, event: Event) -> bool:
        state = self._exchange.state
        if isinstance(event, Prompted):
            wants_notes = state.wants_topic or bool(self._exchange.project.settings.per_turn)
            return not self._is_repeated(event) and (event.is_first or not state.has_opened or wants_notes)
        if isinstance(event, Compacted):
            return state.briefed and not (event.id and event.id == state.compaction_id)
        return state.has_opened

    def _brief(self, event: Event) -> Delivery:
        # This dispatch brings in all of `Briefer`, which a hook after a command must not wait for.
        from .briefings import brief

        return brief(self._exchange, event)


def _shortened(event: Prompted) -> Prompted:
    """Reading all of a pasted log would take the whole deadline, and the request is at one of its ends."""
    if len(event.prompt) <= 2 * _PROMPT_END_CHARS:
        return event
    head, tail = event.prompt[:_PROMPT_END_CHARS], event.prompt[-_PROMPT_END_CHARS:]
    return event._replace(prompt=f"{head}\n{tail}")
