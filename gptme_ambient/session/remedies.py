"""What a conversation gets when a command fails with an error that was met before."""

from __future__ import annotations

import math

from ..background import Job
from ..hosts.events import CommandRan
from ..recall.documents import documents_corpus
from ..recall.logged import logged_item
from ..recall.remedies import Advice, RemedyFinder, error_in
from .conversation import Delivery
from .exchange import Exchange
from .reporting import announcement, summary
from .suggestions import with_suggestion

MOST_REMEDIES = 3


def remedy_after_command(exchange: Exchange, event: CommandRan) -> Delivery | None:
    """None if the error has no remedy, or there is no error."""
    error, advice = error_in(event.command, event.output, event.status), Advice()
    if error.signature in exchange.state.remedied:
        return Delivery()
    if not error.signature or len(exchange.state.remedied) >= MOST_REMEDIES:
        return None
    documents = documents_corpus(exchange.project, exchange.freshness, exchange.asker.key)
    with exchange.sparing("remedy"):
        advice = Job(RemedyFinder(documents, exchange.history, exchange.filter).advise, error).result(exchange.deadline)
        exchange.faults += advice.faults
    if not exchange.has_room_for(advice.block):
        advice = Advice()
    signature = advice.signature or error.signature
    if not advice.block and not exchange.has_new_faults:
        return None
    with exchange.exclusively():
        if signature in exchange.state.remedied:
            return Delivery()
        if advice.block:
            exchange.count(advice.block)
            exchange.state = exchange.state._replace(remedied=[*exchange.state.remedied, signature])
        block = "" if exchange.is_withheld else advice.block
        block = with_suggestion(exchange, block, signature if advice.has_recurred else "")
        notice = announcement(exchange, [exchange.history]) if block else ""
        items = [logged_item(excerpt, "remedy", advice.note, error=signature) for excerpt in advice.excerpts]
        faults = exchange.finish("failure", advice.block, items or None)
    line = summary((), faults, "this error was met before" if block else "")
    return Delivery("", block, line, notice, faults, math.inf if block else -math.inf)
