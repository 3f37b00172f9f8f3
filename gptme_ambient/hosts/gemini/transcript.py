"""Gemini CLI's transcripts, which are logs of changes to a list of messages."""

from __future__ import annotations

import re
from itertools import takewhile

from ..jsonl import Json, fields, items, parse_line, seconds, string, texts, without_spans
from ..reader import Reader
from ..steps import BY_THE_USER, Step
from .forks import COPIES_FOLLOW
from .messages import AFTER_SUMMARY, ATTACHED, EDIT_TOOLS, STEERING, UNFINISHED, shell_result, typed

_NOT_SAID = (AFTER_SUMMARY, "[The previous response was interrupted before it completed.]")
_USERS_COMMAND = (
    r"(?s)\s*I ran the following shell command:\s*```\w*\n(.*?)\n```"
    r"\s*This produced the following result:\s*```\n(.*)```"
)
_HELD = "Tool execution blocked: "
_PLAN_FILE = r"(?:^|/)\.gemini/tmp/.*/plans/[^/]+\.md$"
_PLAN_FEEDBACK = r"(?s)Plan rejected\. User feedback: (.*?)(?:\n\nThe plan is stored at: |\Z)"
# Among the ids, it marks where a compaction began to copy the turns that it keeps.
_COMPACTION = "compaction"


class GeminiReader(Reader):
    """Steps are under the id of their message. An earlier release's whole file reads as one line."""

    def take(self, line: Json) -> None:
        changed, patch = fields(line.get("$set")), fields(line.get("$patch"))
        if COPIES_FOLLOW in line or self.state.get("skips_copies"):
            self.state["skips_copies"] = not patch
            return
        for message in [line, *items(line.get("messages")), *items(changed.get("messages"))]:
            self._take_message(message)
        self.set_title(string(changed.get("summary") or line.get("summary")))
        for update in items(patch.get("updates")):
            self._update(update)
        if isinstance(patch.get("removeIds"), list):
            self._remove(set(map(string, patch["removeIds"])))
        self.drop_from(string(line.get("$rewindTo")))

    def _take_message(self, message: Json) -> None:
        id, kind = string(message.get("id")), message.get("type")
        if not id or kind not in ("user", "gemini"):
            return
        self.steps[id], self.time = [], seconds(message.get("timestamp"))
        if kind == "user":
            self._take_typed(id, message.get("displayContent") or message.get("content"))
            return
        if texts(message.get("content")) != [AFTER_SUMMARY]:
            self.add("reply", _said(message.get("content")), id)
        elif (at := list(self.steps).index(id)) > 0:
            self.steps[list(self.steps)[at - 1]] = []
            self.steps.pop(_COMPACTION, None)
            self.steps[_COMPACTION] = []
        for call in items(message.get("toolCalls")):
            self._take_call(id, call)

    def _take_typed(self, id: str, content: object) -> None:
        parts = list(takewhile(lambda part: not part.lstrip().startswith(ATTACHED), texts(content)))
        for part in parts:
            if ran := re.match(_USERS_COMMAND, without_spans(part, "hook_context")):
                self._take_users_command(id, ran[1], ran[2])
        text = "\n\n".join(filter(None, map(typed, parts)))
        if any(re.match(STEERING, part) for part in parts):
            self.add("remark", text, id)
        else:
            self.add("request", text, id, id=f"{id} {self.time}")

    def _take_users_command(self, id: str, command: str, output: str) -> None:
        """The first line of the output tells how a command that was typed after `!` ended, unless it passed."""
        self.add_users_command(command, id)
        if failed := re.search(r"(?m)^Command exited with code (-?\d{1,10})\.\n", output):
            self.finish(id, output[failed.end() :], int(failed[1]))
        elif not re.search(UNFINISHED, output):
            self.finish_without_status(id, output)

    def _take_call(self, id: str, call: Json) -> None:
        name, given, state = call.get("name"), fields(call.get("args")), call.get("status")
        responses = (fields(fields(part.get("functionResponse")).get("response")) for part in items(call.get("result")))
        response = next(filter(None, responses), {})
        told = without_spans(string(response.get("output")), "hook_context")
        if string(response.get("error")).startswith(_HELD):
            return
        if name == "run_shell_command" and string(given.get("command")).strip():
            self.add("command", given["command"], id)
            output, status = shell_result(response.get("output") or response.get("error"))
            if state == "cancelled":
                self.steps[id][-1] = self.steps[id][-1]._replace(result="refused")
            elif (state == "success" and response) or (state == "error" and status):
                self.finish(id, output, status)
        elif state != "success":
            return
        elif name == "write_file" and re.search(_PLAN_FILE, string(given.get("file_path"))):
            self.add("reply", string(given.get("content")), id)
        elif name == "exit_plan_mode" and (feedback := re.search(_PLAN_FEEDBACK, told)):
            self.add("objection", feedback[1], id)
        elif name == "read_file" or name in EDIT_TOOLS:
            path = string(given.get("file_path") or given.get("absolute_path"))
            self.add("read" if name == "read_file" else "edit", path, id)
        elif name == "ask_user":
            answers = fields(parse_line(told).get("answers"))
            for number, question in enumerate(items(given.get("questions"))):
                self.add("answer", string(answers.get(str(number))), id, about=string(question.get("question")))
        elif name in ("invoke_agent", "delegate_to_agent", "codebase_investigator"):
            self.add("report", told.partition("\nResult:\n")[2] or told, id)

    def _update(self, update: Json) -> None:
        """New words for a message. What its tools did stays."""
        id = string(update.get("id"))
        old = self.steps.get(id)
        # A slash command stays as it was typed, and does not become the prompt that it stands for.
        if not old or not texts(update.get("content")) or (old[0].kind == "request" and old[0].text.startswith("/")):
            return
        self.steps[id], self.time = [], old[0].time
        if _is_typed(old[0]):
            self._take_typed(id, update["content"])
        else:
            self.add("reply", _said(update["content"]), id)
            self.steps[id] += old[1:] if old[0].kind == "reply" else old

    def _remove(self, ids: set[str]) -> None:
        """A request stays while its answer does: resuming drops one that a hook had added to, though it was made."""
        if _COMPACTION in self.steps:
            before = [id for id, steps in takewhile(lambda item: item[0] != _COMPACTION, self.steps.items()) if steps]
            if ids.intersection(before[-1:]):  # The model loses those turns, but they took place.
                self.drop_from(_COMPACTION)
                return
        is_answered = False
        for id, steps in reversed(list(self.steps.items())):
            is_request = bool(steps) and steps[-1].kind == "request"
            if id in ids and not (is_request and is_answered):
                del self.steps[id]
            is_answered = not is_request and (is_answered or (bool(steps) and id not in ids))


def _is_typed(step: Step) -> bool:
    return step.kind in ("request", "remark") or step.about == BY_THE_USER


def _said(content: object) -> str:
    said = without_spans("".join(texts(content)), "hook_context")
    return "" if said in _NOT_SAID else said


READER = GeminiReader
