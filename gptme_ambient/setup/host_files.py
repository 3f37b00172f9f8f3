"""Changing files that belong to a host, which may be running and writing to them."""

from __future__ import annotations

import os
import signal
import stat
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import AmbientError, UnreadableError
from ..hosts.base import SERVER_NAME
from ..store.files import keep_owner_and_mode, make_private_folder, open_private, sync_folder
from ..text.decoding import read_bytes

Texts = Mapping[Path, str | None]
"""By path, a file's text with its line ends and its byte order mark. None stands for no file."""

WAIT_SECONDS = 20.0

_MAX_BYTES = 64 * 2**20
# Claude Code renews its lock every few seconds, so an older one was left by a process that died.
_STALE_LOCK_SECONDS = 15.0
_PAUSE_SECONDS = 0.02


def read_file(path: Path) -> str | None:
    with refusing(path):
        return read_bytes(path, _MAX_BYTES).decode() if os.path.lexists(os.path.realpath(path)) else None


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Turn a fault in a file's content into an error that names the file."""
    try:
        yield
    except (UnreadableError, ValueError, RecursionError) as error:
        reason = "not UTF-8" if isinstance(error, UnicodeError) else error
        raise AmbientError(f"cannot edit {path}: {reason}; nothing was changed") from None


def edit_files(paths: Sequence[Path], plan: Callable[[Texts], Texts], lockable: Collection[Path]) -> list[Path]:
    """Make the changes that `plan` returns, and return the files that changed.

    If a file changes meanwhile, the plan is made again. The host guards each `lockable` file with a folder beside it.
    """
    end, is_contested = time.monotonic() + WAIT_SECONDS, False
    while time.monotonic() < end:
        # The host should not wait while we plan, unless it has got in between before.
        with _locks(lockable if is_contested else (), end):
            stamps = {path: _stamp(path) for path in paths}
            try:
                texts = {path: read_file(path) for path in paths}
                changes = {path: text for path, text in plan(texts).items() if text != texts[path]}
            except AmbientError:
                time.sleep(_PAUSE_SECONDS)  # The file may have been read when it was half written.
                if all(_stamp(path) == stamp for path, stamp in stamps.items()):
                    raise
                continue
            for path in changes:
                _refuse_if_protected(path)
            with ExitStack() as stack:
                staged = {path: stack.enter_context(_staged(path, text)) for path, text in changes.items()}
                stack.enter_context(_locks(() if is_contested else changes.keys() & lockable, end))
                if _commit(staged, texts, stamps):
                    _tidy(paths)
                    return list(changes)
        is_contested = True
    raise AmbientError(f"another program keeps changing {' or '.join(map(str, paths))}; close it and try again")


def _commit(staged: Mapping[Path, Callable[[], None]], texts: Texts, stamps: Mapping[Path, object]) -> bool:
    """False, with nothing changed, if a file is no longer as it was read."""
    if any(read_file(path) != texts[path] for path in staged) or any(_stamp(path) != stamps[path] for path in staged):
        return False
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        for put_in_place in staged.values():
            put_in_place()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    return True


@contextmanager
def _staged(path: Path, text: str | None) -> Iterator[Callable[[], None]]:
    """Write the text beside the file, and give a function that puts it in place. A link stays a link."""
    real = Path(os.path.realpath(path))
    if text is None:
        yield real.unlink
        return
    temporary = _temporary(real)

    def put_in_place() -> None:
        if not os.path.lexists(temporary):
            # With a descriptor for the folder, Python has the system follow the link in /proc.
            os.link(f"/proc/self/fd/{file.fileno()}", temporary, src_dir_fd=file.fileno())
        os.replace(temporary, real)

    make_private_folder(real.parent)
    temporary.unlink(missing_ok=True)
    try:
        with _new_file(temporary) as file:
            file.write(text.encode())
            file.flush()
            keep_owner_and_mode(file.fileno(), real)
            os.fsync(file.fileno())
            yield put_in_place
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        temporary.unlink(missing_ok=True)
    sync_folder(real.parent)


def _new_file(temporary: Path) -> BinaryIO:
    """Where the system allows it, the file has no name yet, so that a kill leaves nothing behind."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return open(os.open(temporary.parent, os.O_TMPFILE | os.O_WRONLY, 0o600), "wb")
    return open(temporary, "xb", opener=open_private)


def _refuse_if_protected(path: Path) -> None:
    """Replacing a file needs no right to the file itself, so its mode and owner are checked here."""
    with suppress(FileNotFoundError):
        status = path.stat()
        if not (status.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
            raise AmbientError(f"{path} is read-only; make it writable and try again. Nothing was changed")
        if os.geteuid() not in (0, status.st_uid):
            raise AmbientError(f"{path} belongs to another user; nothing was changed")


def _temporary(real: Path) -> Path:
    """Always the same name, so that the next run removes one that a kill has left."""
    return real.with_name(f".{real.name}.{SERVER_NAME}.tmp")


def _tidy(paths: Sequence[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            _temporary(Path(os.path.realpath(path))).unlink()


def _stamp(path: Path) -> object:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_ctime_ns
    return None


@contextmanager
def _locks(paths: Collection[Path], end: float) -> Iterator[None]:
    with ExitStack() as stack:
        for folder in (path.with_name(f"{path.name}.lock") for path in paths if path.parent.is_dir()):
            while not _take(folder):
                if time.monotonic() > end:
                    raise AmbientError(f"another program holds {folder}; try again. Nothing was changed")
                time.sleep(_PAUSE_SECONDS)
            stack.callback(folder.rmdir)
        yield


def _take(lock: Path) -> bool:
    with suppress(OSError):
        if time.time() - lock.stat().st_mtime > _STALE_LOCK_SECONDS:
            lock.rmdir()
    try:
        lock.mkdir()
    except FileExistsError:
        return False
    return True
