"""The lines that are written in MEMORY.md itself. Those that link to a memory come and go with that memory."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, ExitStack
from difflib import SequenceMatcher

from ..memory.change import Change, changing
from ..memory.index_file import index_target
from ..memory.links import links_in
from ..memory.text_file import TextFile
from ..project import Project
from ..text.decoding import normalise
from ..text.secrets import redact
from .kind import Content, Fate, Kind
from .memories import synced_folders
from .versions import digest, fields_in, json_body

_HEADING = "# Memory"


def the_item() -> str:
    return digest("MEMORY.md")


class IndexNotes(Kind):
    name = "index"

    def __init__(self, project: Project) -> None:
        self._project, self._folder = project, synced_folders(project)[0]

    def locked(self) -> AbstractContextManager[object]:
        return changing(self._project)

    def scan(self) -> dict[str, Content | None]:
        lines = list(_notes(TextFile(index_target(self._folder)).lines).values())
        has_notes = any(line.strip() not in ("", _HEADING) for line in lines)
        return {the_item(): Content(json_body(text="\n".join(lines)))} if has_notes else {}

    def lost(self, missing: Collection[str], total: int) -> Collection[str]:
        return () if self._folder.index_file.exists() else missing

    def merged(self, bodies: Sequence[bytes]) -> bytes:
        """Where the versions differ, the lines of each are kept."""
        lines, *others = map(_lines_in, bodies)
        for theirs in others:
            steps = SequenceMatcher(None, lines, theirs, autojunk=False).get_opcodes()
            lines = [line for tag, a, b, c, d in steps for line in lines[a:b] + ([] if tag == "equal" else theirs[c:d])]
        return json_body(text="\n".join(lines))

    def apply(self, item: str, content: Content, old: Fate) -> None:
        with ExitStack() as locks:
            change = Change(self._project, locks)
            file = change.index(self._folder).file
            notes = _notes(file.lines)
            places, before = list(notes), list(notes.values())
            after = _lines_in(content.body) if content.body else [line for line in before if line in ("", _HEADING)]
            for tag, a, b, c, d in reversed(SequenceMatcher(None, before, after, autojunk=False).get_opcodes()):
                if tag != "equal":
                    # New lines go where the old ones were, or else before the note that follows them.
                    start = places[a] if a < len(places) else len(file.lines)
                    for place in reversed(places[a:b]):
                        del file.lines[place]
                    file.lines[start:start] = map(file.encodable, after[c:d])
            change.commit()


def _notes(lines: Sequence[str]) -> dict[int, str]:
    """By position, the redacted lines that link to no memory."""
    redacted = redact("\n".join(lines).encode(errors="replace").decode()).split("\n") if lines else []
    return {at: line for at, line in enumerate(redacted) if not any(k.file.endswith(".md") for k in links_in(line))}


def _lines_in(body: bytes) -> list[str]:
    return redact(normalise(fields_in(body, text=str)["text"])).split("\n")
