"""The items that someone has silenced for good."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from typing import NamedTuple

from ..errors import AmbientError
from ..project import Project
from ..store.database import changes_between
from .block import Handoff
from .surfaces import MAX_JOURNAL_DAYS


class Dismissal(NamedTuple):
    place: str
    text: str
    last_seen: date


def read_dismissals(project: Project) -> dict[str, Dismissal]:
    return {
        id: Dismissal(item["place"], item["text"], date.fromisoformat(item["last_seen"]))
        for id, item in project.read_state("dismissed").items()
    }


def as_json(dismissals: dict[str, Dismissal]) -> dict[str, dict[str, str]]:
    return {key: {**item._asdict(), "last_seen": item.last_seen.isoformat()} for key, item in dismissals.items()}


@contextmanager
def editing_dismissals(project: Project) -> Iterator[dict[str, Dismissal]]:
    """Yield the dismissals, to be changed in place. The changes are stored if the block ends without an error."""
    before = read_dismissals(project)
    yield (after := dict(before))
    project.update_state("dismissed", changes_between(as_json(before), as_json(after)))


def add_dismissal(project: Project, item: Handoff) -> None:
    dismissal = Dismissal(f"{item.path}:{item.line}", item.text, max(item.date, project.today))
    project.update_state("dismissed", as_json({item.id: dismissal}))


def undo_dismissal(project: Project, identifier: str) -> None:
    if identifier not in read_dismissals(project):
        raise AmbientError(f"no item with the id {identifier[:20]!r} is dismissed")
    project.update_state("dismissed", {identifier: None})


def without_dismissed(
    project: Project, items: Sequence[Handoff], journal_since: Callable[[date], Iterable[Handoff]], *, is_session: bool
) -> list[Handoff]:
    """Drop the dismissed items.

    A journal's line stays dismissed while it is copied from day to day. After a gap, it counts as a new request.
    """
    dismissals = read_dismissals(project)
    last_seen = {identifier: dismissal.last_seen for identifier, dismissal in dismissals.items()}
    occurrences = [item for item in items if item.surface == "journal" and item.id in last_seen]
    _carry_forward(last_seen, occurrences)
    # What looks like a gap may be only days on which no session ran, so those days' journals decide.
    if gaps := [last_seen[item.id] for item in occurrences if item.date > last_seen[item.id]]:
        _carry_forward(last_seen, journal_since(min(gaps)))
    carried = {key: day for key, day in last_seen.items() if day != dismissals[key].last_seen}
    if carried and is_session:
        # If this fails, the next session stores the dates.
        with suppress(AmbientError, OSError), editing_dismissals(project) as stored:
            stored.update({key: stored[key]._replace(last_seen=day) for key, day in carried.items() if key in stored})
    return [
        item
        for item in items
        if item.id not in last_seen or (item.surface == "journal" and item.date > last_seen[item.id])
    ]


def _carry_forward(last_seen: dict[str, date], occurrences: Iterable[Handoff]) -> None:
    for item in sorted(occurrences, key=lambda item: item.date):
        if 0 < (item.date - last_seen.get(item.id, item.date)).days <= MAX_JOURNAL_DAYS:
            last_seen[item.id] = item.date
