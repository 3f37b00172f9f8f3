"""Reading one file for its requests. The cache calls this only for a file that has changed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import takewhile

from ..sources.tasks import STANDING_FIELDS
from ..text.dates import date_in_header
from ..text.decoding import decode, normalise, read_bytes
from ..text.echo import without_echo
from ..text.frontmatter import read_header
from ..text.hashing import sha256_hex
from ..text.patterns import compiled
from ..text.quoting import one_line
from ..text.secrets import redact
from ..text.values import text_of
from .envelope import envelope_of, is_automatic, split_mail
from .lines import Line, open_lines
from .people import name_forms
from .summaries import MAX_TEXT_CHARS, FileSummary, ReplyRequest
from .surfaces import Surface, is_outgoing
from .wording import CUE, find_request, is_reply, may_ask, plain

_NEXT_ACTION = r"(?i)next[_ -]action[ \t]*[:=][ \t]*(?:[>|][+-]?[ \t]*$)?"
_TICKED_LINE = r"(?m)^[ \t]*[-*+] \[[xX]\].*"
_WRAPPED = r"[ \t]+[^\W\d][^:]*$"
_BULLET = r"^\s*(?:(?:[-*+•]|\d{1,9}[.)])\s+)?(?:\[.\]\s*)?(?:next_action\s*[:=]\s*)?"


def read_file(surface: Surface, path: str, shown: str, people: tuple[str, ...]) -> FileSummary | None:
    data, known = read_bytes(path), name_forms(people)
    if not (surface.is_mail or _may_hold_request(data, known)):
        return None
    text, envelope, imperatives = normalise(decode(data)), None, surface.imperatives
    if surface.is_mail:
        fields, body = split_mail(text)
        envelope = envelope_of(fields, text, is_email=surface.name == "email")
        imperatives = not (is_outgoing(path) or is_automatic(fields))
    else:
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
    ticked = filter(compiled(CUE).search, compiled(_TICKED_LINE).findall(body)) if surface.name == "journal" else ()
    day = date_in_header(fields)
    return FileSummary(
        list(_requests(surface, shown, text, found)) if found else [],
        day.toordinal() if day else 0,
        {name: redact(text_of(fields[name])[:200]) for name in STANDING_FIELDS if name in fields},
        [_identify(surface, shown, line, "") for line in ticked],
        envelope,
    )


def _may_hold_request(data: bytes, known: frozenset[str]) -> bool:
    """A quick check that saves decoding and parsing most files. A file that is not UTF-8 always passes it."""
    glance = data.decode(errors="replace")
    return "\0" in glance or "\ufffd" in glance or may_ask(normalise(glance.lstrip("\ufeff")), known)


def _requests(surface: Surface, shown: str, text: str, found: list[tuple[int, str, bool]]) -> Iterator[ReplyRequest]:
    written, redacted = text.split("\n"), redact(text).split("\n")
    for number, request, is_explicit in found:
        whole = " ".join([redacted[number], *takewhile(compiled(_WRAPPED).match, redacted[number + 1 : number + 4])])
        yield ReplyRequest(
            _identify(surface, shown, written[number], request),
            number + 1,
            _shown_text(whole, request),
            sha256_hex(_wording(request).encode())[:16],
            is_explicit,
            is_reply(request),
        )


def _next_action(head: str) -> Iterator[Line]:
    lines = head.split("\n")
    for number, line in enumerate(lines):
        if field := compiled(_NEXT_ACTION).match(line):
            value, below = line[field.end() :], "".join(lines[number + 1 : number + 2])
            if not value and below.startswith((" ", "-")):
                yield Line(number + 1, below.strip("- \"'"), "")
            else:
                yield Line(number, value.strip("\"' "), "")


def _wording(text: str) -> str:
    return " ".join(re.findall(r"\w+", re.split(r" \(| \||\. ", text)[0].casefold()))


def _identify(surface: Surface, path: str, line: str, request: str) -> str:
    """Make an id from the line's words and not its number, so that edits around the line do not change it."""
    words = re.findall(r"\w+", plain(compiled(_BULLET).sub("", line)).casefold())
    if surface.name == "queue" and len(_wording(request).split()) > 3:
        words = _wording(request).split()  # Each run renumbers a queue and rewrites its remarks.
    # Journals and queues carry a line forward from file to file, and it is still one request.
    scope = surface.name if surface.name in ("journal", "queue") and len(words) > 3 else path
    return sha256_hex(os.fsencode(scope) + " ".join(["", *words]).encode())[:8]


def _shown_text(line: str, request: str) -> str:
    text = compiled(_BULLET).sub("", line).strip("\"'| ")
    if len(text) > MAX_TEXT_CHARS:
        cue = re.search(r"\W{1,9}".join(re.findall(r"\w+", request)[:3]), text) or compiled(CUE).search(text)
        if cue and cue.start() > MAX_TEXT_CHARS // 2:
            text = "…" + text[cue.start() - MAX_TEXT_CHARS // 4 :]
    return one_line(text, MAX_TEXT_CHARS)
