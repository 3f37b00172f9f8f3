"""The JSON that a host gives a hook, and the events that all hosts make of it in the same way."""

import os
import zlib
from pathlib import Path
from typing import NamedTuple

from ..project.settings import Environment
from .events import CommandProposed, CommandRan, Compacted, Prompted
from .jsonl import Json, fields, open_transcript, string


class Payload(NamedTuple):
    json: Json
    environment: Environment

    def text(self, name: str) -> str:
        return _whole(string(self.json.get(name)))

    @property
    def event_name(self) -> str:
        return self.text("hook_event_name")

    @property
    def transcript(self) -> str:
        return string(self.json.get("transcript_path"))

    @property
    def folder(self) -> Path:
        return Path(string(self.json.get("cwd")) or os.getcwd())

    def argument(self, name: str) -> str:
        """One of the arguments of the tool call."""
        return _whole(string(fields(self.json.get("tool_input")).get(name)))

    def paths(self, *names: str) -> tuple[str, ...]:
        """Make the paths in a tool call absolute, since the agent may be working in a subfolder."""
        return tuple(os.path.normpath(os.path.join(self.folder, name)) for name in names if name)

    def command_proposed(self) -> CommandProposed:
        return CommandProposed(self.argument("command"))

    def command_ran(self, output: str, status: int | None) -> CommandRan:
        """With no status the command is still running or was cut off, so its output says nothing yet."""
        return CommandRan(self.argument("command"), "" if status is None else _whole(output), status)

    def compacted(self, marker: bytes, turn: str = "") -> Compacted:
        """Hosts give a compaction no id, and a turn can have several, so its id counts those in the transcript."""
        try:
            with open_transcript(self.transcript) as file:
                return Compacted(f"{turn}:{sum(marker in line for line in file)}")
        except (OSError, ValueError):
            return Compacted()


def prompted(prompt: str, turn: str) -> Prompted:
    # A prompt that is typed while the agent works can share its turn with the one before.
    return Prompted(prompt, f"{turn}:{zlib.crc32(prompt.encode()):08x}")


def _whole(text: str) -> str:
    """JavaScript cuts long text by UTF-16 units, which can leave half a character."""
    return text.encode(errors="replace").decode()
