"""Turning log entries back into what the agent was told, by looking up each item that they name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import groupby
from typing import NamedTuple

from ..errors import UnreadableError
from ..evidence.causes import cause_of, time_of
from ..evidence.log import LogEntry, day_of
from ..evidence.spans import checksum, find_excerpt
from ..history.asker import Asker
from ..history.records import Record
from ..history.titles import title_of
from ..hosts.steps import Step
from ..index.corpus import Corpus
from ..preflight.block import Handoff, render_handoffs
from ..preflight.scan import pending_handoffs
from ..preflight.surfaces import MAX_JOURNAL_DAYS
from ..sources.conversations import RecordSource
from ..sources.failures import error_tag
from ..text.quoting import counted, one_line
from .block import Excerpt, render_block
from .forgetting import Filter
from .logged import LoggedItem, quoted_text
from .moments.finder import FindingFinder
from .moments.rendering import render_findings
from .parts import split_name
from .recurring import RECENT_DAYS, problem_excerpt, recurring_problems, render_problems
from .remedies import Error, RemedyFinder, remedy_block
from .suggestions import suggesting

_CAUSE_CHARS = 200
_MAX_PROBLEMS_EXAMINED = 30
_MAX_ERRORS_TRIED = 5
_RENDERERS: dict[str, Callable[[Sequence[Excerpt]], str]] = {
    "notes": render_block,
    "problems": render_problems,
    "findings": render_findings,
    "remedy": lambda excerpts: remedy_block(excerpts[0]),
}


class PastDelivery(NamedTuple):
    entry: LogEntry
    cause: str
    """This is the prompt or the command in one line. It is empty if the conversation's record does not hold it."""
    text: str
    remarks: list[str]
    """These name what else was given, and cannot be shown as it was."""


