"""Which conversations are still to be read, and which of their steps are new."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..history.forgotten import read_forgotten
from ..history.records import Record, Turn, conversation_id
from ..history.store import RecordStore
from ..history.stores import record_stores
from ..hosts.steps import Step
from ..memory.visibility import Filter
from ..project import Project
from ..remedies.failures import failures_of
from ..text.hashing import digest_of
from .digest import has_something_to_teach
from .states import ENDED, READ, SINCE

IDLE_SECONDS = 30 * 60
MOST_TRIES = 3
SMALL_BACKLOG = 5

_BACKGROUND_SECONDS = 3 * 86_400
# A host may still write to its transcript after it has told of the ending.
_FLUSH_SECONDS = 60


class Unread(NamedTuple):
    store: RecordStore
    key: str
    modified: float
    is_over: bool
    has_ended: bool
    """Whether its host has told of its ending."""
    is_given_up: bool


class Progress(NamedTuple):
    """How far one conversation has been read. It holds none of its words."""

    modified: float = 0.0
    """When its transcript had last been written, at the last reading."""
    turns: Mapping[str, int] = {}
    """By a turn's id, this is how many of its steps have been read."""
    met: Sequence[str] = ()
    """These are digests of the names of the memories that it has been counted for."""
    tries: int = 0
    tried_with: str = ""


class Backlog:
    """Use one instance for each reading, since it reads the state once."""

    def __init__(self, project: Project) -> None:
        self._project, self._forgotten = project, read_forgotten(project)
        self._progress = {key: Progress(**fields) for key, fields in project.read_state(READ).items()}

    def progress(self, key: str) -> Progress:
        """The tries start again when the user chooses another client or model."""
        found, learner = self._progress.get(key, Progress()), digest_of(repr(_learner(self._project)))
        return found if found.tried_with == learner else found._replace(tries=0, tried_with=learner)

    def unread(self) -> list[Unread]:
        """List the conversations that have changed since they were read, the oldest first."""
        ended, now, found = self._project.read_state(ENDED), time.time(), []
        for store in record_stores(self._project):
            for key, (modified, _) in store.survey().items():
                progress = self.progress(key)
                if modified != progress.modified and conversation_id(key) not in self._forgotten:
                    has_ended = ended.get(key, 0) + _FLUSH_SECONDS >= modified
                    is_over = has_ended or now - modified >= IDLE_SECONDS
                    found.append(Unread(store, key, modified, is_over, has_ended, progress.tries >= MOST_TRIES))
        return sorted(found, key=lambda one: (one.modified, one.key))

    def due(self) -> list[Unread]:
        """List what is read unasked: what ended lately while learning was on, and the rest only if it is little.

        A conversation from another machine is left to that machine.
        """
        unread = [
            one for one in self.unread() if one.is_over and not one.is_given_up and one.key in one.store.transcripts
        ]
        since = max(self._project.read_state(SINCE).get("time", time.time()), time.time() - _BACKGROUND_SECONDS)
        older = [one for one in unread if one.modified < since and not one.has_ended]
        return unread if len(older) <= SMALL_BACKLOG else [one for one in unread if one not in older]

    def new_steps(self, record: Record) -> list[Step]:
        """Return what may be sent and has not been read, also in a fork. It is empty if that has nothing to teach.

        Each step has its turn's id.
        """
        read: dict[str, int] = {}
        for progress in self._progress.values():
            read |= {id: max(count, read.get(id, 0)) for id, count in progress.turns.items()}
        hidden = self._forgotten.turns_of(self._forgotten)
        steps: list[Step] = []
        for turn in record.turns():
            if turn.id not in hidden:
                steps += (step._replace(id=turn.id) for step in turn.steps[read.get(turn_key(record, turn), 0) :])
        steps = list(self._without_forgotten(steps, record))
        return steps if has_something_to_teach(steps, is_headless=record.is_headless) else []

    def _without_forgotten(self, steps: Sequence[Step], record: Record) -> Iterator[Step]:
        allowed, failures = Filter(self._project), failures_of(record) if self._forgotten else ()
        # A forgotten remedy is spread over the commands of its turn.
        turns = {failure.turn for failure in failures if self._forgotten.has_part(failure.id)}
        for step in (step for step in steps if not (step.kind == "command" and step.id in turns)):
            lines = [
                line for line in step.text.split("\n") if not allowed.tells_forgotten_fact(line, step.time, record.id)
            ]
            if lines and not allowed.tells_forgotten_fact(
                f"{step.about}\n{step.error}\n{step.output}", step.time, record.id
            ):
                yield step._replace(text="\n".join(lines))


def turn_key(record: Record, turn: Turn) -> str:
    return turn.id or digest_of(f"{record.key} {turn.first}")


def _learner(project: Project) -> tuple[Any, ...]:
    return project.settings.learn_with, project.settings.learn_model
