"""Codex as a host."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import UnreadableError
from ...project import Project
from ...settings import Environment
from ...text.decoding import read_utf8
from ...text.values import parse_toml
from ..base import HOOK_TIMEOUT_SECONDS, HookHost, Launch, SettingsFile, Start, Transcript, hook_groups
from ..events import Event
from ..jsonl import fields, last_lines, parse_line, seconds, string
from ..payload import Payload, prompted
from ..steps import Condense, Dialogue, Step
from ..streaming import opening_lines
from .transcript import CodexReader, finished_command, typed

_MATCHERS = {"SessionStart": "compact", "UserPromptSubmit": "", "PostToolUse": "Bash"}
_NAMES_BYTES = 2**20


class Codex(HookHost):
    name, title, reader = "codex", "Codex", CodexReader
    variables = ("CODEX_HOME",)
    max_bytes = 10_000

    def home(self, environment: Environment) -> Path:
        return environment.folder("CODEX_HOME", ".codex")

    def transcript_paths(self, environment: Environment, places: Sequence[str]) -> Iterator[str]:
        """All projects share its folders."""
        for top in ("sessions", "archived_sessions"):
            for folder, _, names in os.walk(self.home(environment).absolute() / top):
                for name in names:
                    if name.startswith("rollout-") and name.endswith((".jsonl", ".jsonl.zst")):
                        yield f"{folder}/{name}"

    def start(self, transcript: Transcript) -> Start:
        line = next(opening_lines(transcript.path), {})
        header = fields(line.get("payload"))
        if header.get("thread_source") == "subagent" or "subagent" in fields(header.get("source")):
            return Start()
        origin = string(fields(header.get("git")).get("repository_url"))
        return Start(string(header.get("cwd")), seconds(line.get("timestamp")), origin)

    def read(self, transcript: Transcript, condense: Condense, checkpoint: Path | None) -> Dialogue:
        """The names that conversations were given are in a file of their own, in its home folder."""
        dialogue, id = super().read(transcript, condense, checkpoint), transcript.name[-36:]
        top = next((up for up in Path(transcript.path).parents if up.name in ("sessions", "archived_sessions")), None)
        for line in reversed(last_lines(str(top.with_name("session_index.jsonl")), _NAMES_BYTES) if top else []):
            if id.encode(errors="replace") in line and (title := string(parse_line(line).get("thread_name"))):
                return dialogue._replace(title=condense(Step("remark", title)).text)
        return dialogue

    def events(self, payload: Payload) -> list[Event]:
        """It holds its start event back until the prompt, so nothing is gained by `Opened`."""
        name = payload.event_name
        if self._is_memory_writer(payload):
            return []
        if name == "SessionStart" and payload.text("source") == "compact":
            return [payload.compacted(b'"compacted"')]
        if name == "UserPromptSubmit":
            return [prompted(typed(payload.text("prompt")), payload.text("turn_id"))]
        if name == "PostToolUse" and payload.text("tool_name") == "Bash":
            output, status = finished_command(payload.transcript, payload.text("tool_use_id")) or ("", None)
            return [payload.command_ran(output or payload.text("tool_response"), status)]
        return []

    def settings_files(self, project: Project, in_project: bool, launch: Launch) -> list[SettingsFile]:
        folder = self.settings_folder(project, in_project)
        handler = {"type": "command", "command": launch.hook_command, "timeout": HOOK_TIMEOUT_SECONDS}
        # Codex gives a server only the variables that are asked for.
        server = {**self.server(launch), "env_vars": list(launch.variables)}
        return [
            SettingsFile(folder / "hooks.json", hook_groups(_MATCHERS, handler)),
            SettingsFile(folder / "config.toml", server=server),
        ]

    def steps_after_install(self, project: Project, in_project: bool) -> Iterator[str]:
        yield "Start `codex` once and approve the hooks. Until then it skips them without a word."
        if in_project:
            yield "Trust this folder when `codex` asks."

    def obstacles(self, project: Project) -> Iterator[str]:
        for file in (self.settings_folder(project, in_project) / "config.toml" for in_project in (True, False)):
            with suppress(UnreadableError, ValueError):
                features = fields(parse_toml(read_utf8(file)).get("features"))
                for name in ("hooks", "codex_hooks"):
                    if features.get(name) is False:
                        yield f"features.{name} = false in {file} keeps Codex from running any hook. Remove it."

    def _is_memory_writer(self, payload: Payload) -> bool:
        memories = os.path.realpath(self.home(payload.environment) / "memories")
        return Path(os.path.realpath(payload.folder)).is_relative_to(memories)


HOST = Codex()
