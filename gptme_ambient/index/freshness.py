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
    """With no end, the index is updated in this process. Otherwise a builder does it, which can outlast the wait."""
    since: float | None = None
    """In seconds since 1970. None is the moment of asking."""
    shares_work: bool = False
    """Whether a long build in this process may start workers, which import the main module."""


def start_builder(project: Project, *tasks: str) -> Job[bool]:
    """Run `builder.py`, and tell whether it did its tasks. A thread would die with a hook, perhaps in mid-commit."""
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

    def wait_for_its_line() -> bool:
        line = process.stdout.readline() if process.stdout else b""
        Job(process.communicate)
        return bool(line)

    return Job(wait_for_its_line)
