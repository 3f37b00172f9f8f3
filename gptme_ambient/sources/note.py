"""A note as recall sees it: redacted, with a title and a date."""

from __future__ import annotations

import os
import re
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..text.cleaning import clean
from ..text.dates import date_doubt, date_in_header, date_in_path
from ..text.decoding import normalise, read_text
from ..text.frontmatter import read_header, split_header
from ..text.secrets import redact
from ..text.values import Fields, text_of, texts_of

MAX_TITLE_CHARS = 200


class Note(NamedTuple):
    title: str
    day: date
    body: str
    labels: str = ""
    """Tags, aliases and the description: what the author says that the note is about."""
    doubt: str = ""
    """What had to be guessed in reading it."""


def read_note(path: str, name: str) -> Note:
    """Read the file at `path`, which its source knows as `name`."""
    fields, body = read_header(read_text(path))
    body = clean(body)
    labels = [text for key in ("tags", "aliases", "description", "summary") for text in texts_of(fields.get(key))]
    return Note(
        title_of(fields, body, name),
        date_of(path, name, fields),
        body,
        redact(", ".join(labels)) if labels else "",
        date_doubt(fields) if fields and not date_in_path(name) else "",
    )


def read_body(path: str) -> str:
    """The body alone, which spares a query the import of a YAML parser."""
    return clean(split_header(read_text(path)).body)


def title_of(fields: Fields, body: str, name: str) -> str:
    title = text_of(fields.get("title"))
    if not title and (heading := re.search(r"(?m)^#[ \t]+(\S.*)|\A\s*(\S.*)\n===+$", body[:2000].split("```")[0])):
        title = heading[1] or heading[2]
    if not title:
        stem = normalise(Path(name).stem).encode(errors="replace").decode()
        title = re.sub(r"[-_]", " ", re.sub(r"^\d{4}-\d\d-\d\d[-_ ]?", "", stem)) or stem
    return " ".join(redact(title).split())[:MAX_TITLE_CHARS]


def date_of(path: str | Path, name: str, fields: Fields) -> date:
    # The time of the file comes last, because a checkout resets it.
    return date_in_path(name) or date_in_header(fields) or day_modified(path)


def day_modified(path: str | Path) -> date:
    try:
        return date.fromtimestamp(os.stat(path).st_mtime)
    except (OSError, ValueError, OverflowError):
        return date.today()
