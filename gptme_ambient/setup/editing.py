"""Changing other programs' settings files, which those programs may be writing to."""

from __future__ import annotations

import os
import stat
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import AmbientError, UnreadableError
from ..store.files import write_files
from ..text.decoding import read_bytes

Texts = Mapping[Path, str | None]
"""By path, a file's text with its line ends and its byte order mark. None stands for no file."""

WAIT_SECONDS = 20.0

_MAX_BYTES = 64 * 2**20
# Claude Code renews its lock every few seconds, so an older one was left by a process that died.
_STALE_LOCK_SECONDS = 15.0


def read_file(path: Path) -> str | None:
    with refusing(path):
        return read_bytes(path, _MAX_BYTES).decode() if os.path.exists(path) else None


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Turn a fault in a file's content into an error that names the file."""
    try:
        yield
    except (UnreadableError, ValueError, RecursionError) as error:
        reason = "not UTF-8" if isinstance(error, UnicodeError) else error
        raise AmbientError(f"cannot edit {path}: {reason}; nothing was changed") from None


def edit_files(paths: Sequence[Path], plan: Callable[[Texts], Texts], lockable: Sequence[Path] = ()) -> list[Path]:
    """Make the changes that `plan` returns, and return the files that changed.

    If a file changes meanwhile, the plan is made again. A `lockable` file is guarded by a folder beside it.
    """
    end = time.monotonic() + WAIT_SECONDS
    with ExitStack() as locks:
        for path in lockable:
            if path.parent.is_dir():
                lock = path.with_name(f"{path.name}.lock")
                _take_lock(lock, end)
                locks.callback(lock.rmdir)
        while True:
            texts = {path: read_file(path) for path in paths}
            changes = {path: text for path, text in plan(texts).items() if text != texts[path]}
            if all(read_file(path) == texts[path] for path in changes):
                _write(changes)
                return list(changes)
            if time.monotonic() > end:
                names = " or ".join(map(str, changes))
                raise AmbientError(f"another program keeps changing {names}; close it and try again")


def _write(changes: Texts) -> None:
    """A link's target is what is replaced, so a link stays a link."""
    for path in filter(os.path.exists, changes):
        # Replacing a file needs no right to the file itself, so its mode and owner are checked here.
        status = path.stat()
        if not (status.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
            raise AmbientError(f"{path} is read-only; make it writable and try again. Nothing was changed")
        if sys.platform != "win32" and os.geteuid() not in (0, status.st_uid):
            raise AmbientError(f"{path} belongs to another user; nothing was changed")
    write_files({Path(os.path.realpath(path)): text.encode() for path, text in changes.items() if text is not None})
    for path, text in changes.items():
        if text is None:
            os.unlink(os.path.realpath(path))


def _take_lock(lock: Path, end: float) -> None:
    while time.monotonic() < end:
        with suppress(OSError):
            if time.time() - lock.stat().st_mtime > _STALE_LOCK_SECONDS:
                lock.rmdir()
        with suppress(FileExistsError):
            lock.mkdir()
            return
        time.sleep(0.02)
    raise AmbientError(f"another program holds {lock}; try again. Nothing was changed")
