"""Which sources a project has."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from ..index.refreshing import Corpus
from ..memory.folders import memory_folders, root_index
from ..project import Project
from ..sources.documents import Reading, Source, Survey
from ..sources.notes import note_sources
from ..walk import find_any_case

CONVERSATION, COMMIT = "conversation", "commit"


class FailuresOnly(Source):
    """Conversations that are not recalled for a prompt still know what got past an error."""

    def __init__(self, inner: Source) -> None:
        super().__init__(inner.kind, f"failures of {inner.key}")
        self.inner = inner

    def survey(self) -> Survey:
        return self.inner.survey()

    def cursor(self) -> int:
        return self.inner.cursor()

    def path(self, id: str) -> str:
        return self.inner.path(id)

    def discard(self, ids: Sequence[str]) -> None:
        self.inner.discard(ids)

    def read(self, ids: Sequence[str]) -> Iterator[Reading]:
        for reading in self.inner.read(ids):
            failing = (document for document in reading.documents if document.failures)
            yield Reading(tuple(document._replace(passages=(), labels="", keywords="") for document in failing))


def corpus_of(project: Project) -> Corpus:
    settings = project.settings
    has_notes = any(find_any_case(project.workspace, name) for name in ("journal", "knowledge"))
    recalled: list[Source] = [*note_sources(project), *_memory_sources(project)]
    others: list[Source] = []
    recalls_talk = not has_notes if settings.conversations is None else settings.conversations
    if recalls_talk or (settings.on_failure and settings.conversations is None):
        from ..sources.conversations import conversation_sources

        for source in conversation_sources(project):
            (recalled if recalls_talk else others).append(source if recalls_talk else FailuresOnly(source))
    if not has_notes if settings.commits is None else settings.commits:
        from ..sources.commits import commit_source

        recalled += filter(None, [commit_source(project)])
    return Corpus(project, recalled, others)


def _memory_sources(project: Project) -> Iterator[Source]:
    folders, root = [folder for folder in memory_folders(project) if os.path.isdir(folder.path)], root_index(project)
    if folders or root:
        from ..sources.memories import MemorySource, RootIndexSource

        yield from (MemorySource(project, folder.path, folder.boundary, folder.origin) for folder in folders)
        if root:
            yield RootIndexSource(project, root)
