"""The names of projects' data and cache folders, and what a data folder holds."""

import os
import re
from pathlib import Path

from ..text.decoding import normalise
from ..text.hashing import digest_of, sha256_hex
from .settings.environment import Environment

HASH_CHARS = 12
RECORDS = "records"
SYNC_LOCK = "sync.lock"
FOLDER_LOCK = ".memory.lock"
"""gptme locks a memory folder with this file too, so the two never write to it at once."""
MARKER, MARKER_VERSION = "workspace.json", 1
"""This file in a workspace's cache says which folder and which checkout the cache is for."""


def data_folders(environment: Environment) -> Path:
    return environment.data_folder / "projects"


def adopted_folder(environment: Environment) -> Path:
    return environment.data_folder / "adopted"


def memories_lock(environment: Environment) -> Path:
    """One lock covers all of a user's memories, because projects share some folders."""
    return environment.data_folder / ".memory.lock"


def cache_folders(environment: Environment) -> Path:
    return environment.cache_folder / "by-project"


def workspace_cache(shared_cache_folder: Path, workspace: Path) -> Path:
    return shared_cache_folder / "workspaces" / f"{readable(workspace.name)}-{digest_of(str(workspace))}"


def readable(folder: str | Path) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")[-100:]


def name_for_path(folder: Path, number: int = 0) -> str:
    """A data folder's name: the sanitised path, with a hash that keeps `a-b`, `a/b` and `a_b` apart.

    The number tells apart the projects that were first seen at one path.
    """
    hashed = f"{folder}\0{number}" if number else str(folder)
    return f"{readable(folder)}-{sha256_hex(os.fsencode(hashed))[:HASH_CHARS]}"


def name_digest(file: str) -> str:
    """Hash a memory's name, for places that must not hold the name. `file` is its path within its folder."""
    return sha256_hex(normalise(file).casefold().encode(errors="replace"))[:16]


def without_hash(name: str) -> str:
    return name[: -HASH_CHARS - 1]


def has_memory(data_folder: Path) -> bool:
    """Whether a memory was ever saved in it."""
    return any(not name.startswith(".") for _, _, names in os.walk(data_folder / "memory") for name in names)
