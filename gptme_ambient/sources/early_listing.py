"""Checking the notes for changes in a second process, while a command is still importing its code.

In a large workspace each of the two takes about half of a query's time. A thread would not help, since both hold the
interpreter's lock most of the time.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache

_waiting: dict[str, Callable[[], dict[str, int]]] = {}


def start_listing(cursors: Mapping[str, Callable[[], int]]) -> None:
    """Have a child process work out these cursors, which are by source key. Call it before any thread is started."""
    if not (cursors and hasattr(os, "fork")):
        return
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.closerange(0, 3)  # Whoever reads the command's output must not have to wait for this process.
            os.write(writer, json.dumps({key: cursor() for key, cursor in cursors.items()}).encode())
        finally:
            os._exit(0)
    os.close(writer)

    @cache
    def results() -> dict[str, int]:
        with open(reader, "rb") as pipe, suppress(ValueError, ChildProcessError):
            data = pipe.read()
            os.waitpid(child, 0)
            return dict(json.loads(data))
        return {}

    _waiting.update(dict.fromkeys(cursors, results))


def early_cursor(key: str) -> int | None:
    """Return the child's cursor for a source, but only once. Return None if there is none, or the child failed."""
    return _waiting.pop(key, dict)().get(key)
