"""The fields of a header or a settings file, as people type them."""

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
    """Read a field that may be one scalar or a list of them."""
    return [text for item in (value if isinstance(value, list) else [value]) if (text := text_of(item))]


def spelling_key(name: str) -> str:
    """Reduce a field's name to what `expires_at`, `expires-at` and `expiresAt` have in common."""
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")


def values_named(fields: Fields, *names: str) -> list[object]:
    """List the values of these fields in any spelling, each from the top of a header and then from its `metadata`."""
    nested = fields.get("metadata")
    pairs = [*fields.items(), *(nested.items() if isinstance(nested, dict) else ())]
    found = [(spelling_key(name), value) for name, value in pairs]
    return [value for wanted in map(spelling_key, names) for key, value in found if key == wanted]


def field_text(fields: Fields, *names: str) -> str:
    """Return the first text that `values_named` finds."""
    return next(filter(None, map(text_of, values_named(fields, *names))), "")


def truth_of(value: object) -> bool | None:
    word = text_of(value).lower()
    if word in ("true", "1", "yes", "on"):
        return True
    return False if word in ("false", "0", "no", "off") else None
