"""Codex's transcripts."""

from __future__ import annotations

import os

from .events import Reader
from .records import Record, fields, items, open_transcript, record_of, seconds, string, texts

_TAIL_BYTES = 4 * 2**20
# Earlier releases wrote an event of its own for each kind of item.
_EARLIER_EVENTS = {
    "user_message": "UserMessage",
    "agent_message": "AgentMessage",
    "exec_command_end": "CommandExecution",
    "patch_apply_end": "FileChange",
}
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"


def exit_code_of(transcript_path: str | os.PathLike[str] | None, tool_use_id: str) -> int | None:
    """How a command that has just run ended, which Codex does not tell its hooks."""
    if not transcript_path or not tool_use_id:
        return None
    try:
        with open_transcript(transcript_path) as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            lines = (file.read(_TAIL_BYTES) or b"").split(b"\n")
    except (OSError, ValueError):
        return None
    for line in reversed(lines):
        item = _item_of(record_of(line)) if tool_use_id.encode(errors="replace") in line else {}
        if item.get("type") == "CommandExecution" and tool_use_id in (item.get("id"), item.get("call_id")):
            return code if isinstance(code := item.get("exit_code"), int) else None
    return None


def _item_of(record: Record) -> Record:
    payload = fields(record.get("payload")) if record.get("type") == "event_msg" else {}
    if payload.get("type") == "item_completed":
        return fields(payload.get("item"))
    kind = _EARLIER_EVENTS.get(string(payload.get("type")))
    return {**payload, "type": kind, "content": payload.get("message")} if kind else {}


def _script_of(command: object) -> str:
    if not isinstance(command, list):
        return string(command)
    words = [string(word) for word in command]
    return words[-1] if len(words) >= 3 and words[-2] in ("-c", "-lc", "-Command") else " ".join(words)


class CodexReader(Reader):
    def take(self, line: bytes) -> None:
        if b'"event_msg"' not in line or b'"token_count"' in line[:200]:
            return
        record = record_of(line)
        item, time = _item_of(record), seconds(record.get("timestamp"))
        kind, said = item.get("type"), "\n\n".join(texts(item.get("content")))
        if kind == "UserMessage":
            self._request(said.rpartition(_AFTER_EDITOR_CONTEXT)[2], time)
        elif kind == "AgentMessage":
            self._reply(said, time)
        elif kind == "CommandExecution" and isinstance(item.get("exit_code"), int):
            output = string(item.get("aggregated_output"))
            self._command(_script_of(item.get("command")), output, item["exit_code"], time)
        elif kind == "FileChange" and item.get("status") not in ("failed", "declined") and item.get("success", True):
            changes = item.get("changes")
            for path in [*fields(changes), *(string(change.get("path")) for change in items(changes))]:
                self._edit(path, time)
