"""Step 3: the one filter for what is forgotten or already given, the one budget, and the holdout."""

from collections.abc import Sequence

from ..history.forgotten import read_forgotten
from ..text.items import Item
from ..text.tokens import count_tokens
from .moment import Moment
from .rendering import render
from .state import State

# The user or the agent wrote these for every session. They are outside the budget and the holdout.
_ALWAYS_GIVEN = ("index", "handoffs")
_MOST_PROBLEM_TOKENS = 150
_MOST_REMEDIES = 3


def choose(items: Sequence[Item], moment: Moment) -> list[Item]:
    """Take the items in order, as far as they are new to the conversation and fit its budget."""
    forgotten = read_forgotten(moment.project) if any(item.origin for item in items) else None
    known, chosen = moment.known_items, list[Item]()
    for item in items:
        is_new = all(set(item.facts).isdisjoint(other.facts) for other in (*known, *chosen))
        if is_new and not (forgotten and forgotten.hides(item)) and _fits(item, chosen, moment):
            chosen.append(item)
    return _within_hosts_limit(chosen, moment)


def recalled(items: Sequence[Item]) -> list[Item]:
    """Keep the items that come from the past."""
    return [item for item in items if item.kind not in _ALWAYS_GIVEN]


def tokens_of(items: Sequence[Item]) -> int:
    return count_tokens(render(recalled(items)))


def outside_holdout(chosen: Sequence[Item], state: State) -> list[Item]:
    """Keep what a conversation really gets. All that was chosen is logged and counted, withheld or not."""
    return [item for item in chosen if not state.withheld or item.kind in _ALWAYS_GIVEN]


def _fits(item: Item, chosen: list[Item], moment: Moment) -> bool:
    if item.kind in _ALWAYS_GIVEN:
        return True
    if item.kind == "remedy" and sum(other.kind == "remedy" for other in moment.known_items) >= _MOST_REMEDIES:
        return False
    problems = [other for other in (*chosen, item) if other.kind == "problems"]
    return tokens_of(problems) <= _MOST_PROBLEM_TOKENS and tokens_of([*chosen, item]) <= moment.room


def _within_hosts_limit(chosen: list[Item], moment: Moment) -> list[Item]:
    """Cut MEMORY.md to the room that the rest leaves."""
    max_bytes, others = moment.conversation.max_bytes, [item for item in chosen if item.kind != "index"]
    if max_bytes is None or others == chosen or len(render(chosen).encode()) <= max_bytes:
        return chosen
    text = moment.render_index(max_bytes - len(f"\n\n\n{render(others)}".encode()))
    return [chosen[0]._replace(text=text), *others] if text else others
