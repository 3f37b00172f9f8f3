"""The index of what earlier conversations met, whose documents are found by their tags. All checkouts share it."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from ..history.recaps import recap_tag, recaps_of
from ..history.records import Record
from ..history.stores import record_stores
from ..index.corpus import Corpus
from ..index.freshness import Freshness
from ..index.sources.conversations import RecordSource
from ..index.sources.documents import Document
from ..project import Project
from ..text.hashing import digest_of
from ..text.shell import parse
from .explanations import EXPLAINED, explanations_of
from .failures import Failure, failures_of, forms_of
from .matching import lost_path

REMEDIED = "remedied"
"""The tag of every failure that has a remedy."""
WRONG_FOLDER = "wrong-folder"
"""The tag of a failure in which a path was not found until the command was run in another folder."""

_MOST_FORMS = 600


class HistorySource(RecordSource):
    def documents(self, record: Record) -> Iterator[Document]:
        yield from _failure_documents(record)
        for explanation in explanations_of(record):
            yield _document(record, explanation.time, [EXPLAINED], explanation._asdict())
        for recap in recaps_of(record):
            yield _document(record, recap.time, [recap_tag(recap.branch)], recap._asdict())


def history_corpus(project: Project, freshness: Freshness | None = None, current: str = "") -> Corpus:
    """`current` is the key of the conversation that is asking, if one is."""
    sources = [HistorySource(store, current) for store in record_stores(project)]
    return Corpus(project, project.shared_cache_folder / "history", sources, freshness or Freshness())


def _failure_documents(record: Record) -> Iterator[Document]:
    for failure in failures_of(record):
        tags, remedy = [error_tag(failure.signature)], failure.remedy
        if remedy:
            tags.append(REMEDIED)
        if remedy and remedy.folder and not remedy.change and lost_path(failure.command, failure.error):
            tags.append(WRONG_FOLDER)
        yield _document(record, failure.time, tags, failure._asdict())
    if forms := _passing_forms(record):
        yield _document(record, max(forms.values()), [passed_tag(form) for form in list(forms)[-_MOST_FORMS:]], {})


def error_tag(signature: str) -> str:
    return f"error:{signature}"


def passed_tag(form: str) -> str:
    """The tag of a conversation in which a command of that form passed when it was last run."""
    return f"passed:{digest_of(form)}"


def failure_in(document: Document) -> Failure:
    return Failure.from_json(document.data)


def _document(record: Record, time: float, tags: list[str], data: dict[str, object]) -> Document:
    return Document("", date.fromtimestamp(time), (), time=time, family=record.family, tags=tags, data=data)


def _passing_forms(record: Record) -> dict[str, float]:
    """Each with the time at which it last passed."""
    forms: dict[str, float] = {}
    for step in record.steps:
        if step.result not in ("passed", "failed"):
            continue
        for part in parse(step.text):
            for form in forms_of(part):
                if step.result == "failed":
                    forms.pop(form, None)
                elif not part.is_muted:
                    forms[form] = step.time
    return forms
