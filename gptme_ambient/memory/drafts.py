"""What a save asks for: checking it, and making the topic file's new text from it."""

from __future__ import annotations

import re
from datetime import date
from typing import NamedTuple

from ..errors import AmbientError
from ..text.decoding import normalise
from ..text.frontmatter import Parts, parse_header, split_header
from ..text.learned import FIELD as LEARNED_FIELD
from ..text.markdown import without_comments
from ..text.quoting import one_line, printable
from ..text.secrets import kind_of_secret
from ..text.standing import EXPIRY_FIELDS, WITHDRAWING_FIELDS
from ..text.values import field_text, values_named
from .cue_fields import MAX_CUE_CHARS, When, as_fields, checked_cues
from .cues import Cue
from .entries import TYPES, Entry, first_line, render_entry, type_in
from .header_edits import with_fields_of, with_mapping, with_values
from .relative_dates import with_dates
from .scopes import SCOPES

MAX_NAME_CHARS = 400
MAX_DESCRIPTION_CHARS = 1000
MAX_BODY_CHARS = 200_000

_HEADER_FIELDS = ("name", "description", "type", "metadata", "title", "tags", "when", "status", *EXPIRY_FIELDS)


class SecretError(AmbientError):
    """The text was refused because it seems to hold a secret."""


class Draft(NamedTuple):
    """What was asked for. A part that is empty, or a body that is None, was not given."""

    name: str
    kind: str
    description: str
    body: str | None
    scope: str | None
    allows_secrets: bool
    sent_header: Parts | None
    """This is the frontmatter that the body came with."""
    cues: tuple[Cue, ...] | None = None


def checked_draft(
    name: str,
    kind: str | None,
    description: str | None,
    body: str | None,
    scope: str | None,
    *,
    allows_secrets: bool,
    when: When | None = None,
) -> Draft:
    if scope is not None and scope not in SCOPES:
        raise AmbientError(f"unknown scope {one_line(scope, 80)!r}; use {' or '.join(SCOPES)}")
    _check("text", body, MAX_BODY_CHARS, allows_secrets)
    body = body and normalise(body).strip("\n")
    if sent := _own_header(body or ""):
        fields, body = parse_header(sent), sent.body.strip("\n") or None
        kind, description = kind or type_in(fields), description or field_text(fields, "description")
    _check("name", name, MAX_NAME_CHARS, allows_secrets)
    _check("description", description, MAX_DESCRIPTION_CHARS, allows_secrets)
    _check("type", kind, 100, allows_secrets)
    kind = (kind or "").strip().lower()
    if kind and kind not in TYPES:
        raise AmbientError(f"unknown type {kind!r}; use one of {', '.join(TYPES)}")
    name, description = (" ".join(printable(normalise(text or "")).split()) for text in (name, description))
    if not name:
        raise AmbientError("a memory needs a name")
    cues = None if when is None else checked_cues(when)
    for cue in cues or ():
        _check("cue", cue.text, MAX_CUE_CHARS, allows_secrets)
    return Draft(name, kind, description, body, scope, allows_secrets, sent, cues)


def _check(part: str, text: str | None, limit: int, allows_secrets: bool) -> None:
    if text and len(text) > limit:
        raise AmbientError(f"the {part} is longer than the limit of {limit:,} characters; nothing was saved")
    if text and re.search(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\ud800-\udfff\ufffe\uffff]", text):
        raise AmbientError(f"the {part} holds bytes that are not text; nothing was saved")
    if not allows_secrets and (secret := kind_of_secret(text or "")):
        raise SecretError(f"the {part} holds what looks like a secret ({secret}); note where it is kept instead")


def _own_header(body: str) -> Parts | None:
    """Return the frontmatter that a body starts with, if it is closed and has a field of a memory."""
    parts = split_header(body)
    is_closed = not body.endswith(parts.header + parts.body)
    return parts if is_closed and values_named(parse_header(parts), *_HEADER_FIELDS) else None


def drafted_text(text: str, old: Entry | None, draft: Draft, today: date, *, is_rewritten: bool) -> str:
    """Apply a draft to the text of a topic file. A memory that is rewritten loses its old body, and holds again."""
    body = with_dates(draft.body or "", today) if is_rewritten or draft.body is not None else None
    description = with_dates(draft.description, today)
    if old and not description:
        # A description that only repeated the old body would keep the old fact alive.
        is_stale = old.description in (first_line(old.body), default_description(old.body))
        description = first_line(body) if body and is_stale else old.description
    if old and is_rewritten and not old.holds_on(today):
        text = with_values(text, dict.fromkeys((*WITHDRAWING_FIELDS, *EXPIRY_FIELDS), ""))
    if draft.sent_header:
        text = with_fields_of(text, draft.sent_header)
    name = old.name if old else draft.name
    fields = {"name": name, "description": description, "type": draft.kind, "updated": today.isoformat()}
    text = render_entry(text, {field: value for field, value in fields.items() if value}, body)
    if old and old.learned:  # Saving over it makes it the user's own.
        text = with_mapping(text, LEARNED_FIELD, None)
    return text if draft.cues is None else with_mapping(text, "when", as_fields(draft.cues))


def default_description(body: str) -> str:
    line = " ".join(printable(without_comments(body)).split())
    return line if len(line) <= 200 else line[:199] + "…"