class DeliveryLookup:
    """What has been forgotten, erased or deleted since a delivery is named, but not shown."""

    def __init__(self, documents: Corpus, history: Corpus) -> None:
        self._documents, self._history, self._project = documents, history, documents.project
        self._allowed = Filter(self._project)
        self._records: dict[tuple[str, str], Record | None] = {}
        self._pending: dict[date | None, dict[str, Handoff]] = {}

    def look_up(self, entry: LogEntry) -> PastDelivery:
        record = self._record_of(entry)
        step = cause_of(entry, record.steps) if record else None
        handoffs, remarks = self._handoffs(entry)
        if lines := entry.get("memory_lines"):
            remarks.insert(0, f"MEMORY.md came first, in {counted(lines, 'line')}. `context` prints it as it is now.")
        blocks = [handoffs]
        for block, items in groupby(entry["memories"], lambda item: item.get("block")):
            excerpts = []
            for item in items:
                if excerpt := self._excerpt(item, entry, record, step):
                    excerpts.append(excerpt)
                if not excerpt or checksum(quoted_text(excerpt)) != item["check"]:
                    remarks.append(self._remark(item, is_shown=bool(excerpt)))
            blocks += [_RENDERERS[block](excerpts)] if excerpts else []
        text = "\n\n".join(filter(None, blocks))
        text = suggesting(text) if text and entry.get("suggestion") else text
        return PastDelivery(entry, self._cause_in_words(step) if step else entry.get("task", ""), text, remarks)

    def _record_of(self, entry: LogEntry) -> Record | None:
        host, name = key = entry.get("host", "gptme"), entry.get("conversation") or entry["session"]
        if key not in self._records:
            self._records[key] = None
            for source in self._history.sources:
                if isinstance(source, RecordSource) and source.store.host.name == host:
                    with suppress(UnreadableError):
                        self._records[key] = next(map(source.store.load, source.find(name)), None)
        record = self._records[key]
        return None if record and self._allowed.is_forgotten(record.id) else record

    def _cause_in_words(self, step: Step) -> str:
        words = one_line(step.text if step.kind == "command" else title_of(step.text), _CAUSE_CHARS)
        return "" if self._allowed.tells_forgotten_fact(step.text, step.time) else words

    def _handoffs(self, entry: LogEntry) -> tuple[str, list[str]]:
        ids, total = entry.get("handoff_ids", ()), entry.get("handoffs", 0)
        found = [item for id in ids if (item := self._handoff(id, day_of(entry)))]
        block = render_handoffs(found, 0, day_of(entry), unlisted=total - len(ids))
        if settled := len(ids) - len(found):
            return block, [f"It also listed {counted(settled, 'handoff')}, settled or dismissed since."]
        return block, [f"It was told of {counted(total, 'pending handoff')}."] if total and not ids else []

    def _handoff(self, id: str, day: date) -> Handoff | None:
        """Look among those that are pending now, and then among those that have only become too old since that day."""
        for since in (None, day - timedelta(MAX_JOURNAL_DAYS)):
            if since not in self._pending:
                self._pending[since] = {item.id: item for item in pending_handoffs(self._project, since)}
            if id in self._pending[since]:
                return self._pending[since][id]
        return None

    def _excerpt(self, item: LoggedItem, entry: LogEntry, record: Record | None, step: Step | None) -> Excerpt | None:
        """Prefer an excerpt that is exactly what was given. A remedy may only be found in other words."""
        if item.get("block") not in _RENDERERS:
            return None
        if "spans" in item:
            return self._quotation(item)
        # Remedies and recaps depend on what was known at the time.
        asker = Asker()
        asker.until = time_of(entry) + 1
        if record:
            asker.key, asker.family = record.key, record.family
        allowed = Filter(self._project, asker)
        if item["block"] == "findings":
            found = FindingFinder(self._history, allowed).again([item["id"]], item.get("branch", "")).excerpts
        else:
            found = tuple(_remedies(RemedyFinder(self._documents, self._history, allowed), item, step))
        same = [excerpt for excerpt in found if excerpt.id == item["id"]]
        return max(same, key=lambda excerpt: checksum(quoted_text(excerpt)) == item["check"], default=None)

    def _quotation(self, item: LoggedItem) -> Excerpt | None:
        corpus = self._documents
        for source in corpus.sources if item["spans"] else ():
            for id in (
                (source.find(item["id"] or item["path"]) or source.find(item["path"]))
                if source.kind == item["source"]
                else ()
            ):
                name, reading = corpus.name_of(source, id), next(source.read([id]))
                left = filter(None, (self._allowed.left_of(name, document) for document in reading.documents))
                if found := find_excerpt(item["spans"], item["check"], left):
                    (heading, _, text), document = found[0].partition("\n"), found[1]
                    cautions = source.details(id, document).cautions[: item["cautions"]]
                    title = one_line(document.title, 200)
                    words = {"title": title, "heading": heading, "excerpt": text, "cautions": cautions}
                    return Excerpt.from_json(item | words)
        return None

    def _remark(self, item: LoggedItem, *, is_shown: bool) -> str:
        name = item.get("id") or item["path"]
        shown, (whole, part) = one_line(name, 400), split_name(name)
        if is_shown:
            return f"The wording of {shown} was somewhat different."
        if "block" not in item:
            return f"It was given {shown} (similarity: {item['similarity']:.2f}). This older entry lacks the passage."
        if self._allowed.is_forgotten(whole) or (part and self._allowed.is_part_forgotten(part)):
            return f"It was given {shown}, which has been forgotten since."
        return f"It was given {shown}, which has been changed or removed since."


def _remedies(finder: RemedyFinder, item: LoggedItem, step: Step | None) -> Iterator[Excerpt]:
    """Work out the remedies again. If the record lacks the failed command, earlier ones with its error stand in."""
    if item["block"] == "problems":
        since = date.fromtimestamp(finder.allowed.asker.until or 0) - timedelta(RECENT_DAYS)
        problems = recurring_problems(finder, "", since, _MAX_PROBLEMS_EXAMINED)
        yield from (problem_excerpt(finder, problem) for problem in problems)
        return
    met = finder.occurrences(error_tag(item["error"]), _MAX_ERRORS_TRIED)
    errors = [(step.text, step.error)] if step and step.error else []
    for command, statement in dict.fromkeys([*errors, *((one.failure.command, one.failure.error) for one in met)]):
        yield from finder.advise(Error(command, statement, item["error"])).excerpts
