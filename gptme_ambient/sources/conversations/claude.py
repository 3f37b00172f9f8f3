"""Claude Code's transcripts."""

from __future__ import annotations

import re

from .events import Reader, bounded
from .records import Record, fields, items, record_of, seconds, string, texts, without_spans

_NOT_TYPED = ("<command-", "<local-command-", "<bash-", "<task-notification>", "[Request interrupted by user")
_ADDED = ("system-reminder", "ide_opened_file", "ide_selection")
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


def is_from_person(prompt: str) -> bool:
    """Whether a prompt was typed, unlike a notification or the echo of a command."""
    return not prompt.lstrip().startswith(_NOT_TYPED)


class ClaudeReader(Reader):
    def take(self, line: bytes) -> None:
        if b'"user"' not in line and b'"assistant"' not in line:
            return
        # Most bytes are results of reading files, which no pending call waits for.
        if (
            b'"tool_result"' in line
            and b'"text"' not in line
            and not any(id.encode(errors="replace") in line for id in self.pending)
        ):
            return
        record = record_of(line)
        if any(record.get(flag) for flag in ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage")):
            return
        message, time = fields(record.get("message")), seconds(record.get("timestamp"))
        if record.get("type") == "user":
            self._take_user(record, message.get("content"), time)
        elif record.get("type") == "assistant" and message.get("model") != "<synthetic>":
            self._take_assistant(message.get("content"), time)

    def _take_user(self, record: Record, content: object, time: float) -> None:
        results = [block for block in items(content) if block.get("type") == "tool_result"]
        for result in results:
            self._take_result(result, time)
        if results or fields(record.get("origin")).get("kind", "human") != "human":
            return
        parts = [said for text in texts(content) if (said := without_spans(text, *_ADDED))]
        if typed := "\n\n".join(filter(is_from_person, parts)):
            self._request(typed, time)
        elif parts and parts[0].startswith("<command-"):
            self._request("", time)

    def _take_result(self, result: Record, time: float) -> None:
        kind, text = self.pending.pop(string(result.get("tool_use_id")), ("", ""))
        if kind == "edit" and not result.get("is_error"):
            self._edit(text, time)
        elif kind == "command":
            output = without_spans("\n".join(texts(result.get("content"))), "system-reminder")
            if not result.get("is_error"):
                self._command(text, output, 0, time)
            # Any other error is a command that was refused or interrupted.
            elif status := re.match(r"(?:Error: )?Exit code (-?\d{1,10})\s?", output):
                self._command(text, output[status.end() :], int(status[1]), time)

    def _take_assistant(self, content: object, time: float) -> None:
        self._reply("\n\n".join(texts(content)), time)
        for call in items(content):
            id, name, given = string(call.get("id")), call.get("name"), fields(call.get("input"))
            if call.get("type") != "tool_use" or not id:
                continue
            if name == "Bash":
                self.pending[id] = ["command", bounded(string(given.get("command")))]
            elif name in _EDIT_TOOLS:
                path = string(given.get("file_path") or given.get("notebook_path"))
                self.pending[id] = ["edit", bounded(path)]
