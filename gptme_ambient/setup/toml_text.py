"""Changing a few values of a TOML text, and nothing else in it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..text.values import parse_toml

Key = tuple[str, ...]


def with_values(text: str, changes: Mapping[Key, object]) -> str:
    """Set these values, or with None remove one. Raises ValueError for text that cannot be edited."""
    import tomlkit

    body = text.removeprefix("\ufeff")
    wanted = parse_toml(body)
    # tomlkit ends the lines that it adds with LF alone.
    newline = "\r\n" if body.count("\r\n") == body.count("\n") > 0 else "\n"
    try:
        document = tomlkit.parse(body.replace(newline, "\n"))
        for key, value in changes.items():
            _set(document, wanted, key, value)
    except tomlkit.exceptions.TOMLKitError as error:
        raise ValueError(error) from None
    if wanted == parse_toml(body):
        return text
    edited = tomlkit.dumps(document)
    if parse_toml(edited) != wanted:
        raise ValueError("it is laid out in a way that cannot be edited safely")
    return text.removesuffix(body) + edited.replace("\n", newline)


def _set(table: Any, wanted: dict[str, Any], key: Key, value: object) -> None:
    """Make one change both in tomlkit's table and in the plain one that the result is checked against."""
    import tomlkit

    name, old = key[0], wanted.get(key[0])
    if len(key) > 1:
        if old is None:
            is_inline = isinstance(table, tomlkit.items.InlineTable)
            table[name], wanted[name] = tomlkit.inline_table() if is_inline else tomlkit.table(len(key) > 2), {}
        elif not isinstance(old, dict):
            raise ValueError(f"`{name}` is not a table")
        _set(table[name], wanted[name], key[1:], value)
    elif value is None:
        del table[name], wanted[name]
    else:
        if isinstance(old, list) and isinstance(value, list):  # Going item by item keeps the comments in it.
            for at in reversed(range(len(old))):
                if old[at] not in value:
                    del table[name][at]
            table[name].extend(item for item in value if item not in old)
        if table.get(name) != value:
            table[name] = value
        wanted[name] = value
