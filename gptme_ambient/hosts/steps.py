"""The steps of a conversation, and the base of the readers that find them in a transcript."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from .jsonl import Json

Kind = Literal["request", "remark", "objection", "answer", "reply", "report", "read", "edit", "command"]
"""The user's words are a `request` that opens a turn, a `remark` typed during one, an `objection` to a tool call or
an `answer` to the agent's question. The agent's are a `reply`, and a subagent's a `report`."""
Result = Literal["", "passed", "failed", "refused"]
"""Empty if it is not known, as for a command that timed out or went to the background."""

USERS_KINDS = ("request", "remark", "objection", "answer")


class Step(NamedTuple):
    kind: Kind
    text: str
    """The words, the file's path or the command."""
    time: float = 0.0
    branch: str = ""
    id: str = ""
    """Of a request: what tells it from any other, and stays the same when a fork copies it."""
    about: str = ""
    """The question that was answered, or the command or file that was refused."""
    result: Result = ""
    status: int = 0
    """A command's exit status, which a pipe can make 0 although it failed."""
    output: str = ""
    """A command's output. A record keeps only a few telling lines, of one that failed."""
    error: str = ""
    """In a record, the lines of that output which state the error."""


class Dialogue(NamedTuple):
    steps: list[Step]
    title: str = ""
    """The name that the conversation has in its host."""
    is_headless: bool = False
    root: str = ""
    """The id of the conversation from which it was first forked, or else its own, if the host tells that."""


Condense = Callable[[Step], Step]


class Reader(ABC):
    """Finds the steps in a transcript, a line at a time. A checkpoint stores `steps` and `state`."""

    def __init__(self, condense: Condense = lambda step: step) -> None:
        self.condense = condense
        self.steps: dict[str, list[Step]] = {}
        """In order, under keys by which later lines can revise them."""
        self.state: dict[str, Any] = {}
        """What else later lines need, as JSON. It holds nobody's words unless they have been condensed."""
        self.time = 0.0
        """That of the line being read."""

    @abstractmethod
    def take(self, line: Json) -> None:
        """Read one line, whatever it holds."""

    def dialogue(self) -> Dialogue:
        steps = [step for steps in self.steps.values() for step in steps]
        return Dialogue(steps, **{name: self.state[name] for name in Dialogue._field_defaults if name in self.state})

    def add(self, kind: Kind, text: str, key: str = "", *, id: str = "", about: str = "") -> str:
        """Add a step under a key, or under a new one, and return the key."""
        if not key:
            self.state["count"] = self.state.get("count", 0) + 1
            key = f"#{self.state['count']}"
        if text.strip():
            step = Step(kind, text, self.time, self.state.get("branch", ""), id, about)
            self.steps.setdefault(key, []).append(self.condense(step))
        return key

    def set_title(self, title: str) -> None:
        if title.strip():
            self.state["title"] = self.condense(Step("remark", title)).text

    def finish(self, key: str, output: str, status: int | None) -> None:
        """Give the last step under a key its result, if it is a command."""
        steps = self.steps.get(key)
        if steps and steps[-1].kind == "command" and status is not None:
            result: Result = "failed" if status else "passed"
            steps[-1] = self.condense(steps[-1]._replace(result=result, status=status, output=output))

    def refuse(self, key: str, reason: str) -> None:
        """The user refused the tool call under a key. A command stays, marked as refused, and an edit goes."""
        steps = self.steps.get(key, [])
        about = steps[-1].text if steps and steps[-1].kind in ("command", "edit", "read") else ""
        steps[:] = [step._replace(result="refused") for step in steps if step.kind == "command"]
        if reason.strip():
            self.add("objection", reason, about=about)

    def drop_from(self, key: str) -> None:
        """Take back the steps under a key, and all that came after."""
        while key in self.steps:
            self.steps.popitem()
