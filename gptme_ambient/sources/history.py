"""A conversation as the small documents that are looked up while an agent works."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from ..history.findings import findings_of
from ..history.recaps import Recap, recaps_of
from ..history.records import Record
from ..language.languages import language_of
from .conversations import RecordSource
from .documents import Document, Passage
from .failures import failure_documents
from .history_documents import NOTABLE, branch_tag, conversation_tag, finding_tag, recap_tag

# Below these log-odds a passage is narration, which no match could make worth giving.
LEAST_WORTH = -4.0

_NOTABLE_WORTH = -2.4


class HistorySource(RecordSource):
    def documents(self, record: Record) -> Iterator[Document]:
        return history_documents(record)


def history_documents(record: Record) -> Iterator[Document]:
    yield from failure_documents(record)
    for recap in recaps_of(record):
        day, tags = date.fromtimestamp(recap.time), [recap_tag(recap.branch)]
        yield Document("", day, (), time=recap.time, family=record.family, tags=tags, data=recap._asdict())
    findings = [finding for finding in findings_of(record) if finding.worth >= LEAST_WORTH or finding.is_users]
    language = language_of(" ".join(finding.text for finding in findings))
    for finding in findings:
        tags = [conversation_tag(record.key), finding_tag(f"{record.id}:{finding.id}"), branch_tag(finding.branch)]
        yield Document(
            title=finding.subject,
            day=date.fromtimestamp(finding.time),
            passages=(Passage(finding.text, turn=finding.turn),),
            labels=f"{finding.command}\n{finding.error}".strip(),
            keywords=finding.lead,
            time=finding.time,
            family=record.family,
            tags=[*tags, NOTABLE] if finding.worth >= _NOTABLE_WORTH else tags,
            data=finding._replace(text="", subject="", command="", error="")._asdict(),
            language=language,
        )


def recap_in(document: Document) -> Recap:
    return Recap(**document.data)
