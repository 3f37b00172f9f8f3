"""Comparing sessions that got their memories with those that were held out."""

from typing import Any, NamedTuple

from ..errors import UnreadableError
from ..evidence.log import LogEntry
from ..hosts.gptme.log import read_messages
from ..project import Project
from ..text.quoting import counted
from .comparison import Comparison, compare
from .grades import Grades

_USUAL_HOLDOUT = 0.2


class Arms(NamedTuple):
    sessions: int
    eligible: int
    """This counts the sessions under a holdout in which recall had something to give."""
    comparisons: list[Comparison]
    unmatched_grades: list[str]
    verdict: str
    remarks: list[str]

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "comparisons": [comparison._asdict() for comparison in self.comparisons]}


def compare_arms(project: Project, entries: list[LogEntry], grades: Grades | None) -> Arms:
    openings = {r["session"]: r for r in entries if r.get("event") == "opening"}
    # Sessions from before the holdout were not assigned by chance, and would bias the injected arm.
    eligible = [opening for opening in openings.values() if opening["items"] and 0 < opening["holdout"] < 1]
    share = sum(opening["holdout"] for opening in eligible) / len(eligible) if eligible else _USUAL_HOLDOUT
    remarks, unmatched = [], []
    if grades is None:
        measures = _effort(project, eligible)
        remarks.append("Steps and tokens measure effort, not quality. Pass --grades FILE to compare quality.")
    else:
        matched = {names: next((name for name in names if name in openings), "") for names in grades}
        measures = {"grade": {session: grades[names] for names, session in matched.items() if session}}
        unmatched = [names[0] for names, session in matched.items() if not session]
    comparisons = []
    for measure, values in measures.items():
        measured = [opening for opening in eligible if opening["session"] in values]
        arms = ([values[r["session"]] for r in measured if r["withheld"] == arm] for arm in (False, True))
        comparisons.append(compare(measure, next(arms), next(arms), share))
    if missing := len(eligible) - comparisons[0].injected_n - comparisons[0].withheld_n:
        remarks.append(f"Left out: {counted(missing, 'session')} with no {'log' if grades is None else 'grade'}.")
    if not 0 < project.settings.holdout < 1:
        remarks.append("Set holdout = 0.2 under [plugin.ambient]: only sessions under a holdout are compared.")
    return Arms(len(openings), len(eligible), comparisons, unmatched, _verdict(comparisons[0]), remarks)


def _effort(project: Project, openings: list[LogEntry]) -> dict[str, dict[str, float]]:
    steps: dict[str, float] = {}
    tokens: dict[str, float] = {}
    for session in (opening["session"] for opening in openings):
        try:
            messages = list(read_messages(project.environment.gptme_logs / session))
        except UnreadableError:
            continue
        steps[session] = sum(message.get("role") == "assistant" for message in messages)
        tokens[session] = _tokens(messages)
    return {"steps": steps, "tokens": tokens}


def _tokens(messages: list[dict[str, Any]]) -> float:
    """Count the tokens that the provider billed. If it reported none, estimate one token for four characters."""
    usages = [meta.get("usage", meta) for message in messages if isinstance(meta := message.get("metadata"), dict)]
    billed = sum(n for usage in usages for name, n in usage.items() if name.endswith("_tokens") and isinstance(n, int))
    return billed or sum(len(message["content"]) for message in messages) / 4


def _verdict(comparison: Comparison) -> str:
    if comparison.effect == "not enough data":
        return (
            f"Not enough data: about {comparison.more_needed} more sessions with something to recall are needed "
            "to show a difference of half a standard deviation."
        )
    if comparison.effect == "none shown":
        return "No effect shown: the 95% interval includes zero."
    if comparison.measure == "grade":
        outcome = "helped" if comparison.effect == "higher" else "hurt"
        return f"Memories {outcome}: grades were {comparison.effect} with them."
    return f"Sessions with memories took {'more' if comparison.effect == 'higher' else 'fewer'} steps."
