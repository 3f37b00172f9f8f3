"""The places that notes come from, and what each holds right now."""

from __future__ import annotations

import os
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache
from pathlib import Path

from ..settings import Project
from ..settings.host_folders import gptme_logs
from ..sources.conversations import gptme as conversations
from ..sources.note import Note, read_body, read_note
from ..walk import Listing, find_any_case, names_in, walk_notes

CONVERSATION = "conversation"


class Source(ABC):
    """A folder of notes. A note is known by its name: its path under the folder."""

    def __init__(self, project: Project, kind: str, root: Path) -> None:
        self.project, self.kind, self.root = project, kind, root
        self.key_prefix = f"{zlib.crc32(os.fsencode(f'{kind} {root}')):08x}:"
        """The index knows a note by this and its name."""

    @abstractmethod
    def listing(self, skipped: dict[str, str], is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Listing]]:
        """Each wanted subfolder with its files. What is no note goes in `skipped`, with the reason."""

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)

    @abstractmethod
    def read(self, name: str) -> Note | None:
        """The note, or None for a file that is not to be recalled."""

    def body(self, name: str) -> str:
        note = self.read(name)
        return note.body if note else ""

    def remarks(self, name: str, day: date) -> tuple[str, tuple[str, ...]]:
        """The age to show with this note, and what its reader should be warned of."""
        return "", ()


class NoteSource(Source):
    def listing(self, skipped: dict[str, str], is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Listing]]:
        is_excluded = _exclusion_test(self.project.settings.exclude)
        prefix = "" if self.root == self.project.workspace else self.project.shown(self.root) + "/"

        def enters(folder: str) -> bool:
            if self.kind == "journal" and folder.lower() == "templates/":
                return False
            return is_wanted(folder) and not (is_excluded and is_excluded(prefix + folder))

        for folder, notes in walk_notes(self.root, self.project.boundary_of(self.root), skipped, enters):
            if is_excluded:
                notes = [note for note in notes if not is_excluded(prefix + folder + note[0])]
            yield folder, notes

    def read(self, name: str) -> Note:
        return read_note(self.path(name), name)

    def body(self, name: str) -> str:
        return read_body(self.path(name))


class ConversationSource(Source):
    """This project's earlier gptme conversations."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, CONVERSATION, gptme_logs(project.environment))
        self._is_ours = cache(lambda place: project.owns(place, 0))

    def listing(self, skipped: dict[str, str], is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Listing]]:
        logs: Listing = []
        for folder in names_in(self.root) if is_wanted("") else ():
            if not folder.startswith("subagent-"):
                name = f"{folder}/{conversations.LOG_NAME}"
                try:
                    logs.append((name, os.stat(f"{self.root}/{name}")))
                except OSError:
                    continue
        yield "", logs

    def read(self, name: str) -> Note | None:
        folder = os.path.dirname(self.path(name))
        place = conversations.workspace_of(folder)
        return conversations.read_conversation(folder) if place and self._is_ours(place) else None


def note_sources(project: Project) -> list[Source]:
    """The configured folders that exist, and past conversations where they are wanted."""
    roots: list[Path] = []
    for setting in project.settings.sources:
        named = project.locate(setting)
        inside = named.is_relative_to(project.workspace)
        roots += find_any_case(project.workspace, project.shown(named)) if inside else [named]
    roots = [root for root in dict.fromkeys(roots) if root.is_dir()]
    sources: list[Source] = [
        NoteSource(project, root.name.lower(), root)
        for root in roots
        if not any(root != other and root.is_relative_to(other) for other in roots)
    ]
    wanted = project.settings.conversations
    if wanted is None:
        wanted = not any(find_any_case(project.workspace, name) for name in ("journal", "knowledge"))
    return [*sources, ConversationSource(project)] if wanted else sources


def _exclusion_test(globs: tuple[str, ...]) -> Callable[[str], object] | None:
    """A glob matches a path, a folder above it, or the end of either."""
    if not globs:
        return None
    from fnmatch import translate

    bare = [glob.removeprefix("./").removeprefix("**/").rstrip("/") for glob in globs]
    forms = {form for glob in bare for form in (glob, glob.replace("/**/", "/"))}
    patterns = [translate(f"{before}{form}{after}") for form in forms for before in ("", "*/") for after in ("", "/*")]
    return re.compile("|".join(patterns), re.IGNORECASE).match
