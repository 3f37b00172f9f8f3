"""Telling prose from code and comments."""

from __future__ import annotations

import re

BLANK = "\0"

_FENCE = re.compile(r"[ \t>]*(?:[-*+] |\d{1,9}[.)] )?(`{3,}(?=[^`]*$)|~{3,})(.*)")
_LIST_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]")


def blanked(text: str) -> str:
    return "\n".join(BLANK * len(line) for line in text.split("\n"))


def without_code(text: str) -> str:
    """The text with each character of code replaced by `BLANK`, so that positions stay."""
    lines = text.split("\n")
    fence, in_list, may_indent = "", False, True
    for number, line in enumerate(lines):
        marker = _FENCE.match(line) if "```" in line or "~~~" in line else None
        is_indented = line.startswith(("    ", "\t"))
        if fence:
            fence = "" if marker and marker[1].startswith(fence) and not marker[2].strip() else fence
        elif marker:
            fence = marker[1]
        elif not (is_indented and may_indent and not in_list):
            if line.strip():
                in_list = bool(_LIST_ITEM.match(line)) or (in_list and line[0] in " \t")
            may_indent = not line.strip() or line.startswith("#")
            lines[number] = without_spans(line, "`", "`") if "``" not in line else _without_long_spans(line)
            continue
        lines[number] = BLANK * len(line)
    return "\n".join(lines)


def _without_long_spans(line: str) -> str:
    for ticks in ("```", "``", "`"):
        line = without_spans(line, ticks, ticks)
    return line


def without_spans(text: str, opening: str, closing: str) -> str:
    """Blank what stands between two marks. One pass, however many are left unclosed."""
    pieces, position = [], 0
    while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start + len(opening))) >= 0:
        end += len(closing)
        pieces += [text[position:start], blanked(text[start:end])]
        position = end
    return "".join(pieces) + text[position:]
