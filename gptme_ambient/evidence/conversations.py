"""The conversations that the log tells of, and their records."""

from contextlib import suppress

from ..errors import UnreadableError
from ..history.forgotten import read_forgotten
from ..history.records import Record, conversation_id
from ..history.stores import record_stores
from ..project import Project
from .log import LogEntry


def conversation_of(entry: LogEntry) -> tuple[str, str]:
    return entry["host"], entry["session"]


class LoggedRecords:
    def __init__(self, project: Project) -> None:
        forgotten = read_forgotten(project)
        found = ((conversation_id(key), store, key) for store in record_stores(project) for key in store.survey())
        self._places = {(store.host.name, id): (store, key) for id, store, key in found if id not in forgotten}

    def of(self, entry: LogEntry) -> Record | None:
        """Return None if the entry's conversation is forgotten, or has no record that can be read."""
        if place := self._places.get((entry["host"], entry.get("conversation") or entry["session"])):
            with suppress(UnreadableError):
                return place[0].load(place[1])
        return None
