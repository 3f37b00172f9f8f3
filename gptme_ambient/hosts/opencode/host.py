"""OpenCode as a host. A conversation is a session in its database, and its path is `DATABASE#SESSION`."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...project import Project
from ...project.settings import Environment
from ...store.walk import is_under
from ...text.values import truth_of
from ..base import PROGRAM_IN_PLUGIN, SERVER_NAME, HookHost, Launch, SettingsFile, Start, Transcript
from ..events import Compacted, Ended, Event, FileEdited, FileRead, Opened
from ..jsonl import Json, fields, read_json, seconds_of_milliseconds, string
from ..payload import Payload, prompted
from ..steps import Condense, Dialogue, Step
from .database import Database, open_database
from .messages import EDIT_TOOLS, files_in, shell_result, typed

if TYPE_CHECKING:
    from ..reader import Reader

_OPENING_MESSAGES, _LATEST_MESSAGES = 4, 12
_UNNAMED = r"(?:New|Child) session - \d{4}-"


class OpenCode(HookHost):
    name, title = "opencode", "OpenCode"
    variables = ("OPENCODE_DB",)
    # It sets no limit of its own.
    max_bytes = 50_000

    def home(self, environment: Environment) -> Path:
        return environment.folder("XDG_DATA_HOME", ".local/share") / "opencode"

    def name_of(self, path: str) -> str:
        return path.rpartition("#")[2]

    def store_of(self, path: str) -> str:
        return path.rpartition("#")[0]

    def transcripts(self, environment: Environment, places: Sequence[str]) -> list[Transcript]:
        if not os.path.exists(file := self._database(environment)):
            return []
        try:
            with open_database(file) as database:
                ours = (one for one in database.sessions() if is_under(string(one.get("directory")), places))
                return [_transcript(file, database, session) for session in ours if not session.get("parent_id")]
        except OSError:  # Asking for its start then names the cause.
            return [Transcript("database", f"{file}#", 0, 0.0)]

    def transcript_at(self, path: str) -> Transcript | None:
        file, _, id = path.rpartition("#")
        try:
            with open_database(file) as database:
                return _transcript(file, database, session) if (session := database.session(id)) else None
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        except OSError:
            return Transcript(id, path, 0, 0.0)

    def start(self, transcript: Transcript) -> Start:
        with open_database(transcript.path.rpartition("#")[0]) as database:
            session = database.session(transcript.name)
        return Start(string(session.get("directory")), seconds_of_milliseconds(session.get("time_created")))

    def read(self, transcript: Transcript, condense: Condense, checkpoint: Path | None) -> Dialogue:
        return _read(self.reader(condense), transcript.path, slice(None))

    def opening(self, path: str, condense: Condense) -> Dialogue:
        with suppress(OSError):
            return _read(self.reader(condense), path, slice(_OPENING_MESSAGES))
        return Dialogue([])

    def latest_steps(self, path: str) -> list[Step]:
        with suppress(OSError):
            return _read(self.reader(), path, slice(-_LATEST_MESSAGES, None)).steps
        return []

    def transcript_of(self, payload: Payload) -> str:
        return f"{self._database(payload.environment)}#{payload.text('session_id')}"

    def events(self, payload: Payload) -> list[Event]:
        """The payloads are those of our plugin."""
        name, tool = payload.event_name, payload.text("tool_name")
        if name == "UserPromptSubmit":
            return self._prompt_events(payload)
        if name == "PreToolUse":
            return [payload.command_proposed()]
        if name == "PostToolUse" and tool in ("read", *EDIT_TOOLS):
            paths = payload.paths(*files_in(fields(payload.json.get("tool_input"))))
            return [FileRead(paths) if tool == "read" else FileEdited(paths)]
        if name == "PostToolUse":
            return [payload.command_ran(*shell_result(payload.text("tool_response"), payload.json.get("exit_code")))]
        others: dict[str, Event] = {"SessionStart": Opened(), "PostCompact": Compacted(), "SessionEnd": Ended()}
        return [others[name]] if name in others else []

    def _prompt_events(self, payload: Payload) -> list[Event]:
        summary, is_first = "", False
        with suppress(OSError), open_database(self._database(payload.environment)) as database:
            if session := database.session(payload.text("session_id")):
                summary, is_first = database.last_summary(session), not database.activity(session)[0]
        prompt = prompted(typed(payload.text("prompt")), payload.text("prompt_id"))._replace(is_first=is_first)
        # What the plugin was given at a compaction lasts only until now, so it is given again to stay.
        return [Compacted(summary), prompt] if summary else [prompt]

    def subagent_of(self, payload: Payload) -> str:
        """A subagent has a session of its own."""
        with suppress(OSError), open_database(self._database(payload.environment)) as database:
            if database.session(id := payload.text("session_id")).get("parent_id"):
                return id
        return ""

    def loaded_indexes(self, project: Project, launch_folder: Path) -> list[Path]:
        """Those that `instructions` in its settings names."""
        named = (name for _, settings in self._settings(project) for name in _strings(settings.get("instructions")))
        paths = (project.locate(name) for name in named)
        return [path for path in paths if path.name.lower() == "memory.md"]

    def settings_folder(self, project: Project, in_project: bool) -> Path:
        own = project.environment.folder("XDG_CONFIG_HOME", ".config").absolute() / "opencode"
        return project.workspace / ".opencode" if in_project else own

    def settings_files(self, project: Project, in_project: bool, launch: Launch) -> list[SettingsFile]:
        """The plugin adds the MCP server too, so OpenCode's own settings stay as they are."""
        source = Path(__file__).with_name("plugin.js").read_text("utf-8")
        plugin = re.sub(PROGRAM_IN_PLUGIN, lambda _: json.dumps(list(launch.program)), source)
        return [SettingsFile(self.settings_folder(project, in_project) / f"plugins/{SERVER_NAME}.js", plugin=plugin)]

    def obstacles(self, project: Project) -> Iterator[str]:
        if truth_of(project.environment.get("OPENCODE_PURE")):
            yield "OPENCODE_PURE in the environment keeps OpenCode from loading any plugin. Unset it."

    def why_server_is_off(self, project: Project) -> str:
        for file, settings in self._settings(project):
            servers = fields(settings.get("mcp"))
            server = fields(fields(servers.get("servers")).get(SERVER_NAME) or servers.get(SERVER_NAME))
            if server.get("enabled") is False or server.get("disabled") is True:
                return f"it is switched off under mcp in {file}"
        return ""

    def _database(self, environment: Environment) -> str:
        return str(self.home(environment).absolute() / (environment.get("OPENCODE_DB") or "opencode.db"))

    def _settings(self, project: Project) -> Iterator[tuple[Path, Json]]:
        for folder in (project.workspace, *(self.settings_folder(project, in_project) for in_project in (True, False))):
            yield from ((folder / name, read_json(folder / name)) for name in ("opencode.json", "opencode.jsonc"))


def _transcript(file: str, database: Database, session: Json) -> Transcript:
    id, (count, changed) = string(session.get("id")), database.activity(session)
    updated = session.get("time_updated")
    stamp = zlib.crc32(repr((count, updated, session.get("title"), session.get("revert"))).encode())
    return Transcript(id, f"{file}#{id}", changed + stamp, max(map(seconds_of_milliseconds, (changed, updated))))


def _read(reader: Reader, path: str, which: slice) -> Dialogue:
    file, _, id = path.rpartition("#")
    with open_database(file) as database:
        session = database.session(id)
        if session:
            for message in database.messages(session, which):
                reader.take(message)
    if not re.match(_UNNAMED, title := string(session.get("title"))):
        reader.set_title(title)
    # `opencode run` forbids the agent to ask questions.
    return reader.dialogue()._replace(is_headless='"question"' in string(session.get("permission")))


def _strings(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str) and "\0" not in item] if isinstance(value, list) else []


HOST = OpenCode()
