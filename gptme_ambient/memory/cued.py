"""A memory as a cue gives it, and how much it is worth giving."""

import json
import math
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from ..text.items import Kind
from .cues import Cue, Situation

# A memory needs this score. It rises with each time that memories have interrupted the conversation, up to a limit.
_LEAST_SCORE, _RISE, _HIGHEST_BAR = 1.5, 0.5, 4.0
_SAVED_WORTH = 4.0
_FADING_SECONDS = 30 * 86_400
_BONUS = {"output": 2.0, "before": 2.0, "always": 2.0, "branch": 1.5}
_OF_A_RULES_COMMAND, _AFTER_A_FAILURE, _OF_A_FILE_ONLY_READ, _DEEP_IN_A_PROMPT = 1.0, 1.0, -1.0, -1.5


class Standing(NamedTuple):
    """The part of a memory's `learned` field that a delivery needs."""

    conversation: str
    last_met: float
    times_met: int
    weight: int
    branch: str
    turn: str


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
    learned: Standing | None

    @classmethod
    def from_json(cls, text: str) -> "CuedMemory":
        memory = cls(*json.loads(text))
        return memory._replace(learned=memory.learned and Standing(*memory.learned))

    def holds_on(self, today: date) -> bool:
        return not self.is_superseded and today.isoformat() <= (self.valid_until or "9999")

    def worth(self, now: float) -> float:
        """A learned memory gains by being met again, and fades while it is not."""
        if not self.learned:
            return _SAVED_WORTH
        months = max(0.0, now - self.learned.last_met) / _FADING_SECONDS
        return self.learned.weight + math.log2(self.learned.times_met) - math.log2(1 + months)


def score_of(memory: CuedMemory, cues: Sequence[Cue], situation: Situation, now: float) -> float:
    """Score a memory by its worth and by the best of its cues that fired."""
    bonus = max(_bonus(memory, cue, situation) for cue in cues)
    return memory.worth(now) + bonus + (_AFTER_A_FAILURE if situation.has_failed else 0.0)


def least_score(interruptions: int) -> float:
    return min(_LEAST_SCORE + _RISE * interruptions, _HIGHEST_BAR)


def _bonus(memory: CuedMemory, cue: Cue, situation: Situation) -> float:
    if cue.kind == "command" and memory.kind != "memory":
        return _OF_A_RULES_COMMAND
    if cue.kind == "file" and not situation.is_edit:
        return _OF_A_FILE_ONLY_READ
    if cue.kind == "prompt" and not situation.fires_early(cue):
        return _DEEP_IN_A_PROMPT
    return _BONUS.get(cue.kind, 0.0)
