"""The steps in a gptme log."""

from __future__ import annotations

import re

from ..events import HELD
from ..jsonl import Json, fields, parse_line, seconds, string
from ..prompts import split_attachments
from ..reader import Reader
from ..steps import Step
from .calls import command_id, edited_by, question_in, read_by, shell_commands, shell_result, split_calls
from .log import is_nudge

_COMPACTION_REQUEST = "Context budget has been reached"
_BEFORE_SUMMARY = "Previous conversation resumed from"
_FAILED_CHECK = "Completion verification failed"
_LISTED_TOOL = r"""(?m)^## ([\w.-]+)\n+\*\*Description:|<tool name=["']([\w.-]+)"""
_DECLINED = r"(?:Declined|Aborted|Skipped|Operation aborted)\b.{0,40}\buser\b"
_ANSWER = r"(?s)User (?:selected|input|confirmed): (.+)"
_FORM = r"(?s)Form submitted:\s*(?:```json)?(.*\})"
_SECRET = "Secret value provided by user: "
_REPORT = r"(?s)✅ Subagent '.{0,200}?' completed: (.+)"


class GptmeReader(Reader):
    """`state` holds the listed `tools`, the keys of the shell `calls`, the open `question`, and who is `speaking`."""

    def take(self, line: Json) -> None:
        text, role, self.time = string(line.get("content")), line.get("role"), seconds(line.get("timestamp"))
        if role == "system":
            self._take_system(line, text)
        elif line.get("ui_only") or not text:
            return
        elif role == "user":
            self._take_user(line, text)
        elif role == "assistant":
            self._take_assistant(line, text)

    def _take_user(self, message: Json, text: str) -> None:
        if "compaction_checkpoint_view" in fields(message.get("metadata")) or text.startswith(_COMPACTION_REQUEST):
            self.state["speaking"] = "compaction"
        elif command := re.match(r"(?s)/shell\s(.+)", text):
            self.state["calls"] = {"0": self.add_users_command(command[1])} if command[1].strip() else {}
        elif not (message.get("hide") or is_nudge(text) or re.match(rf"/[\w-]+(?:\s|$)|{_FAILED_CHECK}", text)):
            self.state.pop("speaking", None)
            typed, attached = split_attachments(text)
            # gptme has no ids. A fork copies the time, which is exact to the microsecond.
            self.add("request", typed or " ".join(attached), id=string(message.get("timestamp")))

    def _take_assistant(self, message: Json, text: str) -> None:
        prose, calls = split_calls(text, self.state.get("tools", ()))
        if speaking := self.state.get("speaking"):
            # The model may use tools before it writes the summary. After that, the task goes on.
            if not calls or speaking == "summary" or "## Objective" in prose:
                del self.state["speaking"]
        elif not message.get("hide") and "anthropic_compaction_block" not in fields(message.get("metadata")):
            self.add("reply", prose)
            self.state["question"] = self.condense(Step("remark", question_in(calls))).text
            for call in calls:
                for path in read_by(call):
                    self.add("read", path)
                for path in edited_by(call):
                    self.add("edit", path)
        commands = shell_commands(calls)
        self.state["calls"] = {id: self.add("command", command) for id, command in commands.items() if command}

    def _take_system(self, message: Json, text: str) -> None:
        calls, id = self.state.get("calls", {}), string(message.get("call_id"))
        if result := shell_result(text):
            waiting = {id: self.steps[key][0].text for id, key in calls.items()}
            # A command whose text has been redacted matches no result, but results come in order.
            id = command_id(waiting, id, result.shown) or next(iter(calls), "")
            self.finish(calls.pop(id, "") or self.add("command", result.shown), result.output, result.status)
        elif calls and re.match(_DECLINED, text):
            self.refuse(calls.pop(id if id in calls else next(iter(calls))), "")
        elif calls and text.startswith(HELD):
            del self.steps[calls.pop(id if id in calls else next(iter(calls)))]
        elif answer := re.match(_ANSWER, text):
            if message.get("hide"):
                self.learn([answer[1].strip()])
            else:
                self.add("answer", answer[1], about=self.state.get("question", ""))
        elif text.startswith(_SECRET):
            secret = text.removeprefix(_SECRET).strip()
            self.learn([secret, *map(string, parse_line(secret).values())])
        elif form := re.match(_FORM, text):
            for name, value in parse_line(form[1]).items():
                self.add("answer", string(value), about=name)
        elif report := re.match(_REPORT, text):
            self.add("report", report[1])
        elif text.startswith(_BEFORE_SUMMARY):
            self.state["speaking"] = "summary"
        elif "**Description:" in text or "<tool name=" in text:
            listed = (heading or tag for heading, tag in re.findall(_LISTED_TOOL, text))
            self.state["tools"] = sorted({*self.state.get("tools", ()), *listed})


READER = GptmeReader
