"""Erasing from the folders that a project had under its former names, as before its origin changed."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ..history.forgotten import read_forgotten
from ..memory.links import links_in
from ..project import Project
from ..project.folders import name_digest
from . import index
from .folder import SharedFolder
from .memories import Memories
from .records import RecordSync
from .state import SyncState
from .versions import digest, lineage

_RENAMED = "renamed"


def note_erased_after_adopt(state: SyncState, items: Iterable[str]) -> None:
    """A memory that `adopt` renamed lies under its old name in the adopted project's folder."""
    renamed = state.items.get(_RENAMED, {})
    for item in renamed.keys() & items:
        renamed[item] = renamed[item]._replace(erased=sorted(lineage(renamed[item].held.heads)))


def erase_under_former_names(project: Project, state: SyncState, current: Path) -> list[str]:
    """Nothing is added there, since the name may be another project's now. Return what could not be done."""
    memories = {item: known.erased for item, known in state.items.get(Memories.name, {}).items() if known.erased}
    note_erased_after_adopt(state, memories)
    ids, forgotten = {id for erased in memories.values() for id in erased}, read_forgotten(project)
    for known in state.items.get(_RENAMED, {}).values():
        ids.update(known.erased)
        memories |= {head.item: known.erased for head in known.held.heads if known.erased}
    erasures = digest(repr((sorted(ids), sorted(forgotten.erased), sorted(forgotten.turns_of(forgotten.erased)))))
    failures = []
    for place in map(Path, state.folders):
        if place == current or place.parent != current.parent or state.folders[str(place)] == erasures:
            continue
        shared = SharedFolder(place)
        shared.read(files := [file for file in shared.files(Memories.name) if file.id in ids])
        shared.delete(files)
        if memories:
            ours = lineage(revision.version for revision in state.index)
            found = shared.read(files := shared.files(index.KIND))
            for id, (_, body) in found.items():
                if any(name_digest(link.file) in memories for link in links_in(body.decode(errors="replace"))):
                    ours.add(id)
            shared.delete(file for file in files if file.id in ours)
        if forgotten.erased:
            RecordSync(project, shared).erase()
        if shared.failure:
            failures.append(shared.failure)
        else:
            state.folders[str(place)] = erasures
    return failures
