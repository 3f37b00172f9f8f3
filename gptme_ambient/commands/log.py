"""`log`."""

from collections.abc import Sequence
from itertools import groupby
from textwrap import indent
from typing import Any

import click

from ..evidence.causes import cause_of
from ..evidence.conversations import LoggedRecords, conversation_of
from ..evidence.log import LogEntry, read_entries, read_items
from ..history.records import Record
from ..history.titles import title_of
from ..memory.visibility import Filter
from ..session.choosing import in_budget
from ..session.rendering import render
from ..text.cleaning import clean
from ..text.items import Item
from ..text.quoting import counted, one_line
from .results import Result
from .verb import WHEN, Call, verb

_USUAL_LIMIT = 20
_CAUSE_CHARS = 200
_MOMENTS = {
    "opening": "At the opening",
    "turn": "At the prompt",
    "failure": "After the failed command",
    "command": "After the command",
    "proposal": "Held the command",
    "file": "After reading or editing",
    "task": "On opening the task",
    "compaction": "After a compaction or a change of memory",
}


@verb()
@click.option("--last", is_flag=True, help="Show only the latest conversation.")
@click.option("--since", metavar="WHEN", help=f"The first day: {WHEN}.")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="The most deliveries; 0 means all. Default: 20.")
def log(call: Call, last: bool, since: str | None, limit: int | None) -> Result:
    """Show what agents were told, when, and after which prompt, command or file."""
    entries = read_entries(call.project, call.day(since))
    if last:
        entries = [entry for entry in entries if conversation_of(entry) == conversation_of(entries[-1])]
    elif limit is None:
        limit = _USUAL_LIMIT
    entries, allowed = entries[-(limit or 0) :], Filter(call.project)
    entries = [entry | {"subject": _subject(entry, allowed)} if "subject" in entry else entry for entry in entries]
    # What has been forgotten since is named, but not shown.
    items = {
        id: [item._replace(text="") if allowed.hides(item) else item for item in given]
        for id, given in read_items(call.project, entries).items()
    }
    if call.wants_json:
        records = [entry | {"memories": list(map(_fields, in_budget(items[entry["id"]])))} for entry in entries]
        return Result("", {"records": records})
    blocks, recorded = [], LoggedRecords(call.project)
    for (host, session), group in groupby(entries, conversation_of):
        first, *_ = logged = list(group)
        record = recorded.of(first)
        blocks.append(f"{first['time'][:10]}  {one_line(host, 80)}  {one_line(session, 80)}")
        if first["withheld"]:
            blocks[-1] += "\n(In the holdout: what was recalled for it is shown here, but was withheld from the agent.)"
        blocks += (_entry_text(entry, items[entry["id"]], _cause(entry, record, allowed)) for entry in logged)
    nothing = "Nothing was logged in that time." if since else "No conversation has been logged yet."
    return Result("\n\n".join(blocks), when_empty=nothing)


def _fields(item: Item) -> dict[str, Any]:
    details = {name: value for name, value in item.details.items() if item.text or name != "title"}
    return {"similarity": item.score, "boosted": False, **details, "id": item.id, "block": item.kind, "text": item.text}


def _subject(entry: LogEntry, allowed: Filter) -> str:
    return "" if allowed.is_forgotten(entry["conversation"]) else clean(entry["subject"])


def _cause(entry: LogEntry, record: Record | None, allowed: Filter) -> str:
    step = cause_of(entry, record.steps) if record else None
    if not step or allowed.tells_forgotten_fact(step.text, step.time):
        return one_line(entry.get("task") or entry.get("subject", ""), _CAUSE_CHARS)
    return one_line(step.text if step.kind == "command" else title_of(step.text), _CAUSE_CHARS)


def _entry_text(entry: LogEntry, items: Sequence[Item], cause: str) -> str:
    amount = f"{counted(entry['tokens'], 'token')} recalled" if entry["tokens"] else "nothing recalled"
    remarks = [f"({amount}, {entry['seconds']:.2f} s)"]
    if lines := entry.get("memory_lines"):
        remarks.append(f"MEMORY.md came first, in {counted(lines, 'line')}. `context` prints it as it is now.")
    for item in items:
        if not item.text:
            why = (
                "which has been forgotten since" if entry["version"] > 1 else "whose text an older release did not log"
            )
            remarks.append(f"It was given {one_line(item.id, 400)}, {why}.")
    if erased := entry["items"] - sum(item.is_recalled for item in items):
        remarks.append(f"It was given {counted(erased, 'more item')}, erased since.")
    remarks += (f"fault: {one_line(fault, 400)}" for fault in entry["faults"])
    head = f"{entry['time'][11:16]}  {_MOMENTS.get(entry['event'], 'In a hook')}" + (f": {cause}" if cause else "")
    text = indent(render([item for item in items if item.text]), "    ")
    return "\n\n".join(filter(None, (f"{head}\n" + indent("\n".join(remarks), " " * 7), text)))
