"""Finding the prompt or the command behind a log entry in its conversation's record."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime

from ..history.condensing import bounded, condense
from ..hosts.events import CommandRan, Event, Prompted
from ..hosts.prompts import without_preamble
from ..hosts.steps import Step
from .log import LogEntry
from .spans import checksum

_COMPARED_CHARS = 200
# A host may write a prompt to its transcript this long before or after it calls our hook.
_NEAR_SECONDS = 30


def cause_number(event: Event | None) -> int | None:
    """Make a number that picks the event's step out of a record. At 16 bits, it cannot give the words away."""
    if isinstance(event, Prompted):
        return _number(bounded(without_preamble(event.prompt), _COMPARED_CHARS))
    if isinstance(event, CommandRan):
        return _number(condense(Step("command", event.command)).text)
    return None


def cause_of(entry: LogEntry, steps: Sequence[Step]) -> Step | None:
    """Find the step with the entry's number. A prompt that the host has reworded is found by its time instead."""
    event, time = entry.get("event"), time_of(entry)
    if event in ("failure", "command"):
        fitting = [step for step in steps if step.kind == "command" and _number(step.text) == entry.get("cause")]
    elif event in ("opening", "turn"):
        prompts = [step for step in steps if step.kind in ("request", "remark")]
        fitting = [step for step in prompts if _number(step.text) == entry.get("cause")]
        fitting = fitting or [step for step in prompts if abs(step.time - time) < _NEAR_SECONDS]
    else:
        return None
    return min(fitting, key=lambda step: abs(step.time - time), default=None)


def time_of(entry: LogEntry) -> float:
    return datetime.fromisoformat(entry["time"]).timestamp()


def _number(text: str) -> int:
    return checksum(" ".join(re.findall(r"\w+", text[:_COMPARED_CHARS]))) & 0xFFFF
