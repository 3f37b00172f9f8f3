"""Codex's prompts and command results, which both its hooks and its transcripts hold."""

import re

from ..jsonl import Json, fields, items, last_lines, parse_line, string
from ..prompts import without_preamble

_TAIL_BYTES = (256 * 2**10, 4 * 2**20)
# Earlier releases wrote an event of its own for each kind of item.
_EARLIER_EVENTS = {
    "user_message": "UserMessage",
    "agent_message": "AgentMessage",
    "exec_command_end": "CommandExecution",
    "patch_apply_end": "FileChange",
}
_AFTER_EDITOR_CONTEXT = r"(?m)^## My request(?: for Codex)?:"
_ANSWERS_TAG = "send_user_message_question_reply"


def typed(prompt: str) -> str:
    """What the person wrote, without the list of open files that an editor puts before it."""
    if answers := answers_in(prompt):
        return "\n".join(answers.values())
    return without_preamble(re.split(_AFTER_EDITOR_CONTEXT, prompt)[-1])


def answers_in(prompt: str) -> dict[str, str]:
    """By question, the answers to those that the agent asked without waiting."""
    body = prompt.partition(f"<{_ANSWERS_TAG}>")[2].partition(f"</{_ANSWERS_TAG}>")[0]
    replies = parse_line(f'{{"replies": {body}}}').get("replies") if body else None
    return {string(one.get("question")): string(one.get("answer")) for one in items(replies) or items([replies])}


def finished_command(path: str, call_id: str) -> tuple[str, int] | None:
    """The whole output and the exit status of a command that has just run. Codex tells a hook neither."""
    if not call_id:
        return None
    for size in _TAIL_BYTES:
        for line in reversed(last_lines(path, size)):
            item = item_of(parse_line(line)) if call_id.encode(errors="replace") in line else {}
            if item.get("type") == "CommandExecution" and call_id in (item.get("id"), item.get("call_id")):
                status = item.get("exit_code")
                return (string(item.get("aggregated_output")), status) if isinstance(status, int) else None
    return None


def item_of(line: Json) -> Json:
    payload = fields(line.get("payload")) if line.get("type") == "event_msg" else {}
    if payload.get("type") == "item_completed":
        return fields(payload.get("item"))
    kind = _EARLIER_EVENTS.get(string(payload.get("type")))
    return {**payload, "type": kind, "content": payload.get("message")} if kind else {}
