"""The table of verbs, from which parsing, help and completion are all made."""

from __future__ import annotations

from importlib import import_module
from typing import Any, NamedTuple

from .call import Call, Result

Argument = tuple[str, dict[str, Any]]


class Verb(NamedTuple):
    name: str
    module: str
    """Holds `run_NAME`, and is imported only when the verb runs."""
    summary: str
    arguments: tuple[Argument, ...] = ()
    in_chat: bool = True

    def run(self, call: Call) -> Result:
        result: Result = getattr(import_module(f"{__package__}.{self.module}"), f"run_{self.name}")(call)
        return result


def _words(name: str, help: str, count: str | None = "+") -> Argument:
    return name, {"nargs": count, "metavar": name.upper(), "help": help}


def _value(flag: str, metavar: str, help: str) -> Argument:
    return flag, {"metavar": metavar, "help": help}


def _count(flag: str, help: str, default: int | None = None) -> Argument:
    return flag, {"metavar": "N", "type": count, "default": default, "help": help}


def _switch(flag: str, help: str) -> Argument:
    return flag, {"action": "store_true", "help": help}


def count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(text)
    return int(text)


SHELL_ARGUMENTS = (
    _value("--workspace", "DIR", "the project's folder (default: found from the current one)"),
    _value("--today", "YYYY-MM-DD", "set the clock"),
    _switch("--json", "print JSON"),
)
SHELL_ONLY_FLAGS = ("--batch",)

_QUERY_HELP = "the work prompt; in a shell, - reads it from standard input"
_NAME = _words("name", "the memory's name")
_SINCE_HELP = "a date, or a time such as '2 days ago'"

VERBS = {
    verb.name: verb
    for verb in (
        Verb("status", "status", "Show what is on, what is indexed and what needs mending"),
        Verb(
            "context",
            "recall",
            "Print all that a new session would be given",
            (_words("prompt", _QUERY_HELP, "*"),),
        ),
        Verb(
            "recall",
            "recall",
            "Print the memories that a prompt would get",
            (
                _words("query", _QUERY_HELP, "*"),
                _value("--batch", "FILE", 'answer each {"query": …} line of a file'),
            ),
        ),
        Verb(
            "search",
            "recall",
            "Print the best matches, however weak",
            (_words("query", "the words to look for"), _count("--limit", "the most results (default: 5)", 5)),
        ),
        Verb(
            "explain",
            "explain",
            "Show why each note was recalled or held back",
            (_words("query", _QUERY_HELP),),
        ),
        Verb("index", "recall", "Bring the index up to date", (_switch("--rebuild", "start from nothing"),)),
        Verb(
            "preflight",
            "preflight",
            "List the replies that are still owed",
            (
                _value("--since", "WHEN", f"one window for every surface: {_SINCE_HELP}"),
                _count("--pending-limit", "the most items; 0 means no limit"),
                _switch("--check", "exit with 1 if anything is pending"),
            ),
        ),
        Verb(
            "dismiss",
            "preflight",
            "Silence a pending item for good",
            (
                _words("id", "from preflight; without it, list what is dismissed", "?"),
                _switch("--undo", "bring it back"),
            ),
        ),
        Verb("remember", "memories", "Save one line", (_words("text", "what to remember"),)),
        Verb(
            "save",
            "memories",
            "Create or update a memory",
            (
                _words("name", "the memory's name", None),
                _words("body", "the memory itself; in a shell, - reads it from standard input", "*"),
                _value("--type", "TYPE", "user, feedback, project or reference"),
                _value("--description", "TEXT", "its line in MEMORY.md"),
            ),
        ),
        Verb("list", "memories", "List the project's memories"),
        Verb("show", "memories", "Print a memory", (_NAME,)),
        Verb(
            "edit",
            "memories",
            "Open a memory, or MEMORY.md, in your editor",
            (_words("name", "the memory's name", "*"),),
        ),
        Verb("forget", "memories", "Remove a memory from MEMORY.md and from recall", (_NAME,)),
        Verb("restore", "memories", "Bring a forgotten memory back", (_NAME,)),
        Verb("path", "memories", "Print the project's memory folder"),
        Verb(
            "subscribe",
            "subscriptions",
            "Boost a topic's notes when the work touches it",
            (_words("topic", "a word or a few"),),
        ),
        Verb("unsubscribe", "subscriptions", "End a subscription", (_words("topic", "as it was subscribed"),)),
        Verb("subscriptions", "subscriptions", "List the subscriptions, with how many notes each matches"),
        Verb(
            "log",
            "evidence",
            "Show what recent sessions were given",
            (
                _value("--since", "WHEN", _SINCE_HELP),
                _count("--limit", "the most records; 0 means no limit (default: 20)", 20),
            ),
        ),
        Verb(
            "report",
            "evidence",
            "Compare sessions with and without their memories",
            (
                _value("--since", "WHEN", f"{_SINCE_HELP} (default: the whole log)"),
                _value("--grades", "FILE", "a grade for each session, as CSV or JSON Lines"),
                _value("--html", "FILE", "also write a page with a chart"),
            ),
        ),
        Verb(
            "eval",
            "evidence",
            "Measure recall on your own notes",
            (_words("queries", "JSON Lines of query and relevant; default: the links between your notes", "?"),),
        ),
        Verb(
            "demo",
            "launch",
            "Run gptme offline on an example, and show what its model is given",
            in_chat=False,
        ),
        Verb(
            "chat",
            "launch",
            "Start gptme with ambient memory on",
            (
                _switch("--enable-auto-memory", "give the agent the memory tool"),
                _switch("--disable-auto-memory", "keep the memory tool from the agent"),
                _words("arguments", "passed on to gptme", "*"),
            ),
            in_chat=False,
        ),
        Verb(
            "completion",
            "completion",
            "Print the completion script for a shell",
            (_words("shell", "bash, zsh or fish", None),),
            in_chat=False,
        ),
    )
}


def verbs_for(*, in_chat: bool) -> dict[str, Verb]:
    return {name: verb for name, verb in VERBS.items() if verb.in_chat or not in_chat}


def arguments_of(verb: Verb, *, in_chat: bool) -> dict[str, dict[str, Any]]:
    if in_chat:
        return {name: spec for name, spec in verb.arguments if name not in SHELL_ONLY_FLAGS}
    return dict(verb.arguments if verb.name == "chat" else verb.arguments + SHELL_ARGUMENTS)


def overview(*, in_chat: bool) -> str:
    return "\n".join(f"  {verb.name:14} {verb.summary}" for verb in verbs_for(in_chat=in_chat).values())
