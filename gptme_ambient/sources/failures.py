"""A conversation's failed commands, and the forms of those that passed, as documents that are found by their tags."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from ..history.fitting import lost_path
from ..history.records import Record
from ..history.remedies import Failure, failures_of, forms_of
from ..history.shell import parse
from ..history.signatures import digest_of
from .documents import Document

REMEDIED = "remedied"
"""The tag of every failure that has a remedy."""
WRONG_FOLDER = "wrong-folder"
"""The tag of a failure in which a path was not found until the command was run in another folder."""

_MOST_FORMS = 600


def failure_documents(record: Record) -> Iterator[Document]:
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
