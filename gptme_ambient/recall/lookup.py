"""Showing, forgetting and erasing whatever a delivery names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from typing import NamedTuple, TypeVar

from ..errors import AmbientError, UnreadableError
from ..history.forgotten import editing_forgotten, read_forgotten
from ..history.records import Record, split_name
from ..history.removal import finish_erasing
from ..history.stores import read_hosts, record_stores
from ..hosts.registry import HOST_NAMES
from ..index.sources.conversations import CONVERSATION, RecordSource
from ..index.sources.documents import Document, Passage, Reading, Source
from ..memory.entries import Entry
from ..memory.erasing import Erased, erase_learned, erase_memory
from ..memory.forgotten import forget, restore
from ..memory.store import Store, UnknownMemoryError
from ..memory.visibility import Filter
from ..remedies.parts import Part, parts_named
from ..text.items import Item
from ..text.quoting import one_line
from .digest import digest
from .episodes import EpisodeSource
from .library import Library

Memory = TypeVar("Memory")


class Shown(NamedTuple):
    """A conversation, a quote, a remedy, a commit, a note or another source's document, made readable."""

    id: str
    kind: str
    title: str
    day: date
    path: str
    text: str


class _Found(NamedTuple):
    source: Source
    id: str
    name: str
    """What `show` and `forget` take."""
    reading: Reading


