"""What a conversation gets from `Briefer`: its opening, notes for a later prompt or a task, and its opening again."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

from ..background import Job
from ..briefing.assembly import BriefingContext
from ..briefing.briefer import Briefer
from ..errors import Fault
from ..hosts.events import CommandRan, Compacted, Event, FileRead, Opened, Prompted
from ..index.freshness import Freshness, start_builder
from ..project.claims import claim
from ..recall.block import Excerpt
from ..recall.logged import LoggedItem, logged_item
from ..recall.recaller import Recalled
from ..recall.suggestions import claim_suggestion
from ..sync.syncing import WHAT_LEAVES, is_sync_due
from ..text.quoting import counted
from .conversation import Delivery
from .exchange import Exchange
from .moments import findings_at_prompt, findings_in_words
from .reporting import announcement, logged_findings, summary
from .state import State
from .suggestions import with_suggestion
from .tasks import opened_task


def brief(exchange: Exchange, event: Event) -> Delivery:
    if isinstance(event, Opened):  # The host is still starting, so load now what the first prompt would wait for.
        Briefer(exchange.project).warm_up()
        return Delivery()
    if isinstance(event, CommandRan | FileRead):
        task = opened_task(exchange.project.workspace, event)
        return _notes_on_task(exchange, task) if task else Delivery()
    if not isinstance(event, Prompted):
        return _brief_again(exchange, event.id if isinstance(event, Compacted) else "")
    return _open(exchange, event) if event.is_first or not exchange.state.has_opened else _later_turn(exchange, event)


def _open(exchange: Exchange, event: Prompted) -> Delivery:
    project, talk, opened_at = exchange.project, exchange.conversation, event.time or time.time()
    briefer = Briefer(
        project, Freshness(exchange.deadline, 0.0 if exchange.asker.until else event.time), exchange.asker
    )
    if talk.is_recorded and exchange.asker.name:
        with exchange.sparing("claim"):
            claim(project, talk.host, exchange.asker.name, talk.transcript)
    whole = briefer.briefing(event.prompt, _context(exchange))
    exchange.faults += [*(Fault("settings", problem) for problem in briefer.problems()), *whole.faults]
    is_withheld = exchange.is_withheld
    briefing = whole.without_recall() if is_withheld else whole
    exchange.state = State(0, event.id, opened_at, is_withheld, bool(briefing.text), not whole.recalled.has_topic)
    exchange.state = exchange.state._replace(
        findings=whole.found.fingerprints,
        opening_ids=[excerpt.id for excerpt in briefing.found.excerpts],
        lists_problems=bool(briefing.problems.block),
        branch=exchange.branch,
    )
    exchange.count(whole.recalled_text)
    _keep_block(exchange, briefing.recalled, whole.recalled)
    if talk.is_recorded:
        with exchange.sparing("history"):
            briefer.learn(event.prompt, briefing.recalled, exchange.lock_wait)
    if any(fault.kind == "model missing" for fault in exchange.faults):
        start_builder(project, "model")
    if talk.is_recorded and is_sync_due(project):
        start_builder(project, "sync")
    briefer.documents.refresh_in_background()
    text = with_suggestion(exchange, briefing.text, briefing.found.recurring)
    notice = " ".join(filter(None, [announcement(exchange, [briefer.documents, briefer.history]), _of_sync(exchange)]))
    memories = [
        *_logged(whole.recalled),
        *(logged_item(excerpt, "problems") for excerpt in whole.problems.excerpts),
        *logged_findings(whole.found, exchange.branch),
    ]
    exchange.log_fields |= {"handoff_ids": briefing.handoff_ids, "memory_lines": len(briefing.memory.splitlines())}
    faults = exchange.finish("opening", whole.recalled_text, memories, handoffs=briefing.pending)
    if exchange.is_repeating("opening") and not event.is_first:
        return Delivery()
    pending = counted(briefing.pending, "pending handoff") if briefing.pending else ""
    problems = counted(len(listed), "recurring problem") if (listed := briefing.problems.excerpts) else ""
    more = (problems, findings_in_words(briefing.found), pending, "MEMORY.md" if briefing.memory else "")
    return Delivery(
        text, "", summary(briefing.recalled.excerpts, faults, *more), notice, faults, briefing.found.strength
    )


def _of_sync(exchange: Exchange) -> str:
    """A sync behind a session has no terminal, so the project's first session says what leaves the machine."""
    project, folder = exchange.project, exchange.project.settings.sync_folder
    if folder and exchange.conversation.is_recorded:
        with exchange.sparing("sync"):
            if claim_suggestion(project, f"sync with {folder}", exchange.lock_wait):
                return f"These now go to {folder}: {WHAT_LEAVES}."
    return ""


