"""One conversation's memory: its opening, its later turns, its failed commands, and its compactions."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from ..errors import AmbientError, Fault
from ..project import Project
from ..storage import BusyError, locked
from .events import CommandFailed, Compacted, Conversation, Delivery, Event, Opened, Prompted
from .state import State, read_state, state_file, write_state

if TYPE_CHECKING:
    from ..ambient import Ambient
    from ..briefing.assembly import Occasion
    from ..index.refreshing import Builder
    from ..recall.recaller import Recalled

MOST_REMEDIES = 3

_LOCK_WAIT_SECONDS = 0.5


class Session:
    """Made anew for each event. Most events need nothing, so what the others need is imported where they do."""

    def __init__(self, project: Project, conversation: Conversation, began: float | None = None) -> None:
        """`began` is the reading of `time.monotonic()` from which the deadline counts."""
        self._project, self._conversation = project, conversation
        self._began = time.monotonic() if began is None else began
        self._deadline = self._began + project.settings.deadline
        self._file = state_file(project, conversation)
        self._state = read_state(self._file)
        self._faults: list[Fault] = []

    def handle(self, event: Event) -> Delivery:
        if not self._needs_work(event):
            return Delivery()
        if isinstance(event, Opened):
            from ..briefing.head_start import HeadStart

            return Delivery(head_start=HeadStart(self._project, is_lasting=bool(self._conversation.state_file)))
        with ExitStack() as stack:
            # A host with no folder for the state runs us as a process, and may run two at once.
            if not self._conversation.state_file:
                try:
                    stack.enter_context(locked(self._file.parent / f"{self._file.stem}.lock", self._time_left()))
                except BusyError:
                    return Delivery()
                except (AmbientError, OSError):
                    pass  # writing the state meets the same fault, and reports it
                self._state = read_state(self._file)
            return self._deliver(event) if self._needs_work(event) else Delivery()

    def _needs_work(self, event: Event) -> bool:
        state, settings = self._state, self._project.settings
        if isinstance(event, Opened):
            return not state.has_opened
        if isinstance(event, Prompted):
            is_repeated = state.has_opened and bool(event.id) and event.id == state.turn_id
            return not is_repeated and (
                event.is_first or not state.has_opened or state.wants_topic or settings.per_turn
            )
        if isinstance(event, CommandFailed):
            return settings.on_failure and len(state.remedied) < MOST_REMEDIES
        if isinstance(event, Compacted):
            return state.briefed and not (event.id and event.id == state.compaction_id)
        return state.has_opened

    def _deliver(self, event: Event) -> Delivery:
        if isinstance(event, Prompted):
            return self._open(event) if event.is_first or not self._state.has_opened else self._later_turn(event)
        if isinstance(event, CommandFailed):
            return self._remedy(event)
        return self._brief_again(event.id if isinstance(event, Compacted) else "")

    def _open(self, event: Prompted) -> Delivery:
        from ..evidence.holdout import is_withheld
        from ..recall.recaller import Recalled
        from ..text.quoting import counted
        from .reporting import summary

        project, conversation, head_start = self._project, self._conversation, event.head_start
        opened_at = head_start.builder.began if head_start else time.time()
        ambient = self._ambient(builder=head_start.builder if head_start else None)
        briefing = ambient.briefing(
            event.prompt, self._occasion()._replace(scan=head_start.scan if head_start else None)
        )
        self._faults += [*(Fault("settings", problem) for problem in project.problems), *briefing.faults]
        recalled, withheld = briefing.recalled, conversation.is_recorded and is_withheld(project, conversation.id)
        if withheld:
            briefing = briefing._replace(recalled=Recalled())
        self._state = State(0, event.id, opened_at, withheld, bool(briefing.text), not recalled.has_topic)
        self._keep_block(briefing.recalled, recalled)
        if conversation.is_recorded:
            with self._sparing("history"):
                ambient.learn(event.prompt, briefing.recalled, _LOCK_WAIT_SECONDS)
        if any(fault.kind == "model missing" for fault in self._faults):
            ambient.refresh_behind(fetches_model=True)
        elif not head_start and not recalled.origin:
            ambient.refresh_behind()  # nothing was looked up, but a failure or a topic may follow
        notice = self._announce(ambient)
        faults = self._finish("opening", recalled, is_logged=True, handoffs=briefing.pending)
        pending = counted(briefing.pending, "pending handoff") if briefing.pending else ""
        line = summary(briefing.recalled.excerpts, faults, pending, "MEMORY.md" * bool(briefing.memory))
        return Delivery(briefing.text, "", line, notice, faults)

    def _later_turn(self, event: Prompted) -> Delivery:
        from ..background import Job
        from ..recall.recaller import Recalled
        from .reporting import summary

        state, settings = self._state, self._project.settings
        turn, ambient, recalled = state.turn + 1, self._ambient(is_under_way=True), Recalled()
        shown = {path: at for path, at in state.shown.items() if turn - at <= settings.cooldown_turns}
        occasion = self._occasion()._replace(shown=frozenset(shown))
        with self._sparing("recall"):
            job = Job(ambient.recall_later, event.prompt, occasion, is_first_topic=state.wants_topic)
            recalled = job.result(self._deadline)
            self._faults += recalled.faults
        given = Recalled() if state.withheld else recalled
        wants_topic = state.wants_topic and not recalled.has_topic
        self._state = state._replace(turn=turn, turn_id=event.id, shown=shown, wants_topic=wants_topic)
        self._keep_block(given if state.wants_topic else Recalled(), recalled)
        notice = self._announce(ambient) if given.excerpts else ""
        faults = self._finish("turn", recalled, is_logged=bool(recalled.excerpts))
        return Delivery("", given.block, summary(given.excerpts, faults), notice, faults)

    def _remedy(self, event: CommandFailed) -> Delivery:
        from ..background import Job
        from ..recall.remedies import Remedy, error_in
        from .reporting import summary

        state, error, remedy = self._state, error_in(event.command, event.output), Remedy()
        if not error.signature or error.signature in state.remedied:
            return Delivery()
        ambient = self._ambient(is_under_way=True)
        with self._sparing("remedy"):
            remedy = Job(ambient.remedy, error, self._conversation.transcript).result(self._deadline)
            self._faults += remedy.faults
        if not remedy.block and not self._faults:
            return Delivery()
        if not state.has_opened and self._conversation.is_recorded:
            from ..evidence.holdout import is_withheld

            state = state._replace(withheld=is_withheld(self._project, self._conversation.id))
        self._state = state._replace(remedied=[*state.remedied, *[error.signature] * bool(remedy.block)])
        block = "" if state.withheld else remedy.block
        notice = self._announce(ambient) if block else ""
        faults = self._finish("failure", remedy, is_logged=bool(remedy.block))
        return Delivery("", block, summary((), faults, "this error was met before" * bool(block)), notice, faults)

    def _brief_again(self, compaction_id: str) -> Delivery:
        """The recalled block as it was, less what is forgotten, with MEMORY.md and the handoffs as they are now."""
        from ..recall.block import Excerpt

        state = self._state
        excerpts = [Excerpt.from_json(fields) for fields in state.excerpts]
        briefing = self._ambient().briefing_again(state.block, excerpts, self._occasion())
        self._faults += briefing.faults
        # What a fault kept from it this time may come the next.
        self._state = state._replace(briefed=bool(briefing.text or briefing.faults), compaction_id=compaction_id)
        return Delivery(briefing.text, faults=self._finish("compaction", briefing.recalled, is_logged=False))

    def _ambient(self, *, builder: Builder | None = None, is_under_way: bool = False) -> Ambient:
        from ..ambient import Ambient
        from ..index.refreshing import Patience

        since = self._state.opened_at if is_under_way and self._state.opened_at else None
        return Ambient(self._project, Patience(self._deadline, since, builder))

    def _occasion(self) -> Occasion:
        from ..briefing.assembly import Occasion

        talk = self._conversation
        return Occasion(talk.given, talk.loaded, talk.transcript, talk.max_bytes, is_session=talk.is_recorded)

    def _keep_block(self, lasting: Recalled, counted: Recalled) -> None:
        """`lasting` comes back after a compaction. What is `counted` cools down, given or withheld."""
        state = self._state
        if lasting.excerpts:
            excerpts = [excerpt.as_json() for excerpt in lasting.excerpts]
            state = state._replace(block=lasting.block, excerpts=excerpts, briefed=True)
        self._state = state._replace(shown={**state.shown, **{e.path: state.turn for e in counted.excerpts}})

    def _announce(self, ambient: Ambient) -> str:
        from .reporting import announcement

        with suppress(AmbientError, OSError):  # it is tried again at the next opening
            return announcement(self._project, ambient.conversations_found()) if self._conversation.is_recorded else ""
        return ""

    def _finish(self, event: str, answer: Any, *, is_logged: bool, **more: int) -> tuple[Fault, ...]:
        """Store the state and the log's record, and return the faults that this conversation has not been told of."""
        known = self._state.faults
        self._state = self._state._replace(faults=list(dict.fromkeys([*known, *map(str, self._faults)])))
        with self._sparing("conversation state"):
            write_state(self._file, self._state)
        news = [str(fault) for fault in self._faults if str(fault) not in known]
        if self._conversation.is_recorded and (is_logged or news):
            from ..evidence.log import append_record
            from ..text.tokens import count_tokens
            from .reporting import logged

            record = {
                "event": event,
                "session": self._conversation.id,
                "host": self._conversation.host,
                "holdout": self._project.settings.holdout,
                "withheld": self._state.withheld,
                "memories": logged(answer.excerpts, getattr(answer, "verdicts", ())),
                "tokens": count_tokens(answer.block),
                "seconds": round(time.monotonic() - self._began, 3),
                "faults": news,
                **more,
            }
            with self._sparing("log"):
                append_record(self._project, record, _LOCK_WAIT_SECONDS)
        return tuple(dict.fromkeys(fault for fault in self._faults if str(fault) not in known))

    def _time_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    @contextmanager
    def _sparing(self, part: str) -> Iterator[None]:
        """A fault in one part must not cost the conversation the others."""
        try:
            yield
        except (AmbientError, OSError) as error:
            self._faults.append(Fault.of(part, error))
