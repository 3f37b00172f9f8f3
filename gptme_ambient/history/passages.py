"""Cutting a message into passages of a sentence or two."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_PASSAGE_CHARS = 320

_MIN_WORDS = 5
_MAX_LEAD_CHARS = 90
_SENTENCE_END = r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+(?=[^a-z\s])|(?<=[。！？])"
_ITEM_MARK = r"^(?:>\s*)?(?:[-*+•]|\d{1,2}[.)])\s+"
# The agent announces its next step, which tells a later reader nothing.
_ANNOUNCES = r"(?i)(?:(?:now|next|first|ok(?:ay)?|so),? )*(?:let me|let's|i'll|i will|i'm going to|i need to)\b"


class Cut(NamedTuple):
    text: str
    lead: str
    """The heading or the line that introduces it, if any."""


def passages_in(message: str, *, is_agents: bool) -> Iterator[Cut]:
    """Code and tables are left out, since they do not stand alone."""
    heading, lead, is_code = "", "", False
    for line in message.split("\n"):
        bare = line.replace("**", "").strip()
        if bare.startswith(("```", "~~~")):
            is_code = not is_code
        if is_code or not bare or bare.startswith(("```", "~~~", "|")):
            continue
        is_item = bool(re.match(_ITEM_MARK, bare))
        text = re.sub(_ITEM_MARK, "", bare).lstrip("#> ")
        is_heading = bare.startswith("#") or bool(re.fullmatch(r"\*\*[^*]+\*\*:?", line.strip()))
        if not is_heading:
            sentences = [s for s in re.split(_SENTENCE_END, text) if not (is_agents and re.match(_ANNOUNCES, s))]
            for passage in _joined(sentences):
                if len(passage.split()) >= _MIN_WORDS or (not passage.isascii() and len(passage) > 15):
                    yield Cut(passage, lead if is_item else heading)
        if is_heading:
            heading = lead = _as_lead(text)
        elif not is_item:
            lead = _as_lead(text) if text.endswith(":") else heading


def _as_lead(text: str) -> str:
    last = re.split(_SENTENCE_END, text)[-1].rstrip(": ")
    return last if len(last) <= _MAX_LEAD_CHARS and not re.match(_ANNOUNCES, last) else ""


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
