"""Syncing MEMORY.md as one file.

A version carries the digests of the lines of the last few before it, so any two can be merged with no other file.
Each version is therefore deleted once it is replaced, and a line that is erased stays nowhere.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence

from ..errors import UnreadableError
from ..memory.change import Change
from ..memory.entries import Entry, read_entries
from ..memory.index_lines import LinkedLines, add_missing_lines, plain_line
from ..memory.links import unescaped
from ..recall.erasing import name_digest
from ..text.decoding import MAX_NOTE_BYTES, normalise
from ..text.secrets import redact
from .folder import SharedFolder
from .index_upkeep import needs_line, rewritten_lines, take_out_links, with_current_plain_lines, without_repeats
from .kind import is_present
from .memories import Memories, synced_folders
from .merging import merged_lines
from .state import Ancestor, Revision, SyncState, revision_of, save_state
from .versions import Version, digest, fields_in, json_body, lineage, new_version

KIND = "index"

_ITEM = digest("MEMORY.md")
_HISTORY_LENGTH = 20


class IndexSync:
    """Use a new instance after memories have changed. `leaving` are the memories that wait for a `git pull`."""

    def __init__(self, change: Change, shared: SharedFolder, state: SyncState, leaving: Collection[str]) -> None:
        self._change, self._shared, self._state = change, shared, state
        self._folder = folder = synced_folders(change.project)[0]
        self._entries = {
            name_digest(one.path.relative_to(folder.path).as_posix()): one for one in read_entries([folder])
        }
        self._plain = {item: plain_line(entry, folder) for item, entry in self._entries.items()}
        self._leaving = self._entries.keys() & leaving
        self._files = shared.files(KIND)
        self._revisions: dict[str, tuple[Revision, list[str]]] = {}
        for version, body in shared.read(self._files).values():
            try:
                self._revisions[version.id] = _parse(version, body)
            except UnreadableError as reason:
                shared.refuse(KIND, version, reason)
        if any(one.lines == _digests(_as_shared(self._lines())) for one in state.arriving_index):
            state.index = state.arriving_index
        state.arriving_index = []
        # The state that release 0.3.0 left names its versions, but not their lines.
        history = _history(revision for revision, _ in self._revisions.values())
        state.index = [one._replace(lines=history.get(one.version.id, one).lines) for one in state.index]

    def seems_lost(self) -> bool:
        """Whether MEMORY.md is gone, or has only the lines that were saved into it since it was."""
        earlier = {line for revision in self._state.index for line in revision.lines.split()}
        lines = [line for line in _as_shared(self._lines()) if line.strip()]
        linked, known = LinkedLines(lines, self._folder), self._state.items.get(Memories.name, {})
        saved = {at for item, entry in self._entries.items() if item not in known for at in linked.mentions(entry)}
        changed = {line for line in self._plain.values() if digest(line) not in earlier}
        saved |= {at for at, line in enumerate(lines) if line in changed}
        others = [line for at, line in enumerate(lines) if at not in saved and not line.startswith("# ")]
        # Erasing may have taken the last lines, which must not come back.
        is_new = (not lines or (bool(saved) and not others)) and not self._state.to_erase
        return bool(earlier) and (is_new or not self._folder.index_file.exists())

    def note_changes(self) -> None:
        """Make a version of what the user has changed."""
        unlisted = [] if self._state.is_receiving else self._without_line()
        self._state.index = self._latest(self._state.index, unlisted)

    def run(self) -> bool:
        """Merge, write and send. Return whether MEMORY.md has changed here."""
        project, state, before = self._change.project, self._state, self._lines()
        self.note_changes()
        revisions = self._revisions | {one.version.id: (one, _as_shared(before)) for one in state.index}
        replaced = {id for revision, _ in revisions.values() for id in revision.version.replaces}
        heads = [revisions[id] for id in sorted(revisions.keys() - replaced)]
        if not (heads or self._entries):
            return False
        self._merge(heads)
        state.arriving_index = self._latest([revision for revision, _ in heads], ())
        save_state(project, state)
        self._change.commit()
        state.index, state.arriving_index = state.arriving_index, []
        save_state(project, state)
        for version, _, *fields in state.index:
            body = _body(_as_shared(self._lines()), *fields)
            if version.id in self._revisions or self._shared.write(KIND, version, body):
                self._shared.delete(file for file in self._files if file.id in version.replaces)
        return self._lines() != before

    def _lines(self) -> list[str]:
        """The lines of MEMORY.md, without those that only this machine still needs."""
        if not os.path.isdir(self._folder.path):
            return []
        own = {self._plain[item] for item in self._leaving}
        return [line for line in self._change.index(self._folder).file.lines if line not in own]

    def _without_line(self) -> list[str]:
        linked = LinkedLines(self._change.index(self._folder).file.lines if self._entries else [], self._folder)
        entries = self._entries.items()
        return [item for item, entry in entries if needs_line(entry, self._folder) and not linked.mentions(entry)]

    def _merge(self, heads: Sequence[tuple[Revision, list[str]]]) -> None:
        project, folder, index = self._change.project, self._folder, self._change.index(self._folder)
        revisions, sides = [revision for revision, _ in heads], [lines for _, lines in heads]
        # Release 0.3.0 removed lines by mistake.
        only_adding = {one.version.id for one in revisions if one.history is None}
        digests = merged_lines(project, {one.version.id for one in revisions}, _history(revisions), only_adding)
        texts = {digest(line): line for side in sides for line in side}
        lines = without_repeats([texts[line] for line in digests.split()], sides)

        known = self._state.items.get(Memories.name, {})
        gone = {item for item in known if not is_present(known[item].held.fingerprint)} - self._entries.keys()
        superseded = {item for item, entry in self._entries.items() if entry.is_superseded}
        plain = {texts[line] for one in revisions for line in one.plain if line in texts}
        lines = with_current_plain_lines(lines, plain, self._plain, gone | superseded)
        needless = rewritten_lines(lines, folder, list(self._entries.values()))
        needless = {line for line in needless if not all(line in side for side in sides)}
        # A line that is here already keeps its bytes, and any secret that was redacted in the shared text.
        own = dict(zip(_as_shared(index.file.lines), index.file.lines, strict=True))
        index.file.lines = [own.get(line) or index.file.encodable(line) for line in lines if line not in needless]

        # With no merge, the other machine has chosen to keep these links. It may know of a `restore`.
        outdated = {item for item in gone if len(heads) > 1 or not self._state.index or known[item].erased}
        take_out_links(
            index,
            folder,
            outdated,
            Entry("", "", "", "", folder.path, folder.origin, project.today),
            list(self._entries.values()),
        )
        unlisted = {item for one in revisions for item in one.unlisted}
        missing = (self._entries[item] for item in self._without_line() if item not in unlisted)
        add_missing_lines(index.file, folder, (entry for entry in missing if self._change.is_selected(folder, entry)))

    def _latest(self, parents: Sequence[Revision], unlisted: Collection[str]) -> list[Revision]:
        """The version that MEMORY.md is now. It is a new one unless the only parent has the same content."""
        lines, known = _as_shared(self._lines()), {item for one in parents for item in one.unlisted}
        is_whole = len(parents) == 1 and parents[0].history is not None
        if (is_whole and parents[0].lines == _digests(lines) and known >= {*unlisted}) or not (
            lines or parents or unlisted
        ):
            return list(parents)
        past = lineage(one.version for one in parents)
        history = _history([*(one for id, (one, _) in self._revisions.items() if id in past), *parents])
        recent = list(history)[-_HISTORY_LENGTH:]
        history = {id: Ancestor(sorted({*history[id].replaces} & {*recent}), history[id].lines) for id in recent}
        plain = {*map(digest, self._plain.values()), *(line for one in parents for line in one.plain)}
        listed = self._entries.keys() - self._without_line()
        fields = history, sorted(plain & {*map(digest, lines)}), sorted({*known, *unlisted} - listed)
        # With no clock in it, the same merge on two machines gives the same version.
        version = new_version(_ITEM, _body(lines, *fields), 0, replaces=past)
        return [Revision(version, _digests(lines), *fields)]


def _history(revisions: Iterable[Revision]) -> dict[str, Ancestor]:
    """By id, these versions and those that they remember, with the most recent last."""
    earlier: dict[str, Ancestor] = {}
    own = {}
    for revision in sorted(revisions, key=lambda one: (len(one.version.replaces), one.version.id)):
        earlier |= revision.history or {}
        own[revision.version.id] = Ancestor(revision.version.replaces, revision.lines)
    return earlier | own


def _as_shared(lines: Sequence[str]) -> list[str]:
    text = "".join(f"{line}\n" for line in lines).encode(errors="replace").decode()
    return redact(normalise(unescaped(text))).split("\n")[:-1]


def _digests(lines: Sequence[str]) -> str:
    return "".join(f"{digest(line)}\n" for line in lines)


def _body(lines: Sequence[str], history: object, plain: object, unlisted: object) -> bytes:
    return json_body(text="\n".join(lines), history=history, plain=plain, unlisted=unlisted)


def _parse(version: Version, body: bytes) -> tuple[Revision, list[str]]:
    fields = fields_in(body, text=str) if body else {"text": ""}
    if version.item != _ITEM or len(fields["text"]) > MAX_NOTE_BYTES:
        raise UnreadableError("is no version of MEMORY.md")
    lines = _as_shared(fields["text"].split("\n")) if fields["text"] else []
    try:
        more = {name: fields[name] for name in ("history", "plain", "unlisted") if name in fields}
        return revision_of(version, _digests(lines), **more), lines
    except (AttributeError, TypeError, ValueError):
        raise UnreadableError("does not hold what a file of its kind must") from None
