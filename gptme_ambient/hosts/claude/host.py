"""Claude Code as a host."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...project import Project
from ...project.settings import Environment
from ...store.walk import names_in
from ...text.values import truth_of
from ..base import (
    SERVER_NAME,
    HookHost,
    Launch,
    SettingsFile,
    Start,
    Transcript,
    command_handler,
    hook_groups,
)
from ..events import Ended, Event, FileEdited, FileRead, Forked, Opened
from ..instructions import imported_indexes
from ..jsonl import Json, fields, parse_line, read_json, seconds, string
from ..payload import Payload, prompted
from ..streaming import opening_lines
from .folders import MAX_ID_CHARS, claude_home, claude_id, claude_memory_folder
from .forks import inherited_lines
from .messages import EDIT_TOOLS, shell_result, typed

_MATCHERS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": "Bash",
    "PostToolUse": "|".join(("Bash", "Read", *EDIT_TOOLS)),
    "PostToolUseFailure": "Bash",
    "SessionEnd": "",
}
_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_FALLBACK_INSTRUCTIONS = ("AGENTS.md", ".claude/AGENTS.md")


class Claude(HookHost):
    name, title = "claude", "Claude Code"
    variables = ("CLAUDE_CONFIG_DIR",)
    retention_setting = "cleanupPeriodDays"
    # Its limit is in UTF-16 units, of which no text has more than it has bytes.
    max_bytes = 10_000

    def home(self, environment: Environment) -> Path:
        return claude_home(environment)

    def transcripts(self, environment: Environment, places: Sequence[str]) -> Iterator[Transcript]:
        root = self.home(environment).absolute() / "projects"
        prefixes = tuple(f"{claude_id(Path(place))}-"[:MAX_ID_CHARS] for place in places)
        for folder in (root / name for name in names_in(root) if f"{name}-".startswith(prefixes)):
            yield from self.transcripts_at(f"{folder}/{name}" for name in names_in(folder) if name.endswith(".jsonl"))

    def inherited_lines(self, path: str) -> Iterator[Json]:
        return inherited_lines(path)

    def start(self, transcript: Transcript) -> Start:
        line = next((line for line in opening_lines(transcript.path) if string(line.get("cwd"))), None)
        return Start(line["cwd"], seconds(line.get("timestamp"))) if line and not line.get("isSidechain") else Start()

    def events(self, payload: Payload) -> list[Event]:
        name = payload.event_name
        if _is_from_copilot(payload):
            return []
        if name == "SessionStart" and payload.text("source") == "compact":
            return [payload.compacted(b'"compact_boundary"', payload.text("prompt_id"))]
        if name == "SessionStart":
            return [Forked() if payload.text("source") == "fork" else Opened()]
        if name == "SessionEnd":
            return [Ended()]
        if name == "UserPromptSubmit":
            prompt = payload.text("prompt")
            request = typed(prompt)
            return [prompted(request, payload.text("prompt_id"))] if request or not prompt.strip() else []
        return _tool_events(name, payload.text("tool_name"), payload)

    def payload_of(self, arguments: Json) -> Json:
        """It gives the server every field as text."""
        objects = {
            name: parse_line(text) for name in ("tool_input", "tool_response") if (text := string(arguments.get(name)))
        }
        return {**arguments, **objects, "is_interrupt": arguments.get("is_interrupt") == "true"}

    def has_own_memory(self, project: Project) -> bool:
        return self._has_auto_memory(project.environment, project.workspace)

    def launch_folder(self, payload: Payload) -> Path:
        """`cwd` follows the agent's `cd`, even into another repository, so the variable is better.

        Another program may have set it, so the transcript's folder must confirm it.
        """
        named = Path(payload.environment.get("CLAUDE_PROJECT_DIR"))
        is_confirmed = named.is_absolute() and claude_id(named) == Path(payload.transcript).parent.name
        return named if is_confirmed else payload.folder

    def is_headless(self, environment: Environment) -> bool:
        attended = environment.get("CLAUDE_CODE_SESSION_ATTENDED")
        return attended == "0" if attended else environment.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"

    def instruction_files(self, workspace: Path) -> list[Path]:
        return _existing([workspace], _INSTRUCTIONS) or _existing([workspace], _FALLBACK_INSTRUCTIONS)

    def loaded_indexes(self, project: Project, launch_folder: Path) -> list[Path]:
        environment, home = project.environment, self.home(project.environment)
        folders = (launch_folder, *launch_folder.parents)
        # The user's own CLAUDE.md is not the project's, though it lies in a folder above.
        files = [file for file in _existing(folders, _INSTRUCTIONS) if file != home / "CLAUDE.md"]
        files = files or _existing(folders, _FALLBACK_INSTRUCTIONS)
        files += (launch_folder / ".claude/rules").glob("*.md")
        # A project's import from further away waits for an approval that we cannot see.
        indexes = list(imported_indexes(files, environment, launch_folder))
        indexes += imported_indexes([home / "CLAUDE.md"], environment, None)
        if self._has_auto_memory(environment, launch_folder):
            moved = claude_memory_folder(project.root, project.workspace, environment)
            indexes.append((moved or home / "projects" / claude_id(project.root) / "memory") / "MEMORY.md")
        return indexes

    def settings_files(self, project: Project, in_project: bool, launch: Launch) -> list[SettingsFile]:
        """Every hook is a process, since Claude Code does not wait for an MCP server and can run without ours."""
        hooks = hook_groups(_MATCHERS, command_handler(launch))
        servers = project.workspace / ".mcp.json" if in_project else self._state_file(project.environment)
        return [
            SettingsFile(self.settings_folder(project, in_project) / "settings.json", hooks),
            SettingsFile(servers, server=self.server(launch), has_lock_folder=not in_project),
        ]

    def steps_after_install(self, project: Project, in_project: bool) -> Iterator[str]:
        if in_project:
            yield "Approve the MCP server when `claude` asks."
            yield f"Start `claude` in {project.workspace} itself: from a subfolder it does not find the hooks."

    def obstacles(self, project: Project) -> Iterator[str]:
        is_off, file = self._switch("disableAllHooks", project.environment, project.workspace)
        if is_off:
            yield f"disableAllHooks in {file} keeps Claude Code from running any hook. Remove it."

    def why_server_is_off(self, project: Project) -> str:
        file = self._state_file(project.environment)
        projects = fields(read_json(file).get("projects"))
        for place in (project.workspace, project.root):
            disabled = fields(projects.get(str(place))).get("disabledMcpServers")
            if isinstance(disabled, list) and SERVER_NAME in disabled:
                return f"disabledMcpServers in {file} lists it for this project; enable it with /mcp in `claude`"
        return ""

    def _state_file(self, environment: Environment) -> Path:
        folder = self.home(environment).absolute() if environment.get("CLAUDE_CONFIG_DIR") else environment.home
        return folder / ".claude.json"

    def _has_auto_memory(self, environment: Environment, launch_folder: Path) -> bool:
        if (is_off := truth_of(environment.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY"))) is not None:
            return not is_off
        return self._switch("autoMemoryEnabled", environment, launch_folder)[0] is not False

    def _switch(self, name: str, environment: Environment, launch_folder: Path) -> tuple[bool | None, Path | None]:
        """The value of one of its settings that are true or false, and the file that sets it."""
        local = launch_folder / ".claude"
        for file in (local / "settings.local.json", local / "settings.json", self.home(environment) / "settings.json"):
            if isinstance(value := read_json(file).get(name), bool):
                return value, file
        return None, None


def _tool_events(name: str, tool: str, payload: Payload) -> list[Event]:
    if name == "PreToolUse" and tool == "Bash":
        return [payload.command_proposed()]
    if name == "PostToolUse" and tool in ("Read", *EDIT_TOOLS):
        paths = payload.paths(payload.argument("file_path"), payload.argument("notebook_path"))
        return [FileRead(paths) if tool == "Read" else FileEdited(paths)]
    if name not in ("PostToolUse", "PostToolUseFailure") or tool != "Bash" or payload.json.get("is_interrupt"):
        return []
    details, is_error = fields(payload.json.get("tool_response")), name == "PostToolUseFailure"
    text = payload.text("error") or "\n".join(string(details.get(stream)) for stream in ("stdout", "stderr"))
    output, status = shell_result(text, details, is_error=is_error)
    return [] if is_error and status is None else [payload.command_ran(output, status)]


def _existing(folders: Sequence[Path], names: Sequence[str]) -> list[Path]:
    return [folder / name for folder in folders for name in names if os.path.isfile(folder / name)]


def _is_from_copilot(payload: Payload) -> bool:
    """Copilot CLI runs a project's hooks for Claude Code, and drops what they answer.

    A Claude Code that was started from it has its variable too, but names a transcript.
    """
    return not payload.transcript and ("timestamp" in payload.json or bool(payload.environment.get("COPILOT_CLI")))


HOST = Claude()
