"""How fresh an index must be, and the process that keeps it so."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import NamedTuple

from ..background import Deadline, Job
from ..project import Project


class Freshness(NamedTuple):
    """An answer comes from an index that was checked for changes after `since`, unless the deadline comes first."""

    deadline: Deadline = Deadline()
    """Without a deadline, this process updates the index. With one, a builder does, and may finish after it."""
    since: float | None = None
    """This is in seconds since 1970. None means now."""
    uses_workers: bool = False
    """Whether a long build in this process may start workers, which import the main module."""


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
