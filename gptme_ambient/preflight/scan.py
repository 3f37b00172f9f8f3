"""Scanning the surfaces for what is pending."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from hashlib import sha256
from itertools import takewhile
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..settings import Project
from ..sources.note import day_modified
from ..sources.tasks import USUAL_PRIORITY, is_dormant, priority_of
from ..text.dates import date_in_header
from ..text.decoding import decode, normalise, read_bytes
from ..text.echo import without_echo
from ..text.quoting import one_line
from ..text.secrets import redact
from ..text.values import Fields
from .block import Handoff
from .dismissals import add_dismissal, without_dismissed
from .lines import Line, open_lines
from .mail import Answers, is_automatic, is_outgoing
from .people import known_people
from .surfaces import SURFACES, Surface, files_of, window_of
from .wording import CUE, find_request, plain

MAX_TEXT_CHARS = 200

_CUES = (b"reply", b"respon", b"follow", b"back to")
_MARKER_CUES = (b"todo", b"to-do", b"pending")
_NEXT_ACTION = re.compile(r"(?i)next[_ -]action[ \t]*[:=][ \t]*(?:[>|][+-]?[ \t]*$)?")
_TICKED_LINE = re.compile(r"(?m)^[ \t]*[-*+] \[[xX]\].*")
_WRAPPED = re.compile(r"[ \t]+[^\W\d][^:]*$")
_BULLET = re.compile(r"^\s*(?:(?:[-*+•]|\d{1,9}[.)])\s+)?(?:\[.\]\s*)?(?:next_action\s*[:=]\s*)?")


class _Found(NamedTuple):
    item: Handoff
    wording: str
    """The request's words alone, by which a queue's copy is known."""
    urgency: tuple[int, bool]
    is_settled: bool


def pending_handoffs(project: Project, since: date | None = None, last_session: date | None = None) -> list[Handoff]:
    """The most pressing first. `since` replaces every surface's own window."""
    items: dict[str, Handoff] = {}
    for item in without_dismissed(project, _open_items(project, since, last_session)):
        items.setdefault(item.id, item)
    return list(items.values())


def dismiss(project: Project, identifier: str) -> Handoff:
    for since in (None, date.min):  # the wide scan is for an item that `--since` showed
        for item in _open_items(project, since, None):
            if item.id == identifier:
                add_dismissal(project, item)
                return item
    raise AmbientError(f"nothing pending has the id {one_line(identifier, 20)!r}; `preflight` lists the ids")


def _open_items(project: Project, since: date | None, last_session: date | None) -> list[Handoff]:
    """With every copy of a line that was carried forward."""
    scanner = _Scanner(project)
    found = [
        one
        for surface in SURFACES
        for one in scanner.scan(surface, since or window_of(surface, project.today, last_session))
    ]
    in_tasks = {one.wording for one in found if one.item.surface == "tasks" and not one.is_settled}
    in_any_task = {one.wording for one in found if one.item.surface == "tasks"}
    order = [surface.name for surface in SURFACES]
    items = []
    # Of two that are alike, the one that has waited longer comes first.
    for one in sorted(found, key=lambda f: (f.urgency, order.index(f.item.surface), f.item.date, f.item[1:3])):
        originals = in_any_task if "generated" in one.item.path else in_tasks
        is_ticked_since = scanner.ticked.get(one.item.id, date.min) > one.item.date
        if not (one.is_settled or is_ticked_since or (one.item.surface == "queue" and one.wording in originals)):
            items.append(one.item)
    return items


