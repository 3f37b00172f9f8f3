"""Frontmatter: YAML or TOML, valid or as people type it."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from ..errors import UnreadableError
from .header_fields import parse_fields
from .patterns import compiled
from .values import Fields, parse_toml

MAX_HEADER_CHARS = 64 * 1024

_FIELD = r"\s*[^\W\d][\w-]*\s*[:=](?:\s|$)"
# python-frontmatter's own boundaries swallow blank lines, which would move line numbers and change a file that we edit.
_YAML_BOUNDARY = r"(?m)(?:\A\s*---|^---|(?<=\n)\.\.\.)[^\S\n]*(?:\n|\Z)"
_TOML_BOUNDARY = r"(?m)(?:\A\s*|^)\+\+\+[ \t]*(?:\n|\Z)"


class Parts(NamedTuple):
    header: str
    body: str
    is_toml: bool = False


def split_header(text: str) -> Parts:
    """Split off the header. An unclosed header ends with its last field, and a rule above prose is not a header."""
    is_toml = bool(compiled(_TOML_BOUNDARY).match(text))
    if not is_toml and not compiled(_YAML_BOUNDARY).match(text):
        return Parts("", text)
    from frontmatter.default_handlers import BaseHandler

    with suppress(ValueError):  # The header may be unclosed.
        header, body = BaseHandler(compiled(_TOML_BOUNDARY if is_toml else _YAML_BOUNDARY)).split(text)
        if not _holds_prose(header[:MAX_HEADER_CHARS]):
            return Parts(header, body, is_toml)
    rest, end = text.lstrip().partition("\n")[2], 0
    for line in rest[: 2 * MAX_HEADER_CHARS].splitlines(keepends=True):
        if not (compiled(_FIELD).match(line) or (end and line.startswith((" ", "\t", "- ")))):
            break
        end += len(line)
    return Parts(rest[:end], rest[end:], is_toml) if end else Parts("", text)


def _holds_prose(block: str) -> bool:
    """Whether a paragraph starts with something other than a field, as happens when the closing line was forgotten."""
    for paragraph in block.split("\n\n"):
        lines = [line for line in paragraph.split("\n") if line.strip() and not line.startswith("#")]
        if lines and not re.match(r"""[\s{?]|\[[\w.\[\]]+\]$|["']?[\w .$@/-]+["']?\s*[:=]""", lines[0]):
            return True
    return False


def parse_header(parts: Parts) -> Fields:
    """Parse the fields, with their names in lower case."""
    if not parts.header.strip():
        return {}
    if len(parts.header) > MAX_HEADER_CHARS:
        raise UnreadableError(f"frontmatter is longer than the limit of {MAX_HEADER_CHARS:,} characters")
    fields = (parts.is_toml and _parse_toml_header(parts.header)) or parse_fields(parts.header)
    return {name.lower(): value for name, value in fields.items()}


def read_header(text: str) -> tuple[Fields, str]:
    parts = split_header(text)
    return parse_header(parts), parts.body


def _parse_toml_header(text: str) -> Fields | None:
    try:
        return parse_toml(text)
    except ValueError:
        return None
