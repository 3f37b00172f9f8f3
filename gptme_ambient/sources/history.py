"""A conversation as the small documents that are looked up while an agent works."""

from __future__ import annotations

from collections.abc import Iterator

from ..history.records import Record
from .conversations import RecordSource
from .documents import Document
from .failures import failure_documents


class HistorySource(RecordSource):
    def documents(self, record: Record) -> Iterator[Document]:
        yield from failure_documents(record)
