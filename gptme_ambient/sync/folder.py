"""One project's part of the shared folder. No link in it is followed, and no lock is taken on it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError, describe
from ..history.records import MAX_RECORD_BYTES
from ..store.files import make_private_folder, open_private
from ..text.decoding import read_bytes
from .versions import FORMAT, NewerFormatError, Version, file_bytes, parse_file

# A drive's conflict copies and temporary files keep this part of the name.
_NAME = r"([0-9a-f]{16,20})-([0-9a-f]{16})(?![0-9a-f])"


class SharedFile(NamedTuple):
    path: str
    item: str
    id: str
    stamp: int
    """It changes whenever the file does."""


class SharedFolder:
    """Use one instance for each sync. Each kind of file has a subfolder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.failure = ""
        """Why it cannot be written. What is in it can still be received."""
        self.written = 0
        self.skipped: dict[str, str] = {}
        """This maps the path of each file that was passed over to the reason."""
        self._newer: set[str] = set()

    def files(self, kind: str) -> list[SharedFile]:
        for folder in (self.path, self.path / kind):
            if folder.is_symlink():
                raise AmbientError(f"{folder} is a link, which sync does not follow; put a folder in its place")
        files = []
        with suppress(FileNotFoundError), os.scandir(self.path / kind) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    if (named := re.search(_NAME, entry.name)) and not entry.is_dir(follow_symlinks=False):
                        files.append(SharedFile(entry.path, named[1], named[2], _stamp(entry.path)))
        return sorted(files)

    def read(self, files: Iterable[SharedFile]) -> dict[str, tuple[Version, bytes]]:
        """Read each version and its body, by id. A damaged file is skipped, and named unless it has a whole copy."""
        found, problems = {}, {}
        for file in files:
            try:
                found[file.id] = _read(file)
            except UnreadableError as reason:
                problems[file] = str(reason)
                if isinstance(reason, NewerFormatError):
                    self._newer.add(file.path)
        self.skipped |= {file.path: problem for file, problem in problems.items() if file.id not in found}
        return found

    def write(
        self, kind: str, version: Version, body: bytes, format: int = FORMAT, *, durable: bool = True
    ) -> SharedFile | None:
        """Return the file if it was written. A temporary file is not used, since a kill would leave the text in it."""
        path = self.path / kind / version.file_name
        if self.failure or str(path) in self._newer:
            return None
        try:
            make_private_folder(path.parent)
            if self.skipped.pop(str(path), None):  # A damaged file has its name.
                path.unlink(missing_ok=True)
            with open(path, "xb", opener=open_private) as file:
                file.write(file_bytes(version, body, format))
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            self.written += 1
            return SharedFile(str(path), version.item, version.id, _stamp(str(path)))
        except FileExistsError:  # Another machine is writing the same bytes.
            return None
        except OSError as error:
            self.failure = f"cannot write to {self.path} ({describe(error)})"
            return None

    def delete(self, files: Iterable[SharedFile]) -> None:
        """Delete these files, except any that `read` found to be of a newer format."""
        for file in files:
            if file.path not in self._newer:
                try:
                    Path(file.path).unlink(missing_ok=True)
                    self.skipped.pop(file.path, None)
                except OSError as error:
                    self.failure = self.failure or f"cannot delete from {self.path} ({describe(error)})"

    def refuse(self, kind: str, version: Version, reason: Exception) -> None:
        """Note a whole file whose content cannot be taken."""
        self.skipped[str(self.path / kind / version.file_name)] = str(reason)


def _read(file: SharedFile) -> tuple[Version, bytes]:
    if os.path.islink(file.path):
        raise UnreadableError("is a link, which sync does not follow")
    version, body = parse_file(read_bytes(file.path, MAX_RECORD_BYTES))
    if (version.item, version.id) != (file.item, file.id):
        raise UnreadableError("has the name of another file")
    return version, body


def _stamp(path: str) -> int:
    status = os.lstat(path)
    return status.st_mtime_ns + status.st_ctime_ns + status.st_size
