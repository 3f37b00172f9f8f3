"""What each host provides."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..project import Project
from ..project.settings import Environment
from .events import Event
from .jsonl import Json
from .payload import Payload
from .steps import Condense, Dialogue, Step
from .streaming import read_ending, read_opening, read_whole

if TYPE_CHECKING:
    from .reader import Reader

SERVER_NAME = "gptme-ambient"
HOOK_TOOL = "hook"
"""The name under which the MCP server answers a hook."""
HOOK_TIMEOUT_SECONDS = 30
CHECK_EVENT = "GptmeAmbientCheck"
"""The event by which `status` tries a hook command. No host sends it."""
PROGRAM_IN_PLUGIN = r"(?m)(?<=^const PROGRAM = )\[.*\]"
"""Where a plugin's source has the words that start this package, as a JSON list."""


class Transcript(NamedTuple):
    name: str
    """Unique within its host, and the same after the host has moved or compressed it."""
    path: str
    stamp: int
    """A number that changes whenever the transcript does."""
    modified: float
    folder: str = ""
    """Where it began, if listing it has told that."""


class Start(NamedTuple):
    """Where and when a conversation began."""

    folder: str = ""
    """Empty for a subagent's transcript, and for one that does not say."""
    time: float = 0.0
    origin: str = ""
    """The URL of the repository, if the host notes it."""


class Host(ABC):
    """A program that holds conversations. The defaults suit one that writes a JSON Lines file for each."""

    name: str
    title: str
    variables: tuple[str, ...] = ()
    """The environment variables that move its folders."""
    retention_setting = ""
    """If it deletes old transcripts by itself, this is the setting that says when. We never read it."""
    instruction_names: tuple[str, ...] = ("AGENTS.md",)
    """The files in a workspace that it gives to its model."""

    @property
    def reader(self) -> "type[Reader]":
        """The `READER` of its `transcript` module. That is loaded only now, since most hooks read no transcript."""
        reader: type[Reader] = import_module(f"{__package__}.{self.name}.transcript").READER
        return reader

    def instruction_files(self, workspace: Path) -> list[Path]:
        return [workspace / name for name in self.instruction_names]

    @abstractmethod
    def home(self, environment: Environment) -> Path:
        """Its own folder, which exists if it has been used on this machine."""

    @abstractmethod
    def transcripts(self, environment: Environment, places: Sequence[str]) -> Iterable[Transcript]:
        """The transcripts that may have begun in one of these folders, or below it."""

    @abstractmethod
    def start(self, transcript: Transcript) -> Start: ...

    def name_of(self, path: str) -> str:
        """The name of the transcript at this path."""
        return os.path.splitext(os.path.basename(path).removesuffix(".zst"))[0]

    def store_of(self, path: str) -> str:
        """Name where a transcript is kept. A host that expires transcripts takes the oldest of one store first."""
        return os.path.dirname(path)

    def transcripts_at(self, paths: Iterable[str]) -> Iterator[Transcript]:
        return filter(None, map(self.transcript_at, paths))

    def transcript_at(self, path: str) -> Transcript | None:
        """None if it is gone. One that merely cannot be reached now is returned, and reading it names the cause."""
        try:
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        except OSError:
            return Transcript(self.name_of(path), path, 0, 0.0)
        if not stat.S_ISREG(status.st_mode):
            return None
        return Transcript(self.name_of(path), path, status.st_ctime_ns + status.st_size, status.st_mtime)

    def read(self, transcript: Transcript, condense: Condense, checkpoint: Path | None) -> Dialogue:
        """Each step passes through `condense` before it is kept. `checkpoint` is a file for resuming the reading."""
        return read_whole(self.reader(condense), transcript.path, checkpoint, self.inherited_lines(transcript.path))

    def inherited_lines(self, path: str) -> Iterable[Json]:
        """For a fork that does not copy all of its parent's lines, those lines. Reading them must be lazy."""
        return ()

    def opening(self, path: str, condense: Condense) -> Dialogue:
        """A running conversation as far as its first request."""
        return read_opening(self.reader(condense), path, self.inherited_lines(path))

    def latest_steps(self, path: str) -> list[Step]:
        """The end of a running conversation, quickly and unredacted."""
        return read_ending(self.reader, path)


