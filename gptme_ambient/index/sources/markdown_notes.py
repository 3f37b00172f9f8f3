"""One note's text as documents: its title, its date, and its passages under their headings."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import groupby

from ...text.cleaning import clean
from ...text.dates import date_in_path
from ...text.standing import is_withdrawn, last_valid_day
from ...text.values import Fields, text_of, texts_of
from .documents import Document, Passage

MAX_TITLE_CHARS = 200
# A longer note is ranked in parts, so that no query has to read all of it.
MAX_DOCUMENT_CHARS = 30_000

_LABEL_FIELDS = ("tags", "aliases", "description", "summary")
_UNSEARCHED_FIELDS = frozenset(
    "title name date timestamp updated created layout type status state metadata ambient_format id uid cssclass "
    "cssclasses permalink slug".split()
)
# markdown-it-py takes 28 s to find the headings of 30,315 notes, which is more than a whole build may.
_HEADING_OR_FENCE = re.compile(
    r"(?m)\n(?:(#{1,6})[ \t]+(\S.*)|(\*\*[\w ,./-]{8,40}\*\*):?$|[ \t]{0,12}(?:```|~~~)[^`\n]*$)"
)
_OUTDATED = ("superseded", "deprecated", "obsolete", "archived", "withdrawn")
_OUTDATED_LINE = (
    rf"(?m)^\W*status\W{{1,12}}(?:{'|'.join(_OUTDATED)})\b|^\W*(?:this \w+ (?:is|was|has been) )?superseded by\b"
)
_PLACEHOLDER = r"\{\{[^{}\n]{0,80}\}\}|<%[^%\n]{0,200}%>|\[[A-Z][^\[\]\n]{0,80}\](?![(\[\]:])"


def documents_of(fields: Fields, body: str, name: str, day: date, title: str = "") -> tuple[Document, ...]:
    """Each dated section of a log is a document of its own, with that date. `name` is the file's, in its source."""
    body = clean(body)
    folders, _, file = name.rpartition("/")
    stem = _words(file := file.rpartition(".")[0])
    title = title or _title(fields, body) or stem or file
    labels = [text for key in _LABEL_FIELDS for text in texts_of(fields.get(key))]
    lowered = title.lower()
    labels += [word for word in stem.split() if word.isalpha() and word.lower() not in lowered]
    values = [
        text
        for key, value in fields.items()
        if key not in _UNSEARCHED_FIELDS and key not in _LABEL_FIELDS
        for text in texts_of([*value.values()] if isinstance(value, dict) else value)
        if text.lower() not in ("true", "false")
    ]
    lines = (" ".join(line.split()) for line in (title, ", ".join(labels), " ".join([_words(folders), *values])))
    title, label_line, keywords = clean("\n".join(lines)).split("\n")
    # A note that has its day in its name only mentions other days.
    parts = list(_parts(_passages(body, reads_dates=not date_in_path(name))))
    if not parts and fields.keys() & _LABEL_FIELDS:
        parts = [(Passage(label_line),)]
    valid_until = str(last_valid_day(fields) or "")
    whole = Document(title[:MAX_TITLE_CHARS], day, (), label_line, keywords, valid_until=valid_until)
    return tuple(whole._replace(day=part[-1].day or day, passages=part) for part in parts)


def is_superseded(fields: Fields, body: str) -> bool:
    """Whether a note is withdrawn by its header, or by a status line near its top, as in a decision record."""
    top = body[:600].lower()
    if any(map(top.__contains__, _OUTDATED)) and re.search(_OUTDATED_LINE, top):
        return True
    return is_withdrawn(fields)


def is_blank_template(name: str, body: str) -> bool:
    """Whether a note holds only headings and placeholders, with next to no words of its own."""
    is_named_so = "template" in name.lower() and re.search(r"(?i)(?:^|/)\W?_?templates?/|template\.\w+$", name)
    if not is_named_so and "{{" not in body and "<%" not in body:
        return False
    prose = re.sub(rf"(?m)^#.*|{_PLACEHOLDER}|^\W*\w[\w ]*:\W*$", "", body[:5000])
    words, placeholders = len(re.findall(r"\w\w+", prose)), len(re.findall(_PLACEHOLDER, body[:5000]))
    return words <= (5 + 12 * placeholders if is_named_so else placeholders)


def _words(path: str) -> str:
    """Return the words of a file's or folder's name, without its date."""
    undated = re.sub(r"(?:^|(?<=/))[\d_.-]{4,}(?: |(?<=[-_])|(?=/|$))", "", path)
    return " ".join(re.split(r"[-_/\s]+", undated)).strip()


def _title(fields: Fields, body: str) -> str:
    if title := text_of(fields.get("title")):
        return title
    heading = re.search(r"(?m)^#[ \t]+(\S.*)|\A\s*(\S.*)\n===+$", body[:2000].split("```")[0])
    return heading[1] or heading[2] if heading else ""


def _passages(body: str, *, reads_dates: bool) -> Iterator[Passage]:
    """Yield the sections, each beginning with its own heading's line."""
    start, heading, is_code = 0, "", False
    dated: tuple[int, date] | None = None
    for found in _HEADING_OR_FENCE.finditer(body := "\n" + body):
        if not (found[1] or found[3]):
            is_code = not is_code
        elif not is_code and (found[1] or (reads_dates and date_in_path(found[3]))):  # a log's days may be in bold
            yield from _cut(Passage(body[start : found.start()], heading, day=dated and dated[1]))
            start, level = found.start(), len(found[1] or "######")
            heading = (found[2] or found[3]).strip("#* \t")[:MAX_TITLE_CHARS]
            if reads_dates and (day := date_in_path(heading)):
                dated = level, day
            elif dated and level <= dated[0]:
                dated = None
    yield from _cut(Passage(body[start:], heading, day=dated and dated[1]))


def _cut(passage: Passage) -> Iterator[Passage]:
    text, start = passage.text.strip("\n"), 0
    while len(text) - start > MAX_DOCUMENT_CHARS:
        limit = start + MAX_DOCUMENT_CHARS
        gaps = (text.rfind(gap, limit - MAX_DOCUMENT_CHARS // 2, limit) for gap in ("\n\n", "\n", ". ", " "))
        end = next((at + 1 for at in gaps if at > 0), limit)
        yield passage._replace(text=text[start:end])
        start = end
    if text[start:].strip():
        yield Passage(text[start:], *passage[1:])


def _parts(passages: Iterator[Passage]) -> Iterator[tuple[Passage, ...]]:
    days = [list(run) for _, run in groupby(passages, lambda passage: passage.day)]
    if len(days) > 1 and all("\n" not in passage.text and passage.heading for passage in days[0]):
        days[:2] = [days[0] + days[1]]  # a title alone is no document
    for run in days:
        part: list[Passage] = []
        size = 0
        for passage in run:
            if part and size + len(passage.text) > MAX_DOCUMENT_CHARS:
                yield tuple(part)
                part, size = [], 0
            part.append(passage)
            size += len(passage.text)
        yield tuple(part)
