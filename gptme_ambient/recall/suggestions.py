"""What has been suggested for saving as a memory, and which proposals the user has settled."""

from __future__ import annotations

from ..history.signatures import digest_of
from ..project import Project
from ..storage import LOCK_WAIT_SECONDS, locked, read_texts, write_versioned
from ..text.echo import SUGGESTION

VERSION = 1
SUGGESTED_FILE = "suggested.json"
SETTLED_FILE = "settled-proposals.json"


def was_suggested(project: Project, key: str) -> bool:
    return digest_of(key) in read_texts(project.data_folder / SUGGESTED_FILE, VERSION, "keys")


def claim_suggestion(project: Project, key: str, wait: float = LOCK_WAIT_SECONDS) -> bool:
    """Note that a suggestion is being made. False if it has been made before, by any process.

    Only a digest of the key is stored, so the key may be anyone's words.
    """
    return not was_suggested(project, key) and _add(project, SUGGESTED_FILE, [digest_of(key)], wait)


def suggesting(block: str) -> str:
    """Add the suggestion to a block. Its last line stays the one that says where more can be read."""
    told, _, place = block.rpartition("\n")
    return f"{told}\n{SUGGESTION}\n{place}"


def settled_keys(project: Project) -> set[str]:
    """Those of the proposals that were accepted or declined."""
    return set(read_texts(project.data_folder / SETTLED_FILE, VERSION, "keys"))


def settle(project: Project, keys: list[str]) -> None:
    _add(project, SETTLED_FILE, keys, LOCK_WAIT_SECONDS)


def _add(project: Project, name: str, keys: list[str], wait: float) -> bool:
    """Returns whether any was new."""
    path = project.data_folder / name
    with locked(path.with_suffix(".lock"), wait):
        known = read_texts(path, VERSION, "keys")
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            write_versioned(path, VERSION, {"keys": [*known, *new]})
    return bool(new)
