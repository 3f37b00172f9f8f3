"""One project's part of the shared folder. No link in it is followed, and no lock is taken on it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import AmbientError, UnreadableError, describe
from ..history.records import MAX_RECORD_BYTES
from ..storage import make_private_folder, open_private, read_versioned, write_versioned
from ..text.decoding import read_bytes
from .versions import NewerFormatError, Version, file_bytes, parse_file

Progress = Callable[[int, int], None]

_CACHE_VERSION = 1
# A drive's conflict copies and temporary files keep this part of the name.
_NAME = r"([0-9a-f]{16,20})-([0-9a-f]{16})(?![0-9a-f])"


class SharedFile(NamedTuple):
    name: str
    item: str
    id: str
    version: Version | None = None
    """None if it cannot be read."""
    problem: str = ""
    is_newer: bool = False


class SharedFolder:
    """Use one instance for each exchange, since it lists each kind of file once."""

    def __init__(self, path: Path, cache_folder: Path) -> None:
        self.path, self.cache_folder = path, cache_folder
        self.failure = ""
        """Why it cannot be written. What is in it can still be received."""
        self.written = 0
        self._files: dict[str, dict[str, SharedFile]] = {}
        self._cached: dict[str, dict[str, Any]] = {}
        self._stamps: dict[str, dict[str, int]] = {}
        self._refused: dict[str, str] = {}

    def files(self, kind: str, progress: Progress = lambda done, total: None) -> list[SharedFile]:
        """A file is opened only if it is new or has changed since the last exchange."""
        if kind not in self._files:
            self._list(kind, progress)
        return list(self._files[kind].values())

    def read(self, kind: str, file: SharedFile) -> bytes:
        """Its body. Raises `UnreadableError` with the reason."""
        found, body = self._open(kind, file)
        if not found.version:
            self._files[kind][file.name] = found
            raise UnreadableError(found.problem)
        return body

    def write(self, kind: str, version: Version, body: bytes, *, durable: bool = True) -> bool:
        """Returns whether it is there now. There is no temporary file, which a kill would leave with the text in it."""
        path, old = self.path / kind / version.file_name, self._files[kind].get(version.file_name)
        if self.failure or (old and old.is_newer):
            return False
        try:
            make_private_folder(path.parent)
            if old:
                path.unlink(missing_ok=True)
            with open(path, "xb", opener=open_private) as file:
                file.write(file_bytes(version, body))
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            self._stamps[kind][path.name] = _stamp(path.stat())
        except FileExistsError:  # Another machine is writing the same bytes.
            return False
        except OSError as error:
            self.failure = f"cannot write to {self.path} ({describe(error)})"
            return False
        self._files[kind][path.name] = SharedFile(path.name, version.item, version.id, version)
        self.written += 1
        return True

    def delete(self, kind: str, files: Iterable[SharedFile]) -> None:
        """A file of a newer format is left alone."""
        for file in files:
            if not file.is_newer and file.name in self._files[kind]:
                try:
                    (self.path / kind / file.name).unlink(missing_ok=True)
                    del self._files[kind][file.name]
                except OSError as error:
                    self.failure = self.failure or f"cannot delete from {self.path} ({describe(error)})"

    def refuse(self, kind: str, version: Version, reason: str) -> None:
        """Note a whole file whose content cannot be taken."""
        self._refused[str(self.path / kind / version.file_name)] = reason

    def skipped(self) -> dict[str, str]:
        """By path, why a file was passed over. A damaged copy of a file that is also there whole is not named."""
        skipped = dict(self._refused)
        for kind, files in self._files.items():
            whole = {file.id for file in files.values() if file.version}
            for file in files.values():
                if file.is_newer or (file.problem and file.id not in whole):
                    skipped[str(self.path / kind / file.name)] = file.problem
        return skipped

    def store_cache(self) -> None:
        for kind, files in self._files.items():
            entries = {name: [self._stamps[kind][name], *file.version] for name, file in files.items() if file.version}
            if entries != self._cached[kind]:
                with suppress(OSError):
                    write_versioned(self.cache_folder / kind, _CACHE_VERSION, {"files": entries}, durable=False)

    def _list(self, kind: str, progress: Progress) -> None:
        for folder in (self.path, self.path / kind):
            if folder.is_symlink():
                raise AmbientError(f"{folder} is a link, which sync does not follow; put a folder in its place")
        cached: Any = {}
        with suppress(AmbientError, OSError):
            cached = read_versioned(self.cache_folder / kind, _CACHE_VERSION).get("files", {})
        files, stamps = {}, {}
        with suppress(FileNotFoundError), os.scandir(self.path / kind) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    if (named := re.search(_NAME, entry.name)) and not entry.is_dir(follow_symlinks=False):
                        stamps[entry.name] = stamp = _stamp(entry.stat(follow_symlinks=False))
                        files[entry.name] = SharedFile(
                            entry.name, named[1], named[2], _known(cached, entry.name, stamp)
                        )
        unknown = [file for file in files.values() if not file.version]
        for done, file in enumerate(unknown, 1):
            files[file.name] = self._open(kind, file)[0]
            progress(done, len(unknown))
        self._files[kind], self._stamps[kind], self._cached[kind] = files, stamps, cached

    def _open(self, kind: str, file: SharedFile) -> tuple[SharedFile, bytes]:
        path = self.path / kind / file.name
        try:
            if path.is_symlink():
                raise UnreadableError("is a link, which sync does not follow")
            version, body = parse_file(read_bytes(path, MAX_RECORD_BYTES))
            if (version.item, version.id) != (file.item, file.id):
                raise UnreadableError("has the name of another file")
        except UnreadableError as reason:
            return file._replace(version=None, problem=str(reason), is_newer=isinstance(reason, NewerFormatError)), b""
        return file._replace(version=version), body


def _known(cached: Any, name: str, stamp: int) -> Version | None:
    try:
        return Version(*cached[name][1:]) if cached[name][0] == stamp else None
    except (KeyError, TypeError, IndexError):
        return None


def _stamp(status: os.stat_result) -> int:
    return status.st_mtime_ns + status.st_ctime_ns + status.st_size
