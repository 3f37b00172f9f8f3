"""Codex's transcripts, which it calls rollouts."""

from __future__ import annotations

import re

from ..jsonl import Json, fields, items, parse_line, seconds, string, texts, without_spans
from ..patches import patched_files
from ..reader import Reader
from ..steps import BY_THE_USER, Step
from .messages import answers_in, item_of, typed

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")
_SCRIPTED_COMMAND = r"""\btools\.exec_command\(\s*\{[^{}]{0,500}?\bcmd["']?\s*:\s*("(?:[^"\\]|\\.)*")"""
_USERS_COMMAND = r"(?s)\s*<user_shell_command>\s*<command>(.*?)</command>\s*<result>(.*)</result>"
_HELD = "Command blocked by PreToolUse hook"
# The status of a command that Codex stopped, such as a server that still ran at the end.
_STOPPED = -1


def _script_of(command: object) -> str:
    if not isinstance(command, list):
        return string(command)
    words = [string(word) for word in command]
    return words[-1] if len(words) >= 3 and words[-2] in ("-c", "-lc", "-Command") else " ".join(words)


def _result_of(text: str) -> tuple[str, int | None, str]:
    """The output in what a tool told the model, its exit status, and the id of the process if that still runs."""
    wrapped = parse_line(text) if text.startswith("{") else {}
    if isinstance(status := fields(wrapped.get("metadata")).get("exit_code"), int):
        return string(wrapped.get("output")), status, ""
    header, _, output = f"\n{text}".partition("\nOutput:\n")
    ended = re.search(r"\n(?:Process exited with code|Exit code:) (-?\d{1,10})", header)
    running = re.search(r"\nProcess running with session ID (\d+)", header)
    return output, int(ended[1]) if ended else None, running[1] if running else ""


def _reports_in(item: Json) -> list[str]:
    """A subagent's last words come as a message, or in earlier releases as a notice or the result of a wait."""
    text = "\n".join(texts(item.get("content") or item.get("output")))
    if item.get("type") == "agent_message" and text.startswith("Message Type: FINAL_ANSWER"):
        return [text.partition("\nPayload:\n")[2]]
    text = text.removeprefix("<subagent_notification>").removesuffix("</subagent_notification>")
    status = fields(parse_line(text).get("status")) if '"completed"' in text else {}
    return [string(fields(one).get("completed")) for one in (status, *status.values())]


