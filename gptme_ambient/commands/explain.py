"""`explain`."""

from __future__ import annotations

import click

from ..recall.explanation import ExplainedCandidate, Explanation, explain_recall
from ..recall.notes import NoteFinder
from ..recall.prompt_history import PromptHistory
from ..recall.selection import request_of
from ..text.quoting import counted, one_line, table
from .results import Result, notices
from .verb import Call, verb

_SHOWN_CANDIDATES = 10
_SHOWN_TERMS = 40


@verb()
@click.argument("query", nargs=-1, required=True)
def explain(call: Call, query: tuple[str, ...]) -> Result:
    """Show why each note was recalled or held back."""
    prompt, finder, history = call.text(query), NoteFinder(call.library), PromptHistory.load(call.project)
    recalled = finder.at_opening(prompt, history, request_of(call.project))
    found = explain_recall(finder.recaller, prompt, recalled, history)
    lists = {"terms": [t._asdict() for t in found.terms], "candidates": [c._asdict() for c in found.candidates]}
    return Result(_as_text(found), found._asdict() | lists, notices(recalled.faults))


def _as_text(found: Explanation) -> str:
    terms = ", ".join(f"{term.term} ({term.notes})" for term in found.terms[:_SHOWN_TERMS])
    nothing = "none, since the prompt has no topic" if found.topic < 0.5 else "none, since there are no notes to search"
    lines = [
        f"Query: {found.origin or nothing}",
        f"Probability that the prompt has a topic: {found.topic:.2f}",
        f"Terms used (notes that hold each): {terms or 'none'}",
        f"Words not searched for: {', '.join(found.dropped[:_SHOWN_TERMS]) or 'none'}",
    ]
    if found.standing_lines:
        lines.append(f"Left out as standing instructions: {counted(found.standing_lines, 'line')}")
    if not found.candidates:
        return "\n".join([*lines, "", "No note holds any of the terms."] if terms else lines)
    heading = ("", "probability", "similarity", "note", "why", "what drove it (log-odds)")
    return "\n".join([*lines, "", table([heading, *map(_row, found.candidates[:_SHOWN_CANDIDATES])])])


def _row(candidate: ExplainedCandidate) -> tuple[str, ...]:
    return (
        "shown" if candidate.shown else "held back",
        "-" if candidate.probability is None else f"{candidate.probability:.2f}",
        f"{candidate.similarity:.2f}",
        one_line(candidate.path, 200),
        one_line(f"{candidate.reason}; boosted" if candidate.boosted else candidate.reason, 200),
        ", ".join(f"{name} {moved:+.1f}" for name, moved in candidate.drivers.items()),
    )