def _later_turn(exchange: Exchange, event: Prompted) -> Delivery:
    state, turn = exchange.state, exchange.state.turn + 1
    shown = {path: at for path, at in state.shown.items() if turn - at <= exchange.project.settings.cooldown_turns}
    exchange.state = state._replace(turn=turn, turn_id=event.id, shown=shown)
    recalled = _recall(
        exchange, lambda a, context: a.recall_later(event.prompt, context, is_first_topic=state.wants_topic)
    )
    exchange.state = exchange.state._replace(wants_topic=state.wants_topic and not recalled.has_topic)
    if state.wants_topic:
        exchange.count(recalled.block)
    notes = _deliver(exchange, "turn", recalled, is_lasting=state.wants_topic)
    return notes.joined(findings_at_prompt(exchange, event, recalled.block))


def _notes_on_task(exchange: Exchange, task: Path) -> Delivery:
    name = exchange.project.shown(task)
    if name in exchange.state.tasks or exchange.tokens_left <= 0:
        return Delivery()
    recalled = _recall(exchange, lambda briefer, context: briefer.recall_for_task(task, context, exchange.tokens_left))
    exchange.state = exchange.state._replace(tasks=[*exchange.state.tasks, name])
    exchange.count(recalled.block)
    exchange.log_fields["task"] = name
    return _deliver(exchange, "task", recalled, is_lasting=False)


def _recall(exchange: Exchange, recall: Callable[[Briefer, BriefingContext], Recalled]) -> Recalled:
    briefer = Briefer(exchange.project, exchange.freshness, exchange.asker)
    with exchange.sparing("recall"):
        recalled = Job(recall, briefer, _context(exchange)._replace(shown=frozenset(exchange.state.shown))).result(
            exchange.deadline
        )
        exchange.faults += recalled.faults
        exchange.corpora.append(briefer.documents)
        return recalled
    return Recalled()


def _deliver(exchange: Exchange, event: str, recalled: Recalled, *, is_lasting: bool) -> Delivery:
    given = Recalled() if exchange.is_withheld else recalled
    _keep_block(exchange, given if is_lasting else Recalled(), recalled)
    notice = announcement(exchange, exchange.corpora) if given.excerpts else ""
    faults = exchange.finish(event, recalled.block, _logged(recalled) or None)
    return Delivery("", given.block, summary(given.excerpts, faults), notice, faults)


def _brief_again(exchange: Exchange, compaction_id: str) -> Delivery:
    """What was recalled at the opening, less what is forgotten, with MEMORY.md and the handoffs as they are now."""
    state, briefer = exchange.state, Briefer(exchange.project, exchange.freshness, exchange.asker)
    excerpts = [Excerpt.from_json(fields) for fields in state.excerpts]
    briefing = briefer.briefing_again(
        state.block, excerpts, state.opening_ids, state.branch, _context(exchange), lists_problems=state.lists_problems
    )
    exchange.faults += briefing.faults
    # If a part failed, try again after the next compaction.
    exchange.state = state._replace(briefed=bool(briefing.text or briefing.faults), compaction_id=compaction_id)
    faults = exchange.finish("compaction", briefing.recalled_text)
    return Delivery("" if compaction_id and exchange.is_repeating(compaction_id) else briefing.text, faults=faults)


def _context(exchange: Exchange) -> BriefingContext:
    talk = exchange.conversation
    return BriefingContext(
        talk.given,
        talk.loaded,
        talk.max_bytes,
        is_session=talk.is_recorded,
        is_replay=bool(exchange.asker.until),
        host=talk.host,
    )


def _keep_block(exchange: Exchange, lasting: Recalled, cooling: Recalled) -> None:
    """`lasting` comes back after a compaction. `cooling` is not recalled again for a while, given or withheld."""
    state = exchange.state
    if lasting.excerpts:
        excerpts = [excerpt.as_json() for excerpt in lasting.excerpts]
        state = state._replace(block=lasting.block, excerpts=excerpts, briefed=True)
    exchange.state = state._replace(shown={**state.shown, **{e.path: state.turn for e in cooling.excerpts}})


def _logged(recalled: Recalled) -> list[LoggedItem]:
    items = []
    for excerpt, verdict in zip(recalled.excerpts, recalled.verdicts, strict=False):
        features = {name: round(value, 3) for name, value in verdict.candidate.features._asdict().items()}
        probability = round(verdict.candidate.score, 3)
        items.append(logged_item(excerpt, "notes", verdict.document, probability=probability, features=features))
    return items