class Lookup:
    """Each method takes the name of a memory, or else the id or the path of anything else."""

    def __init__(self, library: Library) -> None:
        self._corpus, self._project, self._store = library.documents, library.project, Store(library.project)

    def show(self, name: str) -> Entry | Shown:
        return _memory_or_other(name, self._store.find, self._show)

    def forget(self, name: str) -> Entry | Shown:
        return _memory_or_other(name, partial(forget, self._store), self._forget)

    def erase(self, name: str) -> Erased | Shown:
        return _memory_or_other(name, partial(erase_memory, self._store), partial(self._forget, erase=True))

    def restore(self, name: str) -> Entry | Shown:
        return _memory_or_other(name, partial(restore, self._store), self._restore)

    def _show(self, name: str) -> Shown | None:
        allowed, reason = Filter(self._project), ""
        if named := self._part(name):
            return self._show_part(*named, allowed)
        for found in self._named(name):
            documents, remark = found.reading.documents, found.reading.remark
            if left := [one for document in documents if (one := allowed.visible_part(found.name, document))]:
                return self._item(found, left)
            if allowed.is_forgotten(found.name):
                reason = f"{found.name} is forgotten; `restore` brings it back"
            elif documents:
                reason = f"all that {found.name} tells is in a memory or a conversation that is forgotten"
            else:
                reason = f"{found.name} {remark}" if remark else f"{found.name} holds nothing that was answered"
        if name.strip() in read_forgotten(self._project).erased:
            reason = f"the conversation {name.strip()} was erased"
        if reason:
            raise AmbientError(reason)
        return None

    def _forget(self, name: str, *, erase: bool = False) -> Shown | None:
        """It also reaches the conversations of hosts that are no longer read."""
        if part := self._part(name):
            return self._forget_part(part[0], erase=erase)
        named = list(self._named(name, of_any_host=True))
        if not named:
            return self._erase_again(name.strip()) if erase else None
        item = self._item(named[0], named[0].reading.documents)._replace(text="")
        if erase and not isinstance(named[0].source, RecordSource):
            raise AmbientError(f"{item.id} is yours and not a copy of ours; `forget` without --erase hides it")
        # Conversations of two hosts may have one name, which then stands for both.
        records = [record for found in named if found.name == item.id for record in _record_of(found)]
        with editing_forgotten(self._project) as forgotten:
            forgotten.add(item.id, is_erased=erase)
            for record in records:
                forgotten.add_conversation(record)
        if erase:
            erase_learned(self._store, item.id)
            finish_erasing(self._project)
        return item._replace(title="") if erase else item

    def _restore(self, name: str) -> Shown | None:
        found, part = next(self._named(name, of_any_host=True), None), self._part(name)
        if not (found or part) and name.strip() not in read_forgotten(self._project):
            return None
        item = self._item(found, found.reading.documents) if found else part[0] if part else self._gone(name.strip())
        with editing_forgotten(self._project) as forgotten:
            forgotten.remove(item.id)
        return item

    def still_holds(self, item: Item) -> bool:
        """Whether an item that was given earlier may be given again. All that it quotes must still be there to see."""
        allowed = Filter(self._project)
        if allowed.hides(item):
            return False
        for found in self._named(item.origin if item.details["source"] == CONVERSATION else item.id):
            documents = [one for one in found.reading.documents if not one.has_expired(self._project.today)]
            visible = [one for document in documents if (one := allowed.visible_part(found.name, document))]
            hidden = _words(map(_text_of, documents)) - _words(map(_text_of, visible))
            if visible and found.source.exists(found.id) and hidden.isdisjoint(_words([item.text])):
                return True
        return False

    def _part(self, name: str) -> tuple[Shown, Part] | None:
        """The quote or the remedy of that name. The item has no text yet, since the filter has not seen it."""
        conversation, id = split_name(name)
        for found in self._named(conversation) if id else ():
            for part in (part for record in _record_of(found) for part in parts_named(record, id)):
                day, path = date.fromtimestamp(part.time), found.source.path(found.id)
                return Shown(f"{found.name}:{id}", part.kind, one_line(part.text, 200), day, path, ""), part
        return None

    def _show_part(self, item: Shown, part: Part, allowed: Filter) -> Shown:
        conversation = split_name(item.id)[0]
        if allowed.is_forgotten(conversation) or allowed.is_part_forgotten(part.id):
            forgotten = conversation if allowed.is_forgotten(conversation) else item.id
            raise AmbientError(f"{forgotten} is forgotten; `restore` brings it back")
        passages = tuple(Passage(text, role="outcome", turn=part.turn) for text in (part.text, *part.context))
        left = allowed.visible_part(conversation, Document("", item.day, passages, time=part.time, family=conversation))
        if not left or left.passages[0].text != part.text:
            raise AmbientError(f"what {item.id} tells is in a memory or a conversation that is forgotten")
        whole = f"The whole conversation: `gptme-ambient show {conversation}`"
        return item._replace(text="\n\n".join([*(passage.text for passage in left.passages[1:]), whole]))

    def _forget_part(self, item: Shown, *, erase: bool) -> Shown:
        if erase:
            raise AmbientError(f"a {item.kind} cannot be erased alone; erase {split_name(item.id)[0]}, or forget it")
        with editing_forgotten(self._project) as forgotten:
            forgotten.add(item.id)
        return item

    def _erase_again(self, id: str) -> Shown | None:
        """Erasing twice is no mistake, since the first time may have been cut short."""
        if id not in read_forgotten(self._project):
            return None
        with editing_forgotten(self._project) as forgotten:
            if not (forgotten[id].is_erased or forgotten[id].turns):
                return None
            forgotten.add(id, is_erased=True)
        erase_learned(self._store, id)
        finish_erasing(self._project)
        return self._gone(id)._replace(kind=CONVERSATION)

    def _named(self, name: str, *, of_any_host: bool = False) -> Iterator[_Found]:
        """A conversation is found even if it gives no document, since its record still holds words."""
        project, sources = self._project, list(self._corpus.sources)
        hosts = HOST_NAMES if of_any_host else read_hosts(project)
        unread = (EpisodeSource(store) for store in record_stores(project, hosts))
        sources += [source for source in unread if source.key not in self._corpus.by_key]
        for source in sources:
            for id in source.find(name.strip()):
                reading = next(source.read([id]))
                if reading.documents or isinstance(source, RecordSource):
                    yield _Found(source, id, self._corpus.name_of(source, id), reading)

    def _item(self, found: _Found, documents: Sequence[Document]) -> Shown:
        title, day = (documents[0].title, documents[-1].day) if documents else ("", self._project.today)
        return Shown(found.name, found.source.kind, title, day, found.source.path(found.id), digest(documents))

    def _gone(self, name: str) -> Shown:
        return Shown(name, "", "", self._project.today, "", "")


def _memory_or_other(
    name: str, as_memory: Callable[[str], Memory], as_other: Callable[[str], Shown | None]
) -> Memory | Shown:
    try:
        return as_memory(name)
    except UnknownMemoryError:
        if other := as_other(name):
            return other
        raise


def _record_of(found: _Found) -> Iterator[Record]:
    """Nothing for another kind of source, or if neither the record nor the transcript can be read."""
    if isinstance(found.source, RecordSource):
        with suppress(UnreadableError):
            yield found.source.store.load(found.id)


def _text_of(document: Document) -> str:
    return " ".join([document.title, *(passage.text for passage in document.passages), *document.files])


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in re.findall(r"\w+", text)}
