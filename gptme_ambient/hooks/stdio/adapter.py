"""What each host's module provides, and what they share."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from ...errors import UnreadableError
from ...project import Project
from ...session import CommandFailed, Compacted, Event, Prompted
from ...settings import Environment
from ...sources.conversations.records import Record, fields, open_transcript, string
from ...text.decoding import read_utf8


class Payload(NamedTuple):
    record: Record
    environment: Environment

    def text(self, name: str) -> str:
        return _whole(string(self.record.get(name)))

    @property
    def event_name(self) -> str:
        return self.text("hook_event_name")

    @property
    def transcript(self) -> str:
        return string(self.record.get("transcript_path"))

    @property
    def folder(self) -> Path:
        return Path(string(self.record.get("cwd")) or os.getcwd())

    def failure(self, output: str) -> CommandFailed:
        return CommandFailed(_whole(string(fields(self.record.get("tool_input")).get("command"))), _whole(output))


class Adapter(Protocol):
    MAX_BYTES: int

    def events(self, payload: Payload) -> list[Event]:
        """Told without opening the project, since most calls mean none."""

    def launch_folder(self, payload: Payload) -> Path: ...

    def loaded(self, project: Project, launch_folder: Path) -> list[Path]:
        """The memory indexes that the host gives its model by itself."""


def prompted(prompt: str, turn: str) -> Prompted:
    # A prompt that is typed while the agent works can share its turn with the one before.
    return Prompted(prompt, f"{turn}:{zlib.crc32(prompt.encode()):08x}")


def compacted(payload: Payload, marker: bytes, turn: str = "") -> Compacted:
    """Hosts give a compaction no id, and a turn can have several, so it is told by how many the transcript holds."""
    try:
        with open_transcript(payload.transcript) as file:
            return Compacted(f"{turn}:{sum(marker in line for line in file)}")
    except (OSError, ValueError):
        return Compacted()


def imported_indexes(instructions: Iterable[Path], environment: Environment) -> Iterator[Path]:
    """Each MEMORY.md that these files bring in with `@path`."""
    for file in instructions:
        try:
            text = read_utf8(file)
        except UnreadableError:
            continue
        if "@" in text and "memory.md" in text.lower():
            from ...text.markdown import without_code

            for name in re.findall(r"(?i)(?<!\S)@(\S{0,1000}memory\.md)(?!\S)", without_code(text)):
                yield Path(os.path.normpath(file.parent / environment.expand(name)))


def _whole(text: str) -> str:
    """JavaScript cuts long text by UTF-16 units, which can leave half a character."""
    return text.encode(errors="replace").decode()
