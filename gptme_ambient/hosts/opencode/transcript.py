"""The steps in OpenCode's messages."""

from __future__ import annotations

import re

from ..events import HELD
from ..jsonl import Json, fields, items, seconds_of_milliseconds, string, texts
from ..reader import Reader
from .messages import EDIT_TOOLS, SHELL_TOOLS, files_in, shell_result, typed

_REFUSAL = r"The user (?:rejected permission|declined this tool call)"
_BEFORE_USERS_COMMAND = "The following tool was executed by the user"
_REPORT = r"(?s)<(task_result|subagent)\b[^<>]*>(.*)</\1>"


class OpenCodeReader(Reader):
    """A line is a message with its `role` and its `parts`.

    `state` holds the time until which the agent was last `working`, and whether the next call `is_users`.
    """

    def take(self, line: Json) -> None:
        times, parts = fields(line.get("time")), items(line.get("parts"))
        self.time = seconds_of_milliseconds(times.get("created"))
        if line.get("role") == "user":
            self.state["is_users"] = any(part.get("text") == _BEFORE_USERS_COMMAND for part in parts)
            text = "\n\n".join(filter(None, (typed(_words(part)) for part in parts)))
            if self.time < self.state.get("working", 0):
                self.add("remark", text)
            else:
                # A fork gives the copied messages new ids, and keeps their times.
                self.add("request", text, id=str(self.time or ""))
        elif line.get("role") == "shell":  # This is how version 2 records a command that was typed after `!`.
            key = self.add_users_command(string(line.get("command")))
            self.finish(key, *shell_result(fields(line.get("output")).get("output"), line.get("exit")))
        elif line.get("role") == "assistant" and line.get("summary") is not True:
            is_midway = line.get("finish") == "tool-calls"
            self.state["working"] = seconds_of_milliseconds(times.get("completed")) if is_midway else 0
            for part in parts:
                self.add("reply", _words(part))
                if part.get("type") == "tool":
                    self._take_call(string(part.get("tool") or part.get("name")), fields(part.get("state")))

    def _take_call(self, tool: str, call: Json) -> None:
        given, details, fault = fields(call.get("input")), fields(call.get("metadata")), fields(call.get("error"))
        # Version 2 has a list of texts, of which the first is the tool's output.
        output = string(call.get("output")) or next(iter(texts(call.get("content"))), "")
        error, is_shell = string(fault.get("message") or call.get("error")), tool in SHELL_TOOLS
        if error.startswith(HELD):
            return
        if is_shell and self.state.pop("is_users", False):
            key = self.add_users_command(string(given.get("command")))
            if isinstance(details.get("exit"), int):
                self.finish(key, *shell_result(output, details["exit"]))
            elif call.get("status") == "completed" and "User aborted the command" not in output:
                self.finish_without_status(key, output)
            return
        key = self.add("command", string(given.get("command"))) if is_shell else ""
        if re.search(_REFUSAL, error[:100]) or fault.get("type") == "permission.rejected":
            key = key or self.add("edit", next(iter(files_in(given)), ""))
            self.refuse(key, error.partition("with the following feedback: ")[2])
        elif call.get("status") != "completed":
            return
        elif is_shell:
            self.finish(key, *shell_result(output, details.get("exit")))
        elif tool == "read" or tool in EDIT_TOOLS:
            for path in files_in(given):
                self.add("read" if tool == "read" else "edit", path)
        elif tool == "question" and isinstance(answers := details.get("answers"), list):
            for question, chosen in zip(items(given.get("questions")), answers, strict=False):
                answer = "; ".join(map(string, chosen)) if isinstance(chosen, list) else ""
                self.add("answer", answer, about=string(question.get("question")))
        elif tool in ("task", "subagent") and 'state="running"' not in output[:200]:
            report = re.search(_REPORT, output)
            self.add("report", report[2].strip() if report else "")


def _words(part: Json) -> str:
    """Attached files and our own text are marked as synthetic."""
    is_said = part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))
    return string(part.get("text")) if is_said else ""


READER = OpenCodeReader
