"""Claude Code's transcripts."""

from __future__ import annotations

import re
import zlib

from ..jsonl import Json, fields, items, seconds, string, texts, without_spans
from ..reader import Reader
from ..steps import Dialogue
from .messages import EDIT_TOOLS, shell_result, typed

_SUBAGENT_TOOLS = ("Task", "Agent")
_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
_HELD = "PreToolUse:Bash hook"
_REASON = r"(?s)(?:the user said|reason for the rejection):\s*(?!\s|The user wants to clarify)(.*)"


class ClaudeReader(Reader):
    """`state` holds the `tools` that await a result, the keys of the `turns`, and the `turn_of` each line.

    It also has the keys of the messages that are `queued`, of the `local` commands such as `/model`, and of the
    `users_command` that awaits its output.
    """

    def dialogue(self) -> Dialogue:
        """A local command is no request, unless the agent went on to work on it, as after `/plan`."""
        dialogue = super().dialogue()
        local = {self.steps[key][0] for key in self.state.get("local", ()) if key in self.steps}
        following = [*(step.kind for step in dialogue.steps[1:]), "request"]
        pairs = zip(dialogue.steps, following, strict=False)
        return dialogue._replace(steps=[step for step, kind in pairs if kind != "request" or step not in local])

    def take(self, line: Json) -> None:
        kind, message, uuid = line.get("type"), fields(line.get("message")), string(line.get("uuid"))
        # A compaction writes the lines that it keeps a second time.
        if line.get("isSidechain") or uuid in self.state.get("turn_of", ()):
            return
        self.time = seconds(line.get("timestamp"))
        if isinstance(branch := line.get("gitBranch"), str):
            self.state["branch"] = "" if branch == "HEAD" else branch[:200]
        if entry_point := string(line.get("entrypoint")):
            self.state["is_headless"] = entry_point.startswith("sdk")
        self.state.setdefault("turns", [])
        turn = self._turn_of_parent(line)
        if any(line.get(flag) for flag in ("isMeta", "isCompactSummary", "isApiErrorMessage")):
            pass
        elif kind == "user":
            if self._take_user(line, message.get("content"), turn):
                turn = len(self.state["turns"])
        elif kind == "assistant" and message.get("model") != "<synthetic>":
            self._take_assistant(message.get("content"))
        elif kind == "queue-operation":
            self._take_queued(string(line.get("operation")), line.get("content"))
        elif kind == "attachment":
            self._take_attachment(fields(line.get("attachment")))
        elif kind == "system":
            self._take_notice(line.get("content"))
        elif kind == "custom-title":
            self.set_title(string(line.get("customTitle")))
            self.state["is_named"] = True
        elif kind == "ai-title" and not self.state.get("is_named"):
            self.set_title(string(line.get("aiTitle")))
        if kind in ("user", "assistant"):
            self.state["has_answered"] = kind == "assistant"
        if uuid:
            self.state.setdefault("turn_of", {})[uuid] = turn

    def _turn_of_parent(self, line: Json) -> int:
        """How many turns had begun at the line that this one follows."""
        latest: int = len(self.state["turns"])
        if parent := string(line.get("parentUuid")):
            self.state["is_linked"] = True
            return int(self.state.get("turn_of", {}).get(parent, latest))
        # A request follows nothing after a rewind to the start, but also when the end of the turn before it is lost.
        is_request = line.get("type") == "user" and "parentUuid" in line and not line.get("isCompactSummary")
        return 0 if is_request and self.state.get("is_linked") and self.state.get("has_answered") else latest

    def _take_user(self, line: Json, content: object, turn: int) -> bool:
        """Returns whether it begins a turn."""
        results = [block for block in items(content) if block.get("type") == "tool_result"]
        for result in results:
            self._take_result(result, line)
        self._take_notice(content)
        if fields(line.get("origin")).get("kind", "human") != "human":
            return False
        for text in texts(content):
            self._take_users_command(text.lstrip())
        request = _typed_in(content)
        if results or not request:
            self.add("remark", request)
            return False
        # After a rewind the abandoned turns stay in the file, and the new request follows an earlier line.
        turns = self.state["turns"]
        if turn < len(turns):
            self.drop_from(turns[turn])
            del turns[turn:]
        uuid = string(line.get("uuid"))
        turns.append(self.add("request", request, id=uuid and f"{uuid} {self.time}"))
        self._unqueue(self.steps[turns[-1]][0].text)
        return True

    def _take_users_command(self, text: str) -> None:
        """A command that was typed after `!` and its output are two messages, or two parts of one."""
        if not text.startswith("<bash-"):
            return
        if command := re.match(r"(?s)<bash-input>(.*?)</bash-input>", text):
            self.state["users_command"] = self.add_users_command(command[1])
        if streams := re.findall(r"(?s)<bash-std(?:out|err)>(.*?)(?:</bash-std|\Z)", text):
            output = "\n".join(streams).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
            self.finish_without_status(self.state.pop("users_command", ""), output.strip())

    def _take_queued(self, operation: str, content: object) -> None:
        """A message that is typed while the agent works may be recorded here and nowhere else."""
        text = _typed_in(content)
        self._take_notice(content)
        if operation == "enqueue" and text and not text.startswith("/"):
            self.state.setdefault("queued", []).append(self.add("remark", text))
        elif operation == "popAll" and text:
            self._unqueue(self.steps.pop(self.add("remark", text))[0].text)

    def _take_notice(self, content: object) -> None:
        """Claude Code's own messages: the output of a local command, and the report of a subagent in the background."""
        for text in texts(content):
            if text.startswith("<local-command-std") and (turns := self.state["turns"]):
                if self.steps[turns[-1]][0].text.startswith("/"):
                    self.state.setdefault("local", []).append(turns[-1])
            elif text.lstrip().startswith("<task-notification>"):
                self._add_report(text.partition("<result>")[2].rpartition("</result>")[0])

    def _add_report(self, text: str) -> None:
        """One report can be recorded when it is queued, when it is delivered and when it is fetched."""
        key = f"report {zlib.crc32(text.strip().encode(errors='replace'))}"
        if key not in self.steps:
            self.add("report", text.strip(), key)

    def _take_attachment(self, attachment: Json) -> None:
        self._take_notice(attachment.get("prompt"))
        is_queued = attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt"
        if is_queued and (text := _typed_in(attachment.get("prompt"))):
            self._unqueue(self.steps[self.add("remark", text)][0].text)

    def _unqueue(self, text: str) -> None:
        """Drop the queued messages that have now been recorded in this text, or taken back."""
        queued = self.state.get("queued", [])
        for key in [key for key in queued if key not in self.steps or self.steps[key][0].text in text]:
            self.steps.pop(key, None)
            queued.remove(key)

    def _take_result(self, result: Json, line: Json) -> None:
        tool, key = self.state.get("tools", {}).pop(string(result.get("tool_use_id")), ("", ""))
        text, is_error = "\n".join(texts(result.get("content"))), bool(result.get("is_error"))
        details = fields(line.get("toolUseResult"))
        if is_error and text.startswith(_REFUSALS):
            reason = re.search(_REASON, without_spans(text, "system-reminder"))
            self.refuse(key, reason[1] if reason else "")
        elif is_error and fields(line.get("permissionDecision")).get("source") == "user_reject":
            # An editor hands on the user's reason with no words around it.
            self.refuse(key, text if line.get("holdsPersonsWords") else "")
        elif tool == "Bash" and not (is_error and text.startswith(_HELD)):
            self.finish(key, *shell_result(text, details, is_error=is_error))
        elif is_error:
            self.steps.pop(key, None)
        elif tool == "AskUserQuestion":
            answers = fields(details.get("answers")) or dict(re.findall(r'"([^"]{1,1000})"="([^"]{1,4000})"', text))
            for question, answer in answers.items():
                notes = string(fields(fields(details.get("annotations")).get(question)).get("notes"))
                self.add("answer", "; ".join(filter(None, (string(answer), notes))), about=question)
        elif tool == "ExitPlanMode" and key not in self.steps:
            self.add("reply", string(details.get("plan")) or text.partition("## Approved Plan")[2].partition("\n")[2])
        elif tool == "TaskOutput" and "<task_type>local_agent<" in text and "<status>completed<" in text:
            output = text.partition("<output>")[2].rpartition("</output>")[0].rpartition("--- RESULT ---")[2]
            self._add_report(re.sub(r"(?m)^\[Tool: .*\n?", "", output))
        elif tool in _SUBAGENT_TOOLS and not details.get("isAsync") and not text.startswith("Async agent"):
            self._add_report(without_spans(text, "usage", "system-reminder").partition("\nagentId: ")[0])

    def _take_assistant(self, content: object) -> None:
        self.add("reply", "\n\n".join(texts(content)))
        for call in items(content):
            id, name, given = string(call.get("id")), string(call.get("name")), fields(call.get("input"))
            if call.get("type") != "tool_use" or not id:
                continue
            key = ""
            if name == "Bash":
                key = self.add("command", string(given.get("command")))
            elif name == "Read" or name in EDIT_TOOLS:
                path = string(given.get("file_path") or given.get("notebook_path"))
                key = self.add("read" if name == "Read" else "edit", path)
            elif name == "ExitPlanMode":
                key = self.add("reply", string(given.get("plan")))
            self.state.setdefault("tools", {})[id] = [name, key]


def _typed_in(content: object) -> str:
    return "\n\n".join(filter(None, map(typed, texts(content))))


READER = ClaudeReader
