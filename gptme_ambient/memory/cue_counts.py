"""How often cues would have fired in the project's latest conversations."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..errors import AmbientError, UnreadableError
from ..history.forgotten import read_forgotten
from ..history.records import Record
from ..history.stores import newest_conversations
from ..hosts.steps import Step
from ..project import Project
from ..text.quoting import counted, one_line
from .cues import Cue, Situation
from .entries import Entry
from .text_cues import cues_of

RECENT_CONVERSATIONS = 20

_NEARLY_ALWAYS, _LEAST_FOR_A_WARNING = 0.8, 5


def cue_hints(entry: Entry, project: Project) -> Iterator[str]:
    """Tell whoever saved a memory how often each of its cues will give it."""
    cues = cues_of(entry)
    commands = [cue.text for cue in cues if cue.kind == "command" and cue.is_from_text]
    if commands and entry.type == "feedback":
        yield f"It comes after the command. The cue `before={one_line(commands[0], 100)}` would hold it first."
    records = _recent_records(project) if any(cue.kind != "always" for cue in cues) else []
    fired = [fired_in(record.steps, cues, project) for record in records]
    for cue in cues:
        told = f"The cue `{one_line(str(cue), 100)}`" + (", taken from its text," if cue.is_from_text else "")
        count = sum(cue in some for some in fired)
        if cue.kind == "always" or not records:
            yield f"{told} gives it {'at every opening' if cue.kind == 'always' else 'from now on'}."
            continue
        told += f" would have fired in {count} of the last {counted(len(records), 'conversation')}"
        if len(records) >= _LEAST_FOR_A_WARNING and count >= _NEARLY_ALWAYS * len(records):
            yield f"{told}. That is nearly always, so a narrower cue may serve better."
        else:
            yield f"{told}{', going by the errors that are on record' if cue.kind == 'output' else ''}."


def _recent_records(project: Project) -> list[Record]:
    records: list[Record] = []
    with suppress(AmbientError, OSError):  # The memory is saved, and a count is only advice.
        forgotten = read_forgotten(project)
        for store, key in newest_conversations(project)[:RECENT_CONVERSATIONS]:
            with suppress(UnreadableError):
                records.append(store.load(key))
        records = [record for record in records if record.steps and record.id not in forgotten]
    return records


def fired_in(steps: Sequence[Step], cues: Sequence[Cue], project: Project) -> set[Cue]:
    situations = (_situation_of(step, project, is_first=at == 0) for at, step in enumerate(steps))
    needles = {cue: cue.needle for cue in cues}
    fired = set()
    for situation in situations:
        texts = {kind: situation.text_for(kind) for kind in situation.subjects}
        fired |= {
            cue
            for cue, needle in needles.items()
            if cue.kind in texts and needle in texts[cue.kind] and situation.fires(cue)
        }
    return fired


def _situation_of(step: Step, project: Project, *, is_first: bool) -> Situation:
    top = project.identity.checkout.folder
    situation = Situation(top, project.environment.home)
    if is_first:
        situation.opening(step.branch)
    if step.kind == "command":
        return situation.proposed(step.text).ran(step.text, f"{step.error}\n{step.output}", top)
    if step.kind in ("read", "edit"):
        return situation.files([step.text], top)
    return situation.prompt(step.text) if step.kind in ("request", "remark") else situation
