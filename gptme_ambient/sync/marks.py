"""The small decisions that are synced: what is forgotten, erased or dismissed."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import Any

from ..errors import UnreadableError
from ..history.forgotten import Forgotten
from ..preflight.dismissals import Dismissal
from ..project import Project
from ..text.secrets import redact
from .kind import Content, Fate, Kind
from .local_ids import LocalIds
from .versions import digest, fields_in, json_body

_MAX_ID_CHARS = 1000


def _fields(item: str, body: bytes, **types: type) -> dict[str, Any]:
    fields = fields_in(body, id=str, **types)
    if digest(fields["id"]) != item or not 0 < len(fields["id"]) <= _MAX_ID_CHARS:
        raise UnreadableError("has an id that does not fit its name")
    return fields


class ForgottenMarks(Kind):
    name, _is_erased = "forgotten", False

    def __init__(self, project: Project, forgotten: Forgotten) -> None:
        self._forgotten, self._local_ids = forgotten, LocalIds(project)

    def scan(self) -> dict[str, Content | None]:
        found: dict[str, Content | None] = {}
        for id, mark in self._forgotten.items():
            if mark.is_erased or not self._is_erased:
                shared_id = mark.shared_id or id
                body = json_body(id=shared_id, name=id, turns=mark.turns)
                # Erasing what was forgotten must not look like restoring it.
                found[digest(shared_id)] = Content(body) if mark.is_erased == self._is_erased else None
        return found

    def merged(self, bodies: Sequence[bytes]) -> bytes:
        marks = [fields_in(body, id=str, name=str, turns=list) for body in bodies]
        return json_body(**marks[-1] | {"turns": sorted({str(turn) for mark in marks for turn in mark["turns"]})})

    def apply(self, item: str, content: Content, old: Fate) -> None:
        forgotten = self._forgotten
        if content.body:
            mark = _fields(item, content.body, name=str, turns=list)
            # An erased name is never read again, so one that this machine may come to use is not taken.
            id = self._local_ids.of(mark["id"], mark["id"] if self._is_erased else mark["name"], forgotten)
            forgotten.add(id, mark["turns"], mark["id"], is_erased=self._is_erased)
        elif not self._is_erased:
            for id in [id for id in forgotten if digest(forgotten.shared_id(id)) == item]:
                forgotten.remove(id)


class ErasedMarks(ForgottenMarks):
    name, _is_erased, restores_missing = "erased", True, True


class Dismissals(Kind):
    name = "dismissed"

    def __init__(self, dismissals: dict[str, Dismissal]) -> None:
        self._dismissals = dismissals

    def scan(self) -> dict[str, Content | None]:
        return {
            digest(id): Content(json_body(id=id, place=redact(place), text=redact(text), last_seen=day.isoformat()))
            for id, (place, text, day) in self._dismissals.items()
        }

    def merged(self, bodies: Sequence[bytes]) -> bytes:
        return max(bodies, key=lambda body: str(fields_in(body, last_seen=str)["last_seen"]))

    def apply(self, item: str, content: Content, old: Fate) -> None:
        if content.body:
            mark = _fields(item, content.body, place=str, text=str, last_seen=str)
            try:
                day = date.fromisoformat(mark["last_seen"])
            except ValueError:
                raise UnreadableError("has a day that is no date") from None
            self._dismissals[mark["id"]] = Dismissal(redact(mark["place"]), redact(mark["text"]), day)
        else:
            for id in [id for id in self._dismissals if digest(id) == item]:
                del self._dismissals[id]
