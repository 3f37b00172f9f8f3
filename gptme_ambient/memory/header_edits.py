"""Changing fields of a topic file's header while its other lines stay as they were typed."""

from __future__ import annotations

import json
import re

from ..errors import AmbientError
from ..text.frontmatter import Parts, parse_header, split_header
from ..text.header_fields import typed_fields, with_field
from ..text.values import Fields, spelling_key, text_of, values_named

_PLAIN_FIELDS = ("type", "updated", "status", "ambient_format")
# Under `metadata`, these names may mean something else.
_TOP_FIELDS = ("name", "description")


def with_values(text: str, values: dict[str, str]) -> str:
    """Set fields, also where they stand under `metadata`. An empty value removes a field."""
    parts = split_header(text)
    for name, value in values.items():
        if not _says(parts, name, value):
            parts = parts._replace(header=_with_value(parts, name, value))
    if not all(_says(parts, name, value) for name, value in values.items()):
        raise AmbientError("its frontmatter cannot be changed safely; use `edit` on it")
    return _with_header(text, parts.header)


def with_mapping(text: str, name: str, mapping: Fields | None) -> str:
    """Set a field that holds others, such as `when`, at the top of the header. None removes it."""
    parts = split_header(text)
    pairs = [(key, json.dumps(value, ensure_ascii=False)) for key, value in (mapping or {}).items()]
    if mapping is None:
        typed = ""
    elif parts.is_toml:
        typed = f"{name} = {{{', '.join(f'{key} = {value}' for key, value in pairs)}}}\n"
    else:
        typed = f"{name}:\n" + "".join(f"  {key}: {value}\n" for key, value in pairs) if pairs else f"{name}: {{}}\n"
    header = _replaced(parts.header, name, "")
    header = typed + header if parts.is_toml else with_field(header, name, typed)
    written = parse_header(parts._replace(header=header)).get(name)
    if (list(written) if isinstance(written, dict) else written) != (None if mapping is None else list(mapping)):
        raise AmbientError("its frontmatter cannot be changed safely; use `edit` on it")
    return _with_header(text, header)


def with_fields_of(text: str, sent: Parts) -> str:
    """Take over the fields of another header. The fields that it lacks stay, unless one of the two is TOML."""
    parts = split_header(text)
    if parts.is_toml or sent.is_toml or not parts.header:
        fence = "+++" if sent.is_toml else "---"
        return f"{fence}\n{sent.header}{fence}\n{parts.body}"
    return _with_header(text, _merged(parts.header, sent.header))


def _with_header(text: str, header: str) -> str:
    old = split_header(text)
    fence = "+++" if old.is_toml else "---"
    opening, _, closing = text[: len(text) - len(old.body)].partition(old.header or "\0")
    closing = closing if closing.endswith("\n") else f"{closing or fence}\n"
    return (opening if old.header else f"{fence}\n") + header + closing + old.body


def _says(parts: Parts, name: str, value: str) -> bool:
    fields = parse_header(parts)
    values = [fields.get(name)] if name in _TOP_FIELDS else values_named(fields, name)
    said = [text_of(each).split() for each in values if each]
    return all(words == value.split() for words in said) and bool(said) == bool(value)


def _merged(old: str, new: str) -> str:
    for name, typed in typed_fields(new).items():
        (head, kept), (_, added) = _nested(old), _nested(typed)
        old = with_field(old, name, head + _merged(kept, added) if kept and added else typed)
    return old


def _nested(header: str) -> tuple[str, str]:
    """Split `metadata` into its own line and the fields below it. There are none if it is written in braces."""
    head, _, below = typed_fields(header).get("metadata", "").partition("\n")
    return f"{head}\n", "" if "{" in head or below.lstrip().startswith("{") else below


def _with_value(parts: Parts, name: str, value: str) -> str:
    scalar = value if name in _PLAIN_FIELDS and not parts.is_toml else json.dumps(value, ensure_ascii=False)
    line = f"{name}{' =' if parts.is_toml else ':'} {scalar}\n" if value else ""
    header = _replaced(parts.header, name, line)
    if name not in _TOP_FIELDS:
        header = _replaced_in_metadata(header, name, line, value)
    if _says(parts._replace(header=header), name, value):
        return header
    # In TOML, a line at the end would belong to the last table.
    return line + header if parts.is_toml else with_field(header, name, line)


def _replaced_in_metadata(header: str, name: str, line: str, value: str) -> str:
    head, below = _nested(header)
    if below:
        return with_field(header, "metadata", head + _replaced(below, name, line))
    in_braces = rf"""([{{,]\s*["']?{name}["']?\s*[:=]\s*)(?:"[^"]*"|[^,}}\n]*)"""
    typed = re.sub(in_braces, lambda found: found[1] + json.dumps(value), typed_fields(header).get("metadata", ""))
    return with_field(header, "metadata", typed)


def _replaced(header: str, name: str, line: str) -> str:
    """Put a line in place of a field, however the field's name is spelled."""
    for typed_name in typed_fields(header):
        if spelling_key(typed_name) == spelling_key(name):
            header = with_field(header, typed_name, line)
    return header
