"""Erasing a memory: its file, every version that was kept of it, and whatever quotes them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..history.forgotten import ERASED_MEMORY, Forgotten, editing_forgotten, read_forgotten
from ..history.leftovers import remove_cached_text, remove_quotations, remove_temporary_files
from ..history.records import Turn, conversation_id
from ..history.store import KeptRecords
from ..history.stores import record_stores
from ..hosts.registry import HOST_NAMES, all_hosts
from ..project import Project
from ..project.folders import adopted_folder, cache_folders, name_digest
from ..project.listing import open_stored, stored_projects
from ..store.files import read_versioned, write_files, write_versioned
from ..store.walk import names_in
from ..text.decoding import normalise, read_text
from ..text.items import memory_origin
from ..text.learned import FOLDER as LEARNED_FOLDER
from .caching import erase_from_cache
from .change import CONVERTED_FOLDER, changing
from .entries import Entry, file_name
from .folders import user_folder
from .forgotten import VersionInfo, forget, kept_versions, read_copy
from .store import Store, UnknownMemoryError
from .versions import VERSION
from .visibility import fact_matcher

ERASED_LEARNED = "erased learned memories"
"""This kind of state has a digest of each one's file name, so that it is not learned again."""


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
    folder = store.folder_of(entry.path)
    is_shared = bool(folder and folder.is_shared)
    digest = name_digest(entry.path.relative_to(folder.path).as_posix() if folder else entry.path.name)
    facts = [info["fact"] for info in _versions_of(store, entry.path, entry.name).values()]
    telling = list(_turns_that_tell(facts, project, in_all_projects=is_shared))
    # These turns are hidden by the memory's words, which are about to go, so they are listed by id instead.
    for owner, _, turn in telling:
        with editing_forgotten(owner) as forgotten:
            forgotten.add(f"{ERASED_MEMORY}{digest}", [turn.id])
    remove_cached_text(cache_folders(project.environment) if is_shared else project.shared_cache_folder)
    # The versions go last, so that the same command finishes an erasure that was cut short.
    with changing(project):
        if not is_shared:
            project.update_state("erased memories", {digest: True})
        erase_versions(store, entry.path, entry.name, is_shared=is_shared)
    return Erased(entry, list({id: (owner, id) for owner, id, _ in telling}.values()))


def erase_learned(store: Store, conversation: str) -> None:
    """Erase each memory, and each kept version, that was learned from an erased conversation or from its turns."""
    project = store.project
    erased = Forgotten({conversation: read_forgotten(project)[conversation]})

    def erase(entry: Entry, *files: Path) -> None:
        if not (entry.learned and erased.hides_lesson(entry.learned.conversation, entry.learned.turn)):
            return
        project.update_state("erased memories", {name_digest(f"{LEARNED_FOLDER}/{entry.path.name}"): True})
        remove_quotations(project, [memory_origin(entry.path.name)])
        with project.database(write=True) as database:
            erase_from_cache(database, entry.path)
        for file in files:
            file.unlink()

    with changing(project) as change:
        for entry in change.entries():
            erase(entry, entry.path)
        for file, info in kept_versions(store).items():
            with suppress(UnreadableError):
                erase(read_copy(file, info), file.with_suffix(".md"), file)


def erase_versions(store: Store, path: Path, name: str = "", *, is_shared: bool = False) -> None:
    """Delete what was kept of the memory at a path, and of earlier ones of its name. Hold the memories' lock."""
    project = store.project
    if path.parent.name == LEARNED_FOLDER:
        project.update_state(ERASED_LEARNED, {name_digest(f"{LEARNED_FOLDER}/{path.name}"): True})
    archive, own = _archive_for(project, path), _versions_of(store, path, name)
    infos = {file: info for file, info in kept_versions(store).items() if file.parent == archive}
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
    with project.database(write=True) as database:
        erase_from_cache(database, path)
    for adopted in adopted_folder(project.environment).glob("*"):
        _erase_from_adopted(adopted, path)
    for file in own:
        file.unlink()


def _archive_for(project: Project, path: Path) -> Path:
    is_users = path.is_relative_to(user_folder(project).path)
    return (project.environment.data_folder if is_users else project.data_folder) / "forgotten"


def _versions_of(store: Store, path: Path, name: str) -> dict[Path, VersionInfo]:
    archive = _archive_for(store.project, path)
    versions = {file: info for file, info in kept_versions(store).items() if file.parent == archive}
    return {file: info for file, info in versions.items() if info["path"] == str(path) or info["name"] == name}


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
            with suppress(AmbientError):
                _remove_neighbouring_line(info, read_versioned(info, VERSION), path.with_stem(stem))
    if (index := adopted / "memory/MEMORY.md").is_file():
        lines = read_text(index).splitlines(keepends=True)
        links = [link for stem in stems for link in (f"{stem}.md", f"[[{stem}")]
        write_files({index: "".join(line for line in lines if not any(link in line for link in links)).encode()})


def _names(stem: str, line: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(stem)}(?:-conflict-[0-9a-f]{{6}})?(?![\w-])", line))


def _remove_neighbouring_line(file: Path, info: VersionInfo, path: Path) -> None:
    """Each forgotten memory stores the MEMORY.md line above its own. Remove that line where it is this memory's."""
    lines = [line for lines in info.get("taken", {}).values() for line in lines]
    if quoting := [line for line in lines if _names(path.stem, line["previous"])]:
        for line in quoting:
            line["previous"] = ""
        write_versioned(file, VERSION, info)


def _forgotten_entry(store: Store, name: str) -> Entry | None:
    wanted = normalise(name).strip().casefold()
    for info in kept_versions(store).values():
        path, origin = Path(info["path"]), info["origin"]
        if wanted in (info["name"].casefold(), f"{origin}:{info['name']}".casefold(), path.stem.casefold()):
            return Entry(info["name"], "", "", "", path, origin, store.project.today)
    return None


def _turns_that_tell(
    facts: list[str], project: Project, *, in_all_projects: bool
) -> Iterator[tuple[Project, str, Turn]]:
    """Yield each turn that holds a line of a memory, or most of its words, with its project and conversation."""
    tells = fact_matcher(facts)
    lines = [line.casefold() for fact in facts for line in fact.split("\n") if " " in line]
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
                for turn in store.load(key).turns():
                    if any(tells(text) or any(line in text.casefold() for line in lines) for text in _texts_of(turn)):
                        yield store.project, conversation_id(key), turn


def _texts_of(turn: Turn) -> Iterator[str]:
    for step in turn.steps:
        if step.kind not in ("read", "edit"):
            yield from filter(None, (step.text, step.about, step.output, step.error))
