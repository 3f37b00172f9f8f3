"""The finder for memories whose cues fire. It runs at nearly every event, so it must stay quick."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from ..memory.cued import CuedMemory, least_score, score_of
from ..memory.cues import Cue, Situation, folded
from ..memory.firing import Fired, fired_memories
from ..memory.folders import memory_folders
from ..text.items import CUED_KINDS, Item, memory_origin
from ..text.quoting import describe_age
from ..text.shell import parse
from .moment import Moment

MOST_AT_A_MOMENT = 3


def cued_memories(moment: Moment) -> list[Item]:
    """Find the memories to give now, the rules first. It also notes whether a memory covers the moment's error."""
    project, folders, situation = moment.project, memory_folders(moment.project), situation_of(moment)
    is_memory_edit = any(Path(path).is_relative_to(folder.path) for path in moment.paths for folder in folders)
    fired = fired_memories(project, folders, situation, checks_all=moment.is_briefing or is_memory_edit)
    known = [item for item in moment.known_items if item.kind in CUED_KINDS]
    said = {fact for item in known for fact in (*item.facts, *item.covers)}
    bar = least_score(0 if moment.is_briefing else moment.state.interruptions)
    items, optional = list[Item](), 0
    for memory, cues, score in ranked(fired, situation, moment.current.now()):
        item = _item(memory, cues, score, moment)
        if said.isdisjoint(item.facts):
            is_worth_it = is_asked_for(memory, cues) or score >= bar
            has_turn = is_due(memory, cues) or optional < MOST_AT_A_MOMENT
            if not (is_worth_it and has_turn) or has_ended(memory, project.workspace):
                continue
            items.append(_with_missing_files(item, memory, moment))
            said.update(item.facts)
            optional += not is_due(memory, cues)
        if _covers_error(cues, moment):
            moment.covered_by.append(item)
    return sorted(items, key=lambda item: CUED_KINDS.index(item.kind))


def situation_of(moment: Moment) -> Situation:
    project = moment.project
    situation = Situation(project.identity.checkout.folder, project.environment.home)
    situation.is_edit, situation.has_failed = moment.is_edit, moment.outcome.has_failed
    if moment.is_briefing:
        situation.opening(moment.current.branch(project.workspace))
    if moment.kind == "compaction":  # The briefing is given again with what the first prompt brought.
        cues = (given.item.details.get("cue", "") for given in moment.state.given if given.is_lasting)
        return situation.prompt(" ".join(cue.removeprefix("prompt=") for cue in cues if cue.startswith("prompt=")))
    if moment.kind == "proposal":
        return situation.proposed(moment.command)
    if moment.prompt:
        return situation.prompt(moment.prompt)
    # Our own verbs take and print cues.
    if moment.command and all(part.tool != "gptme-ambient" for part in parse(moment.command)):
        return situation.ran(moment.command, moment.output, project.workspace)
    return situation.files(moment.paths, project.workspace)


def ranked(fired: Fired, situation: Situation, now: float) -> list[tuple[CuedMemory, list[Cue], float]]:
    """Put first what was saved with a `when`, and order the rest by score."""
    scored = [(memory, cues, score_of(memory, cues, situation, now)) for memory, cues in fired.values()]
    return sorted(scored, key=lambda one: (is_asked_for(*one[:2]), one[2], one[0].updated), reverse=True)


def is_asked_for(memory: CuedMemory, cues: Sequence[Cue]) -> bool:
    """Whether the user or their agent chose these cues. Such a memory needs no score, and no room in the budget."""
    return not (memory.learned or cues[0].is_from_text)


def is_due(memory: CuedMemory, cues: Sequence[Cue]) -> bool:
    """Whether it cannot wait for a later moment, and so is given however many others are."""
    return any(cue.kind == "before" or (cue.kind in ("always", "branch") and not memory.learned) for cue in cues)


def has_ended(memory: CuedMemory, workspace: Path) -> bool:
    """Whether it tells of open work on a branch that is gone."""
    if not (memory.learned and memory.learned.branch):
        return False
    from ..history.branches import has_branch

    return not has_branch(workspace, memory.learned.branch)


def _item(memory: CuedMemory, cues: Sequence[Cue], score: float, moment: Moment) -> Item:
    sentences = [cue.sentence for cue in cues if cue.sentence][:1]
    words = memory.description
    if sentences and folded(sentences[0]) not in folded(words):
        is_within = folded(words).rstrip("…") in folded(sentences[0])
        words = sentences[0] if is_within else f"{words}{'' if words[-1:] in '.!?' else '.'} {sentences[0]}"
    day, fact = date.fromisoformat(memory.updated), memory.fact
    text = f"- {words} (`{memory.name}`, {describe_age(day, moment.project.today)})"
    cue = next((cue for cue in cues if cue.kind == "always"), cues[0])
    details = {"path": memory.path, "cue": str(cue), "is_asked_for": is_asked_for(memory, cues)}
    if memory.learned:
        details["learned_from"] = [memory.learned.conversation, memory.learned.turn]
    origin = memory_origin(memory.path)
    if moment.kind == "proposal":  # It is held even if the memory was given before, which is then not given again.
        return Item("hold", memory.name, day, text, score, origin, (f"hold:{fact}",), details, (fact,))
    return Item(memory.kind, memory.name, day, text, score, origin, (fact,), details)


def _with_missing_files(item: Item, memory: CuedMemory, moment: Moment) -> Item:
    workspace = moment.project.workspace
    if absent := [name for name in memory.named_files if not os.path.exists(workspace / name)]:
        from ..memory.advice import missing_files

        if gone := missing_files(" ".join(f"`{name}`" for name in absent), moment.project, Path(memory.path).parent):
            return item._replace(text=f"{item.text[:-1]}; names `{gone[0]}`, which no longer exists)")
    return item


def _covers_error(cues: Sequence[Cue], moment: Moment) -> bool:
    error = folded(f"{moment.outcome.error}\n{moment.outcome.lines}")
    return any(cue.kind == "output" and folded(cue.text) in error for cue in cues)
