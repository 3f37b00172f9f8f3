"""Step 4: storing the conversation's state and its log entry, in one transaction."""

import json
import os
import re
from collections.abc import Sequence

from ..evidence.causes import cause_number
from ..evidence.holdout import is_withheld
from ..evidence.log import add_entry
from ..history.records import conversation_id
from ..store.database import Database
from ..text.items import CUED_KINDS, Item
from ..text.shell import parse
from .choosing import tokens_of
from .moment import Moment
from .state import GIVEN, LASTING, OF_SESSION, PAST, SessionKey, State, write_state

_SUBJECT_CHARS = 400
_OPTION_OR_OPERATOR = r"--[a-z-]*|-[A-Za-z]{1,3}|[&|;<>]+"


def next_state(moment: Moment, chosen: Sequence[Item]) -> State:
    project, conversation, state = moment.project, moment.conversation, moment.state
    if moment.kind == "opening":
        state = State(0, moment.id, moment.time or moment.began, wants_topic=not moment.has_topic)
    elif moment.kind == "turn":
        wants_topic = state.wants_topic and not moment.has_topic
        state = state._replace(turn=state.turn + 1, turn_id=moment.id, wants_topic=wants_topic)
    elif moment.kind == "compaction":
        state = state._replace(compaction_id=moment.id, tokens=0, interruptions=0)
    elif moment.task:
        state = state._replace(tasks=[*state.tasks, project.shown(moment.task)])
    if moment.kind == "opening" or (chosen and not state.has_opened):
        state = state._replace(withheld=conversation.is_recorded and is_withheld(project, conversation.id))
    if not moment.is_briefing and any(item.kind in CUED_KINDS for item in chosen):
        state = state._replace(interruptions=state.interruptions + 1)
    if moment.faults:
        is_hopeless = {fault.kind for fault in moment.faults} >= {"index unwritable", "late"}
        faults = list(dict.fromkeys([*state.faults, *map(str, moment.faults)]))
        state = state._replace(faults=faults, lacks_index=state.lacks_index or is_hopeless)
    return state._replace(tokens=state.tokens + tokens_of(chosen)) if chosen else state


def store(database: Database, key: SessionKey, moment: Moment, chosen: Sequence[Item], seconds: float) -> State:
    """Store what was chosen, and return the new state. An opening is logged even if it got nothing."""
    state = next_state(moment, chosen)
    write_state(database, key, state)
    if moment.is_briefing:
        kept = "" if moment.kind == "opening" or moment.is_compacted else GIVEN
        database.run(f"UPDATE items SET standing = ? WHERE {OF_SESSION} AND standing != ?", PAST, *key, kept)
    entry, faults = None, [fault for fault in state.faults if fault not in moment.state.faults]
    is_logged = moment.kind == "opening" or (bool(chosen) and moment.kind != "compaction")
    if moment.conversation.is_recorded and (is_logged or faults):
        entry = add_entry(database, key[0], _entry(moment, chosen if is_logged else [], state, faults, seconds))
    # What is recalled for the first prompt with a topic comes back after a compaction, as the opening's would.
    is_lasting = moment.is_briefing or (moment.kind == "turn" and moment.state.wants_topic)
    for item in chosen:
        if item.kind != "index":
            standing = PAST if item.kind == "handoffs" else LASTING if is_lasting else GIVEN
            standing = GIVEN if item.kind in CUED_KINDS and not moment.is_briefing else standing
            fields = json.dumps(item.as_json())
            database.insert("items", *key, entry if is_logged else None, state.turn, standing, item.origin, fields)
    return state


def _entry(
    moment: Moment, chosen: Sequence[Item], state: State, faults: list[str], seconds: float
) -> dict[str, object]:
    entry: dict[str, object] = {
        "event": moment.kind,
        "session": moment.conversation.id,
        "host": moment.conversation.host,
        "conversation": conversation_id(moment.current.key),
        "cause": cause_number(moment.command or moment.prompt),
        "holdout": moment.project.settings.holdout,
        "withheld": state.withheld,
        "items": sum(item.is_recalled for item in chosen),
        "tokens": tokens_of(chosen),
        "seconds": round(seconds, 3),
        "faults": faults,
    }
    if moment.kind == "opening":
        entry |= {"handoffs": 0, "handoff_ids": [], "memory_lines": 0}
    if moment.task:
        entry["task"] = moment.project.shown(moment.task)
    if moment.kind == "file":
        entry["subject"] = ", ".join(map(moment.project.shown, moment.paths))[:_SUBJECT_CHARS]
    elif moment.kind == "proposal":
        entry["subject"] = _without_values(moment, chosen)
    for item in chosen:
        if item.kind == "index":
            entry["memory_lines"] = len(item.text.splitlines())
        elif item.kind == "handoffs":
            entry |= item.details
    return entry


def _without_values(moment: Moment, holds: Sequence[Item]) -> str:
    """Keep a held command's programs, options, existing paths and the words of its cues. No record has this command.

    Any other word may be a password that the user gave earlier, which only a reader of the whole transcript can tell.
    """
    known = {part.tool for part in parse(moment.command)}
    known.update(word for item in holds for word in item.details["cue"].removeprefix("before=").split())

    def kept(found: re.Match[str]) -> str:
        word = found[0]
        is_path = os.path.exists(moment.project.workspace / word)
        return word if word in known or is_path or re.fullmatch(_OPTION_OR_OPERATOR, word) else "…"

    return re.sub(r"…(?:[\s=]+…)+", "…", re.sub(r"[^\s=;]+", kept, moment.command[:_SUBJECT_CHARS]))
