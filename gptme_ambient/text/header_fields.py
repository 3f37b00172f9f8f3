"""The fields of a YAML header as people and models type them, and changing one without disturbing the others.

A YAML parser cuts `description: Fixed in PR #212` at the `#`, and rejects a whole header for one `: ` or backtick.
So the fields are found by their indentation, and the parser gets only the values that are written in its syntax.
"""

from __future__ import annotations

import json
import re
from textwrap import dedent, indent
from typing import Any, NamedTuple

from ..errors import UnreadableError
from .patterns import compiled
from .values import Fields

MAX_NESTING = 20
MAX_ALIASES = 50

# A value of these fields is always text, and holds no comment unless it is in quotes.
_PROSE_FIELDS = ("description", "title", "summary", "subject")
# A value of these is one word, so any `#` after it starts a comment. Elsewhere, `#212` and `#ops` are part of the text.
_KEYWORD_FIELDS = ("type", "status", "state", "priority")
_COMMENT = r"(?m)(?<!\S)#+(?:[^\S\n].*)?$"

_LEAD = r"\s*(?:-(?:\s+|$))*"
_NAME = r"""("[^"]*"|'[^']*'|[^\s"'#\[{][^#]{0,200}?)\s*:(?:\s+|$)"""
# An unindented field may also lack the space, or have TOML's `=`.
_TOP_NAME = r"([^\W\d][\w-]*)\s*[:=：](?!//)\s*"
# These lines are a comment, git's conflict marks and a TOML table.
_NO_PROSE = r"#(?!\d)|[<=>]{7}|\[[\w.\[\]]+\]$"
_BLOCK_SCALAR = r"[|>][-+\d]{0,2}[ \t]*(?:#.*)?(?:\n|$)"
_ESCAPED_PAIR = r"(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}"


class _Field(NamedTuple):
    name: str
    """This is empty for an item of a list."""
    column: int
    """An item counts as one column deeper than its dash, since a list may be as little indented as its name."""
    lines: range
    text: list[str]
    """These are the lines of its own value, as typed."""
    children: list[_Field]


def parse_fields(header: str) -> Fields:
    """Read a header. Scalars stay text, so `no` and `007` are read as written."""
    has_aliases = re.search(r"[:-] &\w+\s", header) and re.search(r"[\s\[]\*\w", header)
    if (has_aliases or header.lstrip().startswith("{")) and isinstance(whole := _parse_yaml(header), dict):
        return whole
    return _mapping(_fields_in(header.split("\n")))


def _parse_yaml(text: str) -> object:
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
            _check_depth(depth)
            if aliases > MAX_ALIASES:
                raise UnreadableError(f"frontmatter has more aliases than the limit of {MAX_ALIASES}")
        return yaml.load(text, Loader=loader)
    except (yaml.YAMLError, ValueError):
        return None


def _check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise UnreadableError(f"frontmatter is nested deeper than the limit of {MAX_NESTING}")


def _fields_in(lines: list[str]) -> list[_Field]:
    """Find the outermost fields, each with those that are indented under it."""
    flat: list[_Field] = []
    for at, line in enumerate(lines):
        begun = _fields_begun(line, at)
        if flat and line.strip() and _goes_on(flat[-1], line, begun):
            flat[-1].text.extend(lines[flat[-1].lines.stop : at + 1])
            flat[-1] = flat[-1]._replace(lines=range(flat[-1].lines.start, at + 1))
        else:
            flat += begun
    outermost: list[_Field] = []
    parents: list[_Field] = []
    for field in flat:
        while parents and (parents[-1].column >= field.column or parents[-1].text[0].strip()):
            parents.pop()
        (parents[-1].children if parents else outermost).append(field)
        parents.append(field)
        _check_depth(len(parents))
    return outermost


def _fields_begun(line: str, at: int) -> list[_Field]:
    """List what a line begins: an item for each leading dash, and then a named field."""
    column = lead.end() if (lead := compiled(_LEAD).match(line)) else 0
    starts = [("", place + 1) for place in range(column) if line[place] == "-"]
    if found := compiled(_TOP_NAME).match(line) or compiled(_NAME).match(line, column):
        starts.append((found[1].strip("\"'"), column))
    fields = [_Field(name, place, range(at, at + 1), [""], []) for name, place in starts]
    value = line[found.end() if found else column :]
    if fields and (_is_prose(fields[-1]) or not compiled(_COMMENT).match(value)):
        fields[-1].text[0] = value
    return fields


