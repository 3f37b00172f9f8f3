"""What git does to a memory folder when it merges two people's changes."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from contextlib import suppress
from urllib.parse import unquote

from ..errors import UnreadableError
from ..text.decoding import read_utf8
from .entries import read_entry
from .folders import Folder

ATTRIBUTES_NAME = ".gitattributes"
UNION_LINE = "{} merge=union"
"""With this, git keeps both sides' lines of MEMORY.md where it would otherwise report a conflict."""

_OUR_LINE = r"- \[(?:[^\[\]\\]|\\.)*\]\(([^()/:]+\.md)\) [—-] (.*)"
_CONFLICT = r"(?ms)^<{7}(?: [^\n]*)?$.*^={7}$.*^>{7}(?: [^\n]*)?$"


def is_merged_by_union(folder: Folder) -> bool:
    with suppress(UnreadableError):
        if folder.is_cloned and os.path.isfile(path := folder.path / ATTRIBUTES_NAME):
            return UNION_LINE.format(folder.index_file.name) in read_utf8(path).splitlines()
    return False


def without_stale_lines(text: str, folder: Folder) -> str:
    """A union also keeps a line that one side removed or reworded, if the other side added one next to it."""
    if not is_merged_by_union(folder):
        return text
    lines = text.split("\n")
    descriptions: dict[str, dict[int, str]] = defaultdict(dict)
    for at, line in enumerate(lines):
        if found := re.fullmatch(_OUR_LINE, line):
            descriptions[unquote(found[1])][at] = found[2]
    stale: set[int] = set()
    for file, said in descriptions.items():
        if not os.path.lexists(folder.path / file):
            stale.update(said)
        elif len(said) > 1:
            with suppress(UnreadableError):
                current = read_entry(folder.path / file, folder).description
                if right := [at for at, description in said.items() if description == current]:
                    stale |= said.keys() - {right[0]}
    return "\n".join(line for at, line in enumerate(lines) if at not in stale)


def has_conflict(text: str) -> bool:
    """Whether it holds git's marks around two versions."""
    return "\n=======\n" in text and bool(re.search(_CONFLICT, text))
