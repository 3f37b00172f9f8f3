"""The steps in OpenCode's messages."""

from __future__ import annotations

from ..jsonl import Json, fields, items, seconds_of_milliseconds, string
from ..patches import patched_files
from ..reader import Reader
from .messages import shell_result, typed

_EDIT_TOOLS = ("edit", "multiedit", "write")
_REFUSAL = "The user rejected permission"
_BEFORE_USERS_COMMAND = "The following tool was executed by the user"


class OpenCodeReader(Reader):
    """A line is a message with its `parts`.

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
        elif line.get("role") == "assistant" and line.get("summary") is not True:
            is_midway = line.get("finish") == "tool-calls"
            self.state["working"] = seconds_of_milliseconds(times.get("completed")) if is_midway else 0
            for part in parts:
                self.add("reply", _words(part))
                if part.get("type") == "tool":
                    self._take_call(string(part.get("tool")), fields(part.get("state")))

    def _take_call(self, tool: str, call: Json) -> None:
        given, details, error = fields(call.get("input")), fields(call.get("metadata")), string(call.get("error"))
        path, output = string(given.get("filePath")), string(call.get("output"))
        if tool == "bash" and self.state.pop("is_users", False):
            key = self.add_users_command(string(given.get("command")))
            if isinstance(details.get("exit"), int):
                self.finish(key, *shell_result(output, details["exit"]))
            elif call.get("status") == "completed" and "User aborted the command" not in output:
                self.finish_without_status(key, output)
            return
        key = self.add("command", string(given.get("command"))) if tool == "bash" else ""
        if _REFUSAL in error[:100]:
            self.refuse(key or self.add("edit", path), error.partition("with the following feedback: ")[2])
        elif call.get("status") != "completed":
            return
        elif tool == "bash":
            self.finish(key, *shell_result(output, details.get("exit")))
        elif tool == "read" or tool in _EDIT_TOOLS:
            self.add("read" if tool == "read" else "edit", path)
        elif tool in ("apply_patch", "patch"):
            for patched in patched_files(string(given.get("patchText"))):
                self.add("edit", patched)
        elif tool == "question" and isinstance(answers := details.get("answers"), list):
            for question, chosen in zip(items(given.get("questions")), answers, strict=False):
                answer = "; ".join(map(string, chosen)) if isinstance(chosen, list) else ""
                self.add("answer", answer, about=string(question.get("question")))
        elif tool == "task" and 'state="running"' not in output[:200]:
            self.add("report", output.partition("<task_result>")[2].rpartition("</task_result>")[0].strip())


def _words(part: Json) -> str:
    """Attached files and our own text are marked as synthetic."""
    is_said = part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))
    return string(part.get("text")) if is_said else ""


READER = OpenCodeReader
