"""The lines of a file that a person would read as still open."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text.markdown import BLANK, Block, blocks_of, without_code, without_spans
from ..text.patterns import compiled

_ITEM = r"(?i)([ \t]*)(?:(?:[-*+•]|\d{1,9}[.)])[ \t]+)?(?:\[( |[^\]\s]|SKIP|DONE)\](?![(\[]))?"
_OPEN_BOXES = (" ", "/", "!", "?", "~")
_FINISHED = (
    r"(?:done|complete|completed|sent|resolved|closed|cancell?ed|answered|replied|dropped|skipped|obsolete"
    r"|no longer (?:needed|relevant)|not needed)"
)
_WHEN = r" (?:on )?(?:[\d./-]+|\d\d? \w{3,9}|\w{3,9} \d\d?|\w{2,6}day|this \w{7,9})"
_TICK = r"[✅✔☑☒✓❌]\ufe0f?"
# A tick marks an item as done only where it stands apart. In "the ❌ in CI" and "until CI is ✅" it is a word.
_TICK_MARK = (
    rf"(?i)(?:^[\W\d]{{0,20}}|\|[ *]{{0,20}}|[-–—→>] |(?i:status)\W{{1,5}}){_TICK}(?! (?:in|from)\b)"
    rf"|{_TICK}[ *]{{0,20}}(?-i:[A-Z][a-z]+ (?:to|up|with|[A-Z]))"
    rf"|(?P<word>\b(?:the|an?|is|are|was|were|still|shows?|showing|about|of|with|got|went|turns?|now|all|t?his|her) )?"
    rf"{_TICK}(?=[\W\d]{{0,30}}$| ?[(|])"
)
_TICKED = (
    rf"(?i)^[\W\d]{{0,20}}{_FINISHED}[*_]{{0,2}}(?::| [-–—]| (?=reply|respond|follow))"
    rf"|^\W{{0,9}}(?-i:DONE|CANCELL?ED) "
    rf"|[(\[]{_FINISHED}\b|@done\b|{_TICK} ?[*_(]{{0,2}}(?:{_FINISHED}\b|\d{{4}}-\d\d-)"
    rf"|(?:\|| [-–—→]+ |-> |: |status\W{{1,5}})"
    rf"[ *_]{{0,20}}{_FINISHED}(?:{_WHEN})?[ *_.]{{0,20}}(?:\||$)"
)
_FINISHED_SECTION = rf"(?i)\W*(?:recently |already )?(?:{_FINISHED}|finished|archived?)\b(?! (?:when|the)\b)"
_SAMPLE_SECTION = r"(?i)\W*(?:examples?|samples?|templates?)(?: \w+)?\W*$"
_FINISHED_STATUS = rf"(?i)\W*status\W+{_FINISHED}\b"
_QUOTED_MAIL = r"(?i)[-_ ]{2,20}(?:original|forwarded) message|begin forwarded message|from: .*@|-- $"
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
    """Lines count from 0."""
    text: str
    """The text has no bullet, and has `BLANK` in place of code and hidden text."""
    before: str
    """This is the line above, if this one continues its paragraph."""


def open_lines(body: str, cue: str, *, is_mail: bool) -> Iterator[Line]:
    """Yield the open lines that match the pattern `cue`."""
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
        item = compiled(_ITEM).match(line)
        assert item
        rest, indent = line[item.end() :].strip(), len(item[1].expandtabs(4))
        if is_mail and compiled(_QUOTED_MAIL).match(line):
            return
        if not rest or rest.startswith(">"):
            continue
        if (heading := headings.get(number)) and len(heading.lines) <= 2:
            level, title = heading.level, rest[:200]
            if not 0 < finished_level < level:
                finished_level = level if level > 1 and compiled(_FINISHED_SECTION).match(title) else 0
            if not 0 < sample_level < level:
                sample_level = level if level > 1 and compiled(_SAMPLE_SECTION).match(title) else 0
        if number in skipped:
            continue
        if ticked_indent is not None and indent <= ticked_indent:
            ticked_indent = None
        has_open_box = item[2] in _OPEN_BOXES
        if (item[2] and not has_open_box) or rest.startswith(("~~", "✅")):
            ticked_indent = indent if ticked_indent is None else ticked_indent
        if sample_level or not (has_open_box or (ticked_indent is None and not finished_level)):
            continue
        if not compiled(cue).search(rest):
            continue
        if not _is_ticked(rest, has_open_box) and not _is_marked_finished(lines, number, indent):
            for opening, closing in _STRUCK:
                rest = without_spans(rest, opening, closing)
            above = lines[number - 1].strip(BLANK + " \t") if number and not item[0].strip() else ""
            yield Line(number, rest, "" if above.startswith("#") else above)


def _is_no_prose(block: Block, is_mail: bool) -> bool:
    if block.kind == "quote":
        return not is_mail  # In a mail, an answer often stands straight under the line that it quotes.
    # Dashes under a line are often a rule or a signature, and not a heading.
    return block.kind == "heading" and block.markup != "-"


def _is_ticked(text: str, has_open_box: bool) -> bool:
    if compiled(_TICKED).search(text):
        return True
    return (
        not has_open_box
        and bool(re.search(_TICK, text))
        and any(not v["word"] for v in compiled(_TICK_MARK).finditer(text))
    )


def _is_marked_finished(lines: list[str], number: int, indent: int) -> bool:
    """Whether a line is part of an item whose `Status:` is done."""
    for step in (1, -1) if indent else (1,):
        for distance in range(1, 8):
            position = number + step * distance
            if not 0 <= position < len(lines) or not lines[position].startswith((" ", "\t")):
                break
            if compiled(_FINISHED_STATUS).match(lines[position][:80]):
                return True
    return False
