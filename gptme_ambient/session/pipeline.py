"""The five steps that every event takes."""

import time
from contextlib import AbstractContextManager, nullcontext, suppress

from ..errors import AmbientError, Fault
from ..history.current import CurrentConversation
from ..hosts.events import Ended, Event, Forked, Opened, Prompted
from ..index.freshness import start_builder
from ..learn.states import note_ending
from ..project import Project
from ..project.registering import register
from ..store.background import Deadline
from ..store.database import Database
from ..text.items import Item
from .choosing import choose, outside_holdout
from .conversation import Conversation, Delivery
from .finders import find, follow_up
from .moment import Moment
from .rendering import render, summary
from .state import SessionKey, State, read_state, write_state
from .storing import next_state, store

# This share of the deadline, up to a second, is left for storing and for handing the answer over.
_FINISHING_SHARE, _MOST_FINISHING_SECONDS = 0.2, 1.0


class Session:
    """One conversation's memory. Use one instance for each event."""

    def __init__(
        self,
        project: Project,
        conversation: Conversation,
        began: float | None = None,
        replayed: tuple[CurrentConversation, Database] | None = None,
    ) -> None:
        """`began` is the reading of `time.monotonic()` from which the deadline counts.

        A replay gives the conversation as it was at one of its steps, and a scratch database for its state.
        """
        self._began, seconds = time.monotonic() if began is None else began, project.settings.deadline
        seconds -= min(seconds * _FINISHING_SHARE, _MOST_FINISHING_SECONDS)
        self._project, self._conversation = project._replace(deadline=Deadline(self._began + seconds)), conversation
        self._current = replayed[0] if replayed else CurrentConversation(conversation.host, conversation.transcript)
        self._scratch = replayed[1] if replayed else None

    def handle(self, event: Event) -> Delivery:
        """This never raises. A crash is logged, so that `status` shows it."""
        try:
            if isinstance(event, Opened | Ended):
                return self._begin_or_end(event)
            moment = self._moment()
            moment.take(event)
            if moment.is_answered():
                return Delivery()
            return self._deliver(moment, find(moment))
        except Exception as error:
            return self.report(Fault.of("hook", error))

    def report(self, fault: Fault) -> Delivery:
        """Log a fault, unless the conversation has been told of it."""
        with suppress(Exception):
            moment = self._moment()
            moment.faults.append(fault)
            return self._deliver(moment, [])
        return Delivery(faults=(fault,))

    def _moment(self) -> Moment:
        register(self._project)
        moment = Moment(self._project, self._conversation, self._current, State())
        try:
            with self._database() as database:
                moment.state = read_state(database, self._key)
            if failure := self._project.identity.failure:
                raise AmbientError(failure)
        except (AmbientError, OSError) as error:
            moment.faults.append(Fault.of("database", error))
        self._current.is_fork = moment.state.is_fork
        return moment

    def _deliver(self, moment: Moment, items: list[Item]) -> Delivery:
        if not items and next_state(moment, []) == moment.state:
            return Delivery()  # Most commands end here, with nothing written.
        try:
            with self._database(write=True) as database:
                moment.state = read_state(database, self._key)  # Another hook may have stored it meanwhile.
                if moment.is_answered():
                    return Delivery()
                chosen = choose(items, moment)
                state = store(database, self._key, moment, chosen, time.monotonic() - self._began)
        except (AmbientError, OSError) as error:
            moment.faults.append(Fault.of("database", error))
            # With no state, only the transcript can tell that the conversation has been briefed.
            if moment.kind == "opening" and any(step.kind == "reply" for step in self._current.latest_steps()):
                return Delivery()
            if moment.kind == "proposal":  # A hold that is not stored would refuse every later try too.
                return Delivery()
            chosen = choose(items, moment)
            state = next_state(moment, chosen)
        given = outside_holdout(chosen, state)
        text, notice = render(given), follow_up(moment, given)
        faults = tuple(fault for fault in dict.fromkeys(moment.faults) if str(fault) not in moment.state.faults)
        line = summary(given, faults) if moment.kind != "compaction" else ""
        delivery = Delivery(summary=line, notice=notice, faults=faults, items=tuple(given))
        if moment.kind == "proposal":
            return delivery._replace(refusal=text)
        return delivery._replace(briefing=text) if moment.is_briefing else delivery._replace(addition=text)

    def _begin_or_end(self, event: Opened | Ended) -> Delivery:
        if self._project.settings.learn_with:
            register(self._project)
            note_ending(self._project, self._current.key, has_ended=isinstance(event, Ended))
        start_builder(self._project)
        if isinstance(event, Forked):
            register(self._project)
            with self._database(write=True) as database:
                write_state(database, self._key, read_state(database, self._key)._replace(is_fork=True))
        return Delivery()

    def _database(self, *, write: bool = False) -> AbstractContextManager[Database]:
        return nullcontext(self._scratch) if self._scratch else self._project.database(write=write)

    @property
    def _key(self) -> SessionKey:
        return self._project.data_folder.name, self._conversation.host, self._conversation.id


def preview(project: Project, prompt: str) -> Delivery:
    """Work out what a new conversation would get for its first prompt. Nothing is stored or withheld."""
    moment = Moment(project, Conversation("", "", is_recorded=False), CurrentConversation(), State())
    moment.take(Prompted(prompt))
    items = choose(find(moment), moment)
    faults = tuple(fault for fault in dict.fromkeys(moment.faults) if fault.part != "settings")
    return Delivery(render(items), faults=faults, items=tuple(items))