class _Scanner:
    def __init__(self, project: Project) -> None:
        self._project, self._answers = project, Answers(project.workspace)
        self._seen: set[str] = set()
        self.ticked: dict[str, date] = {}
        """By id, the last day on which a journal ticked that line off."""

    @cached_property
    def _people(self) -> frozenset[str]:
        return known_people(self._project)

    def scan(self, surface: Surface, since: date | None) -> Iterator[_Found]:
        for path, day in files_of(self._project, surface, since, {}):
            if path in self._seen or (since and day and day < since):
                continue
            self._seen.add(path)
            try:
                data = read_bytes(path)
                if _may_hold_request(data, surface):
                    yield from self._scan_text(surface, path, normalise(decode(data)), day, since)
            except UnreadableError:
                continue

    def _scan_text(
        self, surface: Surface, path: str, text: str, day: date | None, since: date | None
    ) -> Iterator[_Found]:
        is_mail = surface.is_mail
        fields, body = surface.split(text)
        # A queue is rewritten in place, so a date in its header says little.
        day = day or (surface.name != "queue" and date_in_header(fields)) or day_modified(path)
        if since and (day if surface.days else max(day, day_modified(path))) < since:
            return
        if surface.name == "journal":
            self._note_ticks(surface, path, body, day)
        head = text[: len(text) - len(body)]
        lines = [] if is_mail else list(_next_action(head))
        offset = head.count("\n")
        lines += [
            line._replace(number=line.number + offset) for line in open_lines(without_echo(body), CUE, is_mail=is_mail)
        ]
        imperatives = surface.imperatives and not (is_mail and (is_outgoing(path) or is_automatic(fields)))
        requests = [
            (line.number, *found)
            for line in lines
            if (found := find_request(line.text, line.before, self._people, imperatives=imperatives))
        ]
        if not requests:
            return
        shown, written, redacted = self._project.shown(path), text.split("\n"), redact(text).split("\n")
        is_settled = self._is_settled(surface, path, fields)
        priority = priority_of(fields) if surface.name == "tasks" else USUAL_PRIORITY
        for number, request, is_explicit in requests:
            identifier = _identify(surface, shown, written[number], request)
            whole = " ".join([redacted[number], *takewhile(_WRAPPED.match, redacted[number + 1 : number + 4])])
            item = Handoff(identifier, shown, number + 1, _shown_text(whole, request), surface.name, day)
            yield _Found(item, _wording(request), (priority, not is_explicit), is_settled)

    def _note_ticks(self, surface: Surface, path: str, body: str, day: date) -> None:
        for line in filter(CUE.search, _TICKED_LINE.findall(body)):
            identifier = _identify(surface, path, line, "")
            self.ticked[identifier] = max(day, self.ticked.get(identifier, day))

    def _is_settled(self, surface: Surface, path: str, fields: Fields) -> bool:
        if surface.name == "email":
            return self._answers.settles_email(path, fields)
        if surface.name == "messages":
            return self._answers.settles_message(path, fields)
        return surface.name in ("tasks", "dispatch") and is_dormant(fields, self._project.today)


def _may_hold_request(data: bytes, surface: Surface) -> bool:
    """A test on the bytes, which spares most files from being decoded and parsed."""
    if b"\0" in data:  # UTF-16
        return True
    lowered = data.lower()
    is_marked = surface.imperatives or b"NEED" in data or any(map(lowered.__contains__, _MARKER_CUES))
    return is_marked and any(map(lowered.__contains__, _CUES))


def _next_action(head: str) -> Iterator[Line]:
    lines = head.split("\n")
    for number, line in enumerate(lines):
        if field := _NEXT_ACTION.match(line):
            value = line[field.end() :]
            if not value and lines[number + 1].startswith((" ", "-")):
                yield Line(number + 1, lines[number + 1].strip("- \"'"), "")
            else:
                yield Line(number, value.strip("\"' "), "")


def _wording(text: str) -> str:
    return " ".join(re.findall(r"\w+", re.split(r" \(| \||\. ", text)[0].casefold()))


def _identify(surface: Surface, path: str, line: str, request: str) -> str:
    """From the line's words and not its number, so that it outlives edits around it."""
    words = re.findall(r"\w+", plain(_BULLET.sub("", line)).casefold())
    if surface.name == "queue" and len(_wording(request).split()) > 3:
        words = _wording(request).split()  # queues are renumbered and annotated anew each run
    # Journals and queues carry a line forward from file to file, and it is still one request.
    scope = surface.name if surface.name in ("journal", "queue") and len(words) > 3 else path
    return sha256(os.fsencode(scope) + " ".join(["", *words]).encode()).hexdigest()[:8]


def _shown_text(line: str, request: str) -> str:
    text = _BULLET.sub("", line).strip("\"'| ")
    cue = re.search(r"\W{1,9}".join(re.findall(r"\w+", request)[:3]), text) or CUE.search(text)
    if cue and cue.start() > MAX_TEXT_CHARS // 2 and len(text) > MAX_TEXT_CHARS:
        text = "…" + text[cue.start() - MAX_TEXT_CHARS // 4 :]
    return one_line(text, MAX_TEXT_CHARS)
