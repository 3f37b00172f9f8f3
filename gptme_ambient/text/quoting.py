"""Making someone's text harmless in a prompt or a terminal."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date

_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))"
_INVISIBLE = dict.fromkeys(
    [
        *range(9),
        *range(0x0E, 0x20),
        *range(0x7F, 0xA0),
        *range(0x202A, 0x202F),  # This range and the next change the order in which text is displayed.
        *range(0x2066, 0x206A),
        *range(0xE0000, 0xE0080),  # These tag characters are read by a model and are invisible to a person.
        0x200B,
        0xFEFF,
    ]
)


def printable(text: str) -> str:
    """The text without terminal escapes, invisible controls or odd line breaks."""
    if "\x1b" in text:
        text = re.sub(_ESCAPE_SEQUENCE, "", text)
    return "\n".join(text.encode(errors="replace").decode().splitlines()).translate(_INVISIBLE)


def defuse(text: str) -> str:
    """Printable text in which nothing can pass for a role tag, HTML or a fenced tool call."""
    text = printable(text)
    if "<" in text:
        text = re.sub(r"<(?=[A-Za-z!?|/]|\s{1,3}/\s{0,3}[\w:-]+\s{0,3}>)", "&lt;", text)
    return text.replace("```", "'''").replace("~~~", "'''")


def one_line(text: str, limit: int) -> str:
    line = " ".join(defuse(text[: 4 * limit]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def quote(text: str) -> str:
    """Defused text as a block quote that holds no heading."""
    lines = ("\\" + line.lstrip() if line.lstrip().startswith("#") else line for line in text.split("\n"))
    return "\n".join(f"> {line}".rstrip() for line in lines)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def describe_age(day: date, today: date) -> str:
    days = (today - day).days
    return "today" if days <= 0 else "1 day old" if days == 1 else f"{days} days old"


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
