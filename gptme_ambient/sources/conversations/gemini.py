"""Gemini CLI's transcripts, which are logs of changes to a list of messages."""

from __future__ import annotations

import re
from itertools import takewhile

from .events import Reader
from .records import Record, fields, items, record_of, seconds, string, texts, without_spans

NOT_TYPED = ("<session_context>", "<state_snapshot>", "I ran the following shell command", "System: Please continue")
_ATTACHED = "--- Content from referenced files ---"
AFTER_SUMMARY = "Got it. Thanks for the additional context!"
# Among the ids, it marks where a compaction began to copy the turns that it keeps.
_COMPACTION = "compaction"
_EDIT_TOOLS = ("write_file", "replace", "edit")


def without_hook_context(text: str) -> str:
    return without_spans(text, "hook_context")


def shell_result(llm_content: object) -> tuple[str, int]:
    """The output and the exit code in what the shell tool tells the model. It names no code on success."""
    text = without_hook_context("\n".join(texts(llm_content)))
    lines = text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip().split("\n")
    code = 0
    while lines and re.match(r"(?:Exit Code|Signal|Background PIDs|Process Group PGID): |Error: \(none\)$", lines[-1]):
        if found := re.fullmatch(r"Exit Code: (-?\d{1,10})", lines.pop()):
            code = int(found[1])
    output = re.sub(r"\A(?:Command: (?s:.*?)\nDirectory: .*\n)?Output: ", "", "\n".join(lines))
    return "" if output == "(empty)" else output, code


class GeminiReader(Reader):
    def take(self, line: bytes) -> None:
        record = record_of(line)
        patch = fields(record.get("$patch"))
        for message in [record, *items(fields(record.get("$set")).get("messages"))]:
            self._take_message(message)
        for update in items(patch.get("updates")):
            self._update(update)
        if isinstance(patch.get("removeIds"), list):
            self._remove(set(map(string, patch["removeIds"])))
        if (target := string(record.get("$rewindTo"))) in self.events:
            while self.events.popitem()[0] != target:
                pass

    def _take_message(self, message: Record) -> None:
        kind, time = message.get("type"), seconds(message.get("timestamp"))
        self._record = string(message.get("id"))
        if not self._record or kind not in ("user", "gemini"):
            return
        self.events[self._record] = []
        if kind == "user":
            self._take_typed(message.get("displayContent") or message.get("content"), time)
            return
        said = without_hook_context("".join(texts(message.get("content"))))
        if said != AFTER_SUMMARY:
            self._reply(said, time)
        elif (at := list(self.events).index(self._record)) > 0:
            self.events[list(self.events)[at - 1]] = []
            self.events.pop(_COMPACTION, None)
            self.events[_COMPACTION] = []
        for call in items(message.get("toolCalls")):
            self._take_call(call, time)

    def _take_typed(self, content: object, time: float) -> None:
        parts = filter(None, map(without_hook_context, texts(content)))
        typed = "\n\n".join(part for part in parts if not part.startswith(NOT_TYPED)).partition(_ATTACHED)[0]
        if typed.strip():
            self._request(typed, time)

    def _take_call(self, call: Record, time: float) -> None:
        given = fields(call.get("args"))
        if call.get("name") in _EDIT_TOOLS and call.get("status") == "success":
            self._edit(string(given.get("file_path")), time)
        elif call.get("name") == "run_shell_command" and call.get("status") in ("success", "error"):
            for part in items(call.get("result")):
                response = fields(fields(part.get("functionResponse")).get("response"))
                output, code = shell_result(response.get("output") or response.get("error"))
                if code or call["status"] == "success":
                    self._command(string(given.get("command")), output, code, time)

    def _update(self, update: Record) -> None:
        """New words for a message. What its tools did stays."""
        self._record = string(update.get("id"))
        old = self.events.get(self._record)
        if old and texts(update.get("content")):
            self.events[self._record] = []
            if old[0].kind == "request":
                self._take_typed(update["content"], old[0].time)
            else:
                self._reply(without_hook_context("".join(texts(update["content"]))), old[0].time)
            self.events[self._record] += [event for event in old if event.kind in ("edit", "command")]

    def _remove(self, ids: set[str]) -> None:
        """A request stays while its answer does: resuming drops one that a hook had added to, though it was made."""
        if _COMPACTION in self.events:
            before = [
                id for id, events in takewhile(lambda item: item[0] != _COMPACTION, self.events.items()) if events
            ]
            if ids.intersection(before[-1:]):  # the model loses those turns, but they took place
                while self.events.popitem()[0] != _COMPACTION:
                    pass
                return
        is_answered = False
        for id, events in reversed(list(self.events.items())):
            is_request = bool(events) and events[0].kind == "request"
            if id in ids and not (is_request and is_answered):
                del self.events[id]
            is_answered = not is_request and (is_answered or (bool(events) and id not in ids))
