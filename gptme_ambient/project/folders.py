"""The names of projects' data and cache folders, and what a data folder holds."""

import os
import re
import zlib
from pathlib import Path

from ..settings.environment import Environment
from ..walk import names_in

HASH_CHARS = 12
RECORDS, SESSIONS, CLAIMS = "records", "sessions", "claims"
BOOKKEEPING_FILES = ("history.json", "announced.json")


def data_folders(environment: Environment) -> Path:
    return environment.data_folder / "projects"


def cache_folders(environment: Environment) -> Path:
    return environment.cache_folder / "by-project"


def workspace_cache(shared_cache_folder: Path, workspace: Path) -> Path:
    return shared_cache_folder / "workspaces" / f"{readable(workspace.name)}-{checksum(workspace)}"


def checksum(path: str | Path) -> str:
    """Not from hashlib, which takes longer to import than opening a project does."""
    data = os.fsencode(path)
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def readable(folder: str | Path) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")[-100:]


def name_for_path(folder: Path, number: int = 0) -> str:
    """A data folder's name: the sanitised path, with a hash that keeps `a-b`, `a/b` and `a_b` apart.

    The number tells apart the projects that were first seen at one path.
    """
    from hashlib import sha256

    hashed = f"{folder}\0{number}" if number else str(folder)
    return f"{readable(folder)}-{sha256(os.fsencode(hashed)).hexdigest()[:HASH_CHARS]}"


def without_hash(name: str) -> str:
    return name[: -HASH_CHARS - 1]


def has_memory(data_folder: Path) -> bool:
    """Whether a memory was ever saved in it."""
    return _has_visible_files(data_folder / "memory")


def is_worth_keeping(data_folder: Path) -> bool:
    """Whether it holds more than the log and our own bookkeeping."""
    return any(
        name.endswith(".json") or _has_visible_files(data_folder / name)
        for name in names_in(data_folder)
        if name not in (SESSIONS, CLAIMS, *BOOKKEEPING_FILES)
    )


def _has_visible_files(folder: Path) -> bool:
    return any(not name.startswith(".") for _, _, names in os.walk(folder) for name in names)
