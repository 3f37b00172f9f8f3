"""Applying a checked answer to the memories. Only learned ones are changed, and each change can be restored."""

import json
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..history.forgotten import read_forgotten
from ..history.records import Record
from ..memory.change import Change, changing
from ..memory.cue_fields import as_fields
from ..memory.entries import Entry, file_name, name_key, render_entry
from ..memory.erasing import ERASED_LEARNED
from ..memory.folders import private_folder
from ..memory.forgotten import forgotten_memories
from ..memory.header_edits import with_mapping
from ..memory.named_files import store_named_files
from ..memory.overlap import closest_to
from ..memory.review import CONTRADICTED
from ..memory.scopes import named
from ..memory.text_file import TextFile
from ..memory.versions import FORGOTTEN, REPLACED, keep
from ..memory.visibility import fact_matcher
from ..project import Project
from ..project.folders import name_digest
from ..store.files import make_private_folder
from ..text.hashing import digest_of
from ..text.learned import FIELD, FOLDER, Learned, learned_fields
from .answers import Proposed, Reply


class Lesson(NamedTuple):
    action: str
    """This is `learned`, `rewritten`, `confirmed`, `retired`, `contradicted` or `dropped`."""
    name: str
    text: str
    """This is the memory's description, or why it was dropped."""


def keep_reply(project: Project, reply: Reply, record: Record, counted: Collection[str]) -> list[Lesson]:
    """`counted` has the digests of the names that an earlier part of this conversation has met already."""
    with changing(project) as change:
        change.lock(private_folder(project))
        keeper = _Keeper(change, record, counted)
        for memory in reply.memories:
            keeper.write(memory)
        for name in reply.retire:
            keeper.retire(name)
        for name in reply.again:
            keeper.confirm(name)
        change.commit()
        for path in keeper.retired:
            path.unlink()
    contradicted = [lesson.name for lesson in keeper.lessons.values() if lesson.action == "contradicted"]
    project.update_state(CONTRADICTED, {name_digest(name): [record.id, time.time()] for name in contradicted})
    store_named_files("\n".join(memory.description for memory in reply.memories), project)
    return [*keeper.lessons.values(), *(Lesson("dropped", "", reason) for reason in (*reply.dropped, *keeper.dropped))]


