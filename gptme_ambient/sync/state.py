"""All that this machine remembers about syncing a project. It holds ids and digests, and no text of a memory."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..project import Project
from .versions import EMPTY, Version, checked_version


class Held(NamedTuple):
    """The state of one item on this machine after the last sync."""

    heads: Sequence[Version] = ()
    """The versions that it accounts for."""
    fingerprint: str = EMPTY
    """The digest of its content at that time. If the digest differs now, the user has changed it."""


class Known(NamedTuple):
    held: Held = Held()
    arriving: Held | None = None
    """This was about to be written. It is set only after a kill, and the content then tells whether it was."""
    erased: Sequence[str] = ()
    """The ids of its versions that are known to be erased."""


class Ancestor(NamedTuple):
    replaces: Sequence[str]
    lines: str
    """The digest of each line, with a line break after each."""


class Revision(NamedTuple):
    """A version of MEMORY.md, without its text."""

    version: Version
    lines: str = ""
    history: Mapping[str, Ancestor] | None = None
    """These are the last versions before it, which serve as the bases of merges. Release 0.3.0 kept none."""
    plain: Sequence[str] = ()
    """The digests of the lines that are just as `save` wrote them, and so hold none of the user's own words."""
    unlisted: Sequence[str] = ()
    """The memories that the user has left without a line."""


@dataclass
class SyncState:
    names: dict[str, str] = field(default_factory=dict)
    """The name that the user gave the project, by the origin that it had then."""
    folders: dict[str, str] = field(default_factory=dict)
    """Each folder that the project has had in a shared one, with a digest of the erasures that have reached it."""
    memory_folders: list[str] = field(default_factory=list)
    to_erase: list[str] = field(default_factory=list)
    """The memories that the user has erased since the last sync."""
    items: dict[str, dict[str, Known]] = field(default_factory=dict)
    index: list[Revision] = field(default_factory=list)
    """These are the versions that MEMORY.md on this machine accounts for."""
    arriving_index: list[Revision] = field(default_factory=list)
    """These versions were about to be written to MEMORY.md. This is set only after a kill."""
    is_receiving: bool = False
    """Whether memories may have arrived that MEMORY.md has not caught up with."""
    opted_out_in: list[str] = field(default_factory=list)
    last_folder: str = ""
    last_time: float = 0.0
    background_time: float = 0.0
    background_problems: list[str] = field(default_factory=list)


def load_state(project: Project) -> SyncState:
    state = SyncState(**project.read_state("sync").get("", {}))
    state.items = {kind: {item: _known(*one) for item, one in items.items()} for kind, items in state.items.items()}
    state.index = [revision_of(*fields) for fields in state.index]
    state.arriving_index = [revision_of(*fields) for fields in state.arriving_index]
    return state


def save_state(project: Project, state: SyncState) -> None:
    """The caller holds the lock on syncing."""
    if project.read_state("sync").get("") != json.loads(json.dumps(vars(state))):
        project.update_state("sync", {"": vars(state)})


def revision_of(version: Any, lines: Any = "", history: Any = None, plain: Any = (), unlisted: Any = ()) -> Revision:
    """Check what was read from JSON. Raises `AttributeError`, `TypeError` or `ValueError` if it is no revision."""
    if history is not None:
        history = {id: Ancestor(list(map(str, ids)), str(digests)) for id, (ids, digests) in history.items()}
    return Revision(checked_version(Version(*version)), str(lines), history, [*map(str, plain)], [*map(str, unlisted)])


def _known(held: Any, arriving: Any, erased: Any) -> Known:
    return Known(_held(*held), _held(*arriving) if arriving else None, list(map(str, erased)))


def _held(heads: Any, fingerprint: Any) -> Held:
    return Held([checked_version(Version(*fields)) for fields in heads], str(fingerprint))
