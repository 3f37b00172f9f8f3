"""`log`, `report` and `eval`."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from ..briefing.sources import open_library
from ..errors import UnreadableError
from ..evidence import evaluation
from ..evidence.grades import read_grades
from ..evidence.log import Record, read_records
from ..evidence.presentation import report_page, report_text
from ..evidence.report import make_report
from ..recall.engine import Engine, Request
from ..recall.history import History
from ..recall.query import own_attempts
from ..recall.survey import source_of, take_survey
from ..settings import Project
from ..text.quoting import one_line, table
from .call import Call, Result

_FEW_QUERIES = 20


def run_log(call: Call) -> Result:
    records = read_records(call.project, call.since())[-call.options.limit :]
    text = "\n".join(map(_record_text, records))
    return Result(text, {"records": records}, when_empty="No session has been logged yet.")


def _record_text(record: Record) -> str:
    outcome = "nothing recalled" if not record["memories"] else "withheld" if record["withheld"] else "injected"
    lines = [
        f"{record['time'][:16].replace('T', ' ')}  {one_line(record['session'], 80)}  {record['event']}: {outcome}, "
        f"{record['tokens']} tokens, {record['seconds']:.2f} s",
        *(f"    {memory['similarity']:.2f}  {one_line(memory['path'], 400)}" for memory in record["memories"]),
        *(f"    fault: {one_line(fault, 400)}" for fault in record["faults"]),
    ]
    return "\n".join(lines)


def run_report(call: Call) -> Result:
    grades = read_grades(call.file(call.options.grades)) if call.options.grades else None
    report = make_report(call.project, call.since(), grades)
    if call.options.html:
        call.file(call.options.html).write_text(report_page(report), "utf-8")
    return Result(report_text(report), report.as_json())


def run_eval(call: Call) -> Result:
    project = call.project
    if call.options.queries:
        cases = evaluation.cases_from_file(call.file(call.options.queries))
    else:
        cases = evaluation.cases_from_links(_bodies(project))
    baseline = project.settings._replace(ranker="sklearn", min_similarity=None)
    scores, notices = {}, []
    for settings in (project.settings._replace(ranker="tfidf"), baseline):
        engine = Engine(open_library(project._replace(settings=settings)))
        scores[settings.ranker] = evaluation.score(cases, partial(_answer, engine))
        notices += engine.library.notices
    rows = [
        (ranker, _share(score.hits, score.positives), _share(score.false_injections, score.negatives))
        for ranker, score in scores.items()
    ]
    if not call.options.queries:
        notices.append("the queries are your notes' paragraphs with their links taken out, and off-topic prompts")
    if scores["tfidf"].positives < _FEW_QUERIES:
        notices.append(f"with fewer than {_FEW_QUERIES} queries that have an answer, hit@3 says little")
    fields = {"rankers": {ranker: score._asdict() for ranker, score in scores.items()}}
    return Result(table([("ranker", "hit@3", "false injections"), *rows]), fields, notices)


def _answer(engine: Engine, case: evaluation.Case) -> list[str]:
    origin = frozenset([str(engine.project.workspace / case.origin)])
    request = Request(3, engine.project.settings.max_tokens, excluded_paths=origin)
    return [memory.path for memory in engine.recall(own_attempts(case.query, History()), request).memories]


def _bodies(project: Project) -> dict[str, str]:
    sources, bodies = open_library(project).sources, {}
    for key in take_survey(sources).stamps:
        source, name = source_of(key, sources)
        with suppress(UnreadableError):
            body = source.body(name)
            bodies[project.shown(source.path(name))] = body if "](" in body or "[[" in body else ""
    return bodies


def _share(count: int, total: int) -> str:
    return f"{100 * count / total:.1f}% ({count} of {total})" if total else "no such queries"
