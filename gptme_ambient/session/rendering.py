"""Step 5: putting the items into words, for the model and for the user."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from ..errors import Fault
from ..store.walk import NOTE_SUFFIXES
from ..text.echo import (
    CUED_HEADING,
    FINDINGS_HEADING,
    PROBLEMS_HEADING,
    REMEDY_CAUTION,
    REMEDY_HEADING,
    RULES_HEADING,
    TEAM_RULES_HEADING,
    notes_block,
)
from ..text.items import CUED_KINDS, Item, Kind
from ..text.quoting import counted, one_line

_HELD = "This command did not run. It was held once, so that you see this saved rule first:"
_HOW_TO_GO_ON = "Follow the rule. If the command is still right, run it again, and it will go through."


def render(items: Sequence[Item]) -> str:
    """Give each run of items of one kind its heading."""
    return "\n\n".join(_BLOCKS[kind](list(run)) for kind, run in groupby(items, lambda item: item.kind))


def summary(items: Sequence[Item], faults: Sequence[Fault]) -> str:
    """Say in one line what was given."""
    pieces = [_in_words(kind, list(run)) for kind, run in groupby(items, lambda item: item.kind)]
    if any(fault.kind == "building" for fault in faults):
        pieces.append("index still building")
    if problems := sum(fault.kind != "building" for fault in faults):
        pieces.append(f"{counted(problems, 'problem')} (see `gptme-ambient status`)")
    return f"Memory: {', '.join(pieces)}" if pieces else ""


def _whole(items: Sequence[Item]) -> str:
    return "\n\n".join(item.text for item in items)


def _notes(items: Sequence[Item]) -> str:
    return notes_block([item.text for item in items], [item.details["source"] for item in items])


def _problems(items: Sequence[Item]) -> str:
    first, *others = dict.fromkeys(item.id for item in items)
    more = ", ".join([f"More: `gptme-ambient show {first}`", *(f"`show {id}`" for id in others)])
    return "\n".join([PROBLEMS_HEADING, "", *(item.text for item in items), "", REMEDY_CAUTION, more])


def _remedy(items: Sequence[Item]) -> str:
    return "\n\n".join(f"{REMEDY_HEADING}\n\n{item.text}\n\n{REMEDY_CAUTION}\n{_more(item)}" for item in items)


def _quotes(items: Sequence[Item]) -> str:
    return "\n\n".join([FINDINGS_HEADING, *(f"{item.text}\n{_more(item)}" for item in items)])


def _under(heading: str, items: Sequence[Item]) -> str:
    return "\n".join([heading, "", *(item.text for item in items)])


def _hold(items: Sequence[Item]) -> str:
    return "\n".join([_HELD, *(item.text for item in items), _HOW_TO_GO_ON])


def _more(item: Item) -> str:
    """An agent that is given a transcript's path would read raw JSON Lines, so only a note is named by its path."""
    if item.id.lower().endswith(NOTE_SUFFIXES):
        return f"Path: `{one_line(item.id, 400)}`"
    return f"More: `gptme-ambient show {item.id}`"


_BLOCKS: dict[Kind, Callable[[Sequence[Item]], str]] = {
    "index": _whole,
    "handoffs": _whole,
    "notes": _notes,
    "problems": _problems,
    "recap": _quotes,
    "remedy": _remedy,
    "explanation": _quotes,
    "hold": _hold,
    "rule": partial(_under, RULES_HEADING),
    "team rule": partial(_under, TEAM_RULES_HEADING),
    "memory": partial(_under, CUED_HEADING),
}


def _in_words(kind: Kind, items: Sequence[Item]) -> str:
    if kind == "notes":
        titles = "; ".join(one_line(item.details["title"], 40) for item in items)
        return f"recalled {counted(len(items), 'note')} ({titles})"
    if kind == "hold":
        return f"held a command once, because of {one_line(items[0].text[2:], 200)}"
    if kind in CUED_KINDS:
        return ", ".join(f"{'remembered' if kind == 'memory' else 'rule'} {one_line(item.id, 40)}" for item in items)
    if kind == "handoffs":
        return counted(items[0].details["handoffs"], "pending handoff")
    if kind == "problems":
        return counted(len(items), "recurring problem")
    return {"index": "MEMORY.md", "recap": "where this branch was left"}.get(kind, "this error was met before")
