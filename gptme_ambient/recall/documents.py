"""The corpus that prompts and searches are answered from: notes, memories, conversations and commits."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..history.stores import record_stores
from ..index.corpus import Corpus
from ..index.freshness import Freshness
from ..index.sources.commits import commit_source, recalls_commits
from ..index.sources.conversations import recalls_conversations
from ..index.sources.documents import Details, Document, Source
from ..index.sources.memories import MemorySource, RootIndexSource
from ..index.sources.notes import note_sources
from ..memory.advice import missing_files
from ..memory.folders import memory_folders, root_index
from ..project import Project
from ..text.quoting import describe_age
from .episodes import EpisodeSource

INDEX_NAME = "index"


def documents_corpus(project: Project, freshness: Freshness | None = None, current: str = "") -> Corpus:
    """`current` is the key of the conversation that is asking, if one is."""
    sources: list[Source] = [*note_sources(project), *memory_sources(project)]
    if recalls_conversations(project):
        sources += (EpisodeSource(store, current) for store in record_stores(project))
    if recalls_commits(project):
        sources += filter(None, [commit_source(project)])
    return Corpus(project, project.cache_folder / INDEX_NAME, sources, freshness or Freshness())


class _MemoryFolder(MemorySource):
    def details(self, id: str, document: Document) -> Details:
        """A memory may be out of date, so give its age and the files that it names and that are now gone."""
        age = describe_age(document.day, self.project.today)
        missing = missing_files("\n".join(document.texts("")), self.project, Path(self.path(id)).parent)
        return Details(
            ("saved today" if age == "today" else age) + ("" if self.origin == "ambient" else f", from {self.origin}"),
            tuple(f"names `{file}`, which no longer exists" for file in missing[:2]),
        )


class _RootIndex(_MemoryFolder, RootIndexSource):
    pass


def memory_sources(project: Project, *, with_shared: bool = True) -> Iterator[Source]:
    for folder in memory_folders(project):
        if os.path.isdir(folder.path) and (with_shared or not folder.is_shared):
            yield _MemoryFolder(project, folder.path, folder.boundary, folder.origin)
    if root := root_index(project):
        yield _RootIndex(project, root)
