"""Erasing a memory: its file, every version that was kept of it, and whatever quotes them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import UnreadableError
from ..history.forgotten import editing_forgotten
from ..history.leftovers import remove_cached_text, remove_quotations, remove_temporary_files
from ..history.records import Turn
from ..memory.change import CONVERTED_FOLDER, changing
from ..memory.entries import Entry, file_name
from ..memory.folders import user_folder
from ..memory.forgotten import forget, kept_versions
from ..memory.store import Store, UnknownMemoryError
from ..project import Project
from ..storage import write_files
from ..text.decoding import normalise, read_text
from ..text.hashing import sha256_hex
from ..walk import names_in
from .forgetting import Filter
from .history import record_stores


def erase_memory(store: Store, name: str) -> Entry:
    """Erase a memory, whether it is current or already forgotten."""
    project = store.project
    try:
        entry = forget(store, name)
    except UnknownMemoryError:
        if not (kept := _forgotten_entry(store, name)):
            raise
        entry = kept
    allowed = Filter(project)
    telling = [turn for turn in _all_turns(project) if _tells_a_fact(allowed, turn)]
    with changing(project):
        folder = store.folder_of(entry.path)
        digest = name_digest(entry.path.relative_to(folder.path).as_posix() if folder else entry.path.name)
        if not (folder and folder.is_shared):
            with editing_forgotten(project) as forgotten:
                forgotten.erased_memories.append(digest)
        erase_versions(store, entry.path, entry.name)
    # Those turns were filtered by the memory's words, which are being erased, so list them by id instead.
    allowed = Filter(project)
    if turns := [turn.id for turn in telling if not _tells_a_fact(allowed, turn)]:
        with editing_forgotten(project) as forgotten:
            forgotten.add(f"erased-memory:{digest}", turns)
    remove_cached_text(project)
    return entry


def name_digest(file: str) -> str:
    """Hash a memory's name, for places that must not hold the name. `file` is its path within its folder."""
    return sha256_hex(normalise(file).casefold().encode(errors="replace"))[:16]


def erase_versions(store: Store, path: Path, name: str = "") -> None:
    """Delete what was kept of the memory at a path, and of earlier ones of its name. Hold the memories' lock."""
    project = store.project
    is_users = path.is_relative_to(user_folder(project).path)
    archive = (project.environment.data_folder if is_users else project.data_folder) / "forgotten"
    infos = {file: info for file, info in kept_versions(store).items() if file.parent == archive}
    own = {file: info for file, info in infos.items() if info["path"] == str(path) or info["name"] == name}
    # A kill may have left a copy without the file that describes it.
    endings = {path.name, *(file_name(info["name"]) for info in own.values())}
    copies = (archive / copy for copy in names_in(archive) if copy.partition("-")[2] in endings)
    for copy in [
        *(file.with_suffix(".md") for file in own),
        *(c for c in copies if c.with_suffix(".json") not in infos),
    ]:
        copy.unlink(missing_ok=True)
    for file in infos.keys() - own.keys():
        _remove_neighbouring_line(file, infos[file], path)
    for old_index in (project.data_folder / CONVERTED_FOLDER).glob("*"):
        if path.stem in read_text(old_index):
            old_index.unlink()
    for folder in (archive, path.parent):
        remove_temporary_files(folder)
    remove_quotations(project, lambda excerpt: excerpt.get("path") == project.shown(path))
    for file in own:
        file.unlink()


def _remove_neighbouring_line(file: Path, info: dict[str, object], path: Path) -> None:
    """Each forgotten memory stores the MEMORY.md line above its own. Remove that line where it is this memory's."""
    taken = info.get("taken")
    lines = [line for lines in taken.values() for line in lines] if isinstance(taken, dict) else []
    if quoting := [
        line for line in lines if re.search(rf"(?<![\w-]){re.escape(path.stem)}(?![\w-])", line["previous"])
    ]:
        for line in quoting:
            line["previous"] = ""
        write_files({file: (json.dumps(info, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")})


def _forgotten_entry(store: Store, name: str) -> Entry | None:
    wanted = normalise(name).strip().casefold()
    for info in kept_versions(store).values():
        path, origin = Path(info["path"]), info.get("origin", "")
        if wanted in (info["name"].casefold(), f"{origin}:{info['name']}".casefold(), path.stem.casefold()):
            return Entry(info["name"], "", "", "", path, origin, store.project.today)
    return None


def _all_turns(project: Project) -> Iterator[Turn]:
    for store in record_stores(project):
        for key in store.survey():
            with suppress(UnreadableError):
                yield from store.load(key).turns()


def _tells_a_fact(allowed: Filter, turn: Turn) -> bool:
    said = (step for step in turn.steps if step.kind not in ("read", "edit", "command"))
    return any(allowed.tells_forgotten_fact(step.text, step.time) for step in said)