class Launch(NamedTuple):
    """How a host starts this package."""

    hook_command: str = ""
    program: Sequence[str] = ("",)
    variables: Sequence[str] = ()
    """Those that the MCP server must be passed."""


class SettingsFile(NamedTuple):
    """What `install` adds to one of a host's files, which is TOML or JSON by its suffix, or else a plugin."""

    path: Path
    hooks: Mapping[str, dict[str, Any]] = {}
    """By event, a group with our one handler."""
    server: dict[str, Any] | None = None
    plugin: str = ""
    """The source of a file that is all ours, and that adds both the hooks and the server."""
    has_lock_folder: bool = False
    """Whether the host makes a folder `NAME.lock` beside the file while it changes it."""


class HookHost(Host):
    """A host that runs a command for each event, with JSON on its standard input and output."""

    max_bytes: int
    """The most text that it takes from a hook at once."""
    prompt_event = "UserPromptSubmit"
    before_event = "PreToolUse"
    """The event at which a command can still be refused."""
    shows_all_guidance = True
    """Whether its model sees more than the first line of the MCP server's instructions."""

    @abstractmethod
    def events(self, payload: Payload) -> list[Event]:
        """Told without opening the project, since many calls mean none."""

    @abstractmethod
    def settings_files(self, project: Project, in_project: bool, launch: Launch) -> list[SettingsFile]:
        """The user's own files, or with `in_project` the project's."""

    def subagent_of(self, payload: Payload) -> str:
        """An id for the subagent that a hook is about. It is empty for the main agent."""
        return payload.text("agent_id")

    def refusal(self, reason: str) -> Json:
        """The answer that keeps a command from running, and tells the model why."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.before_event, **decision}}

    def launch_folder(self, payload: Payload) -> Path:
        return payload.folder

    def transcript_of(self, payload: Payload) -> str:
        return payload.transcript

    def payload_of(self, arguments: Json) -> Json:
        """The payload that a call to the MCP server stands for."""
        return arguments

    def has_own_memory(self, project: Project) -> bool:
        """Whether it tells its model to save memories in files of its own, which we read too."""
        return False

    def is_headless(self, environment: Environment) -> bool:
        """Whether the variables that it gives a hook or a server say that nobody is watching."""
        return False

    def loaded_indexes(self, project: Project, launch_folder: Path) -> list[Path]:
        """The memory indexes that the host gives its model by itself."""
        return []

    def steps_after_install(self, project: Project, in_project: bool) -> Iterator[str]:
        """What is left for the user to do, a sentence each."""
        yield from ()

    def obstacles(self, project: Project) -> Iterator[str]:
        """The settings that keep hooks from running, or that will not do what the user expects, a sentence each."""
        yield from ()

    def is_approved(self, project: Project, file: Path, place: tuple[str, int, int]) -> bool:
        """Whether the user has allowed it to run the hook at this event, group and position in one of its files."""
        return True

    def why_server_is_off(self, project: Project) -> str:
        """The host's own setting that keeps it from starting the MCP server, or nothing."""
        return ""

    def settings_folder(self, project: Project, in_project: bool) -> Path:
        return project.workspace / f".{self.name}" if in_project else self.home(project.environment).absolute()

    def server(self, launch: Launch) -> dict[str, Any]:
        return {"command": launch.program[0], "args": [*launch.program[1:], "mcp", "--host", self.name]}


def command_handler(launch: Launch, timeout: int = HOOK_TIMEOUT_SECONDS) -> dict[str, Any]:
    return {"type": "command", "command": launch.hook_command, "timeout": timeout}


def hook_groups(matchers: Mapping[str, str], handler: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By event, a group with this handler. An empty matcher matches everything."""
    return {
        event: {"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]}
        for event, matcher in matchers.items()
    }
