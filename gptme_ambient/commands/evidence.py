"""`report` and `eval`."""

import click

from ..evidence.log import read_entries
from ..recall.evaluation import evaluate
from ..report.arms import compare_arms
from ..report.grades import read_grades
from ..report.page import report_page
from ..report.usage import count_usage
from ..report.wording import report_text
from ..text.quoting import table
from .results import Result
from .verb import WHEN, Call, verb

_FEW_QUERIES = 20


@verb()
@click.option("--since", metavar="WHEN", help=f"The first day: {WHEN}. Default: the whole log.")
@click.option("--grades", metavar="FILE", help="A grade for each session, as CSV or JSON Lines.")
@click.option("--html", metavar="FILE", help="Also write a page, with a chart and the memories.")
def report(call: Call, since: str | None, grades: str | None, html: str | None) -> Result:
    """Show whether it is worth it: what was given, what that cost and what followed."""
    project = call.project
    entries = read_entries(project, call.day(since))
    sessions = {entry["session"] for entry in entries}
    arms = compare_arms(project, entries, read_grades(call.file(grades), sessions) if grades else None)
    usage = count_usage(call.library, entries, call.day(since))
    compared = arms if grades or arms.eligible or 0 < project.settings.holdout < 1 else None
    if html:
        call.file(html).write_text(report_page(usage, compared, call.program), "utf-8")
    return Result(report_text(usage, compared, call.program), arms.as_json() | usage.as_json())


@verb()
@click.argument("queries", required=False)
def eval_(call: Call, queries: str | None) -> Result:
    """Measure recall on your own notes.

    QUERIES is JSON Lines of query and relevant. Without it, the links between your notes are used.
    """
    scores, notices = evaluate(call.library.documents, call.file(queries) if queries else None), []
    rows = [
        (ranker, _share(score.hits, score.positives), _share(score.false_injections, score.negatives))
        for ranker, score in scores.items()
    ]
    if not queries:
        notices.append("the queries are your notes' paragraphs with their links taken out, and off-topic prompts")
    if scores["tfidf"].positives < _FEW_QUERIES:
        notices.append(f"with fewer than {_FEW_QUERIES} queries that have an answer, hit@3 says little")
    fields = {"rankers": {ranker: score._asdict() for ranker, score in scores.items()}}
    return Result(table([("ranker", "hit@3", "false injections"), *rows]), fields, notices)


def _share(count: int, total: int) -> str:
    return f"{100 * count / total:.1f}% ({count} of {total})" if total else "no such queries"