class CodexReader(Reader):
    """A command is under the key of its call, since a rollout may hold it both as a call and as an item.

    `state` holds the keys of the `turns`, the id of the `open_turn` and of the last one `asked`, the `calls`,
    `scripts` and `questions` that await a result, and the `running` processes.
    """

    def take(self, line: Json) -> None:
        payload, self.time = fields(line.get("payload")), seconds(line.get("timestamp"))
        kind = payload.get("type")
        if line.get("type") == "session_meta":
            self._take_header(payload)
        elif line.get("type") == "response_item":
            self._take_call(payload)
            self._take_users_command(payload)
            for report in _reports_in(payload):
                self.add("report", report)
        elif kind in ("task_started", "task_complete", "turn_aborted"):
            self.state["open_turn"] = string(payload.get("turn_id")) if kind == "task_started" else ""
        elif kind == "thread_rolled_back" and isinstance(count := payload.get("num_turns"), int):
            turns = self.state.get("turns", [])
            for _ in range(min(count, len(turns))):
                self.drop_from(turns.pop())
        elif kind == "thread_name_updated":
            self.set_title(string(payload.get("thread_name")))
        else:
            self._take_item(item_of(line))

    def _take_header(self, header: Json) -> None:
        """A header follows the lines that its file inherits. In an older fork it precedes the copied ones instead."""
        follows = bool(header.get("history_base")) and "root" in self.state
        if follows or "root" not in self.state:
            self.state["branch"] = string(fields(header.get("git")).get("branch"))[:200]
            self.state["is_headless"] = header.get("source") == "exec" or header.get("originator") == "codex_exec"
            self.state["has_items"] = header.get("history_mode") == "paginated"
        if not follows:
            self.state["root"] = string(header.get("forked_from_id") or header.get("id"))

    def _take_item(self, item: Json) -> None:
        kind, said = item.get("type"), "\n\n".join(texts(item.get("content")))
        key = string(item.get("call_id") or item.get("id"))
        if kind == "UserMessage":
            self._take_message(said)
        elif kind in ("AgentMessage", "Plan"):
            reply = without_spans(said or string(item.get("text")), "oai-mem-citation")
            self.add("reply", re.sub(r"</?proposed_plan>", "", reply))
        elif kind == "CommandExecution":
            self._take_execution(item, key)
        elif kind == "FileChange":
            self.steps.pop(key, None)
            if item.get("status") not in ("failed", "declined") and item.get("success", True):
                changes = item.get("changes")
                for path in [*fields(changes), *(string(change.get("path")) for change in items(changes))]:
                    self.add("edit", path)

    def _take_message(self, said: str) -> None:
        """A rollback counts all of the user's messages as turns, also those typed while the agent worked."""
        turns, root, turn = self.state.setdefault("turns", []), self.state.get("root"), self.state.get("open_turn")
        if answers := answers_in(said):
            keys = [self.add("answer", answer, about=question) for question, answer in answers.items()]
            turns.append(keys[0])
        elif (text := typed(said)) and turn and turn == self.state.get("asked"):
            turns.append(self.add("remark", text))
        elif text:
            # An older fork gives the copied lines new times, so a turn without an id is known by its place.
            turns.append(self.add("request", text, id=f"{root} {turn or len(turns)}" if root else ""))
            self.state["asked"] = turn

    def _take_execution(self, item: Json, key: str) -> None:
        for part in items(item.get("parsed_cmd")):
            if part.get("type") == "read":
                self.add("read", string(part.get("path")))
        for guess in (guess for keys in self.state.pop("scripts", {}).values() for guess in keys):
            self.steps.pop(guess, None)
        if self.state.get("calls", {}).pop(key, None) is None and key not in self.state.get("running", {}).values():
            is_users = item.get("source") in ("user_shell", "userShell")
            key = self.add("command", _script_of(item.get("command")), about=BY_THE_USER if is_users else "")
        self.state["running"] = {id: at for id, at in self.state.get("running", {}).items() if at != key}
        if item.get("status") == "declined":
            self.refuse(key, "")
        elif isinstance(item.get("exit_code"), int) and item["exit_code"] != _STOPPED:
            self.finish(key, string(item.get("aggregated_output")), item["exit_code"])

    def _take_users_command(self, message: Json) -> None:
        """A command that was typed after `!` is recorded as a message, and may be an item just before that too."""
        ran = re.match(_USERS_COMMAND, "".join(texts(message.get("content"))))
        if not ran or message.get("role") != "user":
            return
        last = next((steps[-1] for steps in reversed(self.steps.values()) if steps), None)
        if not last or (last.about, last.text) != (BY_THE_USER, self.condense(Step("command", ran[1].strip())).text):
            output, status, _ = _result_of(ran[2])
            self.finish(self.add_users_command(ran[1]), output, None if status == _STOPPED else status)

    def _take_call(self, call: Json) -> None:
        kind, name, id = string(call.get("type")), call.get("name"), string(call.get("call_id"))
        calls = self.state.setdefault("calls", {})
        if kind.endswith("_output"):
            if id in calls:
                self._take_output(calls.pop(id), "\n".join(texts(call.get("output"))))
            self._take_answers(self.state.get("questions", {}).pop(id, {}), "\n".join(texts(call.get("output"))))
            self._take_printed(self.state.get("scripts", {}).pop(id, []), texts(call.get("output")))
            return
        if not id:
            return
        given = parse_line(string(call.get("arguments"))) or fields(call.get("action"))
        script = _script_of(given.get("cmd") or given.get("command"))
        if name == "apply_patch" or script.startswith("apply_patch"):
            for path in patched_files(string(call.get("input") or given.get("input")) or script):
                calls[id] = self.add("edit", path, id)
        elif name in _SHELL_TOOLS or kind == "local_shell_call":
            calls[id] = self.add("command", script, id)
        elif name == "exec" and not self.state.get("has_items"):
            literals = re.findall(_SCRIPTED_COMMAND, string(call.get("input")))
            commands = (string(parse_line(f'{{"cmd": {literal}}}').get("cmd")) for literal in literals)
            self.state.setdefault("scripts", {})[id] = [self.add("command", command) for command in commands]
        elif name == "write_stdin" and (key := self.state.get("running", {}).get(str(given.get("session_id")))):
            calls[id] = key
        elif name == "request_user_input":
            self.state.setdefault("questions", {})[id] = {
                string(question.get("id")): self.condense(Step("reply", string(question.get("question")))).text
                for question in items(given.get("questions"))
            }

    def _take_answers(self, questions: dict[str, str], told: str) -> None:
        for id, question in questions.items():
            chosen = fields(fields(parse_line(told).get("answers")).get(id)).get("answers")
            answer = "; ".join(map(string, chosen)) if isinstance(chosen, list) else ""
            self.add("answer", answer.replace("user_note: ", ""), about=question)

    def _take_printed(self, keys: list[str], printed: list[str]) -> None:
        """An older rollout has a script's commands only in its source, and their results only if it printed them."""
        if not keys:
            return
        results = [result for result in map(parse_line, printed) if "output" in result]
        if len(keys) != len(results):
            return
        for key, result in zip(keys, results, strict=True):
            status = result.get("exit_code")
            self.finish(key, string(result["output"]), status if isinstance(status, int) else None)

    def _take_output(self, key: str, text: str) -> None:
        steps = self.steps.get(key)
        if not steps or steps[-1].result:
            return
        output, status, process = _result_of(text)
        if "rejected by user" in text[:100]:
            self.refuse(key, "")
        elif text.startswith(_HELD):
            del self.steps[key]
        elif steps[-1].kind == "edit":
            if status or "failed" in text[:100]:
                del self.steps[key]
        elif process:
            self.state.setdefault("running", {})[process] = key
            so_far = self.condense(steps[-1]._replace(result="failed", status=1, output=steps[-1].output + output))
            steps[-1] = steps[-1]._replace(
                output="".join(f"{part}\n" for part in (so_far.error, so_far.output) if part)
            )
        else:
            self.finish(key, steps[-1].output + output, status)


READER = CodexReader
