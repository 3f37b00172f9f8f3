"""Topic files: reading them, naming them, and changing them without disturbing the rest."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..text.dates import date_in_header, date_in_path
from ..text.decoding import normalise, read_text
from ..text.frontmatter import parse_header, read_header, split_header
from ..text.hashing import sha256_hex
from ..text.values import Fields, text_of
from ..walk import walk_notes
from .folders import Folder

TYPES = ("user", "feedback", "project", "reference")
FORMAT = 1
FORMAT_FIELD = "ambient_format"

_STEM_BYTES = 80
# gptme reads `memory*` as an index, and Windows reserves the other names for devices.
_RESERVED = r"memory.*|con|prn|aux|nul|com\d|lpt\d"
_PROJECT_DOCUMENT = r"(?i:readme)(?:[._-].*)?|AGENTS|CLAUDE|GEMINI|CHANGELOG|CONTRIBUTING|LICEN[CS]E|SECURITY"
_DAILY_LOG = r"(?:^|/)(?:19|20)\d\d(?:[-/_.]\d\d?[-/_.]\d\d?|\d{4})(?!\d)"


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


def is_project_document(path: Path) -> bool:
    return bool(re.fullmatch(_PROJECT_DOCUMENT, path.stem))


def day_of_log(file: str) -> date | None:
    """The day that a daily log is named for. `file` is its path within the folder."""
    return date_in_path(file[found.start() :]) if (found := re.search(_DAILY_LOG, file)) else None


def is_log(entry: Entry) -> bool:
    return entry.type == "general" and bool(day_of_log("/".join(entry.path.parts[-3:])))


def day_of(file: str, fields: Fields, modified: float) -> date:
    """Date a memory by its log's name, else by its header, but never later than the file's last change."""
    if (logged := day_of_log(file)) and not _field(fields, "type"):
        return logged
    try:
        changed = date.fromtimestamp(modified)
    except (OSError, ValueError, OverflowError):
        changed = date.today()
    return min(date_in_header(fields) or logged or changed, changed)


def is_superseded(fields: Fields) -> bool:
    has_successor = _field(fields, "superseded_by") not in ("", "null", "~")
    return has_successor or _field(fields, "status").lower() in ("superseded", "historical")


def first_line(body: str) -> str:
    """Return the body's first line, which serves as the description of a memory that has none."""
    return " ".join(next((line for line in body.split("\n") if line.strip()), "").lstrip("#-* ")[:200].split())


def read_entry(path: Path, folder: Folder) -> Entry:
    """Raises UnreadableError if the file cannot be read or is not a memory."""

    try:
        real = folder.target(path)
    except AmbientError as error:
        raise UnreadableError(str(error).removeprefix(f"{path} is ")) from None
    fields, body = read_header(read_text(real))
    if not (_field(fields, "type").lower() in TYPES or FORMAT_FIELD in fields or _is_among_memories(real, folder)):
        raise UnreadableError("not a memory, since its frontmatter has no memory type")
    try:
        modified = real.stat().st_mtime
    except OSError as error:
        raise UnreadableError(f"cannot be read ({error.strerror})") from None
    file = path.relative_to(folder.path).as_posix() if path.is_relative_to(folder.path) else path.name
    return Entry(
        name=text_of(fields.get("name")) or normalise(path.stem),
        type=_field(fields, "type").lower() or "general",
        description=" ".join(text_of(fields.get("description")).split()) or first_line(body),
        body=body.strip("\n"),
        path=path,
        origin=folder.origin,
        updated=day_of(file, fields, modified),
        is_superseded=is_superseded(fields),
    )


def _is_among_memories(real: Path, folder: Folder) -> bool:
    """Whether a file counts as a memory just for being in this folder.

    A cloned repository needs more care, since its memory folder or a link in it can point at any file.
    """
    if is_project_document(real):
        return False
    if not folder.is_cloned:
        return True
    place = Path(os.path.realpath(folder.path))
    steps = place.parts[len(folder.boundary.parts) :]
    return real.is_relative_to(place) and any("memor" in step.lower() for step in steps)


def _field(fields: Fields, name: str) -> str:
    nested = fields.get("metadata")
    return text_of(nested.get(name) if isinstance(nested, dict) else None) or text_of(fields.get(name))


def read_entries(folders: Iterable[Folder], read: Callable[[Path, Folder], Entry] = read_entry) -> list[Entry]:
    """Read the memories in these folders, skipping unreadable files. `status` reports those from the index."""
    entries = []
    for folder in folders:
        listing = walk_notes(folder.path, folder.boundary, {}) if folder.path.exists() else ()
        for path in sorted(folder.path / inner / name for inner, notes in listing for name, _ in notes):
            if not is_index_name(path.name):
                with suppress(UnreadableError):
                    entries.append(read(path, folder))
    return entries


def file_name(name: str) -> str:
    """Make a safe file name. Two names get the same file only if they differ just in case or spacing."""

    spaced = "-".join(normalise(name).casefold().split())
    kept = "".join(c if unicodedata.category(c)[0] in "LNM" or c in "-_" else " " for c in spaced)
    stem = "-".join(kept.split()).strip("-").encode()[:_STEM_BYTES].decode(errors="ignore")
    if not stem or re.fullmatch(_RESERVED, stem):
        stem = f"note-{stem}".rstrip("-")
    return f"{stem}.md" if stem == spaced else f"{stem}-{sha256_hex(spaced.encode())[:8]}.md"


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
    before, _, after = old_text[: len(old_text) - len(parts.body)].partition(parts.header or "\0")
    opening = before if parts.header else f"{fence}\n"
    closing = after if after.endswith("\n") else f"{after or fence}\n"
    text = f"{opening}{header}{closing}{rest}"
    written = read_header(text)[0]
    if any(text_of(written.get(name)) != value for name, value in changes.items()):
        raise AmbientError("its frontmatter cannot be changed safely; use `edit` on it")
    return text


def _set_field(header: str, name: str, value: str, is_toml: bool) -> str:
    """Set a field of the header. An empty value removes the field."""
    is_plain = name in ("type", "updated", "status", FORMAT_FIELD) and not is_toml
    scalar = value if is_plain else json.dumps(value, ensure_ascii=False)
    line = f"{name} = {scalar}\n" if is_toml else f"{name}: {scalar}\n"
    line = line if value else ""
    if name in ("type", "status", "superseded_by"):  # These may be under `metadata`, which is read first.
        nested = (
            rf"(?mi)^(?:(metadata:.*\n(?:[ \t].*\n)*?[ \t]+){name}:[^#\n]*?(?=[ \t]*(?:#|$))"
            rf"|(metadata: *\{{(?:.*, *)?){name}:[^,}}\n]*)"
        )
        header = re.sub(nested, lambda found: f"{found[1] or found[2]}{name}: {scalar}", header, count=1)
    existing = rf"""(?mi)^["']?{name}["']?[ \t]*[:=].*\n(?:\n*[ \t]+\S.*\n)*"""
    header, replaced = re.subn(existing, lambda _: line, header)
    return header if replaced else line + header if is_toml else header + line
