"""What was found in each file, kept for as long as the file stays as it is."""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import AmbientError, UnreadableError
from ..project import Project
from ..storage import read_versioned, write_versioned
from ..walk import find_any_case, names_in
from .records import Reading
from .surfaces import Surface, shown_path

VERSION = 1
FILE_NAME = "preflight.json"

# A first scan that a deadline cuts short leaves this much less for the next one to do.
_SAVE_EVERY_SECONDS = 0.7


class Readings:
    """A cache that is missing, damaged or unwritable only costs time."""

    def __init__(self, project: Project) -> None:
        self._project, self._path = project, project.cache_folder / FILE_NAME
        self._used: set[str] = set()
        self._unsaved_since: float | None = None

    def of_file(self, surface: Surface, path: str, status: os.stat_result) -> Reading | None:
        """None if the file holds nothing of note, or cannot be read."""

        def read() -> Reading | None:
            from .reading import read_file

            return read_file(surface, path, shown_path(self._project, path), self._people)

        values = self.remembered(surface.name, path, status, read)
        return Reading.from_json(values) if values else None

    def remembered(self, purpose: str, path: str, status: os.stat_result, read: Callable[[], Any]) -> Any:
        """What `read` gives for this file, as JSON holds it."""
        stamp = f"{purpose} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
        self._used.add(path)
        if (entry := self._entries.get(path)) and entry[0] == stamp:
            return entry[1]
        is_at_rest = _is_at_rest(status)
        try:
            value = read()
        except UnreadableError:
            if not os.access(path, os.R_OK):
                return None  # which can mend without the file changing
            value = None
        if is_at_rest:
            self._entries[path] = [stamp, value]
            self._unsaved_since = self._unsaved_since or time.monotonic()
            if time.monotonic() - self._unsaved_since > _SAVE_EVERY_SECONDS:
                self._write(self._entries)
        return value

    def save(self) -> None:
        if self._unsaved_since:
            self._write({path: e for path, e in self._entries.items() if path in self._used or os.path.exists(path)})

    def _write(self, entries: dict[str, list[Any]]) -> None:
        files = json.dumps(entries, separators=(",", ":"))
        with suppress(OSError):
            write_versioned(self._path, VERSION, {"check": self._check(files), "files": files}, durable=False)
        self._unsaved_since = None

    @cached_property
    def _entries(self) -> dict[str, list[Any]]:
        with suppress(AmbientError, OSError, RecursionError, ValueError):
            stored = read_versioned(self._path, VERSION)
            if isinstance(files := stored.get("files"), str) and stored.get("check") == self._check(files):
                return dict(json.loads(files))
        return {}

    def _check(self, files: str) -> int:
        """Covers the entries themselves, and all but the files that they depend on."""
        return zlib.crc32(files.encode(), zlib.crc32(ascii((self._people, self._rules)).encode()))

    @cached_property
    def _people(self) -> tuple[str, ...]:
        files = [name for folder in find_any_case(self._project.workspace, "people") for name in names_in(folder)]
        stems = [Path(name).stem for name in files if not name.lower().startswith((".", "readme", "template"))]
        return (*stems, *self._project.settings.people)

    @cached_property
    def _rules(self) -> list[object]:
        """An install from git changes the rules, those for secrets too, and leaves the version as it was."""
        package = Path(__file__).parents[1]
        sources = sorted(path for part in ("preflight", "text") for path in (package / part).glob("*.py"))
        return [__version__, *(path.stat().st_mtime_ns for path in sources)]


def _is_at_rest(status: os.stat_result) -> bool:
    """A second write within one tick of the file system's clock could leave the stamp as it is."""
    tick = 0.02 if status.st_mtime_ns % 10**9 else 2
    return abs(time.time() - status.st_mtime) > tick
