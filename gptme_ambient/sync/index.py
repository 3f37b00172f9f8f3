"""Syncing MEMORY.md as one file.

A version carries the digests of the lines of the last few before it, so any two can be merged with no other file.
Each version is therefore deleted once it is replaced, and a line that is erased stays nowhere.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from ..errors import UnreadableError
from ..memory.change import Change
from ..text.decoding import MAX_NOTE_BYTES
from .folder import SharedFolder
from .kind import is_present
from .local_index import LocalIndex, as_shared
from .memories import Memories, synced_folders
from .merging import merged_lines
from .state import Ancestor, Revision, SyncState, revision_of, save_state
from .versions import Version, digest, fields_in, json_body, lineage, new_version

KIND = "index"

_ITEM = digest("MEMORY.md")
_HISTORY_LENGTH = 20


class IndexSync:
    """Use a new instance after memories have changed."""

    def __init__(self, change: Change, shared: SharedFolder, state: SyncState, leaving: Collection[str]) -> None:
        self._change, self._shared, self._state = change, shared, state
        self._folder, self._memories = synced_folders(change.project)[0], state.items[Memories.name]
        self._local = LocalIndex(change, self._folder, leaving)
        self._files = shared.files(KIND)
        self._in_folder: dict[str, tuple[Revision, list[str]]] = {}
        for version, body in shared.read(self._files).values():
            try:
                self._in_folder[version.id] = _parse(version, body)
            except UnreadableError as reason:
                shared.refuse(KIND, version, reason)
        if any(one.lines == _digests(self._local.lines()) for one in state.arriving_index):
            state.index = state.arriving_index
        state.arriving_index = []
        history = _history(revision for revision, _ in self._in_folder.values())
        for at, one in enumerate(state.index):
            if one.history is None and one.version.id in history:  # Release 0.3.0 did not store the lines.
                state.index[at] = one._replace(lines=history[one.version.id].lines)

    def seems_lost(self) -> bool:
        """Whether MEMORY.md is gone or was begun anew. If erasing took its last lines, they must not come back."""
        earlier = {line for revision in self._state.index for line in revision.lines.split()}
        is_new = self._local.seems_new(earlier, self._memories) and not self._state.to_erase
        return bool(earlier) and (is_new or not self._folder.index_file.exists())

    def note_changes(self) -> None:
        """Make a version of what the user has changed."""
        unlisted = set() if self._state.is_receiving else self._local.without_line()
        self._state.index = self._version_after(self._state.index, unlisted)

    def run(self) -> bool:
        """Merge, write and send. Return whether MEMORY.md has changed here."""
        project, state, before = self._change.project, self._state, self._local.lines()
        self.note_changes()
        known = self._in_folder | {one.version.id: (one, before) for one in state.index}
        replaced = {id for revision, _ in known.values() for id in revision.version.replaces}
        heads = [known[id] for id in sorted(known.keys() - replaced)]
        if not (heads or self._local.entries):
            return False
        revisions = [revision for revision, _ in heads]
        self._merge(revisions, [lines for _, lines in heads])
        state.arriving_index = self._version_after(revisions, set())
        save_state(project, state)
        self._change.commit()
        state.index, state.arriving_index, lines = state.arriving_index, [], self._local.lines()
        save_state(project, state)
        for one in state.index:
            body = _body(lines, one.history, one.plain, one.unlisted)
            if one.version.id in self._in_folder or self._shared.write(KIND, one.version, body):
                self._shared.delete(file for file in self._files if file.id in one.version.replaces)
        return lines != before

    def _merge(self, heads: Sequence[Revision], sides: Sequence[list[str]]) -> None:
        local, memories = self._local, self._memories
        only_adding = {one.version.id for one in heads if one.history is None}  # Release 0.3.0 lost lines by mistake.
        merged = merged_lines(self._change.project, {one.version.id for one in heads}, _history(heads), only_adding)
        texts = {digest(line): line for side in sides for line in side}
        lines = _without_repeats([texts[line] for line in merged.split()], sides)
        gone = {item for item in memories if not is_present(memories[item].held.fingerprint)} - local.entries.keys()
        lines = local.with_current_plain_lines(lines, {line for one in heads for line in one.plain}, gone)
        needless = {line for line in local.needless_plain_lines(lines) if not all(line in side for side in sides)}
        if len(heads) == 1 and self._state.index:
            # The other machine has seen all of our changes and still has these links, so it may know of a `restore`.
            gone = {item for item in gone if memories[item].erased}
        unlisted = {item for one in heads for item in one.unlisted}
        local.replace([line for line in lines if line not in needless], gone, unlisted)

    def _version_after(self, parents: list[Revision], unlisted: set[str]) -> list[Revision]:
        """The version that MEMORY.md is now, if it has one. It is new unless the only parent has the same content."""
        local, lines = self._local, self._local.lines()
        inherited = {item for one in parents for item in one.unlisted}
        is_same = len(parents) == 1 and parents[0].history is not None and parents[0].lines == _digests(lines)
        if (is_same and unlisted <= inherited) or not (lines or parents or unlisted):
            return parents
        past = lineage(one.version for one in parents)
        history = _history([*(one for id, (one, _) in self._in_folder.items() if id in past), *parents])
        recent = list(history)[-_HISTORY_LENGTH:]
        history = {id: Ancestor(sorted({*history[id].replaces} & {*recent}), history[id].lines) for id in recent}
        plain = {*map(digest, local.plain_lines.values()), *(line for one in parents for line in one.plain)}
        listed = local.entries.keys() - local.without_line()
        fields = history, sorted(plain & {*map(digest, lines)}), sorted((inherited | unlisted) - listed)
        # With no time in it, the same merge on two machines gives the same version.
        return [Revision(new_version(_ITEM, _body(lines, *fields), 0, replaces=past), _digests(lines), *fields)]


def _without_repeats(lines: Sequence[str], sides: Sequence[Sequence[str]]) -> list[str]:
    """A list item that two machines added in different places is kept once."""
    left: Counter[str] = Counter()
    for side in sides:
        left |= Counter(side)
    kept = []
    for line in lines:
        left[line] -= 1
        if left[line] >= 0 or not line.startswith(("- ", "* ")):
            kept.append(line)
    return kept


def _history(revisions: Iterable[Revision]) -> dict[str, Ancestor]:
    """Collect these versions and their ancestors by id, with the most recent last."""
    earlier: dict[str, Ancestor] = {}
    own = {}
    for revision in sorted(revisions, key=lambda one: (len(one.version.replaces), one.version.id)):
        earlier |= revision.history or {}
        own[revision.version.id] = Ancestor(revision.version.replaces, revision.lines)
    return earlier | own


def _digests(lines: Sequence[str]) -> str:
    return "".join(f"{digest(line)}\n" for line in lines)


def _body(lines: Sequence[str], history: object, plain: object, unlisted: object) -> bytes:
    return json_body(text="\n".join(lines), history=history, plain=plain, unlisted=unlisted)


def _parse(version: Version, body: bytes) -> tuple[Revision, list[str]]:
    fields = fields_in(body, text=str) if body else {"text": ""}
    if version.item != _ITEM or len(fields["text"]) > MAX_NOTE_BYTES:
        raise UnreadableError("is no version of MEMORY.md")
    lines = as_shared(fields["text"].split("\n")) if fields["text"] else []
    try:
        more = {name: fields[name] for name in ("history", "plain", "unlisted") if name in fields}
        return revision_of(version, _digests(lines), **more), lines
    except (AttributeError, TypeError, ValueError):
        raise UnreadableError("does not hold what a file of its kind must") from None
