"""Frontmatter: YAML or TOML, valid or as people type it."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, NamedTuple

from ..errors import UnreadableError
from .patterns import compiled
from .values import Fields, parse_toml

MAX_HEADER_CHARS = 64 * 1024
MAX_NESTING = 20
MAX_ALIASES = 50

_FIELD = r"([ \t]*)([^\W\d][\w-]*)[ \t]*[:=](?:[ \t]+(.*))?$"
# python-frontmatter's own boundaries swallow blank lines, which would move line numbers and change a file that we edit.
_YAML_BOUNDARY = r"(?m)(?:\A\s*---|^---|(?<=\n)\.\.\.)[ \t]*(?:\n|\Z)"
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
        if lines and not re.match(r"""[ \t{?]|\[[\w.\[\]]+\]$|["']?[\w .$@/-]+(?:["']\s*)?[:=]""", lines[0]):
            return True
    return False


def parse_header(parts: Parts) -> Fields:
    """Parse the fields, with their names in lower case.

    YAML scalars stay text, so `no` and `007` are read as written.
    """
    if not parts.header.strip():
        return {}
    if len(parts.header) > MAX_HEADER_CHARS:
        raise UnreadableError(f"frontmatter is longer than the limit of {MAX_HEADER_CHARS:,} characters")
    fields = _parse_toml_header(parts.header) if parts.is_toml else parse_yaml(parts.header)
    if not isinstance(fields, dict):
        fields = _parse_lines(parts.header)
    return {str(name).lower(): value for name, value in fields.items()}


def read_header(text: str) -> tuple[Fields, str]:
    parts = split_header(text)
    return parse_header(parts), parts.body


def _parse_toml_header(text: str) -> Fields | None:
    try:
        return parse_toml(text)
    except ValueError:
        return None


def parse_yaml(text: str) -> object:
    """The document with text for scalars, or None if it is invalid."""
    import yaml

    loader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    depth = aliases = 0
    try:
        # The loader recurses, in C, so the limits are checked on the flat event stream first.
        for event in yaml.parse(text, loader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            elif isinstance(event, yaml.AliasEvent):
                aliases += 1
            if depth > MAX_NESTING:
                raise UnreadableError(f"frontmatter is nested deeper than the limit of {MAX_NESTING}")
            if aliases > MAX_ALIASES:
                raise UnreadableError(f"frontmatter has more aliases than the limit of {MAX_ALIASES}")
        return yaml.load(text, Loader=loader)
    except (yaml.YAMLError, ValueError):
        return None


def _parse_lines(header: str) -> Fields:
    """Read `name: value` lines, one level deep, from a header that its parser rejects."""
    fields: Fields = {}
    parent = ""
    for line in header.split("\n"):
        field = compiled(_FIELD).match(line)
        if field and not (field[1] and parent):
            parent = field[2] if not field[3] else ""
            fields[field[2]] = _unquote(field[3] or "")
        elif field and not isinstance(fields[parent], list):
            fields[parent] = fields[parent] or {}
            fields[parent][field[2]] = _unquote(field[3] or "")
        elif parent and line.lstrip().startswith("- ") and not isinstance(fields[parent], dict):
            fields[parent] = fields[parent] or []
            fields[parent].append(_unquote(line.lstrip()[2:]))
    return fields


def _unquote(value: str) -> str:
    value = value.strip()
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value
