"""Asking `find` whether anything in a large folder has changed, while this process does other work.

Looking at 30,315 files from Python takes nine tenths of the time that a whole `recall` may.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

WORTH_A_PROCESS = 3000

_FIND = "/usr/bin/find"
# Some file systems round a file's times down by this much.
_MARGIN_SECONDS = 2


class Watch:
    """A marker file's time says since when a folder is known to be as the index has it."""

    def __init__(self, root: Path, index_folder: Path, key: str) -> None:
        self._process, self._marker = None, None
        with suppress(OSError):
            status = os.stat(root)
            # Another file system may go by another machine's clock.
            if status.st_dev != os.stat(index_folder).st_dev:
                return
            self._marker = index_folder / f"{key}-{status.st_ino}.seen"
            if status.st_ctime <= self._marker.stat().st_mtime <= time.time():
                import subprocess

                # A folder changes when a file in it comes or goes. What a link leads to may change unseen.
                is_news = ["(", "-cnewer", str(self._marker), "-o", "-type", "l", ")", "-print", "-quit"]
                command = [_FIND, f"{root}/", "-mindepth", "1", "-name", ".*", "-prune", "-o", *is_news]
                pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
                self._process = subprocess.Popen(command, env={}, **pipes)  # type: ignore[call-overload]

    def is_unchanged(self) -> bool:
        """False also where it cannot tell."""
        if not (self._process and self._marker):
            return False
        if not self._process.communicate()[0] and self._process.returncode == 0:
            return True
        with suppress(OSError):
            self._marker.unlink()  # so that nobody asks again before the next full look
        return False

    def note_unchanged(self, since: float) -> None:
        """After a look at every file, begun at `since`, agreed with the index."""
        if self._marker:
            set_time(self._marker, since - _MARGIN_SECONDS)


def set_time(path: Path, when: float) -> None:
    """A new file would have the present time for a moment, so it is made under another name."""
    staged = path.with_name(f".{os.urandom(8).hex()}.tmp")
    with suppress(OSError):
        staged.touch(0o600)
        os.utime(staged, (when, when))
        staged.replace(path)
