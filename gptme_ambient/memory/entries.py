"""Topic files: reading them, naming them, and changing them without disturbing the rest."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, time
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..store.walk import walk_notes
from ..text.dates import date_in_header, date_in_path, day_modified
from ..text.decoding import normalise, read_text
from ..text.frontmatter import read_header, split_header
from ..text.hashing import sha256_hex
from ..text.learned import Learned, is_learned, learned_in
from ..text.markdown import without_comments
from ..text.standing import is_withdrawn, last_valid_day
from ..text.values import Fields, field_text, text_of, values_named
from .cue_fields import as_fields, cues_in_header
from .cues import Cue
from .folders import Folder
from .header_edits import with_values

TYPES = ("user", "feedback", "project", "reference")
FORMAT = 1
FORMAT_FIELD = "ambient_format"

_STEM_BYTES = 80
_EARLIEST_DAY = date(1971, 1, 1)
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
    """Whether it was superseded, archived or withdrawn in another way."""
    valid_until: date | None = None
    cues: tuple[Cue, ...] | None = None
    """The cues under `when`. With None, it takes cues from its text."""
    cue_problems: tuple[str, ...] = ()
    learned: Learned | None = None

    @property
    def when(self) -> Fields:
        """The cues as they stand in the header."""
        return as_fields(self.cues or ())

    def has_expired(self, today: date) -> bool:
        return self.valid_until is not None and self.valid_until < today

    def holds_on(self, today: date) -> bool:
        return not (self.is_superseded or self.has_expired(today))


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


def _day_of(file: str, fields: Fields, changed: date) -> date:
    """Date a memory by its log's name, else by its header, but never later than the file's last change."""
    if (logged := day_of_log(file)) and not type_in(fields):
        return logged
    return min(date_in_header(fields) or logged or changed, changed)


def is_superseded(fields: Fields) -> bool:
    """Read `Entry.is_superseded` from a header."""
    return is_withdrawn(fields)


def first_line(body: str) -> str:
    """Return the body's first line, which serves as the description of a memory that has none."""
    line = without_comments(body).strip().partition("\n")[0]
    return " ".join(line.lstrip("#-* ")[:200].split())


def type_in(fields: Fields) -> str:
    """As in gptme, `metadata.type` comes before `type`."""
    return next(filter(None, map(text_of, reversed(values_named(fields, "type")))), "").lower()


def read_entry(path: Path, folder: Folder, *, accepts_any_note: bool = False) -> Entry:
    """Raises UnreadableError if the file cannot be read or is not a memory."""
    try:
        real = folder.target(path)
    except AmbientError as error:
        raise UnreadableError(str(error).removeprefix(f"{path} is ")) from None
    fields, body = read_header(read_text(real))
    if not (accepts_any_note or type_in(fields) in TYPES or FORMAT_FIELD in fields or _is_among_memories(real, folder)):
        raise UnreadableError("not a memory, since its frontmatter has no memory type")
    return entry_of(fields, body, path, folder, _day_of(_file_in(folder, path), fields, day_modified(real)))


def _file_in(folder: Folder, path: Path) -> str:
    return path.relative_to(folder.path).as_posix() if path.is_relative_to(folder.path) else path.name


def entry_of(fields: Fields, body: str, path: Path, folder: Folder, updated: date) -> Entry:
    cues, cue_problems = cues_in_header(fields)
    learned = None
    if is_learned(_file_in(folder, path), fields):
        learned = learned_in(fields, datetime.combine(max(updated, _EARLIEST_DAY), time()).timestamp())
        with suppress(ValueError, OverflowError, OSError):
            updated = date.fromtimestamp(learned.last_met)
    return Entry(
        name=text_of(fields.get("name")) or normalise(path.stem),
        type=type_in(fields) or "general",
        description=" ".join(field_text(fields, "description").split()) or first_line(body),
        body=body.strip("\n"),
        path=path,
        origin=folder.origin,
        updated=updated,
        is_superseded=is_withdrawn(fields),
        valid_until=last_valid_day(fields),
        cues=cues,
        cue_problems=cue_problems,
        learned=learned,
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


def name_key(name: str) -> str:
    """Reduce a name to what `release-day`, `release_day` and `Release day` have in common."""
    return re.sub(r"[-_.\s]+", "-", normalise(name).strip().casefold())


def render_entry(old_text: str, changes: dict[str, str], body: str | None) -> str:
    """Return the file with some fields and perhaps the body replaced."""
    stamp = text_of(read_header(old_text)[0].get(FORMAT_FIELD))
    if stamp.isdecimal() and int(stamp[:9]) > FORMAT:
        raise AmbientError(f"this memory has format {stamp}; upgrade gptme-ambient to change it")
    text = with_values(old_text, {**changes, FORMAT_FIELD: str(FORMAT)})
    if body is None:
        return text
    return text.removesuffix(split_header(text).body) + (f"\n{body}\n" if body else "")
