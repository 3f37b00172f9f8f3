"""The steps of a conversation, in the same terms for every host."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Kind = Literal["request", "remark", "objection", "answer", "reply", "report", "read", "edit", "command"]
"""The user's words are a `request` that opens a turn, a `remark` typed during one, an `objection` to a tool call or
an `answer` to the agent's question. The agent's are a `reply`, and a subagent's a `report`."""
Result = Literal["", "passed", "failed", "refused"]
"""Empty if it is not known, as for a command that timed out or went to the background."""

USERS_KINDS = ("request", "remark", "objection", "answer")
BY_THE_USER = "run by the user"
"""The `about` of a command that the person ran, as with `!`."""


class Step(NamedTuple):
    kind: Kind
    text: str
    """The words, the file's path or the command."""
    time: float = 0.0
    branch: str = ""
    id: str = ""
    """Of a request: what tells it from any other, and stays the same when a fork copies it."""
    about: str = ""
    """The question that was answered, or the command or file that was refused, or `BY_THE_USER`."""
    result: Result = ""
    status: int | None = 0
    """A command's exit status, which a pipe can make 0 although it failed. In a record it is never None."""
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
