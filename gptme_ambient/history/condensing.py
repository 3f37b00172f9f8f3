"""Condensing a step for its record: it is redacted and shortened, and the contents of files are left out."""

from __future__ import annotations

import re

from ..hosts.prompts import without_paste_marks
from ..hosts.steps import Result, Step
from ..text.cleaning import clean
from ..text.hashing import digest_of
from ..text.private import without_private
from ..text.secrets import REDACTED
from ..text.secrets.opaque import without_credentials
from .outcomes import outcome_of

MAX_SPEECH_CHARS = 8_000
MAX_COMMAND_CHARS = 2_000

_MAX_REPORT_CHARS = 3_000
_MAX_ABOUT_CHARS = 300
_MAX_DOCUMENT_CHARS = 1_000
_ENDING_CHARS = 1_500
# Redaction sees this much past a cut, so that it knows a secret that the cut would halve.
_MARGIN = 4_000
_WRITES_A_FILE = r"\b(?:cat\b.*>|tee\b|patch\b|git apply\b)"


def condense(step: Step) -> Step:
    # Private parts go first, since a cut could part them from their tags.
    text = without_private(step.text)
    if step.kind == "command":
        command = bounded(_with_short_documents(text), MAX_COMMAND_CHARS + _MARGIN)
        command = without_credentials(command)[:MAX_COMMAND_CHARS]
        if step.result in ("", "refused"):
            return step._replace(text=command)
        outcome = outcome_of(command, without_private(step.output), step.status)
        result: Result = "failed" if outcome.has_failed else "passed"
        status = int(outcome.has_failed) if step.status is None else step.status
        return step._replace(text=command, result=result, status=status, error=outcome.error, output=outcome.lines)
    if step.kind in ("read", "edit"):
        return step._replace(text=" ".join(bounded(text, MAX_COMMAND_CHARS).splitlines()))
    if step.kind == "request" and not text.strip():
        text = REDACTED  # Without its request, a turn would become a part of the one before.
    text = _both_ends(without_paste_marks(text), _MAX_REPORT_CHARS if step.kind == "report" else MAX_SPEECH_CHARS)
    return step._replace(text=text, id=turn_id(step), about=bounded(step.about, _MAX_ABOUT_CHARS))


def turn_id(request: Step) -> str:
    """A digest of the host's id and the words, since some hosts' ids are unique only within one conversation."""
    return digest_of(f"{request.id}\n{request.text}") if request.id else ""


def bounded(text: str, limit: int) -> str:
    return clean(text[: limit + _MARGIN]).strip()[:limit]


def _both_ends(text: str, limit: int) -> str:
    """A long message closes with what is left open, so its last lines are kept too."""
    if len(text) <= limit:
        return bounded(text, limit)
    ending = clean(text[-_ENDING_CHARS - _MARGIN :])[-_ENDING_CHARS:].partition("\n")[2].strip()
    return "\n".join(filter(None, (bounded(text, limit - len(ending) - 1), ending)))


def _with_short_documents(command: str) -> str:
    """A here-document that is written to a file becomes an ellipsis.

    Any other is cut short if the command is too long, so that what is run after it is kept.
    """
    kept: list[str] = []
    end, room = "", 0
    for line in command.split("\n") if "<<" in command else [command]:
        if end and line.strip() != end:
            room -= len(line) + 1
            if room >= 0 or kept[-1] != "…":
                kept.append(line if room >= 0 else "…")
            continue
        kept.append(line)
        opening = None if end else re.search(r"(?<!<)<<-?\s*['\"]?(\w+)", line[:1000])
        end = opening[1] if opening else ""
        if end and re.search(_WRITES_A_FILE, line[:1000]):
            room = 0
        else:
            room = MAX_COMMAND_CHARS if len(command) <= MAX_COMMAND_CHARS else _MAX_DOCUMENT_CHARS
    return "\n".join(kept)
