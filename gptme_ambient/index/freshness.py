"""How fresh an index must be, and the process that keeps it so."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..project import Project
from ..store.background import Deadline, Job
from ..store.files import write_files

# These files hold two times: when the last full check for changes began, and when a builder was last started.
_CHECKED_FILE, _STARTED_FILE = "checked", "started"
_REFRESH_SECONDS = 30


class Freshness(NamedTuple):
    """An answer comes from an index that was checked for changes after `since`, unless the deadline comes first."""

    deadline: Deadline = Deadline()
    """Without a deadline, this process updates the index. With one, a builder does, and may finish after it."""
    since: float | None = None
    """This is in seconds since 1970. None means now."""
    uses_workers: bool = False
    """Whether a long build in this process may start workers, which import the main module."""


class Upkeep:
    """Records when an index's sources were last checked for changes, and starts a builder when one is due."""

    def __init__(self, project: Project, folder: Path) -> None:
        self._project, self._folder = project, folder

    def was_checked_since(self, since: float | None) -> bool:
        return since is not None and self._time_in(_CHECKED_FILE) >= since

    def note_check(self, began: float) -> None:
        self._set_time(_CHECKED_FILE, began)

    def refresh_in_background(self) -> None:
        """Start a builder, unless the sources were checked or a builder was started recently."""
        latest = max(self._time_in(_CHECKED_FILE), self._time_in(_STARTED_FILE))
        if not 0 <= time.time() - latest < _REFRESH_SECONDS:
            self.start_builder()

    def start_builder(self) -> Job[bool]:
        self._set_time(_STARTED_FILE, time.time())
        return start_builder(self._project, self._folder.name)

    def _time_in(self, name: str) -> float:
        try:
            return float((self._folder / name).read_bytes())
        except (OSError, ValueError):
            return 0.0

    def _set_time(self, name: str, when: float) -> None:
        with suppress(OSError):
            write_files({self._folder / name: str(when).encode()}, durable=False)


def start_builder(project: Project, *tasks: str) -> Job[bool]:
    """Run `builder.py` and report its success. It is a process, since a thread would die when a hook exits."""
    import subprocess

    flags = getattr(subprocess, "DETACHED_PROCESS", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    process = subprocess.Popen(
        [sys.executable, "-m", "gptme_ambient.builder", os.fspath(project.workspace), *tasks],
        # `-m` imports from the working folder, which must not be a cloned repository.
        cwd=Path(__file__).parents[2],
        env=project.environment.variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )

    def wait_for_success() -> bool:
        line = process.stdout.readline() if process.stdout else b""
        Job(process.communicate)
        return bool(line)

    return Job(wait_for_success)
