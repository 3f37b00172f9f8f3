"""An agent's reply as plain lines of prose, which can be quoted in part without leaving broken Markdown."""

import re

from .patterns import compiled
from .quoting import printable

# A list or a line of code up to this long joins the sentence that leads to it, and is quoted whole or not at all.
_JOINED_CHARS = 200

_FENCED = r"(?ms)^[ \t>]*(`{3,}|~{3,})[^\n`]*\n(.*?)(?:^[ \t>]*\1[`~]*[ \t]*$|\Z)"
_MARKER = r"[ \t]*(?:[-*+•]|\d{1,3}[.)]) +(?:\[[ xX]\] )?"
_LIST = rf"(?m):[ \t]*\n\n?((?:{_MARKER}.*(?:\n|\Z)(?:\n(?={_MARKER}))?)+)"
_EMPTY_HEADING = r"(?i)\W*(?:(?:\w+ )?summary|summary of .*|overview|done|(?:implementation )?complete)\W*"
# These sentences only cheer, announce the next words or offer more help.
_FILLER = (
    r"(?i)(?:^|(?<=[.!] ))(?:(?:perfect|excellent|great|good|done|all done)[.!](?: |$)"
    r"|(?:now,? )?(?:let me (?!know)|let['’]s )[^.!?:]{0,80}(?::|$)|here(?:['’]s| is) (?:a |the |what )[^:]{0,120}:"
    r"|let me know if [^.!?]*[.!]$)"
)
# A sentence that led to something which is left out is of no use if it is short or stops in mid-air.
_DANGLING = (
    r"(?i)(?:^|(?<=[.!?] ))(?:(?:\S+ ){0,5}\S+|(?:(?![.!?] ).){0,300}"
    r"\b(?:from|to|with|by|as|of|for|in|is|was|are|will|now|like|this|that|which|where|when|because)):$"
)


def prose_of(reply: str) -> str:
    """Leave out code blocks, tables, list markers, emphasis and filler. A heading becomes the next line's label."""
    text = compiled(_FENCED).sub(_short_code, printable(reply))
    text = compiled(r"(?<![\w/*])\*\*(?=\S)([^*\n]{1,300})\*\*").sub(r"\1", text)
    text = compiled(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,400}\)").sub(r"\1", text)
    text = compiled(r"(?m):\n+(`[^`\n]+`)$").sub(r": \1", text)
    lines, label = [], ""
    for line in without_markup(compiled(_LIST).sub(_short_list, text)).split("\n"):
        if heading := compiled(rf" *#{{1,6}} +(?:{_MARKER})?(.*?):?").fullmatch(line):
            label = "" if compiled(_EMPTY_HEADING).fullmatch(heading[1]) else f"{heading[1]}: "
        elif line := _plain(line):
            lines.append(label + line)
            label = ""
    return "\n".join(lines)


def without_markup(text: str) -> str:
    """Rewrite tags and fences, which would otherwise be escaped when the text is quoted."""
    text = compiled(r"<((?:[A-Za-z!?|]|\s{0,3}/)[^<>\n]{0,200})>").sub(r"‹\1›", text)
    text = compiled(r"<(?=[A-Za-z!?|]|\s{0,3}/)").sub("‹", text)
    return compiled(r"([`~])\1{2,}").sub(r"\1", text)


def _short_code(block: re.Match[str]) -> str:
    code = block[2].strip()
    return f"`{code}`" if code and "\n" not in code and len(code) <= _JOINED_CHARS else ""


def _short_list(found: re.Match[str]) -> str:
    items = [compiled(_MARKER).sub("", line, 1).strip(" .") for line in found[1].split("\n") if line]
    return f": {'; '.join(items)}\n" if len(found[1]) <= _JOINED_CHARS else found[0]


def _plain(line: str) -> str:
    line = " ".join(compiled(rf"^[ \t>]*(?:{_MARKER})?").sub("", line).split())
    line = compiled(_FILLER).sub("", line).strip()
    if line.endswith(":"):
        line = compiled(_DANGLING).sub("", line).rstrip(": ")
    return line if compiled(r"\w").search(line) and not line.startswith("|") else ""
