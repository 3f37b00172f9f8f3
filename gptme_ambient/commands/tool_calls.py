"""The agent's calls, turned into the same verbs that people use."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..errors import AmbientError
from ..memory.entries import TYPES
from ..memory.store import Store
from ..settings import Project
from .call import Call
from .chat import as_text
from .parsing import parse
from .verbs import VERBS

ACTIONS = ("save", "update", "forget", "show", "search", "dismiss", "subscribe", "unsubscribe")

_FIELD = re.compile(r"(name|type|description):[ \t]*(.*)(?:\n|$)")


class ToolCall(NamedTuple):
    action: str
    subject: str
    """A memory's name, a query, a handoff's id or a topic."""
    type: str = ""
    description: str = ""
    body: str = ""

    @property
    def changes_something(self) -> bool:
        return self.action not in ("show", "search")

    def as_text(self) -> str:
        """For the user to confirm or edit. `read_call` reads it back."""
        fields = {"name": self.subject, "type": self.type, "description": self.description}
        head = "\n".join(f"{name}: {' '.join(value.split())}" for name, value in fields.items() if value)
        return f"{head}\n\n{self.body}".strip()


def read_call(content: str, arguments: Sequence[str], named: Mapping[str, object]) -> ToolCall:
    """A native call has only `named`. Markdown has a word an argument, and XML has them all in one."""
    given = {name: str(value) for name, value in named.items() if value is not None}
    words, body = " ".join(arguments).split(), content.strip("\n")
    action = given.get("action") or (words.pop(0) if words else "")
    if action not in ACTIONS:
        raise AmbientError(f"unknown action {action[:40]!r}; use one of {', '.join(ACTIONS)}")
    while field := _FIELD.match(body):
        given.setdefault(field[1], field[2].strip())
        body = body[field.end() :]
    is_writing = action in ("save", "update")
    if is_writing and len(words) > 1 and words[-1] in TYPES:
        given.setdefault("type", words.pop())
    subject = given.get("name") or given.get("query") or " ".join(words) or ("" if is_writing else body.strip())
    if not subject:
        raise AmbientError(f"{action} needs a {'name' if action in ACTIONS[:4] else 'query'}")
    body = given.get("body", body).strip("\n") if is_writing else ""
    return ToolCall(action, subject, given.get("type", ""), given.get("description", ""), body)


def run_call(project: Project, call: ToolCall) -> str:
    verb, words = VERBS["save" if call.action == "update" else call.action], ["--", call.subject]
    if call.action == "update":
        Store(project).find(call.subject)
    if verb.name == "save":
        words = [
            f"--type={call.type}",
            f"--description={call.description}",
            *words,
            *filter(None, [call.body]),
        ]
    return as_text(verb.run(Call(project, parse(verb, words, in_chat=True), in_chat=True, has_terminal=False)))
