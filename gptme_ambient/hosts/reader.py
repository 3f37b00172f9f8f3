"""The base of the readers that find a conversation's steps in a transcript."""

from abc import ABC, abstractmethod
from itertools import islice
from typing import Any

from ..text.secrets.repeats import KnownSecrets, answered_secrets, marked_secrets
from .jsonl import Json
from .steps import BY_THE_USER, USERS_KINDS, Condense, Dialogue, Kind, Result, Step

# A secret may be the answer to any of this many of the agent's last replies.
_QUESTIONS = 3


class Reader(ABC):
    """Finds the steps in a transcript, a line at a time. A checkpoint stores `steps` and `state`."""

    def __init__(self, condense: Condense = lambda step: step) -> None:
        self._condense = condense
        self.secrets = KnownSecrets()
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

    def condense(self, step: Step) -> Step:
        """Return the step as it is kept, without the secrets that the user has given in this conversation."""
        return self._condense(self._redacted(step))

    def add(self, kind: Kind, text: str, key: str = "", *, id: str = "", about: str = "") -> str:
        """Add a step under a key, or under a new one, and return the key."""
        if not key:
            self.state["count"] = self.state.get("count", 0) + 1
            key = f"#{self.state['count']}"
        if not text.strip():
            return key
        step = Step(kind, text, self.time, self.state.get("branch", ""), id, about)
        answered = []
        if kind in USERS_KINDS:
            answered = answered_secrets(text, [f"{about.rstrip('?:')}?"] if kind == "answer" else self._last_replies())
            self.learn([*answered, *marked_secrets(text)])
        kept = self.condense(step)
        if id and self.secrets and not answered:
            # An id is a digest of the words as they were typed, unless a password could be guessed from it.
            kept = kept._replace(id=self._condense(step).id)
        self.steps.setdefault(key, []).append(kept)
        return key

    def add_users_command(self, command: str, key: str = "") -> str:
        return self.add("command", command.strip(), key, about=BY_THE_USER)

    def learn(self, secrets: list[str]) -> None:
        """Redact these values from now on, and in the steps so far."""
        if self.secrets.add(secrets):
            for steps in self.steps.values():
                steps[:] = map(self._redacted, steps)

    def _redacted(self, step: Step) -> Step:
        if not self.secrets:
            return step
        text, about, output, error = map(self.secrets.redact, (step.text, step.about, step.output, step.error))
        return step._replace(text=text, about=about, output=output, error=error)

    def _last_replies(self) -> list[str]:
        """Return the agent's last replies and questions, the latest first."""
        steps = (step for steps in reversed(self.steps.values()) for step in reversed(steps))
        said = (step.about or step.text for step in steps if step.kind in ("reply", "answer"))
        return list(islice(said, _QUESTIONS))

    def set_title(self, title: str) -> None:
        if title.strip():
            self.state["title"] = self.condense(Step("remark", title)).text

    def finish(self, key: str, output: str, status: int | None) -> None:
        """Give the last step under a key its result, if it is a command."""
        steps = self.steps.get(key)
        if steps and steps[-1].kind == "command" and status is not None:
            result: Result = "failed" if status else "passed"
            steps[-1] = self.condense(steps[-1]._replace(result=result, status=status, output=output))

    def finish_without_status(self, key: str, output: str) -> None:
        """End a command whose exit status the host does not record, so that only its output can tell of a failure."""
        steps = self.steps.get(key)
        if any(step.error and step.error in output for earlier in self.steps.values() for step in earlier):
            self.finish(key, output, 1)
        elif steps and steps[-1].kind == "command":
            steps[-1] = self.condense(steps[-1]._replace(result="passed", status=None, output=output))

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
