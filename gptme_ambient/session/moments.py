"""What a conversation gets while it works: after a command, and at a later prompt."""

from __future__ import annotations

from ..background import Job
from ..hosts.events import CommandRan, Prompted
from ..recall.moments.cue import Cue, command_cue, prompt_cue
from ..recall.moments.finder import FindingFinder, Found
from ..text.quoting import counted
from .conversation import Delivery
from .exchange import Exchange
from .reporting import announcement, logged_findings, summary
from .suggestions import with_suggestion


def findings_after_command(exchange: Exchange, event: CommandRan) -> Delivery:
    asker = exchange.asker
    if not exchange.has_history:
        return Delivery()
    cue = command_cue(event, asker.latest_steps(), asker.now(), exchange.branch)
    return _findings(exchange, cue, event.output[-2000:])


def findings_at_prompt(exchange: Exchange, event: Prompted, block: str = "") -> Delivery:
    """`block` is what the prompt has been given besides."""
    asker = exchange.asker
    if not exchange.has_history or exchange.project.settings.per_turn is False:
        return Delivery()
    cue = prompt_cue(event.prompt, asker.latest_steps(), asker.now(), exchange.branch, is_opening=False)
    return _findings(exchange, cue, event.prompt[:20_000], block)


def _findings(exchange: Exchange, cue: Cue, *known: str) -> Delivery:
    """Most moments get nothing, so the lock is taken only for one that does."""
    finder, found, state = FindingFinder(exchange.history, exchange.filter), Found(), exchange.state
    with exchange.sparing("findings"):
        texts = [*known, exchange.conversation.given]
        found = Job(finder.find, cue, exchange.tokens_left, state.findings, texts).result(exchange.deadline)
        exchange.faults += exchange.history.faults
    if not found.excerpts and not exchange.has_new_faults:
        return Delivery()
    with exchange.exclusively():
        if exchange.state.findings != state.findings:  # A command that ran beside this one has just been answered.
            found = Found()
        exchange.count(found.block)
        exchange.state = exchange.state._replace(findings=[*exchange.state.findings, *found.fingerprints])
        given = Found() if exchange.is_withheld else found
        block = with_suggestion(exchange, given.block, given.recurring)
        notice = announcement(exchange, [exchange.history]) if given.excerpts else ""
        faults = exchange.finish(
            "turn" if cue.moment == "prompt" else cue.moment, found.block, logged_findings(found, cue.branch) or None
        )
    return Delivery("", block, summary((), faults, findings_in_words(given)), notice, faults, given.strength)


def findings_in_words(found: Found) -> str:
    """For the line that the user is shown."""
    recap = "where this branch was left" if len(found.excerpts) > len(found.candidates) else ""
    findings = f"{counted(len(found.candidates), 'finding')} from earlier conversations" if found.candidates else ""
    return ", ".join(filter(None, (recap, findings)))
