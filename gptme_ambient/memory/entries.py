"""Topic files: reading them, naming them, and changing them without disturbing the rest."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..sources.note import day_modified
from ..text.dates import date_in_header
from ..text.decoding import normalise, read_text
from ..text.frontmatter import parse_header, read_header, split_header
from ..text.values import Fields, text_of
from ..walk import walk_notes
from .folders import Folder

TYPES = ("user", "feedback", "project", "reference")
FORMAT = 1
FORMAT_FIELD = "ambient_format"

_STEM_BYTES = 80
# gptme takes `memory*` for an index, and Windows keeps the rest for devices.
_RESERVED = r"memory.*|con|prn|aux|nul|com\d|lpt\d"


class Entry(NamedTuple):
    """One saved memory."""

    name: str
    type: str
    description: str
    body: str
    path: Path
    origin: str
    updated: date
    is_superseded: bool = False


def is_index_name(name: str) -> bool:
    stem = Path(name).stem
    return stem.lower() == "memory" or stem.startswith("MEMORY")


def read_entry(path: Path, folder: Folder) -> Entry:
    fields, body = read_header(read_text(path))
    first_line = next((line for line in body.split("\n") if line.strip()), "")
    modified = day_modified(path)
    return Entry(
        name=text_of(fields.get("name")) or normalise(path.stem),
        type=_field(fields, "type").lower() or "general",
        description=" ".join((text_of(fields.get("description")) or first_line.lstrip("#-* ")[:200]).split()),
        body=body.strip("\n"),
        path=path,
        origin=folder.origin,
        updated=min(date_in_header(fields) or modified, modified),
        is_superseded=_field(fields, "status").lower() in ("superseded", "historical")
        or _field(fields, "superseded_by") not in ("", "null", "~"),
    )


def _field(fields: Fields, name: str) -> str:
    nested = fields.get("metadata")
    return text_of(nested.get(name) if isinstance(nested, dict) else None) or text_of(fields.get(name))


def read_entries(folders: Iterable[Folder]) -> list[Entry]:
    """What cannot be read is passed over. `status` learns of it from the index."""
    entries = []
    for folder in folders:
        listing = walk_notes(folder.path, folder.boundary, {}) if folder.path.exists() else ()
        for path in sorted(folder.path / inner / name for inner, notes in listing for name, _ in notes):
            if not is_index_name(path.name):
                with suppress(UnreadableError):
                    entries.append(read_entry(path, folder))
    return entries


def file_name(name: str) -> str:
    """Case and spacing aside, two names never share a file, and none holds a path."""
    from hashlib import sha256

    spaced = "-".join(normalise(name).casefold().split())
    kept = "".join(c if unicodedata.category(c)[0] in "LNM" or c in "-_" else " " for c in spaced)
    stem = "-".join(kept.split()).strip("-").encode()[:_STEM_BYTES].decode(errors="ignore")
    if not stem or re.fullmatch(_RESERVED, stem):
        stem = f"note-{stem}".rstrip("-")
    return f"{stem}.md" if stem == spaced else f"{stem}-{sha256(spaced.encode()).hexdigest()[:8]}.md"


def render_entry(old_text: str, changes: dict[str, str], body: str | None) -> str:
    """The file with some fields and perhaps the body replaced. Other lines of its header stay as typed."""
    parts = split_header(old_text)
    stamp = text_of(parse_header(parts).get(FORMAT_FIELD))
    if stamp.isdecimal() and int(stamp) > FORMAT:
        raise AmbientError(f"this memory has format {stamp}; upgrade gptme-ambient to change it")
    header = parts.header
    for name, value in {**changes, FORMAT_FIELD: str(FORMAT)}.items():
        header = _set_field(header, name, value, parts.is_toml)
    fence = "+++" if parts.is_toml else "---"
    rest = parts.body if body is None else f"\n{body}\n" if body else ""
    text = f"{fence}\n{header}{fence}\n{rest}"
    written = read_header(text)[0]
    if any(text_of(written.get(name)) != value for name, value in changes.items()):
        raise AmbientError("its frontmatter cannot be changed safely; use `edit` on it")
    return text


def _set_field(header: str, name: str, value: str, is_toml: bool) -> str:
    is_plain = name in ("type", "updated", FORMAT_FIELD) and not is_toml
    scalar = value if is_plain else json.dumps(value, ensure_ascii=False)
    line = f"{name} = {scalar}\n" if is_toml else f"{name}: {scalar}\n"
    if name == "type":  # gptme keeps it under `metadata`, and reads that first
        nested = r"""(?mi)^(metadata:.*\n(?:[ \t].*\n)*?[ \t]+|metadata: *\{(?:.*, *)?)type:[ \t]*[^\s,}]*"""
        header = re.sub(nested, lambda found: f"{found[1]}type: {scalar}", header, count=1)
    existing = rf"""(?mi)^["']?{name}["']?[ \t]*[:=].*\n(?:\n*[ \t]+\S.*\n)*"""
    header, replaced = re.subn(existing, lambda _: line, header)
    return header if replaced else line + header if is_toml else header + line
