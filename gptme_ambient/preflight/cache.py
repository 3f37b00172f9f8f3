"""What was found in each file, kept for as long as the file stays as it is."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import UnreadableError
from ..index.state import checksummed, read_checksummed
from ..project import Project
from ..store.files import write_files
from ..store.walk import find_any_case, names_in
from .reading import FileSummary, read_file
from .surfaces import Surface, shown_path

FILE_NAME = "preflight.json"

# The cache is saved this often, so that a first scan that is cut short by the deadline is not wasted.
_SAVE_EVERY_SECONDS = 0.7


class SummaryCache:
    """The summaries of files. A cache that is missing, damaged or unwritable only costs time."""

    def __init__(self, project: Project) -> None:
        self._project, self._path = project, project.cache_folder / FILE_NAME
        self._used: set[str] = set()
        self._unsaved_since: float | None = None

    def of_file(self, surface: Surface, path: str, status: os.stat_result) -> FileSummary | None:
        """Return the file's summary, or None if it holds no request or cannot be read."""
        values = self.get_or_read(
            surface.name, path, status, lambda: read_file(surface, path, shown_path(self._project, path), self._people)
        )
        return FileSummary.from_json(values) if values else None

    def get_or_read(self, purpose: str, path: str, status: os.stat_result, read: Callable[[], Any]) -> Any:
        """Return the cached value for this file, or call `read` and cache its result. A cached value is plain JSON."""
        stamp = f"{purpose} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
        self._used.add(path)
        if (entry := self._entries.get(path)) and entry[0] == stamp:
            return entry[1]
        is_safe_to_cache = _is_safe_to_cache(status)
        try:
            value = read()
        except UnreadableError:
            if not os.access(path, os.R_OK):
                return None  # Permissions can be fixed without changing the file, so this is not cached.
            value = None
        if is_safe_to_cache:
            self._entries[path] = [stamp, value]
            self._unsaved_since = self._unsaved_since or time.monotonic()
            if time.monotonic() - self._unsaved_since > _SAVE_EVERY_SECONDS:
                self._write(self._entries)
        return value

    def save(self) -> None:
        if self._unsaved_since:
            self._write({path: e for path, e in self._entries.items() if path in self._used or os.path.exists(path)})

    def _write(self, entries: dict[str, list[Any]]) -> None:
        with suppress(OSError):
            write_files({self._path: checksummed([self._inputs, entries])}, durable=False)
        self._unsaved_since = None

    @cached_property
    def _entries(self) -> dict[str, list[Any]]:
        with suppress(OSError, ValueError):
            inputs, entries = read_checksummed(self._path)
            return entries if inputs == self._inputs else {}
        return {}

    @cached_property
    def _people(self) -> tuple[str, ...]:
        files = [name for folder in find_any_case(self._project.workspace, "people") for name in names_in(folder)]
        stems = [Path(name).stem for name in files if not name.lower().startswith((".", "readme", "template"))]
        return (*stems, *self._project.settings.people)

    @cached_property
    def _inputs(self) -> list[object]:
        """List what a summary depends on besides its file: the known people, and our own rules.

        An install from git can change the rules and keep the version, so the times of our source files count too.
        """
        package = Path(__file__).parents[1]
        sources = sorted(path for part in ("preflight", "text") for path in (package / part).rglob("*.py"))
        return [*self._people, __version__, *(path.stat().st_mtime_ns for path in sources)]


def _is_safe_to_cache(status: os.stat_result) -> bool:
    """Whether the file is older than one tick of the file system's clock. A write within a tick may go unnoticed."""
    tick = 0.02 if status.st_mtime_ns % 10**9 else 2
    return abs(time.time() - status.st_mtime) > tick
