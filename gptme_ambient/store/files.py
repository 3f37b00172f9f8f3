"""Private folders, locks, atomic writes and versioned JSON files."""

from __future__ import annotations

import json
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import AmbientError

LOCK_WAIT_SECONDS = 30.0


class BusyError(AmbientError):
    """Another process held a lock for longer than the caller would wait."""


def make_private_folder(folder: Path) -> None:
    # mkdir(parents=True) would give the missing parents the default, world-readable mode.
    if not folder.is_dir():
        if not folder.parent.exists():
            make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        _give_away(folder, folder.parent)


@contextmanager
def locked(lock_file: Path, wait: float = LOCK_WAIT_SECONDS) -> Iterator[None]:
    """Hold a lock that the system releases if this process dies."""
    make_private_folder(lock_file.parent)
    if lock_file.is_symlink():
        raise AmbientError(f"{lock_file} is a link, which a lock file must not be; remove it")
    from filelock import FileLock, Timeout

    lock = FileLock(lock_file, mode=0o600)
    try:
        lock.acquire(timeout=wait, poll_interval=0.01)
    except Timeout:
        raise BusyError(f"another process has held {lock_file} for over {wait:g} s") from None
    try:
        _give_away(lock_file, lock_file.parent)
        yield
    finally:
        lock.release()


def create_private_file(path: Path) -> None:
    """Make an empty file that only its owner may read, unless it exists."""
    make_private_folder(path.parent)
    # Closing a descriptor of an existing database would release this process's locks on it.
    with suppress(FileExistsError), open(path, "xb", opener=open_private):
        _give_away(path, path.parent)


def write_files(contents: dict[Path, bytes], *, durable: bool = True) -> None:
    """Replace each file whole, keeping its owner and mode.

    All are staged before the first is renamed, so a full disk changes none of them.
    """
    staged: dict[Path, Path] = {}
    try:
        for path, data in contents.items():
            make_private_folder(path.parent)
            staged[path] = path.with_name(f".{os.urandom(8).hex()}.tmp")
            _stage(staged[path], data, path, durable)
        for path, temporary in staged.items():
            os.replace(temporary, path)
            if durable:
                sync_folder(path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()


def _stage(temporary: Path, data: bytes, destination: Path, durable: bool) -> None:
    with open(temporary, "xb", opener=open_private) as file:
        file.write(data)
        file.flush()
        keep_owner_and_mode(file.fileno(), destination)
        if durable:
            os.fsync(file.fileno())


def keep_owner_and_mode(descriptor: int, destination: Path) -> None:
    """Make an open file like the one that it will replace."""
    try:
        status = destination.stat()
    except FileNotFoundError:
        _give_away(descriptor, destination.parent)
        return
    if sys.platform != "win32":
        with suppress(OSError):  # Only root may change the owner, and some file systems have none.
            os.chown(descriptor, status.st_uid, status.st_gid)
        os.chmod(descriptor, stat.S_IMODE(status.st_mode))


def _give_away(made: Path | int, folder: Path) -> None:
    """If root makes a file in a user's folder, as under `sudo`, give it to that user so that they can read it."""
    if sys.platform != "win32" and os.geteuid() == 0:
        with suppress(OSError):
            status = folder.stat()
            if status.st_uid and not status.st_mode & stat.S_IWOTH:
                os.chown(made, status.st_uid, status.st_gid, follow_symlinks=isinstance(made, int))


def remove_path(path: str | Path) -> None:
    """Remove a file or a folder, as far as that is possible."""
    if os.path.isdir(path) and not os.path.islink(path):
        from shutil import rmtree

        rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            os.unlink(path)


def open_private(path: str, flags: int) -> int:
    """An `opener` for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut, on systems where a folder can be opened."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def read_versioned(path: Path, version: int) -> dict[str, Any]:
    """Read the fields of a stored JSON object. A missing file has none.

    A damaged or newer file is an error, so that no caller overwrites it.
    """
    try:
        fields = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except ValueError as error:
        raise AmbientError(f"{path} is not valid JSON ({error}); repair or remove it") from None
    if not isinstance(fields, dict) or not isinstance(fields.get("version"), int):
        raise AmbientError(f"{path} has no format version; repair or remove it")
    if fields["version"] > version:
        raise AmbientError(f"{path} has format {fields['version']}; upgrade gptme-ambient to read it")
    return fields


def write_versioned(path: Path, version: int, fields: dict[str, Any], *, durable: bool = True) -> None:
    """Store a JSON object. Durable files are the user's, and are laid out for reading."""
    text = json.dumps({"version": version, **fields}, indent=2 if durable else None, ensure_ascii=not durable)
    write_files({path: (text + "\n").encode(errors="backslashreplace")}, durable=durable)
