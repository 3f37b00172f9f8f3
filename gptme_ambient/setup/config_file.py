"""Changing a few values of a TOML file, and nothing else in it."""

from __future__ import annotations

import codecs
import os
from pathlib import Path
from typing import Any

from ..errors import AmbientError, UnreadableError
from ..project.settings.layers import MAX_CONFIG_BYTES
from ..text.decoding import read_bytes, read_utf8
from ..text.values import Fields, parse_toml

Key = tuple[str, ...]


class ConfigFile:
    """Call `set`, and write `as_bytes()` to `target`."""

    def __init__(self, path: Path) -> None:
        import tomlkit

        self.path, self.target = path, Path(os.path.realpath(path))
        self.is_changed = False
        try:
            exists = os.path.lexists(self.target)
            text = read_utf8(self.target, MAX_CONFIG_BYTES) if exists else ""
            self._has_mark = exists and read_bytes(self.target).startswith(codecs.BOM_UTF8)
            self._fields = parse_toml(text)
            # tomlkit ends the lines that it adds with LF alone.
            self._is_crlf = text.count("\r\n") == text.count("\n") > 0
            self._document = tomlkit.parse(text.replace("\r\n", "\n") if self._is_crlf else text)
        except (UnreadableError, ValueError, tomlkit.exceptions.TOMLKitError) as error:
            raise AmbientError(f"cannot read the settings in {path}: {error}; nothing was changed") from None

    def get(self, key: Key) -> object:
        found: Any = self._fields
        for name in key:
            found = found.get(name) if isinstance(found, dict) else None
        return found

    def set(self, key: Key, value: object) -> None:
        import tomlkit

        old = self.get(key)
        if old == value:
            return
        fields: Fields = self._fields
        table: Any = self._document
        for depth, name in enumerate(key[:-1], 1):
            if name not in fields:
                fields[name] = {}
                is_inline = isinstance(table, tomlkit.items.InlineTable)
                table[name] = tomlkit.inline_table() if is_inline else tomlkit.table(depth < len(key) - 1)
            fields, table = fields[name], table[name]
            if not isinstance(fields, dict):
                raise AmbientError(f"`{'.'.join(key[:depth])}` in {self.path} is not a table; nothing was changed")
        if isinstance(old, list) and isinstance(value, list):  # item by item, so that their comments stay
            for at in reversed(range(len(old))):
                if old[at] not in value:
                    del table[key[-1]][at]
            added = [item for item in value if item not in old]
            table[key[-1]].extend(added)
            value = [item for item in old if item in value] + added
        else:
            table[key[-1]] = value
        fields[key[-1]], self.is_changed = value, True

    def as_bytes(self) -> bytes:
        import tomlkit

        text = tomlkit.dumps(self._document)
        try:
            is_faithful = parse_toml(text) == self._fields
        except ValueError:
            is_faithful = False
        if not is_faithful:
            raise AmbientError(f"{self.path} is laid out in a way that cannot be edited safely; nothing was changed")
        return (codecs.BOM_UTF8 if self._has_mark else b"") + (
            text.replace("\n", "\r\n") if self._is_crlf else text
        ).encode()
