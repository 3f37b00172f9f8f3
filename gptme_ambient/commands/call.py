"""What a verb is given, and what it gives back."""

from __future__ import annotations

import time
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..settings import Project

if TYPE_CHECKING:
    from ..recall.library import Library

_CHAT_WAIT_SECONDS = 10.0


class Call(NamedTuple):
    project: Project
    options: Any
    """The parsed arguments, as attributes."""
    in_chat: bool = False
    has_terminal: bool = True

    def library(self) -> Library:
        """A shell waits for a long build. A chat leaves it to the background."""
        if self.in_chat:
            from ..briefing.refresh import fresh_library

            return fresh_library(self.project, time.monotonic() + _CHAT_WAIT_SECONDS)
        from ..briefing.sources import open_library

        return open_library(self.project)

    def text(self, words: Sequence[str]) -> str:
        """The words as one text. In a shell, `-` stands for standard input."""
        if list(words) == ["-"] and not self.in_chat:
            from ..text.decoding import MAX_NOTE_BYTES
            from ..text.records import read_input

            return read_input(Path("-"), MAX_NOTE_BYTES)
        return " ".join(words)

    def file(self, name: str) -> Path:
        """On a server the working folder may be another conversation's."""
        return self.project.locate(name) if self.in_chat else Path(name).expanduser()

    def since(self, default: str | None = None) -> date | None:
        from ..text.dates import parse_since

        text = self.options.since or default
        return parse_since(text, self.project.today) if text else None


class Result(NamedTuple):
    text: str
    fields: dict[str, Any] | None = None
    """For `--json`. None prints the text either way."""
    notices: Sequence[str] = ()
    """For standard error."""
    exit_code: int = 0
    when_empty: str = ""
    """What a person is told when there is no text."""
