"""The agent's memory tool, as every host offers it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from ..errors import AmbientError
from ..memory.cue_fields import checked_cues
from ..memory.entries import TYPES
from ..project import Project
from ..recall.lookup import Lookup
from ..recall.search import USUAL_RESULTS, Search
from ..text.periods import parse_day
from ..text.quoting import one_line
from .handoffs import dismissed_result
from .memories import forgotten_result, listed_result, review_result, saved_result, shown_result
from .recall import found_result, remedy_result, subscribed_result
from .results import Result
from .verb import Call, Chat

NAME = "ambient_memory"
SUMMARY = "Keep this project's memory between sessions"
ACTIONS = ("save", "update", "forget", "show", "list", "search", "fix", "review", "dismiss", "subscribe", "unsubscribe")
INSTRUCTIONS = """\
Actions:
- `save` creates a memory of this project from a name, a type, a one-line description and a body. \
With `scope: user` it reaches every project, so use that only for what is true of the person everywhere. \
`supersedes` names an older memory that it replaces. `when` has its cues, one on each line.
- `update` changes only the parts that you give. A new body replaces the old one.
- `forget` and `show` take a memory's name, or the id or path of anything recalled.
- `list` names the memories, and `search` looks through them, the project's notes and its history. \
Both take `since`, `until` and `limit`.
- `fix` takes an error's text, and finds what fixed it before.
- `review` lists memories that need a decision.
- `dismiss` takes the id of a pending handoff that is settled.
- `subscribe` and `unsubscribe` take a topic, whose notes are boosted when later work touches it."""


class Parameter(NamedTuple):
    name: str
    description: str
    choices: Sequence[str] = ()
    type: str = "string"


PARAMETERS = (
    Parameter("action", "What to do", ACTIONS),
    Parameter("name", "The memory's name, or for forget and show a recalled id or path"),
    Parameter("type", "The memory's type", TYPES),
    Parameter("description", "One line for MEMORY.md"),
    Parameter("body", "The memory itself, in Markdown"),
    Parameter(
        "when", "Its cues, one KIND=CUE on each line: before, command, output, file, prompt or branch; or always"
    ),
    Parameter("scope", "user only for what is true of the person in every project", ("project", "user")),
    Parameter("supersedes", "The name of an older memory that this one replaces"),
    Parameter("query", "The words for search, the error for fix, the id for dismiss, or the topic to (un)subscribe"),
    Parameter("command", "For fix, the command that failed"),
    Parameter("since", "For search and list, the first day: a date, or a time such as '2 days ago'"),
    Parameter("until", "For search and list, the last day"),
    Parameter("limit", "For search and list, the most results", type="integer"),
)

_FIELDS = ("name", "type", "description", "scope", "supersedes", "command", "query", "when")
_FILTERS = ("since", "until", "limit")


class ToolCall(NamedTuple):
    action: str
    subject: str
    """A memory's name, a query, an error, a handoff's id or a topic."""
    type: str = ""
    description: str = ""
    body: str = ""
    scope: str = ""
    supersedes: str = ""
    command: str = ""
    when: str = ""
    """The cues, one on each line."""
    since: str = ""
    until: str = ""
    limit: str = ""
    ignored: Sequence[str] = ()
    """These arguments were given, but mean nothing for the action."""

    @property
    def changes_something(self) -> bool:
        return self.action not in ("show", "list", "search", "fix", "review")

    def as_text(self) -> str:
        """For the user to confirm. If they edit it, `read_call` reads it back."""
        fields = {"name": self.subject} | {n: getattr(self, n) for n in ("type", "description", "scope", "supersedes")}
        head = "\n".join(f"{name}: {' '.join(value.split())}" for name, value in fields.items() if value)
        head += "".join(f"\nwhen: {cue}" for cue in self.when.splitlines())
        return f"{head}\n\n{self.body}".strip()


def read_call(content: str, arguments: Sequence[str], named: Mapping[str, object]) -> ToolCall:
    """A native call has only `named`. Markdown has a word an argument, and XML has them all in one."""
    given = {name: str(value) for name, value in named.items() if value is not None}
    if isinstance(cues := named.get("when"), list | dict):
        given["when"] = "\n".join(map(str, checked_cues(cues)))
    words, body = " ".join(arguments).split(), content.strip("\n")
    action = given.get("action") or (words.pop(0) if words else "")
    if action not in ACTIONS:
        raise AmbientError(f"unknown action {action[:40]!r}; use one of {', '.join(ACTIONS)}")
    filters = _FILTERS if action in ("search", "list") else ()
    while field := re.match(rf"({'|'.join([*_FIELDS, *filters])}):[ \t]*(.*)(?:\n|$)", body):
        if field[1] == "when":
            given["when"] = f"{given.get('when', '')}\n{field[2]}".strip()
        given.setdefault(field[1], field[2].strip())
        body = body[field.end() :]
    is_writing = action in ("save", "update")
    if is_writing and len(words) > 1 and words[-1] in TYPES:
        given.setdefault("type", words.pop())
    body = given.get("body", body).strip("\n")
    subject = given.get("name") or given.get("query") or " ".join(words) or ("" if is_writing else body.strip())
    has_window = action == "search" and (given.get("since") or given.get("until"))
    if not (subject or has_window or action in ("review", "list")):
        raise AmbientError(f"{action} needs a {'name' if action in ACTIONS[:4] else 'query'}")
    more = {
        name: given.get(name, "")
        for name in ("type", "description", "scope", "supersedes", "command", "when", *filters)
    }
    ignored = [name for name, value in given.items() if value and name not in ("action", "body", *_FIELDS, *filters)]
    return ToolCall(action, subject, body=body if is_writing else "", ignored=ignored, **more)


def run_call(project: Project, call: ToolCall) -> Result:
    result = _run(project, call)
    ignored = (f"`{one_line(name, 40)}` was ignored, since {call.action} does not take it." for name in call.ignored)
    return result._replace(notices=[*result.notices, *ignored])


def _run(project: Project, call: ToolCall) -> Result:
    chat, action, subject = Call(project.environment, Chat(project, False)), call.action, call.subject
    if action in ("save", "update"):
        parts = (call.type or None, call.description or None, call.body or None)
        scope, supersedes = call.scope or None, call.supersedes or None
        mode, when = "create" if action == "save" else "update", list(filter(str.strip, call.when.splitlines())) or None
        return saved_result(
            chat.store.save(subject, *parts, scope=scope, mode=mode, supersedes=supersedes, when=when), project
        )
    if action in ("subscribe", "unsubscribe"):
        return subscribed_result(project, subject, subscribed=action == "subscribe")
    if action in ("search", "list"):
        return _look_up(chat, call)
    return {
        "forget": lambda: forgotten_result(Lookup(chat.library).forget(subject)),
        "show": lambda: shown_result(Lookup(chat.library).show(subject), project.today),
        "fix": lambda: remedy_result(chat.library, subject, call.command),
        "review": lambda: review_result(chat.store, "gptme-ambient"),
        "dismiss": lambda: dismissed_result(project, subject),
    }[action]()


def _look_up(chat: Call, call: ToolCall) -> Result:
    today = chat.project.today
    since = parse_day(call.since, today, is_end=False) if call.since else None
    until = parse_day(call.until, today, is_end=True) if call.until else None
    if not (number := re.fullmatch(r"([0-9]{0,9})(?:\.0)?", call.limit.strip())):
        raise AmbientError(f"limit must be a whole number, not {call.limit[:40]!r}")
    if call.action == "search":
        return found_result(Search(call.subject, int(number[1] or USUAL_RESULTS), since, until).here(chat.library))
    memories = [one for one in chat.store.entries() if (since or date.min) <= one.updated <= (until or date.max)]
    newest = sorted(memories, key=lambda one: one.updated, reverse=True)[: int(number[1] or 0) or None]
    more = [f"{len(memories) - len(newest)} more not shown."] if len(newest) < len(memories) else []
    nothing = "No memory was saved or changed in that time." if since or until else "There are no memories yet."
    return listed_result(newest, today)._replace(notices=more, when_empty=nothing)
