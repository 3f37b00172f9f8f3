"""Reading one file for its requests. The cache calls this only for a file that has changed."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from ..index.sources.tasks import STANDING_FIELDS
from ..text.dates import date_in_header
from ..text.decoding import decode, normalise, read_bytes
from ..text.echo import without_echo
from ..text.frontmatter import read_header
from ..text.hashing import sha256_hex
from ..text.patterns import compiled
from ..text.quoting import one_line
from ..text.secrets import redact
from ..text.values import text_of
from .context import contexts_of
from .envelope import Envelope, envelope_of, is_automatic, split_mail
from .lines import Line, open_lines
from .people import name_forms
from .surfaces import Surface, is_outgoing
from .wording import CUE, find_request, is_reply, may_ask, plain

MAX_TEXT_CHARS = 200

_MAX_CONTEXT_CHARS = 80
# These carry a line forward from file to file, and it is still one request.
_CARRYING_SURFACES = ("journal", "queue")
_NEXT_ACTION = r"(?i)next[_ -]action[ \t]*[:=][ \t]*(?:[>|][+-]?[ \t]*$)?"
_TICKED_LINE = r"[ \t]*[-*+] \[[xX]\]"
_WRAPPED = r"[ \t]+[^\W\d][^:]*$"
_BULLET = r"^\s*(?:(?:[-*+•]|\d{1,9}[.)])\s+)?(?:\[.\]\s*)?(?:next_action\s*[:=]\s*)?"


class ReplyRequest(NamedTuple):
    id: str
    line: int
    text: str
    wording: str
    """This is a hash of the request's words alone. It identifies a task's copy in a queue."""
    is_explicit: bool
    is_reply: bool
    context: str = ""
    """This is the list item, heading, title or subject that the request stands under."""
    references: str = ""
    """These are the pull requests, issues or tickets that it is about."""
    plain_id: str = ""
    """This id comes from its words alone. `id` differs from it where the context tells two requests apart."""
    context_id: str = ""
    """This id comes from its words and its context."""


class FileSummary(NamedTuple):
    """What the cache keeps of a file. None of it depends on the date or the environment."""

    requests: list[ReplyRequest]
    day: int
    """This is the ordinal of the date in the file's header, or 0."""
    task_fields: dict[str, str]
    """These are a task's state, wait and priority."""
    ticked: list[tuple[str, str]]
    """For each line that a journal ticks off, these are its plain id and its references."""
    envelope: Envelope | None

    @classmethod
    def from_json(cls, values: list[Any]) -> "FileSummary":
        requests, day, task_fields, ticked, envelope = values
        return cls(list(map(ReplyRequest._make, requests)), day, task_fields, ticked, envelope and Envelope(*envelope))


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
    written, title = text.split("\n"), envelope.subject if envelope else redact(text_of(fields.get("title"))[:400])
    ticked = set()
    if surface.name == "journal":
        ticked = {at for at, line in enumerate(written) if re.match(_TICKED_LINE, line) and re.search(CUE, line)}
    ticked_contexts = contexts_of(written, ticked, offset, title)
    day = date_in_header(fields)
    return FileSummary(
        _requests(surface, shown, text, found, offset, title) if found else [],
        day.toordinal() if day else 0,
        {name: redact(text_of(fields[name])[:200]) for name in STANDING_FIELDS if name in fields},
        [(_identify(surface, shown, written[at], ""), context.references) for at, context in ticked_contexts.items()],
        envelope,
    )


def _may_hold_request(data: bytes, known: frozenset[str]) -> bool:
    """A quick check that saves decoding and parsing most files. A file that is not UTF-8 always passes it."""
    glance = data.decode(errors="replace")
    return "\0" in glance or "\ufffd" in glance or may_ask(normalise(glance.lstrip("\ufeff")), known)


def _requests(
    surface: Surface, shown: str, text: str, found: list[tuple[int, str, bool]], first: int, title: str
) -> list[ReplyRequest]:
    """The file's body starts at line `first`, and `title` is from its header."""
    written, redacted, requests = text.split("\n"), redact(text).split("\n"), []
    contexts = contexts_of(redacted, {number for number, _, _ in found}, first, title)
    context_ids: dict[str, set[str]] = {}
    for number, request, is_explicit in found:
        whole = " ".join([redacted[number], *takewhile(compiled(_WRAPPED).match, redacted[number + 1 : number + 4])])
        context, id = contexts[number], _identify(surface, shown, written[number], request)
        context_id = sha256_hex(f"{id} {context.references or _wording(context.words)}".encode(errors="replace"))[:8]
        context_ids.setdefault(id, set()).add(context_id)
        # A carried line may stand under other headings in each file, so only a reference changes its id.
        is_qualified = context.references and surface.name in _CARRYING_SURFACES
        requests.append(
            ReplyRequest(
                id=context_id if is_qualified else id,
                line=number + 1,
                text=_shown_text(whole, request),
                wording=sha256_hex(_wording(request).encode())[:16],
                is_explicit=is_explicit,
                is_reply=is_reply(request),
                context=one_line(context.words, _MAX_CONTEXT_CHARS),
                references=context.references,
                plain_id=id,
                context_id=context_id,
            )
        )
    return [one._replace(id=one.context_id) if len(context_ids[one.plain_id]) > 1 else one for one in requests]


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
    scope = surface.name if surface.name in _CARRYING_SURFACES and len(words) > 3 else path
    return sha256_hex(os.fsencode(scope) + " ".join(["", *words]).encode())[:8]


def _shown_text(line: str, request: str) -> str:
    text = compiled(_BULLET).sub("", line).strip("\"'| ")
    if len(text) > MAX_TEXT_CHARS:
        cue = re.search(r"\W{1,9}".join(re.findall(r"\w+", request)[:3]), text) or compiled(CUE).search(text)
        if cue and cue.start() > MAX_TEXT_CHARS // 2:
            text = "…" + text[cue.start() - MAX_TEXT_CHARS // 4 :]
    return one_line(text, MAX_TEXT_CHARS)
