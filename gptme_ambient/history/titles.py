"""The line of a request that says what it is about."""

from __future__ import annotations

import re

from ..language.topics import subject_terms

MAX_TITLE_CHARS = 200

_LABEL = (
    r"(?im)^[ \t]*(?:#+ *|<|\*\*)?(?:\w+[ _-])?(?:statement|problem|title|task|issue|subject|goal|objective|request)"
    r"(?:\*\*)?(?::(?:\*\*)?|>|[ \t]*$)"
)
_PREAMBLE = r"(?i)you(?: are|'re) (?:an?|the|running|working) |[\w -]{1,30}: *\S*$|</?[\w-]+>$|\W*$"


def title_of(request: str) -> str:
    """The request in one line, from where a launcher's preamble ends."""
    lines = request.strip().split("\n")
    first = lines[0].strip()
    if len(lines) > 1 and (first.endswith(":") or re.match(_PREAMBLE, first) or not subject_terms(first)):
        if (label := re.search(_LABEL, request)) and subject_terms(request[label.end() :]):
            lines = request[label.end() :].strip().split("\n")
        else:
            lines = next((lines[at:] for at, line in enumerate(lines) if not _is_preamble(line.strip())), lines)
    # A first line that can stand alone is the title that its author gave.
    said = lines[0] if len(subject_terms(lines[0])) >= 3 and not lines[0].rstrip().endswith(":") else " ".join(lines)
    line = " ".join(said.lstrip("# ").split())
    return line if len(line) <= MAX_TITLE_CHARS else line[: MAX_TITLE_CHARS - 1].rsplit(" ", 1)[0] + "…"


def _is_preamble(line: str) -> bool:
    return bool(re.match(_PREAMBLE, line)) or len(subject_terms(line)) < (2 if line.endswith(":") else 1)
