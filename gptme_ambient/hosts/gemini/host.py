"""Gemini CLI as a host."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...project import Project
from ...project.settings import Environment
from ...store.walk import is_under, names_in
from ..base import (
    HOOK_TIMEOUT_SECONDS,
    SERVER_NAME,
    HookHost,
    Launch,
    SettingsFile,
    Start,
    Transcript,
    command_handler,
    hook_groups,
)
from ..events import Compacted, Ended, Event, FileEdited, FileRead, Opened
from ..instructions import imported_indexes
from ..jsonl import Json, fields, last_lines, open_transcript, parse_line, read_json, seconds, string, texts
from ..payload import Payload, prompted
from ..steps import Condense, Dialogue
from ..streaming import opening_lines
from .forks import inherited_lines
from .messages import AFTER_SUMMARY, EDIT_TOOLS, shell_result, typed

_SHELL_TOOL, _READ_TOOL = "run_shell_command", "read_file"
_MATCHERS = {
    "SessionStart": "",
    "BeforeAgent": "",
    "BeforeTool": f"^{_SHELL_TOOL}$",
    "AfterTool": f"^({'|'.join((_SHELL_TOOL, _READ_TOOL, *EDIT_TOOLS))})$",
    "SessionEnd": "",
}
_TAIL_BYTES = 8 * 2**20


class Gemini(HookHost):
    name, title = "gemini", "Gemini CLI"
    retention_setting = "general.sessionRetention"
    variables = ("GEMINI_CLI_HOME",)
    instruction_names = ("GEMINI.md",)
    # It is known to take 200,000 characters, and makes four of each `<` and `>`.
    max_bytes = 50_000
    prompt_event, before_event = "BeforeAgent", "BeforeTool"

    def home(self, environment: Environment) -> Path:
        return environment.folder("GEMINI_CLI_HOME", "") / ".gemini"

    def transcripts(self, environment: Environment, places: Sequence[str]) -> Iterator[Transcript]:
        from hashlib import sha256

        root = self.home(environment).absolute() / "tmp"
        # Earlier releases named a project's folder by a digest of its path, and noted the path nowhere.
        by_digest = {sha256(os.fsencode(place)).hexdigest(): place for place in places}
        for name in names_in(root):
            folder, chats = _project_of(root / name) or by_digest.get(name, ""), root / name / "chats"
            files = names_in(chats) if is_under(folder, places) else []
            paths = (f"{chats}/{file}" for file in files if re.fullmatch(r"session-.*\.jsonl?", file))
            yield from (transcript._replace(folder=folder) for transcript in self.transcripts_at(paths))

    def inherited_lines(self, path: str) -> Iterator[Json]:
        return inherited_lines(path)

    def start(self, transcript: Transcript) -> Start:
        path = transcript.path
        header = read_json(path) if path.endswith(".json") else next(opening_lines(path), {})
        if not header or header.get("kind") == "subagent":
            return Start()
        folder = transcript.folder or _project_of(Path(path).parent.parent)
        return Start(folder, seconds(header.get("startTime") or header.get("timestamp")))

    def read(self, transcript: Transcript, condense: Condense, checkpoint: Path | None) -> Dialogue:
        if not transcript.path.endswith(".json"):
            return super().read(transcript, condense, checkpoint)
        reader = self.reader(condense)
        reader.take(read_json(transcript.path))
        return reader.dialogue()

    def events(self, payload: Payload) -> list[Event]:
        name = payload.event_name
        if name == "SessionStart":
            # This gives no text, since a resume would drop the prompt that the text was put in front of.
            return [Opened()]
        if name == "SessionEnd":
            return [Ended()]
        if name == "BeforeAgent":
            prompt = payload.text("prompt")
            if (request := typed(prompt)) or not prompt.strip():
                return [*_last_compaction(payload.transcript), prompted(request, payload.text("timestamp"))]
        tool, response = payload.text("tool_name"), fields(payload.json.get("tool_response"))
        if name == "BeforeTool" and tool == _SHELL_TOOL:
            return [payload.command_proposed()]
        if name == "AfterTool" and tool == _SHELL_TOOL:
            return [payload.command_ran(*shell_result(response.get("llmContent")))]
        if name == "AfterTool" and tool in (_READ_TOOL, *EDIT_TOOLS) and not response.get("error"):
            paths = payload.paths(payload.argument("file_path"))
            return [FileRead(paths) if tool == _READ_TOOL else FileEdited(paths)]
        return []

    def subagent_of(self, payload: Payload) -> str:
        """A subagent's call looks like the main agent's, but its transcript is then the one that was written last."""
        if payload.text("tool_name"):
            with suppress(OSError, ValueError):
                folder = Path(payload.transcript).with_name(payload.text("session_id"))
                written, name = max((os.stat(folder / name).st_mtime_ns, name) for name in os.listdir(folder))
                return name if written > os.stat(payload.transcript).st_mtime_ns else ""
        return ""

    def refusal(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def loaded_indexes(self, project: Project, launch_folder: Path) -> list[Path]:
        above = (launch_folder, *launch_folder.parents)
        folders, home = [up for up in above if up.is_relative_to(project.workspace)], self.home(project.environment)
        # It refuses an import from outside the project, or from outside its own folder.
        return [
            path
            for boundary, places in ((project.workspace, folders), (home, [home]))
            for path in imported_indexes((place / "GEMINI.md" for place in places), project.environment, boundary)
        ]

    def settings_files(self, project: Project, in_project: bool, launch: Launch) -> list[SettingsFile]:
        handler = {**command_handler(launch, timeout=HOOK_TIMEOUT_SECONDS * 1000), "name": SERVER_NAME}
        file = self.settings_folder(project, in_project) / "settings.json"
        return [SettingsFile(file, hook_groups(_MATCHERS, handler), self.server(launch))]

    def steps_after_install(self, project: Project, in_project: bool) -> Iterator[str]:
        yield "Trust this folder when `gemini` asks."
        if in_project:
            yield f"Start `gemini` in {project.workspace} itself: from a subfolder it does not find the hooks."

    def obstacles(self, project: Project) -> Iterator[str]:
        for file in (self.settings_folder(project, in_project) / "settings.json" for in_project in (True, False)):
            config = fields(read_json(file).get("hooksConfig"))
            if config.get("enabled") is False:
                yield f"hooksConfig.enabled = false in {file} keeps Gemini CLI from running any hook. Remove it."
            if isinstance(disabled := config.get("disabled"), list) and SERVER_NAME in disabled:
                yield f"hooksConfig.disabled in {file} lists {SERVER_NAME}. Take it off that list."

    def why_server_is_off(self, project: Project) -> str:
        for file in (self.settings_folder(project, in_project) / "settings.json" for in_project in (True, False)):
            excluded = fields(read_json(file).get("mcp")).get("excluded")
            if isinstance(excluded, list) and SERVER_NAME in excluded:
                return f"mcp.excluded in {file} lists it"
        return ""


def _project_of(folder: Path) -> str:
    """The project to which one of the folders in `tmp` belongs."""
    with suppress(OSError), open_transcript(folder / ".project_root") as file:
        return os.fsdecode(file.readline(2**16)).strip()
    projects = fields(read_json(folder.parent.with_name("projects.json")).get("projects"))
    return next((path for path, name in projects.items() if name == folder.name), "")


def _last_compaction(transcript: str) -> list[Compacted]:
    """No event follows one, but the transcript gains a fixed answer to the summary. The session knows old ids."""
    for line in reversed(last_lines(transcript, _TAIL_BYTES)):
        message = parse_line(line) if f'"{AFTER_SUMMARY}"'.encode() in line else {}
        if message.get("type") == "gemini" and texts(message.get("content")) == [AFTER_SUMMARY]:
            return [Compacted(string(message.get("id")))]
    return []


HOST = Gemini()
