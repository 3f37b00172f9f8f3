"""Erasing a memory: its file, every version that was kept of it, and whatever quotes them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..history.forgotten import editing_forgotten
from ..history.leftovers import remove_cached_text, remove_quotations, remove_temporary_files
from ..history.records import Turn, conversation_id
from ..history.store import KeptRecords
from ..history.stores import record_stores
from ..hosts.registry import HOST_NAMES, all_hosts
from ..project import Project
from ..project.folders import adopted_folder, cache_folders
from ..project.listing import open_stored, stored_projects
from ..store.files import write_files
from ..store.walk import names_in
from ..text.decoding import normalise, read_text
from ..text.hashing import sha256_hex
from ..text.items import memory_origin
from .change import CONVERTED_FOLDER, changing
from .entries import Entry, file_name
from .folders import user_folder
from .forgotten import forget, kept_versions
from .store import Store, UnknownMemoryError
from .visibility import Filter


class Erased(NamedTuple):
    entry: Entry
    conversations: list[tuple[Project, str]]
    """The id of each conversation whose record also holds its words, with that conversation's project."""


def erase_memory(store: Store, name: str) -> Erased:
    """Erase a memory, whether it is current or already forgotten."""
    project = store.project
    try:
        entry = forget(store, name)
    except UnknownMemoryError:
        if not (kept := _forgotten_entry(store, name)):
            raise
        entry = kept
    folder, allowed = store.folder_of(entry.path), Filter(project)
    is_shared = bool(folder and folder.is_shared)
    telling = [found for found in _all_turns(project, in_all_projects=is_shared) if _tells_a_fact(allowed, found[2])]
    digest = name_digest(entry.path.relative_to(folder.path).as_posix() if folder else entry.path.name)
    with changing(project):
        if not is_shared:
            project.update_state("erased memories", {digest: True})
        erase_versions(store, entry.path, entry.name, is_shared=is_shared)
    # Those turns were filtered by the memory's words, which are now gone, so list them by id instead.
    allowed = Filter(project)
    telling = [found for found in telling if not _tells_a_fact(allowed, found[2])]
    for owner, _, turn in telling:
        with editing_forgotten(owner) as forgotten:
            forgotten.add(f"erased-memory:{digest}", [turn.id])
    remove_cached_text(cache_folders(project.environment) if is_shared else project.shared_cache_folder)
    return Erased(entry, list({id: (owner, id) for owner, id, _ in telling}.values()))


def name_digest(file: str) -> str:
    """Hash a memory's name, for places that must not hold the name. `file` is its path within its folder."""
    return sha256_hex(normalise(file).casefold().encode(errors="replace"))[:16]


def erase_versions(store: Store, path: Path, name: str = "", *, is_shared: bool = False) -> None:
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
    remove_quotations(project, [memory_origin(path.name), memory_origin("MEMORY.md")], in_all_projects=is_shared)
    for adopted in adopted_folder(project.environment).glob("*"):
        _erase_from_adopted(adopted, path)
    for file in own:
        file.unlink()


def _erase_from_adopted(adopted: Path, path: Path) -> None:
    """`adopt` keeps a copy of all that it took over, and may have numbered the memory's name."""
    stems = {path.stem, re.sub(r"-\d+$", "", path.stem)}
    for stem in stems:
        for copy in [
            *adopted.glob(f"memory/**/{escape(stem)}.md"),
            *adopted.glob(f"forgotten/*[0-9]-{escape(stem)}.*"),
        ]:
            copy.unlink()
        for info in adopted.glob("forgotten/*.json"):
            _remove_neighbouring_line(info, json.loads(info.read_bytes()), path.with_stem(stem))
    if (index := adopted / "memory/MEMORY.md").is_file():
        lines = read_text(index).splitlines(keepends=True)
        links = [link for stem in stems for link in (f"{stem}.md", f"[[{stem}")]
        write_files({index: "".join(line for line in lines if not any(link in line for link in links)).encode()})


def _names(stem: str, line: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(stem)}(?:-conflict-[0-9a-f]{{6}})?(?![\w-])", line))


def _remove_neighbouring_line(file: Path, info: dict[str, object], path: Path) -> None:
    """Each forgotten memory stores the MEMORY.md line above its own. Remove that line where it is this memory's."""
    taken = info.get("taken")
    lines = [line for lines in taken.values() for line in lines] if isinstance(taken, dict) else []
    if quoting := [line for line in lines if _names(path.stem, line["previous"])]:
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


def _all_turns(project: Project, *, in_all_projects: bool) -> Iterator[tuple[Project, str, Turn]]:
    """Yield every turn with its project and its conversation's id."""
    stores = record_stores(project, HOST_NAMES)
    if in_all_projects:
        for stored in stored_projects(project):
            with suppress(AmbientError):
                if stored.name != project.data_folder.name:
                    other = open_stored(stored, project.environment)
                    stores += (KeptRecords(other, host) for host in all_hosts())
    for store in stores:
        for key in store.survey():
            with suppress(UnreadableError):
                yield from ((store.project, conversation_id(key), turn) for turn in store.load(key).turns())


def _tells_a_fact(allowed: Filter, turn: Turn) -> bool:
    said = (step for step in turn.steps if step.kind not in ("read", "edit"))
    return any(allowed.tells_forgotten_fact(step.text, step.time) for step in said)
