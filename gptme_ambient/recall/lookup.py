"""Showing, forgetting and erasing whatever a delivery names."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from ..errors import AmbientError
from ..history.forgotten import add_forgotten, read_forgotten, remove_forgotten
from ..history.leftovers import remove_quotations
from ..history.store import erase_turns, remove_record
from ..hosts.registry import HOST_NAMES
from ..index.corpus import Corpus
from ..index.writing import remove_index
from ..project import Project
from ..sources.conversations import RecordSource
from ..sources.digest import digest
from ..sources.documents import Document, Source
from ..sources.episodes import EpisodeSource
from .block import Excerpt
from .forgetting import Filter
from .history import read_hosts, record_stores


class Item(NamedTuple):
    """A conversation, a commit, a note or another source's document, made readable."""

    id: str
    kind: str
    title: str
    day: date
    path: str
    text: str


class Lookup:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._project = corpus, corpus.project

    def show(self, name: str) -> Item | None:
        is_hidden, allowed = False, Filter(self._project)
        for source, id, documents in self._named(name):
            short = self._corpus.name_of(source, id)
            if left := [one for document in documents if (one := allowed.left_of(short, document))]:
                return self._item(source, id, left)
            is_hidden = True
        if name in read_forgotten(self._project).erased:
            raise AmbientError(f"the conversation {name} was erased")
        if is_hidden:
            raise AmbientError(f"{name} is forgotten, or tells a memory that is; `restore` brings either back")
        return None

    def forget(self, name: str, *, erase: bool = False) -> Item | None:
        """Erasing also reaches the conversations of hosts that are no longer read."""
        for source, id, documents in self._named(name, of_any_host=erase):
            item = self._item(source, id, documents)._replace(text="")
            if not isinstance(source, RecordSource):
                if erase:
                    raise AmbientError(f"{item.id} is yours and not a copy of ours; `forget` without --erase hides it")
                add_forgotten(self._project, item.id)
                return item
            turns = [turn.id for turn in source.store.load(id).turns() if turn.id]
            add_forgotten(self._project, item.id, turns, is_erased=erase)
            remove_quotations(self._project, item.id)
            if erase:
                remove_record(self._project, id)
                erase_turns(self._project, frozenset(turns))
                remove_cached_text(self._project, [source.key])
            return item._replace(title="") if erase else item
        return None

    def restore(self, name: str) -> Item | None:
        found = next((self._item(*named) for named in self._named(name)), None)
        if found is None and name in read_forgotten(self._project).ids:  # It is gone, or erased.
            found = Item(name, "", "", self._project.today, "", "")
        if found:
            remove_forgotten(self._project, found.id)
        return found

    def still_holds(self, excerpt: Excerpt) -> bool:
        """Whether an excerpt that was recalled earlier may be given again."""
        allowed = Filter(self._project)
        for source, id, documents in self._named(excerpt.id or excerpt.path):
            name = self._corpus.name_of(source, id)
            same = [document for document in documents if document.day == excerpt.date] or documents
            is_left = any(allowed.left_of(name, document) for document in same)
            return is_left and not (
                (documents[0].family or excerpt.age)
                and allowed.tells_forgotten_fact(excerpt.excerpt, documents[0].time)
            )
        return False

    def _named(self, name: str, *, of_any_host: bool = False) -> Iterator[tuple[Source, str, Sequence[Document]]]:
        project, sources = self._project, list(self._corpus.sources)
        hosts = HOST_NAMES if of_any_host else read_hosts(project)
        unread = (EpisodeSource(store) for store in record_stores(project, hosts))
        sources += [source for source in unread if source.key not in self._corpus.by_key]
        for source in sources:
            for id in source.find(name.strip()):
                if documents := next(source.read([id])).documents:
                    yield source, id, documents

    def _item(self, source: Source, id: str, documents: Sequence[Document]) -> Item:
        name, day = self._corpus.name_of(source, id), documents[-1].day
        return Item(name, source.kind, documents[0].title, day, source.path(id), digest(documents))


def remove_cached_text(project: Project, source_keys: Collection[str]) -> None:
    """Remove each checkout's indexes that hold one of these sources. They are built again when they are needed."""
    for top in {project.shared_cache_folder, project.cache_folder}:
        for state in list(top.rglob("state.json")):
            if any(state.with_name(f"{key}.json").exists() for key in source_keys):
                remove_index(state.parent)
        for derived in list(top.rglob("sklearn.npz")):
            derived.unlink(missing_ok=True)
