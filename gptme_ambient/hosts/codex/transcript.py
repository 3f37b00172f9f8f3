"""Codex's transcripts, which it calls rollouts."""

from __future__ import annotations

import re

from ..jsonl import Json, fields, items, last_lines, parse_line, seconds, string, texts, without_spans
from ..prompts import without_preamble
from ..steps import Reader

_TAIL_BYTES = (256 * 2**10, 4 * 2**20)
# Earlier releases wrote an event of its own for each kind of item.
_EARLIER_EVENTS = {
    "user_message": "UserMessage",
    "agent_message": "AgentMessage",
    "exec_command_end": "CommandExecution",
    "patch_apply_end": "FileChange",
}
_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")
_AFTER_EDITOR_CONTEXT = r"(?m)^## My request(?: for Codex)?:"
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+)"


def typed(prompt: str) -> str:
    """What the person wrote, without the list of open files that an editor puts before it."""
    return without_preamble(re.split(_AFTER_EDITOR_CONTEXT, prompt)[-1])


def finished_command(path: str, call_id: str) -> tuple[str, int] | None:
    """The whole output and the exit status of a command that has just run. Codex tells a hook neither."""
    for size in _TAIL_BYTES if call_id else ():
        for line in reversed(last_lines(path, size)):
            item = _item_of(parse_line(line)) if call_id.encode(errors="replace") in line else {}
            if item.get("type") == "CommandExecution" and call_id in (item.get("id"), item.get("call_id")):
                status = item.get("exit_code")
                return (string(item.get("aggregated_output")), status) if isinstance(status, int) else None
    return None


def _item_of(line: Json) -> Json:
    payload = fields(line.get("payload")) if line.get("type") == "event_msg" else {}
    if payload.get("type") == "item_completed":
        return fields(payload.get("item"))
    kind = _EARLIER_EVENTS.get(string(payload.get("type")))
    return {**payload, "type": kind, "content": payload.get("message")} if kind else {}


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


class CodexReader(Reader):
    """A command is under the key of its call, since a rollout may hold it both as a call and as an item.

    `state` holds the keys of the `turns`, the `calls` that await a result, and the `running` processes.
    """

    def take(self, line: Json) -> None:
        payload, self.time = fields(line.get("payload")), seconds(line.get("timestamp"))
        if line.get("type") == "session_meta":
            self._take_header(payload)
        elif line.get("type") == "response_item":
            self._take_call(payload)
        elif payload.get("type") == "thread_rolled_back" and isinstance(count := payload.get("num_turns"), int):
            turns = self.state.get("turns", [])
            for _ in range(min(count, len(turns))):
                self.drop_from(turns.pop())
        elif payload.get("type") == "thread_name_updated":
            self.set_title(string(payload.get("thread_name")))
        else:
            self._take_item(_item_of(line))

    def _take_header(self, header: Json) -> None:
        """A fork's own header comes first, and is followed by those of the history that it copied."""
        self.state["root"] = string(header.get("forked_from_id") or header.get("id"))
        self.state.setdefault("branch", string(fields(header.get("git")).get("branch"))[:200])
        self.state.setdefault("is_headless", header.get("source") == "exec" or header.get("originator") == "codex_exec")

    def _take_item(self, item: Json) -> None:
        kind, said = item.get("type"), "\n\n".join(texts(item.get("content")))
        key = string(item.get("call_id") or item.get("id"))
        if kind == "UserMessage" and (request := typed(said)):
            turns, root = self.state.setdefault("turns", []), self.state.get("root")
            # A fork gives the copied lines new times, so a turn is known by its place.
            turns.append(self.add("request", request, id=f"{root} {len(turns)}" if root else ""))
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

    def _take_execution(self, item: Json, key: str) -> None:
        for part in items(item.get("parsed_cmd")):
            if part.get("type") == "read":
                self.add("read", string(part.get("path")))
        if self.state.get("calls", {}).pop(key, None) is None and key not in self.state.get("running", {}).values():
            key = self.add("command", _script_of(item.get("command")))
        self.state["running"] = {id: at for id, at in self.state.get("running", {}).items() if at != key}
        if item.get("status") == "declined":
            self.refuse(key, "")
        elif isinstance(item.get("exit_code"), int):
            self.finish(key, string(item.get("aggregated_output")), item["exit_code"])

    def _take_call(self, call: Json) -> None:
        kind, name, id = string(call.get("type")), call.get("name"), string(call.get("call_id"))
        calls = self.state.setdefault("calls", {})
        if kind.endswith("_output"):
            if id in calls:
                self._take_output(calls.pop(id), "\n".join(texts(call.get("output"))))
            return
        if not id:
            return
        given = parse_line(string(call.get("arguments"))) or fields(call.get("action"))
        script = _script_of(given.get("cmd") or given.get("command"))
        if name == "apply_patch" or script.startswith("apply_patch"):
            for path in re.findall(_PATCHED_FILE, string(call.get("input") or given.get("input")) or script):
                calls[id] = self.add("edit", path, id)
        elif name in _SHELL_TOOLS or kind == "local_shell_call":
            calls[id] = self.add("command", script, id)
        elif name == "write_stdin" and (key := self.state.get("running", {}).get(str(given.get("session_id")))):
            calls[id] = key
        elif name == "request_user_input":
            for question in items(given.get("questions")):
                calls[id] = self.add("answer", string(question.get("id")), id, about=string(question.get("question")))

    def _take_output(self, key: str, text: str) -> None:
        steps = self.steps.get(key)
        if not steps or steps[-1].result:
            return
        output, status, process = _result_of(text)
        if steps[-1].kind == "answer":  # Until now, each held the id of its question.
            answers = fields(parse_line(text).get("answers"))
            for asked in self.steps.pop(key):
                chosen = fields(answers.get(asked.text)).get("answers")
                self.add(
                    "answer", ", ".join(map(string, chosen)) if isinstance(chosen, list) else "", about=asked.about
                )
        elif "rejected by user" in text[:100]:
            self.refuse(key, "")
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
