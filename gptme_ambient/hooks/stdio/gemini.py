"""Gemini CLI's hooks."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ...hosts.folders import gemini_home
from ...project import Project
from ...session import Compacted, Event, Opened
from ...sources.conversations.gemini import AFTER_SUMMARY, NOT_TYPED, shell_result, without_hook_context
from ...sources.conversations.records import fields, open_transcript, record_of, string, texts
from .adapter import Payload, imported_indexes, prompted

# It is known to take 200,000 characters, and makes four of each `<` and `>`.
MAX_BYTES = 50_000

_TAIL_BYTES = 8 * 2**20


def events(payload: Payload) -> list[Event]:
    name = payload.event_name
    if name == "SessionStart":
        return [Opened()]  # which gives no text: a resume would drop the prompt that it was put in front of
    if name == "BeforeAgent" and not (prompt := without_hook_context(payload.text("prompt"))).startswith(NOT_TYPED):
        return [*_last_compaction(payload.transcript), prompted(prompt, payload.text("timestamp"))]
    if name == "AfterTool" and payload.text("tool_name") == "run_shell_command":
        output, code = shell_result(fields(payload.record.get("tool_response")).get("llmContent"))
        if code and not _is_subagent_at_work(payload):
            return [payload.failure(output)]
    return []


def launch_folder(payload: Payload) -> Path:
    return payload.folder


def loaded(project: Project, launch_folder: Path) -> list[Path]:
    folders = [folder for folder in (launch_folder, *launch_folder.parents) if folder.is_relative_to(project.workspace)]
    environment, home = project.environment, gemini_home(project.environment)
    # It refuses an import from outside the project, or from outside its own folder.
    return [
        path
        for boundary, places in ((project.workspace, folders), (home, [home]))
        for path in imported_indexes((place / "GEMINI.md" for place in places), environment)
        if path.is_relative_to(boundary)
    ]


def _last_compaction(transcript: str) -> list[Compacted]:
    """No event follows one, but the transcript gains a fixed answer to the summary. The session knows old ids."""
    try:
        with open_transcript(transcript) as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            tail = file.read(_TAIL_BYTES) or b""
    except (OSError, ValueError):
        return []
    end = len(tail)
    while (at := tail.rfind(f'"{AFTER_SUMMARY}"'.encode(), 0, end)) >= 0:
        end = tail.rfind(b"\n", 0, at) + 1
        record = record_of(tail[end:].partition(b"\n")[0])
        if record.get("type") == "gemini" and texts(record.get("content")) == [AFTER_SUMMARY]:
            return [Compacted(string(record.get("id")))]
    return []


def _is_subagent_at_work(payload: Payload) -> bool:
    """A subagent's call looks like the main agent's, but its transcript is then the one that was written last."""
    with suppress(OSError, ValueError):
        written = os.stat(payload.transcript).st_mtime_ns
        with os.scandir(Path(payload.transcript).with_name(payload.text("session_id"))) as subagents:
            return any(entry.stat().st_mtime_ns > written for entry in subagents)
    return False