def _goes_on(field: _Field, line: str, begun: list[_Field]) -> bool:
    """Whether a line is part of a field's value, which was wrapped."""
    words = line.strip()
    column = len(line) - len(line.lstrip())
    if column > field.column or (column == field.column and not field.name):
        has_begun = bool(field.text[0]) or len(field.text) > 1
        return has_begun or _is_prose(field) or not (begun or words.startswith("#"))
    if column < field.column or begun:
        return False
    return not compiled(_NO_PROSE).match(words) if _is_prose(field) else words in ("]", "}", '"""')


def _is_prose(field: _Field) -> bool:
    return field.name.lower() in _PROSE_FIELDS


def _mapping(fields: list[_Field]) -> Fields:
    return {field.name: _value(field) for field in fields if field.name}


def _value(field: _Field) -> object:
    if field.children:
        return _mapping(field.children) if field.children[0].name else list(map(_value, field.children))
    text = "\n".join(field.text).strip()
    if (parsed := _in_yaml_syntax(text, may_be_collection=not _is_prose(field))) is not None:
        return parsed
    if not _is_prose(field):
        text = re.sub(r"(?<!\S)#.*" if field.name.lower() in _KEYWORD_FIELDS else _COMMENT, "", text).strip()
        if re.fullmatch(r"\[[^\[\]]*\]", text):  # YAML rejects lists such as `[*.py, #ops]`.
            return [_unquoted(item.strip()) for item in text[1:-1].split(",") if item.strip()]
    return _unquoted(" ".join(filter(None, map(str.strip, text.split("\n")))))


def _in_yaml_syntax(text: str, *, may_be_collection: bool) -> object:
    """Parse a value that is wholly a block of text, in quotes or in brackets. Return None for any other."""
    if compiled(_BLOCK_SCALAR).match(text):
        return _parse_yaml(text)
    kinds: dict[str, type] = {'"': str, "'": str, **({"[": list, "{": dict} if may_be_collection else {})}
    if text[:1] not in kinds:
        return None
    # The parser would stop at the `#` of `"Done" #212 was wrong`.
    if "#" in text and _parse_yaml(re.sub(r"#(?=\S)", "x", text)) is None:
        return None
    # JSON escapes an emoji as two halves, which YAML rejects.
    parsed = _parse_yaml(re.sub(_ESCAPED_PAIR, lambda pair: json.loads(f'"{pair[0]}"'), text))
    return parsed if isinstance(parsed, kinds[text[0]]) else None


def _unquoted(text: str) -> str:
    """Drop the quotes around `'It's fine'` and `"C:\\Users"`, but not those of `"a" or "b"`."""
    found = re.fullmatch(r"""(["'])(.*)\1""", text)
    return found[2] if found and not re.match(rf"[^{found[1]}]*{found[1]}\W", found[2]) else text


def typed_fields(header: str) -> dict[str, str]:
    """Map each outermost field's name, in lower case, to its lines as they were typed."""
    lines = header.split("\n")
    return {
        field.name.lower(): dedent("\n".join(lines[field.lines.start : _end_of(field)])) + "\n"
        for field in _fields_in(lines)
        if field.name
    }


def with_field(header: str, name: str, typed: str) -> str:
    """Put these lines in place of a field, or add them at the end. No lines remove the field."""
    lines = header.split("\n")
    fields = _fields_in(lines)
    replaced = [field for field in fields if field.name.lower() == name.lower()]
    typed = indent(typed, " " * fields[0].column) if fields else typed
    for field in reversed(replaced):
        lines[field.lines.start : _end_of(field)] = typed.split("\n")[:-1]
    return "\n".join(lines) if replaced else header + typed


def _end_of(field: _Field) -> int:
    return _end_of(field.children[-1]) if field.children else field.lines.stop
