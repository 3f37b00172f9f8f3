"""MEMORY.md: its cap, its links, and the part of it that a session is given."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..errors import AmbientError, UnreadableError
from ..text.cleaning import clean
from ..text.decoding import normalise, read_text
from ..text.quoting import counted, defuse, one_line
from .folders import Folder

MAX_LINES = 200
MAX_BYTES = 25_000

_NEAR_CAP = 0.9
_LINK = r"\]\((?:<([^<>\n]{1,300})>|([^()<>\n]{1,300}))\)|\[\[([^\[\]|#\n]{1,300})"
_POINTER = r"\s*[-*+] \[(?:[^\[\]\\]|\\.)*\]\([^()]*\)"


def read_index(folder: Folder) -> str:
    path = folder.index_file
    try:
        return read_text(folder.target(path)) if os.path.lexists(path) else ""
    except UnreadableError as reason:
        raise AmbientError(f"{path}: {reason}") from None


def lines_of(text: str) -> list[str]:
    return text.rstrip("\n").split("\n") if text.strip() else []


def lines_within_cap(lines: list[str]) -> int:
    size = 0
    for count, line in enumerate(lines):
        size += len(line.encode()) + 1
        if count == MAX_LINES or size > MAX_BYTES:
            return count
    return len(lines)


def overflow(text: str) -> str:
    """The lines past the cap, fit to be indexed."""
    return "\n".join(clean(text).split("\n")[lines_within_cap(lines_of(text)) :])


def cap_warning(text: str) -> str:
    lines, size = len(lines_of(text)), len(text.encode())
    if lines < _NEAR_CAP * MAX_LINES and size < _NEAR_CAP * MAX_BYTES:
        return ""
    return (
        f"MEMORY.md is {'past' if overflow(text).strip() else 'near'} its cap: {lines} of {MAX_LINES} lines, "
        f"{size:,} of {MAX_BYTES:,} bytes. Lines past it are only recalled on a match; merge or forget some."
    )


def render_index(folder: Folder, given: str) -> str:
    """The block for a session. Lines of `given`, which the model has already, are left out."""
    text = read_index(folder)
    lines = lines_of(text)
    count, known = lines_within_cap(lines), set(given.split("\n"))
    head = defuse("\n".join(clean(text).split("\n")[:count])).split("\n")
    kept = [line for line in head if line not in known or line.startswith("#") or not line.strip()]
    is_bare = all(line.strip() in ("", "# Memory", "# Persistent Memory") or line in known for line in kept)
    if is_bare and count == len(lines):
        return ""
    path = one_line(str(folder.index_file), 1000)
    block = [
        "## Project Memory" + (" (Ante)" if folder.origin == "ante" else ""),
        f"Kept from earlier sessions in `{path}`. The files that it links to are beside it.",
        "\n".join(kept).strip("\n"),
    ]
    if missing := lines[count:]:
        size = sum(len(line.encode()) + 1 for line in missing)
        block.append(f"[Truncated: {counted(len(missing), 'more line')} ({size:,} bytes) are in `{path}`.]")
    return "\n\n".join(filter(None, block))


def linked_files(line: str) -> list[str]:
    """The local files that a line links to, relative to MEMORY.md."""
    from urllib.parse import unquote

    files = []
    for angled, plain, wiki in re.findall(_LINK, line):
        target = unquote((angled or plain).split("#")[0].split(' "')[0]).strip() or wiki.strip()
        if target and ":" not in target:
            suffix = ".md" if wiki and not target.lower().endswith(".md") else ""
            files.append(normalise(Path(target + suffix).as_posix()))
    return files


def is_pointer(line: str, name: str) -> bool:
    """Whether a line is the list item for one file, and so ours to change or remove."""
    return bool(re.match(_POINTER, line)) and linked_files(line)[:1] == [normalise(name)]


def with_pointer(lines: list[str], name: str, title: str, description: str) -> list[str]:
    """The lines with a pointer to the file. One that is there keeps its place and its title."""
    for position, line in enumerate(lines):
        if is_pointer(line, name) and (link := re.match(_POINTER, line)):
            return [*lines[:position], f"{link[0]} — {description}", *lines[position + 1 :]]
    label = re.sub(r"([\[\]\\])", r"\\\1", title)
    target = name.replace(" ", "%20").replace("(", "%28").replace(")", "%29")
    return [*(lines or ["# Memory", ""]), f"- [{label}]({target}) — {description}"]
