"""Erasing from the folders that a project had under its former names, as before its origin changed."""

from __future__ import annotations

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


def erase_under_former_names(project: Project, state: SyncState, current: Path) -> list[str]:
    """Nothing is added there, since the name may be another project's now. Return what could not be done."""
    memories = {item: known.erased for item, known in state.items.get(Memories.name, {}).items() if known.erased}
    ids, forgotten = {id for erased in memories.values() for id in erased}, read_forgotten(project)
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
