"""The events of a gptme log."""

from __future__ import annotations

import re

from .events import Reader, bounded
from .gptme import is_nudge, split_attachments
from .gptme_calls import claim_command, edited_by, shell_commands, shell_result, split_calls
from .records import Record, fields, record_of, seconds, string

_COMPACTION_REQUEST = "Context budget has been reached"
_BEFORE_SUMMARY = "Previous conversation resumed from"
_FAILED_CHECK = "Completion verification failed"
_LISTED_TOOL = r"""(?m)^## ([\w.-]+)\n+\*\*Description:|<tool name=["']([\w.-]+)"""


class GptmeReader(Reader):
    """`pending` holds `tools` that the system prompt lists, shell `calls` and their `ids`, and who is `speaking`."""

    def take(self, line: bytes) -> None:
        message = record_of(line)
        text, time, role = string(message.get("content")), seconds(message.get("timestamp")), message.get("role")
        if role == "system":
            self._take_system(message, text, time)
        elif message.get("ui_only") or not text:
            return
        elif role == "user":
            self._take_user(message, text, time)
        elif role == "assistant":
            self._take_assistant(message, text, time)

    def _take_user(self, message: Record, text: str, time: float) -> None:
        if "compaction_checkpoint_view" in fields(message.get("metadata")) or text.startswith(_COMPACTION_REQUEST):
            self.pending["speaking"] = ["compaction"]
        elif not (message.get("hide") or is_nudge(text) or re.match(rf"/[\w-]+(?:\s|$)|{_FAILED_CHECK}", text)):
            self.pending.pop("speaking", None)
            self._request(split_attachments(text)[0], time)

    def _take_assistant(self, message: Record, text: str, time: float) -> None:
        prose, calls = split_calls(text, self.pending.get("tools", ()))
        commands = shell_commands(calls)
        self.pending.update(ids=list(commands), calls=[bounded(command) for command in commands.values()])
        if speaking := self.pending.get("speaking"):
            # The model may use tools before it writes the summary. After that, the task goes on.
            if not calls or speaking == ["summary"] or "## Objective" in prose:
                del self.pending["speaking"]
        elif not message.get("hide") and "anthropic_compaction_block" not in fields(message.get("metadata")):
            self._reply(prose, time)
            for path in (path for call in calls for path in edited_by(call)):
                self._edit(path, time)

    def _take_system(self, message: Record, text: str, time: float) -> None:
        if result := shell_result(text):
            waiting = dict(zip(self.pending.get("ids", ()), self.pending.get("calls", ()), strict=True))
            command = claim_command(waiting, string(message.get("call_id")), result.shown)
            self.pending.update(ids=list(waiting), calls=list(waiting.values()))
            self._command(command, result.output, result.status, time)
        elif text.startswith(_BEFORE_SUMMARY):
            self.pending["speaking"] = ["summary"]
        elif "**Description:" in text or "<tool name=" in text:
            listed = (heading or tag for heading, tag in re.findall(_LISTED_TOOL, text))
            self.pending["tools"] = sorted({*self.pending.get("tools", ()), *listed})
