"""Saying in plain words which memories a situation gives, and why it does not give the others."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from ..history.forgotten import read_forgotten
from ..memory.caching import parsed
from ..memory.cued import CuedMemory, least_score
from ..memory.cues import Cue, Situation
from ..memory.entries import read_entries
from ..memory.folders import memory_folders
from ..project import Project
from ..session.cued import MOST_AT_A_MOMENT, has_ended, is_asked_for, is_due, ranked
from ..text.quoting import counted, one_line

_OTHERS_SHOWN = 10
_MOMENTS = {
    "before": "before a command that starts with",
    "branch": "on the branch",
    "command": "after the command",
    "file": "after the file",
    "output": "after the output",
    "prompt": "at a prompt with",
}


class Verdict(NamedTuple):
    name: str
    fires: bool
    given: bool
    reason: str


def explain_cues(project: Project, situation: Situation) -> list[Verdict]:
    """Judge every memory as a new conversation would. Those whose cues fire come first."""
    memories = [
        parsed(entry, folder, project) for folder in memory_folders(project) for entry in read_entries([folder])
    ]
    fired = {
        memory.path: (memory, found) for memory, cues in memories if (found := list(filter(situation.fires, cues)))
    }
    forgotten, verdicts, optional = read_forgotten(project), list[Verdict](), 0
    for memory, cues, score in ranked(fired, situation, time.time()):
        hindrance = ""
        if not memory.holds_on(project.today):
            hindrance = "it is superseded" if memory.is_superseded else f"it expired after {memory.valid_until}"
        elif memory.learned and forgotten.hides_lesson(memory.learned.conversation, memory.learned.turn):
            hindrance = "the conversation that it was learned from is forgotten"
        elif has_ended(memory, project.workspace):
            hindrance = "it tells of open work on a branch that is gone"
        elif not is_asked_for(memory, cues) and score < least_score(0):
            hindrance = (
                f"its score of {score:.1f} is under {least_score(0)}: it was a long shot, or has not been met lately"
            )
        elif not is_due(memory, cues) and (optional := optional + 1) > MOST_AT_A_MOMENT:
            hindrance = f"{MOST_AT_A_MOMENT} others come first, so it waits for the next time"
        reason = f"it fires {_in_words(cues)}" + (f", but {hindrance}" if hindrance else "")
        if not hindrance and any(cue.kind == "before" for cue in cues):
            reason += ", and holds the command once"
        verdicts.append(Verdict(memory.name, True, not hindrance, reason))
    others = [(memory, cues) for memory, cues in memories if memory.path not in fired]
    others.sort(key=lambda one: not any(cue.kind in situation.subjects for cue in one[1]))
    return verdicts + [Verdict(memory.name, False, False, _why_silent(memory, cues)) for memory, cues in others]


def verdicts_as_text(verdicts: Sequence[Verdict]) -> str:
    fired, others = [one for one in verdicts if one.fires], [one for one in verdicts if not one.fires]
    lines = [f"{'Given' if one.given else 'Held back'}: {one.name}: {one.reason}." for one in fired]
    lines = lines or ["No memory's cue fires."]
    lines += (f"Not given: {one.name}: {one.reason}." for one in others[:_OTHERS_SHOWN])
    if more := len(others[_OTHERS_SHOWN:]):
        lines.append(f"Nor does a cue fire for {counted(more, 'more memory', 'more memories')}, which --json lists.")
    return "\n".join(lines)


def _why_silent(memory: CuedMemory, cues: Sequence[Cue]) -> str:
    if cues:
        return f"it fires only {_in_words(cues)}"
    return f"it has no cue; `save {memory.name} --when KIND=CUE` gives it one"


def _in_words(cues: Sequence[Cue]) -> str:
    told = [f"{_MOMENTS[cue.kind]} `{one_line(cue.text, 80)}`" if cue.text else "at every opening" for cue in cues]
    return " or ".join(told[:4]) + (f" or at {counted(len(told) - 4, 'more cue')}" if told[4:] else "")
