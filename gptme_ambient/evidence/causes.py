"""Finding the prompt or the command behind a log entry in its conversation's record, so the log need not copy it."""

import re
import zlib
from collections.abc import Sequence
from datetime import datetime

from ..hosts.steps import Step
from .log import LogEntry

_COMPARED_CHARS, _COMPARED_WORDS = 200, 6
# A host may write a prompt to its transcript this long before or after it calls our hook.
_NEAR_SECONDS = 30


def cause_number(text: str) -> int:
    """Make a number that picks a prompt or a command out of a record. At 16 bits, it cannot give the words away."""
    words = re.findall(r"\w+", text[:_COMPARED_CHARS].strip().partition("\n")[0])[:_COMPARED_WORDS]
    return zlib.crc32(" ".join(words).encode(errors="replace")) & 0xFFFF


def cause_of(entry: LogEntry, steps: Sequence[Step]) -> Step | None:
    """Find the step with the entry's number. A prompt that the host has reworded is found by its time instead."""
    if entry["event"] in ("task", "file", "proposal"):  # The entry itself names its file or its held command.
        return None
    time, is_prompt = datetime.fromisoformat(entry["time"]).timestamp(), entry["event"] in ("opening", "turn")
    steps = [step for step in steps if step.kind in (("request", "remark") if is_prompt else ("command",))]
    fitting = [step for step in steps if cause_number(step.text) == entry.get("cause")]
    if is_prompt and not fitting:
        fitting = [step for step in steps if abs(step.time - time) < _NEAR_SECONDS]
    return min(fitting, key=lambda step: (step.time > time + 1, abs(step.time - time)), default=None)
