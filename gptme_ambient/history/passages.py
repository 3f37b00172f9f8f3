"""Cutting a message into passages of a sentence or two."""

import re
import zlib
from collections.abc import Iterator

from ..hosts.steps import USERS_KINDS, Step

MAX_PASSAGE_CHARS = 320

_MIN_WORDS = 5
_SENTENCE_END = r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+(?=[^a-z\s])|(?<=[。！？])"
_ITEM_MARK = r"^(?:>\s*)?(?:[-*+•]|\d{1,2}[.)])\s+"
# The agent announces its next step, which tells a later reader nothing.
_ANNOUNCES = r"(?i)(?:(?:now|next|first|ok(?:ay)?|so),? )*(?:let me|let's|i'll|i will|i'm going to|i need to)\b"


def passage_id(passage: str) -> str:
    """Make a short id that is the same whenever its conversation is read again."""
    return f"{zlib.crc32(passage.encode(errors='replace')) & 0xFFFFF:05x}"


def passages_of(step: Step) -> Iterator[str]:
    """Cut up what the user or the agent said. Code, tables and headings do not stand alone, and are left out."""
    if step.kind != "reply" and step.kind not in USERS_KINDS:
        return
    is_code = False
    for line in step.text.split("\n"):
        bare = line.replace("**", "").strip()
        if bare.startswith(("```", "~~~")):
            is_code = not is_code
        if is_code or bare.startswith(("```", "~~~", "|", "#")) or re.fullmatch(r"\*\*[^*]+\*\*:?|", line.strip()):
            continue
        sentences = re.split(_SENTENCE_END, re.sub(_ITEM_MARK, "", bare).lstrip("#> "))
        for passage in _joined([one for one in sentences if not (step.kind == "reply" and re.match(_ANNOUNCES, one))]):
            if len(passage.split()) >= _MIN_WORDS or (not passage.isascii() and len(passage) > 15):
                yield passage


def _joined(sentences: list[str]) -> Iterator[str]:
    """As many sentences in a row as fit. A single one that is too long is cut at a word."""
    passage = ""
    for sentence in sentences:
        if passage and len(passage) + len(sentence) >= MAX_PASSAGE_CHARS:
            yield passage
            passage = ""
        if len(sentence) > MAX_PASSAGE_CHARS:
            sentence = sentence[: MAX_PASSAGE_CHARS - 1].rsplit(" ", 1)[0] + "…"
        passage = f"{passage} {sentence}".strip()
    if passage:
        yield passage
