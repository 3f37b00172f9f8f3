"""What past conversations would have been told, each from the history before it."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import UnreadableError
from ..history.records import Record
from ..history.replaying import events_of
from ..history.store import RecordStore
from ..history.titles import title_of
from ..hosts.events import CommandRan
from ..project import Project
from ..recall.forgetting import Filter
from ..recall.history import record_stores
from ..text.cleaning import clean
from ..text.quoting import one_line
from ..text.tokens import count_tokens
from .conversation import Conversation
from .entry import Session

_DEADLINE_SECONDS = 600.0
_CAUSE_CHARS = 200
_EXAMPLE_CONVERSATIONS, _EXAMPLE_SECONDS = 10, 3.0


class Told(NamedTuple):
    moment: str
    """`opening`, `prompt` or `command`."""
    time: float
    cause: str
    """The prompt or the command, in one line."""
    text: str
    tokens: int
    strength: float


class Replayed(NamedTuple):
    id: str
    host: str
    title: str
    time: float
    deliveries: list[Told]


def replay(project: Project, last: int) -> Iterator[Replayed]:
    """The newest first. Nothing is logged or withheld, and the indexes must be up to date."""
    project = project._replace(settings=project.settings._replace(deadline=_DEADLINE_SECONDS))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for number, (store, record) in zip(range(last), _newest_records(project), strict=False):
            talk = Conversation(record.host, record.id, state_file=Path(scratch, f"{number}.json"), is_recorded=False)
            deliveries: list[Told] = []
            title = ""
            for event, asker in events_of(store, record):
                cause = clean(
                    event.command[:4000] if isinstance(event, CommandRan) else title_of(event.prompt[:20_000])
                )
                moment = "command" if isinstance(event, CommandRan) else "prompt" if title else "opening"
                title = title or (cause if moment == "opening" else "")
                delivery = Session(project, talk, asker=asker).handle(event)
                if text := delivery.text:
                    cause = one_line(cause, _CAUSE_CHARS)
                    deliveries.append(Told(moment, asker.now(), cause, text, count_tokens(text), delivery.strength))
            yield Replayed(record.id, record.host, one_line(title, _CAUSE_CHARS), record.steps[0].time, deliveries)


def best_example(project: Project) -> Told | None:
    """The strongest delivery that the latest conversations would have had, of as many as take a few seconds."""
    told, deadline = list[Told](), time.monotonic() + _EXAMPLE_SECONDS
    for session in replay(project, _EXAMPLE_CONVERSATIONS):
        told += session.deliveries
        if told and time.monotonic() > deadline:
            break
    return max(told, key=lambda one: one.strength, default=None)


def _newest_records(project: Project) -> Iterator[tuple[RecordStore, Record]]:
    allowed = Filter(project)
    found = [(stamped, key, store) for store in record_stores(project) for key, stamped in store.survey().items()]
    for _, key, store in sorted(found, key=lambda item: item[:2], reverse=True):
        try:
            record = store.load(key)
        except UnreadableError:
            continue
        if any(step.kind == "reply" for step in record.steps) and not allowed.is_forgotten(record.id):
            yield store, record
