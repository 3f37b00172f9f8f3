"""Where each host's transcripts are, and where and when each began."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...hosts.claude.folders import claude_home, claude_id
from ...hosts.folders import codex_home, gemini_home
from ...hosts.gptme.folders import gptme_logs
from ...settings import Environment
from .gptme import LOG_NAME, whole_log, workspace_of
from .records import MAX_LINE_BYTES, Record, fields, open_transcript, record_of, seconds, string

_OPENING_RECORDS = 200
_CLAUDE_PREFIX_CHARS = 200


class Start(NamedTuple):
    folder: str = ""
    """Empty for a subagent's transcript, and for one that does not say."""
    time: float = 0.0


def transcript_folder(host: str, environment: Environment) -> Path:
    if host == "gptme":
        return gptme_logs(environment)
    if host == "claude":
        return claude_home(environment) / "projects"
    return codex_home(environment) / "sessions" if host == "codex" else gemini_home(environment) / "tmp"


def is_under(folder: str, places: Iterable[str]) -> bool:
    return any(folder == place or folder.startswith(os.path.join(place, "")) for place in places)


def candidates(host: str, root: str, places: Sequence[str]) -> list[str]:
    """The paths under `root` of the transcripts that may have begun in one of the places."""
    if host == "gptme":
        return [f"{name}/{LOG_NAME}" for name in _names(root) if not name.startswith("subagent-")]
    if host == "claude":
        slugs = tuple(f"{claude_id(Path(place))}-"[:_CLAUDE_PREFIX_CHARS] for place in places)
        folders, prefix = [name for name in _names(root) if f"{name}-".startswith(slugs)], ""
    elif host == "gemini":
        ours = (name for name in _names(root) if is_under(_gemini_project(root, name), places))
        folders, prefix = [f"{name}/chats" for name in ours], "session-"
    else:
        folders, prefix = _names(root), "rollout-"
        for _ in ("month", "day"):
            folders = [f"{folder}/{name}" for folder in folders for name in _names(f"{root}/{folder}")]
    return [
        f"{folder}/{name}"
        for folder in folders
        for name in _names(f"{root}/{folder}")
        if name.endswith(".jsonl") and name.startswith(prefix)
    ]


def file_to_read(host: str, path: str) -> str:
    return whole_log(os.path.dirname(path)) if host == "gptme" else path


def start_of(host: str, root: str, id: str) -> Start:
    path = f"{root}/{id}"
    for record in _opening(file_to_read(host, path)):
        time = seconds(record.get("timestamp"))
        if host == "gptme":
            return Start(workspace_of(os.path.dirname(path)), time)
        if host == "gemini":
            if record.get("kind") == "subagent":
                break
            return Start(_gemini_project(root, id.partition("/")[0]), seconds(record.get("startTime")) or time)
        if host == "claude" and string(record.get("cwd")):
            return Start() if record.get("isSidechain") else Start(record["cwd"], time)
        if host == "codex":
            about = fields(record.get("payload"))
            is_subagent = about.get("thread_source") == "subagent" or "subagent" in fields(about.get("source"))
            return Start() if is_subagent else Start(string(about.get("cwd")), time)
    return Start()


def _opening(path: str) -> Iterator[Record]:
    with open_transcript(path) as file:
        lines = iter(lambda: file.readline(MAX_LINE_BYTES), b"")
        yield from filter(None, map(record_of, islice(lines, _OPENING_RECORDS)))


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _gemini_project(root: str, name: str) -> str:
    with suppress(OSError), open_transcript(f"{root}/{name}/.project_root") as file:
        return os.fsdecode(file.readline(2**16)).strip()
    with suppress(OSError), open_transcript(os.path.join(os.path.dirname(root), "projects.json")) as file:
        projects = fields(record_of(file.read(MAX_LINE_BYTES)).get("projects"))
        return next((folder for folder, known in projects.items() if known == name), "")
    return ""
