"""The calls that were made, the cap on them, and the pause after a failure. The last two hold for the whole machine."""

import json
import time
from datetime import date
from typing import NamedTuple

from ..errors import AmbientError
from ..project import Project

_CALLS, _FAILURE = "learning calls", "learning failure"
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 10 * 60, 6 * 3600


class Spent(NamedTuple):
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0
    """This counts only what a client has reported."""

    def plus(self, other: "Spent") -> "Spent":
        return Spent(self.calls + other.calls, self.tokens + other.tokens, self.dollars + other.dollars)


class Failure(NamedTuple):
    cause: str
    time: float
    in_a_row: int

    @property
    def pause_ends(self) -> float:
        return self.time + min(_FIRST_PAUSE_SECONDS * 3.0 ** min(self.in_a_row - 1, 9), _LONGEST_PAUSE_SECONDS)


def spent_by_day(project: Project) -> dict[str, Spent]:
    return {day: Spent(*fields) for day, fields in project.read_state(_CALLS).items()}


def calls_today(project: Project) -> int:
    """Count the calls of all projects. The real clock counts, so that `--today` does not lift the cap."""
    with project.database() as database:
        rows = database.rows("SELECT value FROM state WHERE kind = ? AND key = ?", _CALLS, date.today().isoformat())
    return sum(Spent(*json.loads(value)).calls for (value,) in rows)


def check_cap(project: Project) -> None:
    if calls_today(project) >= (cap := project.settings.learn_calls_a_day):
        raise AmbientError(
            f"today's {cap} calls are made; the rest waits for tomorrow, or for a higher learn_calls_a_day"
        )


def add_spending(project: Project, spent: Spent) -> None:
    """Hold the lock for calls."""
    day = date.today().isoformat()
    project.update_state(_CALLS, {day: spent_by_day(project).get(day, Spent()).plus(spent)})


def last_failure(project: Project) -> Failure | None:
    """Return the latest call's failure, unless a call has succeeded since."""
    with project.database() as database:
        fields = database.read_state("", _FAILURE).get("last")
    return Failure(*fields) if fields else None


def note_outcome(project: Project, cause: str) -> None:
    """An empty cause stands for success."""
    before = last_failure(project)
    failure = Failure(cause, time.time(), before.in_a_row + 1 if before else 1) if cause else None
    with project.database(write=True) as database:
        database.set_state("", _FAILURE, "last", failure)