class _Keeper:
    def __init__(self, change: Change, record: Record, counted: Collection[str]) -> None:
        self._change, self._record, self._counted = change, record, counted
        self._folder = private_folder(change.project)
        self._time = min(record.steps[-1].time or record.modified, time.time())
        # A file in another folder, such as a repository's, is not ours to change, whatever its header says.
        own = self._folder.path / FOLDER
        entries = (entry if entry.path.parent == own else entry._replace(learned=None) for entry in change.entries())
        self._entries = [entry for entry in entries if not (entry.learned and entry.is_superseded)]
        self._forgotten = forgotten_memories(change.project)
        self._hidden = read_forgotten(change.project)
        self.lessons: dict[str, Lesson] = {}
        """By name, the one thing that this answer does to each memory."""
        self.dropped: list[str] = []
        self.retired: list[Path] = []

    def write(self, memory: Proposed) -> None:
        new = self._entry_of(memory)
        overlap = closest_to(new, self._entries)
        same = overlap.older if overlap and not overlap.contradicts else None
        old = named(memory.name, self._entries) or same
        if self._was_forgotten(memory, new.path):
            self.dropped.append("you had forgotten it")
        elif old and _is_the_users(old):
            if old == same or old.description == new.description:
                self.dropped.append(f"{old.name!r}, which you saved, says the same")
            else:
                self._note("contradicted", old)
        elif old and (old.name in self.lessons or self._is_newer(old)):
            self.confirm(old.name)
        elif not old and new.path.exists():
            self.dropped.append(f"{new.path} is in the way")
        else:
            self._store(new._replace(name=old.name, path=old.path) if old else new, old)
            if overlap and overlap.contradicts and _is_the_users(overlap.older):
                self._note("contradicted", overlap.older)

    def retire(self, name: str) -> None:
        old = named(name, self._entries)
        if not old or old.name in self.lessons or self._is_newer(old):
            return
        if _is_the_users(old):
            self._note("contradicted", old)
        elif self._note("retired", old):
            # With no fact, it hides nothing in other conversations, and may be learned again.
            keep(self._change, self._folder, old, FORGOTTEN, "")
            self.retired.append(old.path)

    def confirm(self, name: str) -> None:
        old = named(name, self._entries)
        if old and old.learned and name_digest(old.name) not in self._counted and self._note("confirmed", old):
            file = TextFile(old.path)
            self._change.write(file, with_mapping(file.text, FIELD, learned_fields(self._met_again(old, old.learned))))

    def _store(self, new: Entry, old: Entry | None) -> None:
        assert new.learned
        # What came from a conversation that is now forgotten is withheld, so it needs its new source.
        if old and old.learned and not self._hidden.hides_lesson(old.learned.conversation, old.learned.turn):
            is_weaker = old.type == "feedback" != new.type  # The agent's words cannot reword the user's rule.
            if is_weaker or _digest(old) == _digest(new):
                self.confirm(old.name)
                return
        if old:
            keep(self._change, self._folder, old, REPLACED, "")
        learned = self._met_again(old, new.learned) if old else new.learned
        text = render_entry("", {"name": new.name, "description": new.description, "type": new.type}, None)
        text = with_mapping(text, "when", as_fields(new.cues) if new.cues else None)
        text = with_mapping(text, FIELD, learned_fields(learned))
        make_private_folder(new.path.parent)
        self._change.write(TextFile(new.path), text)
        self._note("rewritten" if old else "learned", new)
        self._entries = [new, *(entry for entry in self._entries if entry != old)]

    def _entry_of(self, memory: Proposed) -> Entry:
        branch = next((cue.text for cue in memory.cues if cue.kind == "branch"), "")
        learned = Learned(self._record.id, self._time, 1, memory.weight, memory.quote, branch, memory.turn)
        path, today = self._folder.path / FOLDER / file_name(memory.name), self._change.project.today
        entry = Entry(memory.name, memory.type, memory.description, "", path, self._folder.origin, today)
        entry = entry._replace(cues=memory.cues)
        return entry._replace(learned=learned._replace(written=_digest(entry)))

    def _met_again(self, old: Entry, learned: Learned) -> Learned:
        before = old.learned or learned
        times_met = before.times_met + (name_digest(old.name) not in self._counted)
        return learned._replace(times_met=times_met, last_met=max(before.last_met, self._time))

    def _is_newer(self, old: Entry) -> bool:
        """Whether a later conversation than this one has borne it out, as happens when a backlog is read."""
        return bool(old.learned and old.learned.last_met > self._time + 1)

    def _was_forgotten(self, memory: Proposed, path: Path) -> bool:
        project, forgotten = self._change.project, self._forgotten
        return (
            name_digest(f"{FOLDER}/{path.name}") in project.read_state(ERASED_LEARNED)
            or any(name_key(old.name) == name_key(memory.name) for old in forgotten)
            or any(old.learned and old.learned.quote.casefold() == memory.quote.casefold() for old in forgotten)
            or fact_matcher([old.description for old in forgotten])(memory.description)
        )

    def _note(self, action: str, entry: Entry) -> bool:
        """Return whether this is the first that the answer does to the memory."""
        lesson = Lesson(action, entry.name, entry.description)
        return self.lessons.setdefault(entry.name, lesson) is lesson


def _digest(entry: Entry) -> str:
    return digest_of(json.dumps([entry.description, entry.type, entry.when, entry.body], sort_keys=True))[:8]


def _is_the_users(entry: Entry) -> bool:
    """Whether the user or their agent saved it, or has edited it since it was learned."""
    return not entry.learned or entry.learned.written not in ("", _digest(entry))
