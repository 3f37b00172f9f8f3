"""The fields of a header or a settings file, as people type them."""

from __future__ import annotations

import sys
from typing import Any

Fields = dict[str, Any]


def parse_toml(text: str) -> Fields:
    if sys.version_info >= (3, 11):
        from tomllib import loads
    else:
        from tomli import loads
    try:
        fields: Fields = loads(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    return fields


def text_of(value: object) -> str:
    """Return a scalar as text. A collection gives "", since YAML aliases can make it huge."""
    return "" if value is None or isinstance(value, (dict, list)) else str(value).strip()


def texts_of(value: object) -> list[str]:
    """A field that may be one scalar or a list of them."""
    return [text for item in (value if isinstance(value, list) else [value]) if (text := text_of(item))]


def truth_of(value: object) -> bool | None:
    word = text_of(value).lower()
    if word in ("true", "1", "yes", "on"):
        return True
    return False if word in ("false", "0", "no", "off") else None
