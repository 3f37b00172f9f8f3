"""`explain`."""

from __future__ import annotations

import click

from ..errors import AmbientError
from ..history.branches import branch_of
from ..memory.cues import Situation
from ..recall.explanation import ExplainedCandidate, Explanation, explain_recall
from ..recall.notes import NoteFinder
from ..recall.prompt_history import PromptHistory
from ..recall.selection import request_of
from ..text.quoting import counted, one_line, table
from .explain_cues import explain_cues, verdicts_as_text
from .results import Result, notices
from .verb import Call, verb

_SHOWN_CANDIDATES = 10
_SHOWN_TERMS = 40


@verb()
@click.argument("query", nargs=-1)
@click.option("--command", metavar="TEXT", help="A command that is about to run, and then runs.")
@click.option("--output", metavar="TEXT", help="What a command printed.")
@click.option("--file", metavar="PATH", help="A file that is read or edited.")
def explain(call: Call, query: tuple[str, ...], command: str | None, output: str | None, file: str | None) -> Result:
    """Show which memories and notes a prompt, a command, an output or a file gets, and why."""
    if not (query or command or output or file):
        raise AmbientError("give a prompt, or --command, --output or --file")
    project, prompt = call.project, call.text(query) if query else ""
    situation = Situation(project.identity.checkout.folder, project.environment.home)
    if query:
        situation.opening(branch_of(project.workspace)).prompt(prompt)
    if command or output:
        situation.proposed(command or "").ran(command or "", output or "", project.workspace)
    if file:
        situation.files([file], project.workspace)
    verdicts = explain_cues(project, situation)
    text, cued = verdicts_as_text(verdicts), {"memories": [verdict._asdict() for verdict in verdicts]}
    if not query:
        return Result(text, cued)
    finder, history = NoteFinder(call.library), PromptHistory.load(project)
    recalled = finder.at_opening(prompt, history, request_of(project))
    found = explain_recall(finder.recaller, prompt, recalled, history)
    lists = {"terms": [t._asdict() for t in found.terms], "candidates": [c._asdict() for c in found.candidates]}
    text = f"{text}\n\n{_as_text(found)}" if verdicts else _as_text(found)
    return Result(text, found._asdict() | lists | cued, notices(recalled.faults))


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
