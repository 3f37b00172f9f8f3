"""Starting the process that updates the index. This imports little, so that it can start at once."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from ..background import Job
from ..settings import Project


def start_builder(project: Project, *, fetch_model: bool = False) -> Job[int]:
    """A thread would die with the session, and would fight gptme's start-up for the interpreter."""
    flags = getattr(subprocess, "DETACHED_PROCESS", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    process = subprocess.Popen(
        [sys.executable, "-m", "gptme_ambient", "index", "--workspace", str(project.workspace)],
        # `-m` imports from the working folder, which must not be a cloned repository.
        cwd=Path(__file__).parents[2],
        env={**os.environ, "GPTME_AMBIENT_SEMANTIC": str(fetch_model)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
    return Job(process.wait)
