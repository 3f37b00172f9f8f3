"""Reading one file for its requests. Only a file that has changed comes here."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from hashlib import sha256
from itertools import takewhile

from ..sources.tasks import STANDING_FIELDS
from ..text.dates import date_in_header
from ..text.decoding import decode, normalise, read_bytes
from ..text.echo import without_echo
from ..text.quoting import one_line
from ..text.secrets import redact
from ..text.values import text_of
from .lines import Line, open_lines
from .mail import is_outgoing
from .people import name_forms
from .records import MAX_TEXT_CHARS, Reading, Request
from .surfaces import Surface
from .wording import CUE, find_request, is_reply, may_ask, plain

_NEXT_ACTION = re.compile(r"(?i)next[_ -]action[ \t]*[:=][ \t]*(?:[>|][+-]?[ \t]*$)?")
_TICKED_LINE = re.compile(r"(?m)^[ \t]*[-*+] \[[xX]\].*")
_WRAPPED = re.compile(r"[ \t]+[^\W\d][^:]*$")
_BULLET = re.compile(r"^\s*(?:(?:[-*+•]|\d{1,9}[.)])\s+)?(?:\[.\]\s*)?(?:next_action\s*[:=]\s*)?")


def read_file(surface: Surface, path: str, shown: str, people: tuple[str, ...]) -> Reading | None:
    data, known = read_bytes(path), name_forms(people)
    if not (surface.is_mail or _may_hold_request(data, known)):
        return None
    text, envelope, imperatives = normalise(decode(data)), None, surface.imperatives
    if surface.is_mail:
        from .envelope import envelope_of, is_automatic, split_mail

        fields, body = split_mail(text)
        envelope = envelope_of(fields, text, is_email=surface.name == "email")
        imperatives = not (is_outgoing(path) or is_automatic(fields))
    else:
        from ..text.frontmatter import read_header

        fields, body = read_header(text)
    head = text[: len(text) - len(body)]
    lines, offset = [] if surface.is_mail else list(_next_action(head)), head.count("\n")
    if may_ask(body, known):
        in_body = open_lines(without_echo(body), CUE, is_mail=surface.is_mail)
        lines += [line._replace(number=line.number + offset) for line in in_body]
    found = [
        (line.number, *request)
        for line in lines
        if (request := find_request(line.text, line.before, known, imperatives=imperatives, is_mail=surface.is_mail))
    ]
    ticked = filter(CUE.search, _TICKED_LINE.findall(body)) if surface.name == "journal" else ()
    day = date_in_header(fields)
    return Reading(
        list(_requests(surface, shown, text, found)) if found else [],
        day.toordinal() if day else 0,
        {name: redact(text_of(fields[name])[:200]) for name in STANDING_FIELDS if name in fields},
        [_identify(surface, shown, line, "") for line in ticked],
        envelope,
    )


def _may_hold_request(data: bytes, known: frozenset[str]) -> bool:
    """A glance, which spares most files from being decoded and parsed. What is not UTF-8 always may."""
    glance = data.decode(errors="replace")
    return "\0" in glance or "\ufffd" in glance or may_ask(normalise(glance.lstrip("\ufeff")), known)


def _requests(surface: Surface, shown: str, text: str, found: list[tuple[int, str, bool]]) -> Iterator[Request]:
    written, redacted = text.split("\n"), redact(text).split("\n")
    for number, request, is_explicit in found:
        whole = " ".join([redacted[number], *takewhile(_WRAPPED.match, redacted[number + 1 : number + 4])])
        yield Request(
            _identify(surface, shown, written[number], request),
            number + 1,
            _shown_text(whole, request),
            sha256(_wording(request).encode()).hexdigest()[:16],
            is_explicit,
            is_reply(request),
        )


def _next_action(head: str) -> Iterator[Line]:
    lines = head.split("\n")
    for number, line in enumerate(lines):
        if field := _NEXT_ACTION.match(line):
            value, below = line[field.end() :], "".join(lines[number + 1 : number + 2])
            if not value and below.startswith((" ", "-")):
                yield Line(number + 1, below.strip("- \"'"), "")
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
    if len(text) > MAX_TEXT_CHARS:
        cue = re.search(r"\W{1,9}".join(re.findall(r"\w+", request)[:3]), text) or CUE.search(text)
        if cue and cue.start() > MAX_TEXT_CHARS // 2:
            text = "…" + text[cue.start() - MAX_TEXT_CHARS // 4 :]
    return one_line(text, MAX_TEXT_CHARS)
