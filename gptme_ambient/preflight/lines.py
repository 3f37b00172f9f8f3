"""The lines of a file that a person would read as still open."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text.markdown import BLANK, Block, blocks_of, without_code, without_spans

_ITEM = re.compile(r"([ \t]*)(?:(?:[-*+•]|\d{1,9}[.)])[ \t]+)?(?:\[( |[^\]\s]|SKIP|DONE)\](?![(\[]))?", re.IGNORECASE)
_OPEN_BOXES = (" ", "/", "!", "?", "~")
_FINISHED = (
    r"(?:done|complete|completed|sent|resolved|closed|cancell?ed|answered|replied|dropped|skipped|obsolete"
    r"|no longer (?:needed|relevant)|not needed)"
)
_WHEN = r" (?:on )?(?:[\d./-]+|\d\d? \w{3,9}|\w{3,9} \d\d?|\w{2,6}day|this \w{7,9})"
_TICK = r"[✅✔☑☒✓❌]\ufe0f?"
# A tick is a verdict where it stands apart. In "the ❌ in CI" and "until CI is ✅" it is a word.
_VERDICT = re.compile(
    rf"(?:^[\W\d]{{0,20}}|\|[ *]{{0,20}}|[-–—→>] |(?i:status)\W{{1,5}}){_TICK}(?! (?:in|from)\b)"
    rf"|{_TICK}[ *]{{0,20}}(?-i:[A-Z][a-z]+ (?:to|up|with|[A-Z]))"
    rf"|(?P<word>\b(?:the|an?|is|are|was|were|still|shows?|showing|about|of|with|got|went|turns?|now|all|t?his|her) )?"
    rf"{_TICK}(?=[\W\d]{{0,30}}$| ?[(|])",
    re.IGNORECASE,
)
_TICKED = re.compile(
    rf"(?i)^[\W\d]{{0,20}}{_FINISHED}[*_]{{0,2}}(?::| [-–—]| (?=reply|respond|follow))"
    rf"|^\W{{0,9}}(?-i:DONE|CANCELL?ED) "
    rf"|[(\[]{_FINISHED}\b|@done\b|{_TICK} ?[*_(]{{0,2}}(?:{_FINISHED}\b|\d{{4}}-\d\d-)"
    rf"|(?:\|| [-–—→]+ |-> |: |status\W{{1,5}})"
    rf"[ *_]{{0,20}}{_FINISHED}(?:{_WHEN})?[ *_.]{{0,20}}(?:\||$)"
)
_FINISHED_SECTION = re.compile(
    rf"(?i)\W*(?:recently |already )?(?:{_FINISHED}|finished|archived?)\b(?! (?:when|the)\b)"
)
_SAMPLE_SECTION = re.compile(r"(?i)\W*(?:examples?|samples?|templates?)(?: \w+)?\W*$")
_FINISHED_STATUS = re.compile(rf"(?i)\W*status\W+{_FINISHED}\b")
_QUOTED_MAIL = re.compile(r"(?i)[-_ ]{2,20}(?:original|forwarded) message|begin forwarded message|from: .*@|-- $")
_HIDDEN = (
    ("<!--", "-->"),
    ("<pre", "</pre>"),
    ("<code", "</code>"),
    ("<blockquote", "</blockquote>"),
    ("%%", "%%"),
    ("#+BEGIN_", "#+END_"),
    ("#+begin_", "#+end_"),
)
_STRUCK = (("~~", "~~"), ("<del>", "</del>"), ("<s>", "</s>"), ("<strike>", "</strike>"))


class Line(NamedTuple):
    number: int
    """From 0."""
    text: str
    """Without its bullet, and with `BLANK` for what is no prose."""
    before: str
    """The line above, if this one continues its paragraph."""


def open_lines(body: str, cue: re.Pattern[str], *, is_mail: bool) -> Iterator[Line]:
    """The open lines that hold the cue."""
    blocks = blocks_of(body)
    text = without_code(body, blocks)
    for opening, closing in _HIDDEN:
        text = without_spans(text, opening, closing)
    lines = text.split("\n")
    headings = {block.lines.start: block for block in blocks if block.kind == "heading"}
    skipped = {number for block in blocks if _is_no_prose(block, is_mail) for number in block.lines}
    finished_level = sample_level = 0
    ticked_indent: int | None = None
    for number, line in enumerate(lines):
        if not line:
            continue
        item = _ITEM.match(line)
        assert item
        rest, indent = line[item.end() :].strip(), len(item[1].expandtabs(4))
        if is_mail and _QUOTED_MAIL.match(line):
            return
        if not rest or rest.startswith(">"):
            continue
        if (heading := headings.get(number)) and len(heading.lines) <= 2:
            level, title = heading.level, rest[:200]
            if not 0 < finished_level < level:
                finished_level = level if level > 1 and _FINISHED_SECTION.match(title) else 0
            if not 0 < sample_level < level:
                sample_level = level if level > 1 and _SAMPLE_SECTION.match(title) else 0
        if number in skipped:
            continue
        if ticked_indent is not None and indent <= ticked_indent:
            ticked_indent = None
        has_open_box = item[2] in _OPEN_BOXES
        if (item[2] and not has_open_box) or rest.startswith(("~~", "✅")):
            ticked_indent = indent if ticked_indent is None else ticked_indent
        if sample_level or not (has_open_box or (ticked_indent is None and not finished_level)):
            continue
        if cue.search(rest) and not _is_ticked(rest, has_open_box) and not _is_marked_finished(lines, number, indent):
            for opening, closing in _STRUCK:
                rest = without_spans(rest, opening, closing)
            above = lines[number - 1].strip(BLANK + " \t") if number and not item[0].strip() else ""
            yield Line(number, rest, "" if above.startswith("#") else above)


def _is_no_prose(block: Block, is_mail: bool) -> bool:
    if block.kind == "quote":
        return not is_mail  # where an answer often stands straight under the line that it quotes
    return block.kind == "heading" and block.markup != "-"  # dashes under a line are as often a rule or a signature


def _is_ticked(text: str, has_open_box: bool) -> bool:
    if _TICKED.search(text):
        return True
    return not has_open_box and bool(re.search(_TICK, text)) and any(not v["word"] for v in _VERDICT.finditer(text))


def _is_marked_finished(lines: list[str], number: int, indent: int) -> bool:
    """Whether a line is part of an item whose `Status:` is done."""
    for step in (1, -1) if indent else (1,):
        for distance in range(1, 8):
            position = number + step * distance
            if not 0 <= position < len(lines) or not lines[position].startswith((" ", "\t")):
                break
            if _FINISHED_STATUS.match(lines[position][:80]):
                return True
    return False
