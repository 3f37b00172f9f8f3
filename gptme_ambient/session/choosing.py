"""Step 3: the one filter for what is forgotten or already given, the one budget, and the holdout."""

from collections.abc import Sequence

from ..history.forgotten import read_forgotten
from ..text.items import CUED_KINDS, Item
from ..text.tokens import count_tokens
from .moment import Moment
from .rendering import render
from .state import State

# These are outside the budget.
_FOR_EVERY_SESSION = ("index", "handoffs")
_MOST_PROBLEM_TOKENS = 150
_MOST_REMEDIES = 3


def choose(items: Sequence[Item], moment: Moment) -> list[Item]:
    """Take the items in order, as far as they are new to the conversation and fit its budget."""
    chosen: list[Item] = []
    known = moment.known_items
    for item in not_forgotten(items, moment):
        if not any(_repeats(item, other) for other in (*known, *chosen)) and _fits(item, chosen, moment):
            chosen.append(item)
    return _within_hosts_limit(chosen, moment)


def not_forgotten(items: Sequence[Item], moment: Moment) -> Sequence[Item]:
    if not any(item.origin for item in items):
        return items
    forgotten = read_forgotten(moment.project)
    return [item for item in items if not forgotten.hides(item)]


def in_budget(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if item.kind not in _FOR_EVERY_SESSION]


def tokens_of(items: Sequence[Item]) -> int:
    return count_tokens(render(in_budget(items)))


def outside_holdout(chosen: Sequence[Item], state: State) -> list[Item]:
    """Keep what a conversation really gets. All that was chosen is logged and counted, withheld or not."""
    return [item for item in chosen if not (state.withheld and item.is_recalled)]


def _repeats(item: Item, earlier: Item) -> bool:
    """A memory that a cue has given does not come again as a note or a remedy."""
    if earlier.kind in CUED_KINDS and item.kind not in CUED_KINDS:
        return item.origin == earlier.origin
    return not set(item.facts).isdisjoint((*earlier.facts, *earlier.covers))


def _fits(item: Item, chosen: list[Item], moment: Moment) -> bool:
    if item.kind in _FOR_EVERY_SESSION:
        return True
    if item.details.get("is_asked_for"):
        max_bytes = moment.conversation.max_bytes
        return not max_bytes or len(render(in_budget([*chosen, item])).encode()) <= max_bytes / 2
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
