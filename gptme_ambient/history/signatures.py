"""Telling when two errors are the same, and when a note quotes one."""

from __future__ import annotations

import re
import zlib

from .error_lines import error_of, says_little, words_of
from .shell import parse

MAX_COMMAND_CHARS = 200
_MIN_QUOTED_WORDS = 3
_MAX_LINE_CHARS = 10_000
_LABELS = (
    r"^(?:(?:[\w.$]*(?:error|exception)\w*|fatal|panic|e|(?!\S*\.so\b)[\w.]+\.\w+)(?: ?\[\w+\])?: +|npm err\w*!? +)+"
)


def signature_of(command: str, output: str) -> str:
    """The same for the same error, whatever its paths, numbers and times. Empty if there is nothing to look up."""
    return sign(command, error_of(output))


def sign(command: str, error: str) -> str:
    """The signature of an error that `error_of` has found."""
    words = words_of(error, error)
    if not words:
        return ""
    if says_little(words):
        words.append(parse(command).program)
    data = " ".join(words).encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def in_a_line(command: str) -> str:
    line = " ".join(command.split())
    return line if len(line) <= MAX_COMMAND_CHARS else line[: MAX_COMMAND_CHARS - 1] + "…"


def quoted_at(text: str, error: str) -> int | None:
    """The offset of the line at which a note quotes the error. None also for one that says too little to be told."""
    message = re.sub(_LABELS, "", " ".join(error.lower().split()))
    # People quote the statement, and leave out the advice that follows it.
    opening = words_of(re.split(r"[.;?] ", message)[0], error)
    wanted = opening if len(opening) > _MIN_QUOTED_WORDS and not says_little(opening) else words_of(message, error)
    if len(wanted) < _MIN_QUOTED_WORDS:
        wanted = words_of(error, error)
    if len(re.split("[ _]", " ".join(wanted))) < _MIN_QUOTED_WORDS or says_little(wanted):
        return None
    phrase, offset, lines = f" {' '.join(wanted)} ", 0, text.split("\n")
    for number, line in enumerate(lines):
        if wanted[0] in line.lower():
            here = words_of(line[:_MAX_LINE_CHARS], error)
            # A quotation can be wrapped.
            after = words_of(" ".join(lines[number + 1 : number + 3])[:_MAX_LINE_CHARS], error)
            if 0 <= f" {' '.join(here + after)} ".find(phrase) < len(" ".join(here)):
                return offset
        # Or they set only its core in quotes.
        if any(is_part_of(core, error) for _, core in re.findall(r"([`\"])([^`\"]{15,300})\1", line[:_MAX_LINE_CHARS])):
            return offset
        offset += len(line) + 1
    return None


def is_part_of(text: str, error: str, least: int = _MIN_QUOTED_WORDS + 1) -> bool:
    """Whether some words, enough to tell an error by, stand in this one."""
    words = words_of(text, error)
    return (
        len(words) >= least
        and not says_little(words)
        and f" {' '.join(words)} " in f" {' '.join(words_of(error, error))} "
    )
