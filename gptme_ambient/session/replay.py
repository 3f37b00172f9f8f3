"""What past conversations would have been told, each from the history before it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..errors import UnreadableError
from ..history.records import Record
from ..history.replaying import events_of
from ..history.store import RecordStore
from ..history.stores import newest_conversations
from ..history.titles import title_of
from ..hosts.events import CommandRan
from ..memory.visibility import Filter
from ..project import Project
from ..store.database import empty_database
from ..text.cleaning import clean
from ..text.quoting import one_line
from ..text.tokens import count_tokens
from .conversation import Conversation
from .pipeline import Session

_DEADLINE_SECONDS = 600.0
_CAUSE_CHARS = 200
_MOST_TELLING_FIRST = ("remedy", "explanation", "problems", "recap")
_EXAMPLE_CONVERSATIONS, _EXAMPLE_SECONDS = 10, 3.0


class Told(NamedTuple):
    moment: str
    """`opening`, `prompt` or `command`."""
    time: float
    cause: str
    """The prompt or the command, in one line."""
    text: str
    tokens: int
    kinds: frozenset[str]


class Replayed(NamedTuple):
    id: str
    host: str
    title: str
    time: float
    deliveries: list[Told]


def replay(project: Project, last: int) -> Iterator[Replayed]:
    """The newest first. Nothing is logged or withheld, and the indexes must be up to date."""
    project = project._replace(settings=project.settings._replace(deadline=_DEADLINE_SECONDS))
    with empty_database() as scratch:
        for store, record in islice(_newest_records(project), last):
            talk = Conversation(record.host, record.id, is_recorded=False)
            deliveries: list[Told] = []
            title = ""
            for event, current in events_of(store, record):
                cause = clean(
                    event.command[:4000] if isinstance(event, CommandRan) else title_of(event.prompt[:20_000])
                )
                moment = "command" if isinstance(event, CommandRan) else "prompt" if title else "opening"
                title = title or (cause if moment == "opening" else "")
                delivery = Session(project, talk, replayed=(current, scratch)).handle(event)
                if text := delivery.text:
                    cause = one_line(cause, _CAUSE_CHARS)
                    kinds = frozenset(item.kind for item in delivery.items)
                    deliveries.append(Told(moment, current.now(), cause, text, count_tokens(text), kinds))
            yield Replayed(record.id, record.host, one_line(title, _CAUSE_CHARS), record.steps[0].time, deliveries)


def best_example(project: Project) -> Told | None:
    """Find the most telling delivery that the latest conversations would have had, of as many as take a few seconds."""
    told, deadline = list[Told](), time.monotonic() + _EXAMPLE_SECONDS
    for session in replay(project, _EXAMPLE_CONVERSATIONS):
        told += session.deliveries
        if told and time.monotonic() > deadline:
            break
    return max(told, key=lambda one: [kind in one.kinds for kind in _MOST_TELLING_FIRST], default=None)


def _newest_records(project: Project) -> Iterator[tuple[RecordStore, Record]]:
    allowed = Filter(project)
    for store, key in newest_conversations(project):
        try:
            record = store.load(key)
        except UnreadableError:
            continue
        if any(step.kind == "reply" for step in record.steps) and not allowed.is_forgotten(record.id):
            yield store, record
