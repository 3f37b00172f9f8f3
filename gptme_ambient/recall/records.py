"""Conversations and commits by the ids that excerpts give."""

from __future__ import annotations

import os
import re
from datetime import date
from typing import NamedTuple

from ..index.refreshing import Corpus
from ..sources.conversations.digest import digest
from ..sources.documents import Source
from .corpus import COMMIT, CONVERSATION, FailuresOnly
from .forgetting import Forgetting, conversation_id


class Record(NamedTuple):
    """A conversation or a commit, made readable."""

    id: str
    kind: str
    title: str
    day: date
    path: str
    text: str


def find_record(corpus: Corpus, name: str, *, with_forgotten: bool = False) -> Record | None:
    """By its id, its transcript's path or name, or a commit's hash."""
    name = name.strip()
    for source in (source.inner if isinstance(source, FailuresOnly) else source for source in corpus.everything):
        if source.kind in (CONVERSATION, COMMIT):
            for id in _matches(source, name):
                path, documents = source.path(id), next(source.read([id])).documents
                if source.kind == CONVERSATION and not with_forgotten:
                    forgetting = Forgetting(corpus.project)
                    left = () if forgetting.covers(path) else map(forgetting.what_is_left, documents)
                    documents = tuple(filter(None, left))
                if documents:
                    shown_as = conversation_id(path) if source.kind == CONVERSATION else path
                    return Record(shown_as, source.kind, documents[0].title, documents[-1].day, path, digest(documents))
    return None


def _matches(source: Source, name: str) -> list[str]:
    if source.kind == COMMIT:
        start = name.removeprefix("commit:").lower()
        is_hash = re.fullmatch(r"[0-9a-f]{7,64}", start)
        return [id for id in source.survey().stamps if id.startswith(start) or start.startswith(id)] if is_hash else []
    wanted = os.path.normpath(name)
    return [
        id
        for id in source.survey().stamps
        if conversation_id(path := source.path(id)) in (name, conversation_id(name))
        and (os.sep not in wanted or path.endswith(wanted.lstrip("~")))
    ]
