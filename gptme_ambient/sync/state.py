"""What this machine knows of the versions that it holds. It is the same whichever folder is synced with."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..errors import AmbientError
from ..project import Project
from ..storage import read_versioned, write_versioned
from .versions import EMPTY, Version, checked_version

VERSION = 1
# It is JSON under another suffix, since `adopt` would mix the fields of two JSON files.
FILE_NAME = "sync.state"


class Held(NamedTuple):
    """What one item on this machine stands for."""

    heads: Sequence[Version] = ()
    """The versions that it accounts for."""
    fingerprint: str = EMPTY
    """Of its content at that time. Another one means that the user has changed it."""


class Known(NamedTuple):
    held: Held = Held()
    arriving: Held | None = None
    """What was about to be written. It is set only after a kill, and the content then tells whether it was."""
    erased: Sequence[str] = ()
    """The ids of its versions that are known to be erased."""


class SyncState:
    def __init__(self, project: Project) -> None:
        self._file = project.data_folder / FILE_NAME
        stored = read_versioned(self._file, VERSION)
        try:
            self.names = {str(origin): str(name) for origin, name in stored.get("names", {}).items()}
            """The name that the user gave the project, by the origin that it had then."""
            self.folders = list(map(str, stored.get("folders", [])))
            """Those that it has been synced with."""
            self.memory_folders = list(map(str, stored.get("memory_folders", [])))
            self.to_erase = {str(kind): list(map(str, items)) for kind, items in stored.get("to_erase", {}).items()}
            """By kind, the items that the user has erased since the last exchange."""
            self.items = {
                kind: {item: _known(*fields) for item, fields in items.items()}
                for kind, items in stored.get("items", {}).items()
            }
        except (AttributeError, TypeError, ValueError):
            raise AmbientError(f"{self._file} is damaged; remove it, and sync again") from None
        self._saved = json.dumps(self._fields())

    def save(self) -> None:
        if (text := json.dumps(fields := self._fields())) != self._saved:
            write_versioned(self._file, VERSION, fields)
            self._saved = text

    def _fields(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return fields | {"items": {kind: items for kind, items in self.items.items() if items}}


def _known(held: Any, arriving: Any, erased: Any) -> Known:
    return Known(_held(*held), _held(*arriving) if arriving else None, list(map(str, erased)))


def _held(heads: Any, fingerprint: Any) -> Held:
    return Held([checked_version(Version(*fields)) for fields in heads], str(fingerprint))
