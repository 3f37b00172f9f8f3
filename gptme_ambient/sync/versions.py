"""A version of something that is synced, and the file that holds it.

A file is never changed, and is named by digests of its content. So two machines never overwrite each other's files,
and a file that is half copied is known by its checksum.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..errors import UnreadableError
from ..history.records import LATEST_TIME
from ..text.hashing import sha256_hex

FORMAT = 2
"""Release 0.3.0 reads format 1, and leaves a file of format 2 alone."""


class NewerFormatError(UnreadableError):
    """A later release wrote the file, so it must be left as it is."""

    def __init__(self, format: object) -> None:
        super().__init__(f"has format {str(format)[:20]}; upgrade gptme-ambient to read it")


class Version(NamedTuple):
    id: str
    """A digest of all the other fields."""
    item: str
    """The name of the thing that it is a version of, as a digest, since a name may hold words that are erased."""
    content: str
    """The digest of its body. An empty body says that the item is gone."""
    time: float
    replaces: Sequence[str] = ()
    """The ids of all the versions that came before it."""
    erases: Sequence[str] = ()
    """The ids of the versions whose files must be deleted."""
    is_forgotten: bool = False
    steps: int = 0
    """For a record, this is the number of its steps."""
    is_moved: bool = False
    """Whether a memory is gone only because it is in the project's repository now."""

    @property
    def file_name(self) -> str:
        return f"{self.item}-{self.id}.jsonl"


def digest(data: bytes | str) -> str:
    return sha256_hex(data.encode(errors="replace") if isinstance(data, str) else data)[:16]


EMPTY = "e3b0c44298fc1c14"
"""The digest of an empty body."""


def new_version(item: str, body: bytes, time: float, **more: Any) -> Version:
    version = Version("", item, digest(body), float(min(max(time, 0), LATEST_TIME)), **more)
    version = version._replace(replaces=sorted(version.replaces), erases=sorted(version.erases))
    return version._replace(id=_id_of(version))


def lineage(versions: Iterable[Version]) -> set[str]:
    """The ids of these versions and of all before them."""
    return {id for version in versions for id in (version.id, *version.replaces)}


def json_body(**fields: object) -> bytes:
    return (json.dumps(fields, ensure_ascii=False) + "\n").encode(errors="replace")


def fields_in(body: bytes, **types: type) -> dict[str, Any]:
    """The fields of a body, each of which must be there and be of its type."""
    try:
        fields = json.loads(body)
        if all(isinstance(fields[name], kind) for name, kind in types.items()):
            return dict(json.loads(json_body(**fields)))  # This replaces what is not valid Unicode.
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    raise UnreadableError("does not hold what a file of its kind must")


def file_bytes(version: Version, body: bytes, format: int = FORMAT) -> bytes:
    return json.dumps({"version": format, **_stored_fields(version)}).encode() + b"\n" + body


def parse_file(data: bytes) -> tuple[Version, bytes]:
    """Raises `UnreadableError` for anything but a whole file. git may have given it Windows line ends."""
    first, _, body = data.replace(b"\r\n", b"\n").partition(b"\n")
    try:
        fields = json.loads(first)
        if (format := fields.pop("version")) > FORMAT:
            raise NewerFormatError(format)
        version = checked_version(Version(**fields))
        if version.id == _id_of(version) and version.content == digest(body):
            return version, body
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    raise UnreadableError("is damaged, or has not been copied whole yet")


def checked_version(version: Version) -> Version:
    """Raises `ValueError` or `TypeError` unless each field is of its kind."""
    digests = [version.id, version.item, version.content, *version.replaces, *version.erases]
    is_typed = isinstance(version.steps, int) and isinstance(version.is_forgotten, bool)
    if not (is_typed and 0 <= version.time <= LATEST_TIME and all(re.fullmatch("[0-9a-f]{16,20}", d) for d in digests)):
        raise ValueError("a field of a version is out of range")
    return version


def _stored_fields(version: Version) -> dict[str, Any]:
    """Format 1 has no `is_moved`, so it is left out unless it is true."""
    return {name: value for name, value in version._asdict().items() if name != "is_moved" or value}


def _id_of(version: Version) -> str:
    return digest(json.dumps(list(_stored_fields(version).values())[1:]))
