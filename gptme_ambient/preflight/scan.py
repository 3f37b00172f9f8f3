"""Scanning the surfaces for what is pending."""

from __future__ import annotations

import os
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from ..errors import AmbientError
from ..project import Project
from ..sources.journal import day_modified
from ..sources.tasks import USUAL_PRIORITY, is_dormant, now_on, priority_of
from ..text.hashing import sha256_hex
from ..text.quoting import one_line
from .block import Handoff
from .cache import SummaryCache
from .dismissals import add_dismissal, without_dismissed
from .mail import ReplyStatus, ReplyTracker
from .summaries import MAX_TEXT_CHARS, Envelope, FileSummary, ReplyRequest
from .surfaces import SURFACES, Surface, files_of, shown_path, window_of


class _Candidate(NamedTuple):
    urgency: tuple[int, bool, int, date, str, int]
    """Items are sorted by this. Of two that are alike, the one that has waited longer comes first."""
    item: Handoff
    wording: str
    is_settled: bool


def pending_handoffs(
    project: Project, since: date | None = None, last_session: date | None = None, *, is_session: bool = False
) -> list[Handoff]:
    """List the pending items, the most pressing first. `since` replaces every surface's own window.

    Only a session's opening stores that a dismissed journal line was seen again.
    """
    summaries = SummaryCache(project)

    def journal_since(day: date) -> list[Handoff]:
        scanner = _Scanner(project, summaries, day, None)
        return [one.item for surface in SURFACES if surface.name == "journal" for one in scanner.scan(surface)]

    items: dict[str, Handoff] = {}
    found = _Scanner(project, summaries, since, last_session).open_items()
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
        self._ticked: dict[str, date] = {}
        """This maps an id to the last day on which a journal ticked that line off."""

    def open_items(self) -> list[Handoff]:
        """List the open items, including every copy of a line that was carried forward."""
        found = [one for surface in SURFACES for one in self.scan(surface)]
        in_tasks = {one.wording for one in found if one.item.surface == "tasks" and not one.is_settled}
        in_any_task = {one.wording for one in found if one.item.surface == "tasks"}
        items = []
        for _, item, wording, is_settled in sorted(found):
            is_copy = item.surface == "queue" and wording in (in_any_task if "generated" in item.path else in_tasks)
            if not (is_settled or is_copy or self._ticked.get(item.id, date.min) > item.date):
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
            if not day:
                is_dated = summary.day and surface.name != "queue"
                day = date.fromordinal(summary.day) if is_dated else day_modified(status)
            if reach and (day if surface.days else max(day, day_modified(status))) < reach:
                continue
            for identifier in summary.ticked:
                self._ticked[identifier] = max(day, self._ticked.get(identifier, day))
            if summary.envelope:
                is_recent = not since or day >= since
                requests = self._owed_by_mail(surface, path, summary.envelope, summary.requests, is_recent)
                summary = summary._replace(requests=requests)
            if summary.requests:
                yield from self._candidates(surface, shown_path(self._project, path), day, summary)

    def _candidates(self, surface: Surface, shown: str, day: date, summary: FileSummary) -> Iterator[_Candidate]:
        is_settled = surface.name in ("tasks", "dispatch") and is_dormant(
            summary.task_fields, self._project.today, self._now
        )
        priority = priority_of(summary.task_fields) if surface.name == "tasks" else USUAL_PRIORITY
        for request in summary.requests:
            urgency = (priority, not request.is_explicit, SURFACES.index(surface), day, shown, request.line)
            item = Handoff(request.id, shown, request.line, request.text, surface.name, day)
            yield _Candidate(urgency, item, request.wording, is_settled)

    def _owed_by_mail(
        self, surface: Surface, path: str, envelope: Envelope, requests: list[ReplyRequest], is_recent: bool
    ) -> list[ReplyRequest]:
        if surface.name == "email":
            status = self._replies.status_of_email(path, envelope)
        else:
            status = self._replies.status_of_message(path, envelope, may_expire=not self._since)
        if status is not ReplyStatus.AWAITS_REPLY:
            return requests if status is ReplyStatus.UNKNOWN and is_recent else []
        # The clearest request represents the message, so that its id is the same whether or not the agent's name is
        # set.
        clearest = sorted(requests, key=lambda request: (not request.is_explicit, not request.is_reply))
        return clearest[:1] or [_whole_message(shown_path(self._project, path), envelope)]


def _whole_message(shown: str, envelope: Envelope) -> ReplyRequest:

    text = one_line(f"Unanswered, from {envelope.sender}: {envelope.subject or '(no subject)'}", MAX_TEXT_CHARS)
    return ReplyRequest(sha256_hex(os.fsencode(shown))[:8], envelope.subject_line, text, "", False, True)
