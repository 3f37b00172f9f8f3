"""Scanning the surfaces for what is pending."""

import os
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from ..errors import AmbientError
from ..evidence.log import last_session_day
from ..index.sources.tasks import USUAL_PRIORITY, is_dormant, now_on, priority_of
from ..project import Project
from ..text.dates import day_modified
from ..text.hashing import sha256_hex
from ..text.quoting import one_line
from .block import Handoff
from .cache import SummaryCache
from .dismissals import add_dismissal, read_dismissals, without_dismissed
from .envelope import Envelope
from .line_dates import LineDates
from .mail import ReplyStatus, ReplyTracker
from .reading import MAX_TEXT_CHARS, FileSummary, ReplyRequest
from .surfaces import SURFACES, Surface, files_of, shown_path, window_of


class _Candidate(NamedTuple):
    urgency: tuple[int, bool, int, date, str, int]
    """Items are sorted by this. Of two that are alike, the one that has waited longer comes first."""
    item: Handoff
    request: ReplyRequest
    is_settled: bool


def pending_handoffs(project: Project, since: date | None = None, *, is_session: bool = False) -> list[Handoff]:
    """List the pending items, the most pressing first. `since` replaces every surface's own window.

    Only a session's opening stores that a dismissed journal line was seen again.
    """
    summaries = SummaryCache(project)

    def journal_since(day: date) -> list[Handoff]:
        scanner = _Scanner(project, summaries, day, None)
        return [one.item for surface in SURFACES if surface.name == "journal" for one in scanner.scan(surface)]

    items: dict[str, Handoff] = {}
    found = _Scanner(project, summaries, since, last_session_day(project)).open_items()
    for item in without_dismissed(project, found, journal_since, is_session=is_session):
        items.setdefault(item.id, item)
    summaries.save()
    return list(items.values())


def dismiss(project: Project, identifier: str) -> Handoff:
    summaries = SummaryCache(project)
    for since in (None, date.min):  # The second scan finds an old item that `--since` showed.
        for item in _Scanner(project, summaries, since, None).open_items():
            if item.id == identifier:
                add_dismissal(project, item)
                return item
    raise AmbientError(f"nothing pending has the id {one_line(identifier, 20)!r}; `preflight` lists the ids")


class _Scanner:
    def __init__(
        self, project: Project, summaries: SummaryCache, since: date | None, last_session: date | None
    ) -> None:
        self._project, self._summaries, self._since, self._last_session = project, summaries, since, last_session
        self._now = now_on(project.today)
        self._replies = ReplyTracker(project, summaries, self._now)
        self._seen: set[str] = set()
        self._line_dates, self._dismissed = LineDates(project, summaries), read_dismissals(project)
        self._ticked: dict[str, dict[str, date]] = {}
        """This maps a plain id and the references to the last day on which a journal ticked that line off."""

    def open_items(self) -> list[Handoff]:
        """List the open items, including every copy of a line that was carried forward."""
        found = [one for surface in SURFACES for one in self.scan(surface)]
        in_tasks: dict[str, list[_Candidate]] = {}
        for one in found:
            if one.item.surface == "tasks":
                in_tasks.setdefault(one.request.wording, []).append(one)
        with_references = {one.request.plain_id for one in found if one.request.references}
        items = []
        for _, item, request, is_settled in sorted(found):
            is_copy = item.surface == "queue" and any(
                _may_be_same(request.references, task.request.references)
                for task in in_tasks.get(request.wording, ())
                if "generated" in item.path or not task.is_settled
            )
            # The line was carried forward without the heading that said what it is about.
            is_copy |= item.surface == "journal" and not request.references and request.plain_id in with_references
            is_ticked = any(
                day > item.date and _may_be_same(request.references, references)
                for references, day in self._ticked.get(request.plain_id, {}).items()
            )
            if not (is_settled or is_copy or is_ticked):
                items.append(item)
        return items

    def scan(self, surface: Surface) -> Iterator[_Candidate]:
        since = reach = self._since or window_of(surface, self._project.today, self._last_session)
        if surface.is_mail and not self._since:
            reach = self._replies.window_of(surface, since)
        for path, day, status in files_of(self._project, surface, reach, {}):
            if path in self._seen or (reach and day and day < reach):
                continue
            self._seen.add(path)
            if not (summary := self._summaries.of_file(surface, path, status)):
                continue
            # A queue is rewritten in place, so a date in its header says little.
            if not day and summary.day and surface.name != "queue":
                day = date.fromordinal(summary.day)
            is_dated, day = bool(day), day or day_modified(path)
            if reach and (day if surface.days else max(day, day_modified(path))) < reach:
                continue
            for identifier, references in summary.ticked:
                days = self._ticked.setdefault(identifier, {})
                days[references] = max(day, days.get(references, day))
            if summary.envelope:
                is_recent = not since or day >= since
                requests = self._owed_by_mail(surface, path, summary.envelope, summary.requests, is_recent)
                summary = summary._replace(requests=requests)
            if summary.requests:
                for one in self._candidates(surface, path, day, summary, None if is_dated else status):
                    if not (surface.days and reach and one.item.date < reach):
                        yield one

    def _candidates(
        self, surface: Surface, path: str, file_day: date, summary: FileSummary, undated: os.stat_result | None
    ) -> Iterator[_Candidate]:
        """`undated` is the file's status if neither its path nor its header gives a date."""
        is_settled = surface.name in ("tasks", "dispatch") and is_dormant(summary.task_fields, self._now)
        priority = priority_of(summary.task_fields) if surface.name == "tasks" else USUAL_PRIORITY
        shown, numbers = shown_path(self._project, path), [request.line for request in summary.requests]
        committed = self._line_dates.of_lines(path, undated, numbers) if undated and not is_settled else {}
        for request in summary.requests:
            day = min(file_day, committed.get(request.line, file_day))
            # A dismissal holds whichever id the request had then. Stored dismissals may have the plain one.
            id = next((id for id in (request.context_id, request.plain_id) if id in self._dismissed), request.id)
            urgency = (priority, not request.is_explicit, SURFACES.index(surface), day, shown, request.line)
            item = Handoff(id, shown, request.line, request.text, surface.name, day, request.context)
            yield _Candidate(urgency, item, request, is_settled)

    def _owed_by_mail(
        self, surface: Surface, path: str, envelope: Envelope, requests: list[ReplyRequest], is_recent: bool
    ) -> list[ReplyRequest]:
        if surface.name == "email":
            status = self._replies.status_of_email(path, envelope)
        else:
            status = self._replies.status_of_message(path, envelope, may_expire=not self._since)
        if status is not ReplyStatus.AWAITS_REPLY:
            return requests if status is ReplyStatus.UNKNOWN and is_recent else []
        # The clearest request represents the message, so its id does not depend on whether the agent is named.
        clearest = sorted(requests, key=lambda request: (not request.is_explicit, not request.is_reply))
        return clearest[:1] or [_whole_message(shown_path(self._project, path), envelope)]


def _may_be_same(references: str, others: str) -> bool:
    return not (references and others) or not set(references.split()).isdisjoint(others.split())


def _whole_message(shown: str, envelope: Envelope) -> ReplyRequest:
    text = one_line(f"Unanswered, from {envelope.sender}: {envelope.subject or '(no subject)'}", MAX_TEXT_CHARS)
    return ReplyRequest(sha256_hex(os.fsencode(shown))[:8], envelope.subject_line, text, "", False, True)
