"""What happens in a conversation, the same for every host."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple

from ...text.cleaning import clean
from ..failures import error_of, sign

MAX_SPEECH_CHARS = 8_000
_MAX_COMMAND_CHARS = 2_000
_ENDING_CHARS = 1_500
# Redaction sees this much past a cut, so that it knows a secret that the cut would halve.
_MARGIN = 4_000


class Event(NamedTuple):
    """Its text is redacted and bounded."""

    kind: Literal["request", "reply", "edit", "command"]
    text: str
    """Empty for a request that is not in the person's words, such as a slash command."""
    time: float
    failed: bool = False
    error: str = ""
    signature: str = ""


def bounded(text: str, limit: int = _MAX_COMMAND_CHARS) -> str:
    return clean(text[: limit + _MARGIN]).strip()[:limit]


class Reader(ABC):
    """Turns a transcript's lines into events. All that it knows is in two fields, which a checkpoint stores."""

    def __init__(self) -> None:
        self.events: dict[str, list[Event]] = {}
        """By record, for a host whose later lines revise earlier ones."""
        self.pending: dict[str, list[str]] = {}
        """What later lines need of earlier ones, such as calls that await their results. Redacted."""
        self._record = ""

    @abstractmethod
    def take(self, line: bytes) -> None:
        """Read one line, whatever it holds."""

    def _add(self, event: Event) -> None:
        self.events.setdefault(self._record, []).append(event)

    def _request(self, text: str, time: float) -> None:
        self._add(Event("request", bounded(text, MAX_SPEECH_CHARS), time))

    def _reply(self, text: str, time: float) -> None:
        if text := _both_ends(text):
            self._add(Event("reply", text, time))

    def _edit(self, path: str, time: float) -> None:
        if path := " ".join(bounded(path).splitlines()):
            self._add(Event("edit", path, time))

    def _command(self, command: str, output: str, status: int, time: float) -> None:
        if command := bounded(command):
            # A pipe or a fallback hides the exit status, and such a command must not pass for a remedy.
            error = error_of(output) if status else error_of(output[-1000:]) if "|" in command else ""
            self._add(Event("command", command, time, bool(status), error, sign(command, error) if error else ""))


def _both_ends(reply: str) -> str:
    """A long reply closes with what is left open, so its last lines are kept too."""
    if len(reply) <= MAX_SPEECH_CHARS:
        return bounded(reply, MAX_SPEECH_CHARS)
    ending = clean(reply[-_ENDING_CHARS - _MARGIN :])[-_ENDING_CHARS:].partition("\n")[2].strip()
    return "\n".join(filter(None, (bounded(reply, MAX_SPEECH_CHARS - len(ending) - 1), ending)))
