"""What a conversation gets after a shell command."""

from __future__ import annotations

from ..background import Job
from ..hosts.events import CommandRan
from ..recall.documents import documents_corpus
from ..recall.forgetting import Filter
from ..recall.history import history_corpus
from ..recall.remedies import Advice, RemedyFinder, error_in
from .conversation import Delivery
from .exchange import Exchange
from .reporting import announcement, logged, summary

MOST_REMEDIES = 3


def after_command(exchange: Exchange, event: CommandRan) -> Delivery:
    project, error, advice = exchange.project, error_in(event.command, event.output, event.status), Advice()

    def is_wanted() -> bool:
        remedied = exchange.state.remedied
        return bool(error.signature) and error.signature not in remedied and len(remedied) < MOST_REMEDIES

    if not is_wanted():
        return Delivery()
    documents = documents_corpus(project, exchange.freshness, exchange.asker.key)
    history = history_corpus(project, exchange.freshness, exchange.asker.key)
    with exchange.sparing("remedy"):
        advice = Job(RemedyFinder(documents, history, Filter(project, exchange.asker)).advise, error).result(
            exchange.deadline
        )
        exchange.faults += advice.faults
    if not advice.block and not exchange.faults:
        return Delivery()
    with exchange.exclusively():
        if not is_wanted():
            return Delivery()
        if advice.block:
            exchange.state = exchange.state._replace(remedied=[*exchange.state.remedied, error.signature])
        block = "" if exchange.is_withheld else advice.block
        notice = announcement(exchange, [history]) if block else ""
        faults = exchange.finish("failure", advice.block, logged(advice.excerpts) if advice.block else None)
    return Delivery("", block, summary((), faults, "this error was met before" if block else ""), notice, faults)
