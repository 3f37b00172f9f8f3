"""Notes as other tools keep them, made into plain Markdown with header fields."""

import re

from ...text.frontmatter import read_header
from ...text.markdown import without_comments
from ...text.values import Fields

_IMAGE_DATA = r"data:[\w/+.;=-]{1,80};base64,[A-Za-z0-9+/=]*"
_INLINE_IMAGE = rf"\(<?{_IMAGE_DATA}>?\)|<img [^<>]{{0,300}}?{_IMAGE_DATA}[^<>]{{0,300}}>|<?{_IMAGE_DATA}>?"
_BOOKKEEPING = (
    r"(?m)^[ \t]*(?:- )?(?:id|collapsed|heading|background-color|icon|public|filters|template[\w-]*"
    r"|(?:created|updated)-at|(?:logseq|card|hl|ls|query)[.-][\w.-]+):: .*\n?"
)
_DRAWER = (
    r"(?m)^[ \t]*:(?:LOGBOOK|PROPERTIES):[ \t]*\n(?:[ \t]*(?:CLOCK:|:(?!END:)\w|- State|\* State).*\n)*[ \t]*:END:.*\n?"
)
_PAGE_FIELDS = {"alias": "aliases", "filetags": "tags"}


def read_markup(text: str, name: str) -> tuple[Fields, str]:
    suffix = name[-4:].lower()
    fields, body = _org(text) if suffix == ".org" else read_header(text)
    if suffix == ".rst":
        body = _rst_headings(body)
    elif suffix != ".txt":
        body = without_comments(body)
    if ";base64," in body:
        body = re.sub(r"!\[\](?!\()", "", re.sub(_INLINE_IMAGE, "", body))
    if ":END:" in body:
        body = re.sub(_DRAWER, "", body)
    if "((" in body:
        body = re.sub(r" ?\(\([0-9a-f-]{36}\)\)", "", body)  # Logseq's references to blocks
    if ":: " in body:
        fields, body = _logseq(fields, re.sub(_BOOKKEEPING, "", body))
    return fields, body


def _logseq(fields: Fields, body: str) -> tuple[Fields, str]:
    """The properties at the top of a page are its header."""
    position = 0
    while line := re.compile(r"([\w-]+):: (.*)\n?").match(body, position):
        fields = {_PAGE_FIELDS.get(line[1].lower(), line[1].lower()): line[2]} | fields
        position = line.end()
    return fields, body[position:]


def _org(text: str) -> tuple[Fields, str]:
    keyword = r"(?m)^#\+(\w+):[ \t]*(.*)\n?"
    fields = {_PAGE_FIELDS.get(name.lower(), name.lower()): value for name, value in re.findall(keyword, text)}
    body = re.sub(r"(?mi)^[ \t]*#\+(?:begin|end)_(?:src|example).*", "```", re.sub(keyword, "", text))
    return fields, re.sub(r"(?m)^(\*{1,5}) ", lambda stars: "#" * (len(stars[1]) + 1) + " ", body)


def _rst_headings(body: str) -> str:
    """A heading's level is the order in which its underline first appears."""
    marks: list[str] = []

    def heading(found: re.Match[str]) -> str:
        marks.extend({found[2]} - set(marks))
        return f"{'#' * min(6, marks.index(found[2]) + 1)} {found[1].strip()}"

    return re.sub(r"(?m)^(?:[=~^*#+-]{3,}\n ?)?(\w.*)\n([=~^*#+-])\2{2,}[ \t]*$", heading, body)
