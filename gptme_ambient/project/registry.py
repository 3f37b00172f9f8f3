"""The record of whose each data folder is, and of where that project has been."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from ..settings.environment import Environment
from ..storage import locked, read_versioned, write_versioned
from ..walk import names_in
from .fingerprints import Stamp, checksum

VERSION = 1
HASH_CHARS = 12

_LOCK_WAIT_SECONDS = 2.0
_DAMAGED = (AmbientError, OSError, KeyError, TypeError, ValueError, AttributeError)


class Stay(NamedTuple):
    """A time for which a folder held a checkout."""

    path: str
    since: float
    """0 when nothing is known to have been there before."""
    until: float | None = None
    is_plain: bool = False
    is_nested: bool = False
    """It is another repository's, inside this one."""


class Record(NamedTuple):
    name: str
    """Of its data folder."""
    root: str
    """Empty once another project has adopted it."""
    git_folder: str
    """Empty for a plain folder."""
    stamp: Stamp
    original: Stamp | None = None
    """The copy that this one was taken to succeed, which has the better claim if it turns up."""
    commits: Sequence[str] = ()
    remotes: Sequence[str] = ()
    activity: int = 0
    seen: float = 0
    stays: Sequence[Stay] = ()
    caches: Mapping[str, str] = {}
    """The name of each workspace's cache folder."""


def readable(folder: str | Path) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")[-100:]


def project_id(folder: Path, salt: str = "") -> str:
    """The sanitised path, with a hash that keeps `a-b`, `a/b` and `a_b` apart."""
    from hashlib import sha256

    return f"{readable(folder)}-{sha256(os.fsencode(folder) + os.fsencode(salt)).hexdigest()[:HASH_CHARS]}"


def data_folders(environment: Environment) -> Path:
    return environment.data_folder / "projects"


def is_worth_keeping(data_folder: Path) -> bool:
    """Whether it holds something that a person or an agent chose to keep, beyond the log and the history."""
    return any(
        (name.endswith(".json") and name != "history.json") or any(n[0] != "." for n in names_in(data_folder / name))
        for name in names_in(data_folder)
    )


def _records(environment: Environment) -> Path:
    return environment.data_folder / "identities"


def _pointer(environment: Environment, folder: str | Path) -> Path:
    return _records(environment) / "at" / f"{checksum(folder)}.json"


def changing_records(environment: Environment) -> AbstractContextManager[None]:
    return locked(_records(environment) / "lock", _LOCK_WAIT_SECONDS)


def read_record(environment: Environment, name: str) -> Record | None:
    with suppress(*_DAMAGED):
        fields = read_versioned(_records(environment) / f"{name}.json", VERSION)
        del fields["version"]
        fields["stamp"] = Stamp(**fields["stamp"])
        fields["original"] = fields["original"] and Stamp(**fields["original"])
        fields["stays"] = [Stay(**stay) for stay in fields["stays"]]
        return Record(name, **fields)
    return None


def fault_in_record(environment: Environment, name: str) -> str:
    try:
        read_versioned(_records(environment) / f"{name}.json", VERSION)
    except (AmbientError, OSError) as error:
        return str(error)
    return ""


def read_records(environment: Environment) -> list[Record]:
    """The last seen first."""
    names = (name.removesuffix(".json") for name in names_in(_records(environment)) if name.endswith(".json"))
    records = filter(None, (read_record(environment, name) for name in names))
    return sorted(records, key=lambda record: -record.seen)


def last_record_at(environment: Environment, folder: Path) -> Record | None:
    """A shortcut past reading every record. The caller checks that it fits."""
    with suppress(*_DAMAGED):
        return read_record(environment, read_versioned(_pointer(environment, folder), VERSION)["name"])
    return None


def write_record(environment: Environment, record: Record) -> None:
    if fault := fault_in_record(environment, record.name):
        raise AmbientError(fault)
    fields = record._asdict()
    del fields["name"]
    fields["stamp"], fields["original"] = record.stamp._asdict(), record.original and record.original._asdict()
    fields["stays"] = [stay._asdict() for stay in record.stays]
    write_versioned(_records(environment) / f"{record.name}.json", VERSION, fields)
    if record.root:
        pointer = _pointer(environment, record.git_folder or record.root)
        write_versioned(pointer, VERSION, {"name": record.name}, durable=False)
