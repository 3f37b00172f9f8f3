"""A conversation's failed commands, as documents that are found by their tags."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from ..history.records import Record
from ..history.remedies import Failure, Remedy, failures_of
from .documents import Document

REMEDIED = "remedied"
"""The tag of every failure that has a remedy."""


def failure_documents(record: Record) -> Iterator[Document]:
    for failure in failures_of(record):
        tags = [error_tag(failure.signature), REMEDIED] if failure.remedy else [error_tag(failure.signature)]
        day, data = date.fromtimestamp(failure.time), failure._asdict()
        yield Document("", day, (), time=failure.time, family=record.family, tags=tags, data=data)


def error_tag(signature: str) -> str:
    return f"error:{signature}"


def failure_in(document: Document) -> Failure:
    failure = Failure(**document.data)
    return failure._replace(remedy=failure.remedy and Remedy(*failure.remedy))
