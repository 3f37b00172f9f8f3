"""A memory as a cue gives it, and how much it is worth giving."""

import math
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from ..text.items import Kind
from .cues import Cue

LEAST_SCORE = 0.5
# Each memory that a conversation has been given raises the score that the next one needs by this much.
_RISE = 0.1
_SAVED_WORTH = 3.0
_BONUS = {"output": 2.0, "before": 2.0, "branch": 1.5, "command": 0.5, "prompt": 0.0, "always": 0.0, "file": -1.0}


class CuedMemory(NamedTuple):
    """All that delivering a memory needs, so that a hook never parses its file. Its text is redacted and defused."""

    name: str
    path: str
    description: str
    fact: str
    """A key for what it says, which changes with its description and its body."""
    kind: Kind
    """The kind of item that it is given as: `rule`, `team rule` or `memory`."""
    updated: str
    valid_until: str
    is_superseded: bool
    named_files: Sequence[str]
    learned: Sequence[Any] | None
    """For a learned memory, this is its conversation, when it was last met, how often, its weight and its branch."""

    def holds_on(self, today: date) -> bool:
        return not self.is_superseded and today.isoformat() <= (self.valid_until or "9999")

    def worth(self, now: float) -> float:
        """A learned memory gains by being met again, and fades while it is not."""
        if not self.learned:
            return _SAVED_WORTH
        _, last_met, times_met, weight, _ = self.learned
        weeks = max(0.0, now - last_met) / (7 * 86_400)
        return float(weight + 1.5 * math.log2(times_met) - math.log2(1 + weeks))


def score_of(memory: CuedMemory, cues: Sequence[Cue], now: float) -> float:
    """Score a memory by its worth and by the best of its cues that fired."""
    return memory.worth(now) + max(_BONUS[cue.kind] for cue in cues)


def least_score(given: int) -> float:
    return LEAST_SCORE + _RISE * given
