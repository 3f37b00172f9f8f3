"""What followed each delivery, as far as the record of its conversation shows."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..evidence.causes import cause_of
from ..evidence.conversations import LoggedRecords, conversation_of
from ..evidence.log import LogEntry
from ..hosts.steps import USERS_KINDS, Step
from ..memory.cues import folded
from ..memory.visibility import fact_matcher
from ..project import Project
from ..remedies.documents import error_tag
from ..remedies.failures import suspects_of
from ..remedies.retries import signature_of_step, success_after
from ..text.items import Item
from ..text.shell import parse


class Delivery(NamedTuple):
    """A log entry, with only what its conversation really got."""

    entry: LogEntry
    items: Sequence[Item]
    tokens: int


class Outcomes(NamedTuple):
    remedies: int
    """This counts the failed commands that got a remedy, or a memory that their output brought."""
    remedies_passed: int
    problems_again: int
    """This and `rules_again` count a problem or a rule once for each conversation."""
    rules_again: int
    unrecorded: int
    """This counts the conversations that were given something and have no record, so that nothing is known of them."""


def outcomes_of(project: Project, deliveries: Sequence[Delivery]) -> Outcomes:
    records, by_conversation = LoggedRecords(project), defaultdict(list)
    for delivery in deliveries:
        by_conversation[conversation_of(delivery.entry)].append(delivery)
    remedies = passed = problems = rules = unrecorded = 0
    for own in by_conversation.values():
        record = records.of(own[0].entry)
        unrecorded += record is None
        met_again, said_again = set[str](), set[str]()
        for entry, items, _ in own:
            cause, after = _cause_and_later_steps(entry, record.steps if record else ())
            if entry["event"] == "failure" and any(item.kind == "remedy" or _output_cue(item) for item in items):
                remedies += 1
                passed += bool(cause and _has_passed(cause, after))
            again = (item for item in items if _is_met_again(item, after))
            met_again.update(item.details.get("error") or item.facts[0] for item in again)
            said_again.update(item.id for item in items if _is_said_again(item, after))
        problems, rules = problems + len(met_again), rules + len(said_again)
    return Outcomes(remedies, passed, problems, rules, unrecorded)


def _cause_and_later_steps(entry: LogEntry, steps: Sequence[Step]) -> tuple[Step | None, Sequence[Step]]:
    if cause := cause_of(entry, steps):
        return cause, steps[steps.index(cause) + 1 :]
    time = datetime.fromisoformat(entry["time"]).timestamp() + 1  # The log's times are cut to whole seconds.
    return None, [step for step in steps if step.time > time]


def _output_cue(item: Item) -> str:
    kind, _, text = item.details.get("cue", "").partition("=")
    return folded(text) if kind == "output" else ""


def _has_passed(failed: Step, after: Sequence[Step]) -> bool:
    """Whether the failed job passed in another form, or when it was next run. That need not be owed to the remedy."""
    suspects = suspects_of(failed)
    if suspects and (success := success_after(failed, suspects, after)):
        return after[success.at].result == "passed"
    jobs = {part.job for part in suspects if not part.only_looks}
    commands = (step for step in after if step.result in ("passed", "failed"))
    return next((step.result for step in commands if jobs & {part.job for part in parse(step.text)}), "") == "passed"


def _is_met_again(item: Item, after: Sequence[Step]) -> bool:
    """Whether a later command failed with the error that the item tells of."""
    errors, cue = (*item.facts, item.details.get("error")), _output_cue(item)
    return any(
        error_tag(signature_of_step(step)) in errors or (cue and cue in folded(step.error))
        for step in after
        if step.result == "failed"
    )


def _is_said_again(item: Item, after: Sequence[Step]) -> bool:
    """Whether the user later stated the rule again."""
    if item.kind not in ("hold", "rule", "team rule"):
        return False
    states_it = fact_matcher([item.text])
    return any(states_it(step.text) for step in after if step.kind in USERS_KINDS)
