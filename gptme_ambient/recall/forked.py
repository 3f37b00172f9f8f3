"""Sharing work with a second process. Threads would spend the gain on the interpreter's lock."""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any


def can_fork() -> bool:
    """Another thread may hold a lock, which the copy would then wait on for ever."""
    return hasattr(os, "fork") and len(sys._current_frames()) == 1


@contextmanager
def in_second_process(work: Callable[[], Iterable[object]]) -> Iterator[Iterator[Any]]:
    """What `work` yields there, by way of JSON. If that process fails they end early, and the rest is the caller's."""
    reading, writing = os.pipe()
    child = None
    with suppress(OSError):
        child = os.fork()
    if child == 0:
        try:
            gc.freeze()  # inherited objects may wait, as they are freed, on threads that are not here
            os.close(reading)  # so that a write fails, and ends this process, once the first is gone
            with open(writing, "w", encoding="ascii") as channel:
                channel.writelines(json.dumps(result) + "\n" for result in work())
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with open(reading, encoding="ascii") as answers:
            yield (json.loads(line) for line in answers if line.endswith("\n"))
    finally:
        if child:
            with suppress(ChildProcessError):
                os.waitpid(child, 0)
