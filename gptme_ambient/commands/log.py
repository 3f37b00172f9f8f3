"""`log`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from textwrap import indent

import click

from ..evidence.log import LogEntry
from ..recall.deliveries import PastDelivery
from ..text.quoting import counted, one_line
from .recall import WHEN
from .results import Result
from .verb import Call, verb

_USUAL_LIMIT = 20
_MOMENTS = {
    "opening": "At the opening",
    "turn": "At the prompt",
    "failure": "After the failed command",
    "command": "After the command",
    "task": "On opening the task",
    "compaction": "After a compaction or a change of memory",
}


@verb()
@click.option("--last", is_flag=True, help="Show only the latest conversation.")
@click.option("--since", metavar="WHEN", help=f"The first day: {WHEN}.")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="The most deliveries; 0 means all. Default: 20.")
def log(call: Call, last: bool, since: str | None, limit: int | None) -> Result:
    """Show what agents were told, when, and after which prompt or command.

    The log holds no text, so each item is looked up again. --json prints the entries as they are stored.
    """
    entries = call.ambient.log(call.day(since))
    if last:
        entries = [entry for entry in entries if _conversation(entry) == _conversation(entries[-1])]
    elif limit is None:
        limit = _USUAL_LIMIT
    entries = entries[-(limit or 0) :]
    deliveries = [] if call.wants_json else call.ambient.deliveries(entries)
    groups = groupby(deliveries, lambda delivery: _conversation(delivery.entry))
    text = "\n\n".join(_conversation_text(list(group)) for _, group in groups)
    nothing = "Nothing was logged in that time." if since else "No conversation has been logged yet."
    return Result(text, {"records": entries}, when_empty=nothing)


def _conversation(entry: LogEntry) -> tuple[str, str]:
    return entry.get("host", "gptme"), entry["session"]


def _conversation_text(deliveries: Sequence[PastDelivery]) -> str:
    first = deliveries[0].entry
    host, session = (one_line(str(name), 80) for name in _conversation(first))
    head = f"{first['time'][:10]}  {host}  {session}"
    if first.get("withheld"):
        head += "\n(In the holdout: what was recalled for it is shown here, but was withheld from the agent.)"
    return "\n\n".join([head, *map(_delivery_text, deliveries)])


def _delivery_text(delivery: PastDelivery) -> str:
    entry = delivery.entry
    moment = _MOMENTS.get(entry["event"], "In a hook") + (f": {delivery.cause}" if delivery.cause else "")
    amount = f"{counted(entry['tokens'], 'token')} recalled" if entry["tokens"] else "nothing recalled"
    lines = [
        f"{entry['time'][11:16]}  {moment}",
        f"       ({amount}, {entry['seconds']:.2f} s)",
        *(f"       {remark}" for remark in delivery.remarks),
        *(f"       fault: {one_line(fault, 400)}" for fault in entry["faults"]),
    ]
    return "\n\n".join(filter(None, ("\n".join(lines), indent(delivery.text, "    "))))
