"""Telling prose from code, comments, quotations and headings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from .patterns import compiled

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

BLANK = "\0"
# The parser takes up to 20 µs a line, so everything after this many lines is treated as prose.
MAX_PARSED_LINES = 50_000

_KINDS = {"fence": "code", "code_block": "code", "blockquote_open": "quote", "heading_open": "heading"}
_UNSEEN_HTML = r"(?i)\s*<(?:pre|script|style|textarea)\b"


class Block(NamedTuple):
    kind: str
    """It is `code`, `html`, `quote` or `heading`."""
    lines: range
    """Lines count from 0."""
    level: int
    """This is a heading's level, and 0 for other blocks."""
    markup: str


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "reference"])


def blocks_of(text: str) -> list[Block]:
    """List the blocks that are not plain prose, in the order in which they start."""
    # The parser would treat a lone carriage return as the end of a line, and callers do not.
    lines = text.replace("\r", " ").split("\n", MAX_PARSED_LINES)[:MAX_PARSED_LINES]
    blocks = []
    for token in _parser().parse("\n".join(lines)):
        kind = _KINDS.get(token.type)
        if token.type == "html_block":
            kind = "code" if re.match(_UNSEEN_HTML, token.content) else "html"
        if kind and token.map:
            blocks.append(Block(kind, range(*token.map), int(token.tag[1]) if kind == "heading" else 0, token.markup))
    return blocks


def blanked(text: str) -> str:
    return "\n".join(BLANK * len(line) for line in text.split("\n"))


def without_code(text: str, blocks: list[Block] | None = None) -> str:
    """Replace each character of code with `BLANK`, so that positions stay."""
    if blocks is None:
        blocks = blocks_of(text) if any(sign in text for sign in ("```", "~~~", "    ", "\t", "<")) else []
    lines = text.split("\n")
    for kind, span, _, _ in blocks:
        if kind in ("code", "html"):
            block = "\n".join(lines[span.start : span.stop])
            # The parser reads a fence straight under a tag such as <details> as HTML, but its writer meant it as code.
            block = blanked(block) if kind == "code" else without_spans(block, "```", "```")
            lines[span.start : span.stop] = block.split("\n")
    return "\n".join(_without_code_spans(line) if "`" in line else line for line in lines)


def _comments(text: str, prose: str) -> Iterator[tuple[int, int]]:
    """Find where each HTML comment starts and ends. `prose` is the text without its code."""
    position, last_end = 0, text.rfind("-->")
    while 0 <= (start := prose.find("<!--", position)) <= last_end - 2:
        # A comment that starts in the middle of a line must end within its paragraph or list item.
        is_block = text.startswith("<!--\n", start) or not text[max(0, start - 80) : start].rpartition("\n")[2].strip()
        if found := compiled("-->" if is_block else r"-->|\n\n|\n[-*+] ").search(text, start + 2):
            position = found.end()
            if found[0] == "-->":
                yield start, position


def only_prose(text: str) -> str:
    """Replace each character of code and of HTML comments with `BLANK`, so that positions stay."""
    prose, pieces, position = without_code(text), [], 0
    for start, end in _comments(text, prose):
        pieces += [prose[position:start], blanked(prose[start:end])]
        position = end
    return "".join(pieces) + prose[position:]


def without_comments(text: str) -> str:
    """Remove the HTML comments that are not in code, and the lines that held nothing else."""
    if "<!--" not in text:
        return text
    pieces, position = [], 0
    for start, end in _comments(text, without_code(text)):
        pieces.append(text[position:start].rstrip(" \t") if text[end : end + 1].isspace() else text[position:start])
        position = end
    lines = BLANK.join([*pieces, text[position:]]).split("\n")
    return "\n".join(line.replace(BLANK, "") for line in lines if BLANK not in line or line.strip(f"{BLANK} \t"))


def _without_code_spans(line: str) -> str:
    # markdown-it gives inline tokens no positions, and took 18 s a megabyte on a line of "[".
    for ticks in ("```", "``", "`"):
        line = without_spans(line, ticks, ticks)
    return line


def without_spans(text: str, opening: str, closing: str) -> str:
    """Blank the text between two marks. It takes one pass, however many marks are left unclosed."""
    pieces, position = [], 0
    while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start + len(opening))) >= 0:
        end += len(closing)
        pieces += [text[position:start], blanked(text[start:end])]
        position = end
    return "".join(pieces) + text[position:]
