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
from ..text.quoting import one_line
from .block import Handoff
from .cache import Readings
from .dismissals import add_dismissal, without_dismissed
from .mail import Mailroom, Standing
from .records import MAX_TEXT_CHARS, Envelope, Reading, Request
from .surfaces import SURFACES, Surface, files_of, shown_path, window_of


class _Found(NamedTuple):
    urgency: tuple[int, bool, int, date, str, int]
    """Of two that are alike, the one that has waited longer comes first."""
    item: Handoff
    wording: str
    is_settled: bool


def pending_handoffs(
    project: Project, since: date | None = None, last_session: date | None = None, *, is_session: bool = False
) -> list[Handoff]:
    """The most pressing first. `since` replaces every surface's own window.

    Only a session's opening records that a dismissed journal line was seen again.
    """
    readings = Readings(project)

    def journal_since(day: date) -> list[Handoff]:
        scanner = _Scanner(project, readings, day, None)
        return [one.item for surface in SURFACES if surface.name == "journal" for one in scanner.scan(surface)]

    items: dict[str, Handoff] = {}
    found = _Scanner(project, readings, since, last_session).open_items()
    for item in without_dismissed(project, found, journal_since, is_session=is_session):
        items.setdefault(item.id, item)
    readings.save()
    return list(items.values())


def dismiss(project: Project, identifier: str) -> Handoff:
    readings = Readings(project)
    for since in (None, date.min):  # the wide scan is for an item that `--since` showed
        for item in _Scanner(project, readings, since, None).open_items():
            if item.id == identifier:
                add_dismissal(project, item)
                return item
    raise AmbientError(f"nothing pending has the id {one_line(identifier, 20)!r}; `preflight` lists the ids")


class _Scanner:
    def __init__(self, project: Project, readings: Readings, since: date | None, last_session: date | None) -> None:
        self._project, self._readings, self._since, self._last_session = project, readings, since, last_session
        self._now = now_on(project.today)
        self._mailroom = Mailroom(project, readings, self._now)
        self._seen: set[str] = set()
        self._ticked: dict[str, date] = {}
        """By id, the last day on which a journal ticked that line off."""

    def open_items(self) -> list[Handoff]:
        """With every copy of a line that was carried forward."""
        found = [one for surface in SURFACES for one in self.scan(surface)]
        in_tasks = {one.wording for one in found if one.item.surface == "tasks" and not one.is_settled}
        in_any_task = {one.wording for one in found if one.item.surface == "tasks"}
        items = []
        for _, item, wording, is_settled in sorted(found):
            is_copy = item.surface == "queue" and wording in (in_any_task if "generated" in item.path else in_tasks)
            if not (is_settled or is_copy or self._ticked.get(item.id, date.min) > item.date):
                items.append(item)
        return items

    def scan(self, surface: Surface) -> Iterator[_Found]:
        since = reach = self._since or window_of(surface, self._project.today, self._last_session)
        if surface.is_mail and not self._since:
            reach = self._mailroom.window_of(surface, since)
        for path, day, status in files_of(self._project, surface, reach, {}):
            if path in self._seen or (reach and day and day < reach):
                continue
            self._seen.add(path)
            if not (reading := self._readings.of_file(surface, path, status)):
                continue
            # A queue is rewritten in place, so a date in its header says little.
            if not day:
                is_dated = reading.day and surface.name != "queue"
                day = date.fromordinal(reading.day) if is_dated else day_modified(status)
            if reach and (day if surface.days else max(day, day_modified(status))) < reach:
                continue
            for identifier in reading.ticked:
                self._ticked[identifier] = max(day, self._ticked.get(identifier, day))
            if reading.envelope:
                is_recent = not since or day >= since
                requests = self._owed_by_mail(surface, path, reading.envelope, reading.requests, is_recent)
                reading = reading._replace(requests=requests)
            if reading.requests:
                yield from self._found(surface, shown_path(self._project, path), day, reading)

    def _found(self, surface: Surface, shown: str, day: date, reading: Reading) -> Iterator[_Found]:
        is_settled = surface.name in ("tasks", "dispatch") and is_dormant(
            reading.standing, self._project.today, self._now
        )
        priority = priority_of(reading.standing) if surface.name == "tasks" else USUAL_PRIORITY
        for request in reading.requests:
            urgency = (priority, not request.is_explicit, SURFACES.index(surface), day, shown, request.line)
            item = Handoff(request.id, shown, request.line, request.text, surface.name, day)
            yield _Found(urgency, item, request.wording, is_settled)

    def _owed_by_mail(
        self, surface: Surface, path: str, envelope: Envelope, requests: list[Request], is_recent: bool
    ) -> list[Request]:
        if surface.name == "email":
            standing = self._mailroom.standing_of_email(path, envelope)
        else:
            standing = self._mailroom.standing_of_message(path, envelope, may_lapse=not self._since)
        if standing is not Standing.AWAITS_REPLY:
            return requests if standing is Standing.UNKNOWN and is_recent else []
        # Its plainest request stands for it, so that one dismissal holds whether or not the agent is known.
        plainest = sorted(requests, key=lambda request: (not request.is_explicit, not request.is_reply))
        return plainest[:1] or [_whole_message(shown_path(self._project, path), envelope)]


def _whole_message(shown: str, envelope: Envelope) -> Request:
    from hashlib import sha256

    text = one_line(f"Unanswered, from {envelope.sender}: {envelope.subject or '(no subject)'}", MAX_TEXT_CHARS)
    return Request(sha256(os.fsencode(shown)).hexdigest()[:8], envelope.subject_line, text, "", False, True)
