"""Counting what conversations were given, and what learning cost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

from ..evidence.conversations import conversation_of
from ..evidence.log import LogEntry, read_items
from ..history.records import conversation_id, split_name
from ..learn.spending import Spent, spent_by_day
from ..memory.entries import Entry
from ..memory.store import Store
from ..memory.text_cues import cues_of
from ..memory.visibility import Filter
from ..recall.library import Library
from ..recall.lookup import Lookup
from ..text.cleaning import clean
from ..text.items import CUED_KINDS, Item, memory_origin
from ..text.tokens import count_tokens
from .outcomes import Delivery, Outcomes, outcomes_of

_MOST_NAMED = 3


class Usage(NamedTuple):
    conversations: int
    conversations_given: int
    deliveries: int
    tokens: int
    held: int
    learning: Spent
    outcomes: Outcomes
    days: list[dict[str, Any]]
    """Each day of the log has its `day`, `conversations`, `deliveries` and `tokens`."""
    memories: list[dict[str, Any]]
    most_given: list[dict[str, Any]]

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "learning": self.learning._asdict(), "outcomes": self.outcomes._asdict()}


def count_usage(library: Library, entries: list[LogEntry], since: date | None) -> Usage:
    project, allowed = library.project, library.filter
    items = read_items(project, entries)
    deliveries = [one for entry in entries if (one := _delivery(entry, items[entry["id"]])).tokens]
    memories = [
        memory
        for memory in Store(project).entries()
        if memory.holds_on(project.today)
        and not (memory.learned and allowed.is_forgotten(conversation_id(memory.learned.conversation)))
    ]
    by_origin = {memory_origin(str(memory.path)): memory for memory in memories}
    given: defaultdict[str, dict[tuple[str, str], Item]] = defaultdict(dict)
    for delivery in deliveries:
        for item in delivery.items:
            # One remedy has several ids, which end alike, and forgetting one forgets them all.
            key = item.origin if item.origin in by_origin else split_name(item.id)[1] or item.id
            given[key][conversation_of(delivery.entry)] = item
    listed = [_fields(memory, len(given[memory_origin(str(memory.path))]), allowed) for memory in memories]
    spent = (spent for day, spent in spent_by_day(project).items() if day >= str(since or ""))
    return Usage(
        conversations=len(set(map(conversation_of, entries))),
        conversations_given=len({conversation_of(delivery.entry) for delivery in deliveries}),
        deliveries=len(deliveries),
        tokens=sum(delivery.tokens for delivery in deliveries),
        held=sum(delivery.entry["event"] == "proposal" for delivery in deliveries),
        learning=reduce(Spent.plus, spent, Spent()),
        outcomes=outcomes_of(project, deliveries),
        days=_days(entries, deliveries),
        memories=sorted(listed, key=lambda memory: -memory["given"]),
        most_given=list(islice(_most_given(given, by_origin, Lookup(library)), _MOST_NAMED)),
    )


def _delivery(entry: LogEntry, items: list[Item]) -> Delivery:
    """In the holdout, the entry's tokens include what was withheld."""
    if not entry["withheld"]:
        return Delivery(entry, items, entry["tokens"])
    items = [item for item in items if not item.is_recalled]
    return Delivery(entry, items, sum(count_tokens(item.text) for item in items))


def _days(entries: Sequence[LogEntry], deliveries: Sequence[Delivery]) -> list[dict[str, Any]]:
    conversations, tokens = defaultdict(set), defaultdict(list)
    for entry in entries:
        conversations[entry["time"][:10]].add(conversation_of(entry))
    for delivery in deliveries:
        tokens[delivery.entry["time"][:10]].append(delivery.tokens)
    return [
        {"day": day, "conversations": len(ids), "deliveries": len(tokens[day]), "tokens": sum(tokens[day])}
        for day, ids in conversations.items()
    ]


def _fields(memory: Entry, given: int, allowed: Filter) -> dict[str, Any]:
    learned, evidence = memory.learned, ""
    source = conversation_id(learned.conversation) if learned else ""
    if learned and not allowed.tells_forgotten_fact(learned.quote, learned.last_met, source):
        evidence = clean(learned.quote)
    return {
        "name": clean(memory.name),
        "description": clean(memory.description),
        "cues": list(map(str, cues_of(memory))),
        "is_learned": bool(learned),
        "learned_from": clean(source),
        "evidence": evidence,
        "given": given,
    }


def _most_given(
    given: dict[str, dict[tuple[str, str], Item]], memories: dict[str, Entry], lookup: Lookup
) -> Iterator[dict[str, Any]]:
    """Yield what could still be given, by the number of conversations that got it. A memory is told as it is now."""
    for key, items in sorted(given.items(), key=lambda pair: -len(pair[1])):
        if len(items) < 2:
            return
        *_, item = items.values()
        if memory := memories.get(key):
            yield {"name": clean(memory.name), "text": clean(memory.description), "given": len(items)}
        elif item.text and item.kind not in CUED_KINDS and lookup.still_holds(item):
            text = item.details["title"] if item.kind == "notes" else item.text
            yield {"name": item.id, "text": text, "given": len(items)}
