"""Codex as a host."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import UnreadableError
from ...project import Project
from ...project.project import MASTER_SWITCH
from ...project.settings import Environment
from ...text.decoding import read_utf8
from ...text.values import parse_toml
from ..base import (
    HOOK_TIMEOUT_SECONDS,
    HOOK_TOOL,
    SERVER_NAME,
    HookHost,
    Launch,
    SettingsFile,
    Start,
    Transcript,
    command_handler,
    hook_groups,
)
from ..events import CommandRan, Ended, Event, FileEdited
from ..jsonl import Json, fields, read_json, seconds, string
from ..patches import patched_files
from ..payload import Payload, prompted
from ..steps import Condense, Dialogue, Step
from .messages import finished_command, typed
from .rollouts import header_of, home_of, ids_of, inherited_lines, is_subagents, rollout_paths, titles

_MATCHERS = {"SessionStart": "compact", "UserPromptSubmit": "", "PreToolUse": "Bash"}
# Codex allows no more at the end of a session.
_ENDING_SECONDS = 3
# Codex fails a hook that names a field which its payload lacks, so `agent_id` cannot be among these.
_SERVED_FIELDS = (
    *("hook_event_name", "session_id", "transcript_path", "cwd"),
    *("tool_name", "tool_use_id", "tool_input", "tool_response"),
)


class Codex(HookHost):
    name, title = "codex", "Codex"
    variables = ("CODEX_HOME",)
    max_bytes = 10_000
    shows_all_guidance = False

    def home(self, environment: Environment) -> Path:
        return environment.folder("CODEX_HOME", ".codex")

    def transcripts(self, environment: Environment, places: Sequence[str]) -> Iterator[Transcript]:
        """All projects share its folders. Of a conversation's files, the latest stands for all."""
        home = self.home(environment).absolute()
        paths, names = sorted(rollout_paths(home), key=_age_order), titles(home)
        for transcript in self.transcripts_at({self.name_of(path): path for path in paths}.values()):
            title = names.get(transcript.name, "").encode(errors="replace")
            yield transcript._replace(stamp=transcript.stamp + zlib.crc32(title))

    def name_of(self, path: str) -> str:
        return ids_of(path)[0] or super().name_of(path)

    def store_of(self, path: str) -> str:
        return str(home_of(path))

    def inherited_lines(self, path: str) -> Iterator[Json]:
        return inherited_lines(path)

    def start(self, transcript: Transcript) -> Start:
        if is_subagents(header := header_of(transcript.path)):
            return Start()
        origin = string(fields(header.get("git")).get("repository_url"))
        return Start(string(header.get("cwd")), seconds(header.get("timestamp")), origin)

    def read(self, transcript: Transcript, condense: Condense, checkpoint: Path | None) -> Dialogue:
        dialogue, home = super().read(transcript, condense, checkpoint), home_of(transcript.path)
        title = titles(home, transcript.name).get(transcript.name) if home else ""
        return dialogue._replace(title=condense(Step("remark", title)).text) if title else dialogue

    def events(self, payload: Payload) -> list[Event]:
        """It holds its start event back until the prompt, so nothing is gained by `Opened`."""
        name, tool = payload.event_name, payload.text("tool_name")
        if self._is_memory_writer(payload):
            return []
        if name == "SessionStart" and payload.text("source") == "compact":
            return [payload.compacted(b'"compacted"')]
        if name == "SessionEnd":
            return [Ended()]
        if name == "UserPromptSubmit":
            return [prompted(typed(payload.text("prompt")), payload.text("turn_id"))]
        if name == "PreToolUse" and tool == "Bash":
            return [payload.command_proposed()]
        if name == "PostToolUse" and tool == "apply_patch":
            return [FileEdited(payload.paths(*patched_files(payload.argument("command"))))]
        if name == "PostToolUse" and tool == "Bash":
            output, status = finished_command(payload.transcript, payload.text("tool_use_id")) or ("", None)
            return [CommandRan(payload.argument("command"), output or payload.text("tool_response"), status)]
        return []

    def subagent_of(self, payload: Payload) -> str:
        """The server is not told `agent_id`. A subagent's payload has the main agent's id, and its own transcript."""
        id = ids_of(payload.transcript)[0]
        if payload.event_name == "PostToolUse" and id != payload.text("session_id"):
            with suppress(OSError, ValueError):
                if is_subagents(header_of(payload.transcript)):
                    return id or payload.transcript
        return super().subagent_of(payload)

    def settings_files(self, project: Project, in_project: bool, launch: Launch) -> list[SettingsFile]:
        folder = self.settings_folder(project, in_project)
        # Codex waits for the server before it calls this hook, which then needs no new process.
        given = {"host": self.name, **{name: f"${{{name}}}" for name in _SERVED_FIELDS}}
        served = {"type": "mcp_tool", "server": SERVER_NAME, "tool": HOOK_TOOL, "input": given}
        hooks = {
            **hook_groups(_MATCHERS, command_handler(launch)),
            **hook_groups({"PostToolUse": "Bash|apply_patch"}, {**served, "timeout": HOOK_TIMEOUT_SECONDS}),
            **hook_groups({"SessionEnd": ""}, command_handler(launch, _ENDING_SECONDS)),
        }
        # Codex gives a server only the variables that are asked for.
        server = {**self.server(launch), "env_vars": list(launch.variables)}
        return [SettingsFile(folder / "hooks.json", hooks), SettingsFile(folder / "config.toml", server=server)]

    def steps_after_install(self, project: Project, in_project: bool) -> Iterator[str]:
        yield "Start `codex` once and approve the hooks. Until then it skips them without a word."
        if in_project:
            yield "Trust this folder when `codex` asks."

    def obstacles(self, project: Project) -> Iterator[str]:
        for file, settings in self._settings(project):
            for name in ("hooks", "codex_hooks"):
                if fields(settings.get("features")).get(name) is False:
                    yield f"features.{name} = false in {file} keeps Codex from running any hook. Remove it."
        if project.enabled.origin.endswith(" in the environment"):
            yield (
                f"{MASTER_SWITCH} is set in the environment. Codex's terminal sessions share one daemon, which keeps "
                "the environment of the first, so the variable may be ignored or reach other projects. "
                "Set it under [env] in gptme.toml instead, as `gptme-ambient init` does."
            )

    def is_approved(self, project: Project, file: Path, place: tuple[str, int, int]) -> bool:
        """An approval is stored under the hook's file and place, with a digest of the hook that any edit voids."""
        from hashlib import sha256

        event, group_at, at = place
        group = read_json(file)["hooks"][event][group_at]
        handler, name = group["hooks"][at], re.sub(r"\B(?=[A-Z])", "_", event).lower()
        defaults = {"async": False} if handler.get("type") == "command" else {}
        hook = {**group, "event_name": name, "hooks": [defaults | handler]}
        digest = sha256(json.dumps(hook, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode())
        own = dict(self._settings(project)).get(self.settings_folder(project, False) / "config.toml", {})
        states = fields(fields(own.get("hooks")).get("state"))
        paths = (file, Path(os.path.realpath(file.parent), file.name))
        found = (fields(states.get(f"{path}:{name}:{group_at}:{at}")) for path in paths)
        return any(state.get("trusted_hash") == f"sha256:{digest.hexdigest()}" for state in found)

    def why_server_is_off(self, project: Project) -> str:
        for file, settings in self._settings(project):
            server = fields(fields(settings.get("mcp_servers")).get(SERVER_NAME))
            if server.get("enabled") is False:
                return f"its table in {file} has enabled = false"
        return ""

    def _settings(self, project: Project) -> Iterator[tuple[Path, Json]]:
        for file in (self.settings_folder(project, in_project) / "config.toml" for in_project in (True, False)):
            with suppress(UnreadableError, ValueError):
                yield file, parse_toml(read_utf8(file))

    def _is_memory_writer(self, payload: Payload) -> bool:
        memories = os.path.realpath(self.home(payload.environment) / "memories")
        return Path(os.path.realpath(payload.folder)).is_relative_to(memories)


def _age_order(path: str) -> tuple[bool, str, bool]:
    """A file that is being compressed or restored is there twice, and then the plain one counts."""
    conversation, file = ids_of(path)
    return file != conversation, file, not path.endswith(".zst")


HOST = Codex()
