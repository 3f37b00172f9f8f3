"""What a conversation gets at its opening, at a later prompt, and after a compaction."""

from __future__ import annotations

import time

from ..ambient import Ambient
from ..background import Job
from ..briefing.assembly import BriefingContext
from ..errors import Fault
from ..hosts.events import Prompted
from ..index.freshness import Freshness, start_builder
from ..project import Project
from ..recall.block import Excerpt
from ..recall.recaller import Recalled
from ..text.quoting import counted
from .conversation import Delivery
from .exchange import Exchange
from .reporting import announcement, logged, summary
from .state import State


def open_conversation(exchange: Exchange, event: Prompted) -> Delivery:
    project, opened_at = exchange.project, event.time or time.time()
    ambient = Ambient(project, Freshness(exchange.deadline, event.time), exchange.asker)
    briefing = ambient.briefing(event.prompt, _context(exchange))
    exchange.faults += [*(Fault("settings", problem) for problem in ambient.problems()), *briefing.faults]
    recalled, is_withheld = briefing.recalled, exchange.is_withheld
    if is_withheld:
        briefing = briefing._replace(recalled=Recalled())
    exchange.state = State(0, event.id, opened_at, is_withheld, bool(briefing.text), not recalled.has_topic)
    _keep_block(exchange, briefing.recalled, recalled)
    if exchange.conversation.is_recorded:
        with exchange.sparing("history"):
            ambient.learn(event.prompt, briefing.recalled, exchange.lock_wait)
    if any(fault.kind == "model missing" for fault in exchange.faults):
        start_builder(project, "model")
    for corpus in (ambient.documents, ambient.history):
        corpus.refresh_behind()
    notice = announcement(exchange, [ambient.documents, ambient.history])
    faults = exchange.finish("opening", recalled.block, _logged(recalled), handoffs=briefing.pending)
    pending = counted(briefing.pending, "pending handoff") if briefing.pending else ""
    line = summary(briefing.recalled.excerpts, faults, pending, "MEMORY.md" if briefing.memory else "")
    return Delivery(briefing.text, "", line, notice, faults)


def later_turn(exchange: Exchange, event: Prompted) -> Delivery:
    state, settings, recalled = exchange.state, exchange.project.settings, Recalled()
    turn, ambient = state.turn + 1, Ambient(exchange.project, exchange.freshness, exchange.asker)
    shown = {path: at for path, at in state.shown.items() if turn - at <= settings.cooldown_turns}
    context = _context(exchange)._replace(shown=frozenset(shown))
    with exchange.sparing("recall"):
        job = Job(ambient.recall_later, event.prompt, context, is_first_topic=state.wants_topic)
        recalled = job.result(exchange.deadline)
        exchange.faults += recalled.faults
    given = Recalled() if exchange.is_withheld else recalled
    wants_topic = state.wants_topic and not recalled.has_topic
    exchange.state = state._replace(turn=turn, turn_id=event.id, shown=shown, wants_topic=wants_topic)
    _keep_block(exchange, given if state.wants_topic else Recalled(), recalled)
    notice = announcement(exchange, [ambient.documents]) if given.excerpts else ""
    faults = exchange.finish("turn", recalled.block, _logged(recalled) or None)
    return Delivery("", given.block, summary(given.excerpts, faults), notice, faults)


def brief_again(exchange: Exchange, compaction_id: str) -> Delivery:
    """The recalled block as it was, less what is forgotten, with MEMORY.md and the handoffs as they are now."""
    state, ambient = exchange.state, Ambient(exchange.project, exchange.freshness, exchange.asker)
    excerpts = [Excerpt.from_json(fields) for fields in state.excerpts]
    briefing = ambient.briefing_again(state.block, excerpts, _context(exchange))
    exchange.faults += briefing.faults
    # If a part failed, try again after the next compaction.
    exchange.state = state._replace(briefed=bool(briefing.text or briefing.faults), compaction_id=compaction_id)
    return Delivery(briefing.text, faults=exchange.finish("compaction", briefing.recalled.block))


def warm_up(project: Project) -> None:
    Ambient(project).warm_up()


def _context(exchange: Exchange) -> BriefingContext:
    talk = exchange.conversation
    return BriefingContext(talk.given, talk.loaded, talk.max_bytes, is_session=talk.is_recorded)


def _keep_block(exchange: Exchange, lasting: Recalled, cooling: Recalled) -> None:
    """`lasting` comes back after a compaction. `cooling` is not recalled again for a while, given or withheld."""
    state = exchange.state
    if lasting.excerpts:
        excerpts = [excerpt.as_json() for excerpt in lasting.excerpts]
        state = state._replace(block=lasting.block, excerpts=excerpts, briefed=True)
    exchange.state = state._replace(shown={**state.shown, **{e.path: state.turn for e in cooling.excerpts}})


def _logged(recalled: Recalled) -> list[dict[str, object]]:
    entries = logged(recalled.excerpts)
    for entry, verdict in zip(entries, recalled.verdicts, strict=False):
        features = {name: round(value, 3) for name, value in verdict.candidate.features._asdict().items()}
        entry |= {"probability": round(verdict.candidate.score, 3), "features": features}
    return entries
