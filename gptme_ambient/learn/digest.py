"""The digest of a conversation that the model is sent. It is made from the record, which is redacted already."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..hosts.steps import BY_THE_USER, USERS_KINDS, Step
from ..text.shell import main_part

MAX_CHARS = 9_000

# The user's turns may take this share, and are shortened evenly to fit it.
_USERS_SHARE, _MOST_TURN_CHARS, _LEAST_TURN_CHARS = 0.5, 1_500, 120
_REPLY_CHARS, _CLOSING_CHARS, _COMMAND_CHARS, _ERROR_CHARS = 450, 1_000, 240, 400
_MOST_FILES = 15
_LEAST_SAID_CHARS, _LEAST_CORRECTION_CHARS = 400, 15
_STATES_A_RULE = r"(?i)\b(?:always|never|don['’]?t|do not|prefer|instead|remember|from now on|must|no,)"
_EXPLAINS = (
    r"(?i)\b(?:because|due to|cause[ds]?|(?:issue|problem|reason|trick) (?:is|was)|pre-?existing|unrelated|flaky"
    r"|turns out|instead|work ?around|requires|needs to|(?:does|did) ?n[o'’]t (?:work|support|exist)|decided"
    r"|deferred)\b"
)
_USERS_LABELS = {"request": "USER", "remark": "USER", "objection": "USER REFUSED", "answer": "USER ANSWERED"}


class _Line(NamedTuple):
    rank: int
    """Lines of a lower rank get room first."""
    position: int
    text: str


def has_something_to_teach(steps: Sequence[Step], *, is_headless: bool) -> bool:
    """A short exchange in which nothing failed, was edited, corrected or laid down as a rule has not."""
    if any(step.result in ("failed", "refused") or step.kind in ("edit", "objection") for step in steps):
        return True
    if is_headless and not any(step.kind in ("command", "read") for step in steps):
        return False  # Another tool had a text summarised.
    users = [step.text for step in steps if step.kind in USERS_KINDS]
    said = sum(len(step.text) for step in steps if step.kind in (*USERS_KINDS, "reply"))
    may_correct = any(len(text) >= _LEAST_CORRECTION_CHARS for text in users[1:])
    return said >= _LEAST_SAID_CHARS or may_correct or any(re.search(_STATES_A_RULE, text) for text in users)


def digest_of_steps(steps: Sequence[Step]) -> str:
    """Keep, in order, the user's turns and then as much as fits of the failures, explanations and other commands."""
    files = list(dict.fromkeys(step.text for step in steps if step.kind == "edit"))
    branches = dict.fromkeys(step.branch for step in steps if step.branch)
    lines = [*_users_lines(steps), *_agents_lines(steps), *_command_lines(steps)]
    if branches:
        lines.append(_Line(0, -2, f"BRANCH: {_cut(', '.join(branches), 200)}"))
    if files:
        lines.append(_Line(1, -1, f"EDITED: {_cut(', '.join(files[:_MOST_FILES]), 900)}"))
    kept, room = [], MAX_CHARS
    for line in sorted(lines):
        if len(line.text) < room:
            kept.append(line)
            room -= len(line.text) + 1
    return "\n".join(line.text for line in sorted(kept, key=lambda line: line.position))


def _users_lines(steps: Sequence[Step]) -> Iterator[_Line]:
    turns = {at: step for at, step in enumerate(steps) if step.kind in USERS_KINDS}
    limit, sizes = _MOST_TURN_CHARS, [len(step.text) for step in turns.values()]
    while limit > _LEAST_TURN_CHARS and sum(min(size, limit) for size in sizes) > MAX_CHARS * _USERS_SHARE:
        limit = limit * 9 // 10
    for at, step in turns.items():
        about = f" ({_cut(step.about, 150)})" if step.about else ""
        yield _Line(0, at, f"{_USERS_LABELS[step.kind]}{about}: {_cut(step.text, limit)}")


def _agents_lines(steps: Sequence[Step]) -> Iterator[_Line]:
    replies = [at for at, step in enumerate(steps) if step.kind == "reply"]
    for at in replies:
        text = steps[at].text
        causes = [sentence for sentence in re.split(r"\n+|(?<=[.!?]) ", text) if re.search(_EXPLAINS, sentence)]
        if at == replies[-1]:
            yield _Line(1, at, f"AGENT: {_cut(text, _CLOSING_CHARS)}")
        elif causes:
            follows_a_failure = any(step.result == "failed" for step in steps[max(0, at - 3) : at])
            told = text if len(text) <= _REPLY_CHARS else " … ".join(causes)
            yield _Line(2 if follows_a_failure else 4, at, f"AGENT: {_cut(told, _REPLY_CHARS)}")
        elif steps[at + 1].kind in USERS_KINDS:
            yield _Line(5, at, f"AGENT: {_cut(text, _REPLY_CHARS)}")


def _command_lines(steps: Sequence[Step]) -> Iterator[_Line]:
    """Give each error once, the next command like it that passed, and each other job once."""
    errors, failing, jobs = set[str](), set[str](), set[str]()
    for at, step in enumerate(steps):
        if step.kind != "command" or step.about == BY_THE_USER or step.result == "refused":
            continue
        part, command = main_part(step.text), _cut(step.text, _COMMAND_CHARS)
        if step.result == "failed":
            error = _cut("\n".join(filter(None, (step.error, step.output))), _ERROR_CHARS)
            failing.add(part.tool)
            if (gist := re.sub(r"\d+", "", error) or command) not in errors:
                errors.add(gist)
                yield _Line(3, at, f"FAILED: {command}" + (f"\n  OUTPUT: {error}" if error else ""))
        elif part.tool in failing:
            failing.remove(part.tool)
            yield _Line(3, at, f"PASSED: {command}")
        elif not part.only_looks and part.job not in jobs:
            yield _Line(3 if failing else 6, at, f"RAN: {command}")
        jobs.add(part.job)


def _cut(text: str, limit: int) -> str:
    """Make it one line, so that it cannot pose as another speaker's. A long text keeps both its ends."""
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit * 2 // 3]} … {line[-(limit // 3 - 3) :]}"
