"""Running the evaluation's cases through both rankers."""

from functools import partial
from pathlib import Path

from ..evidence import evaluation
from ..index.corpus import Corpus
from .library import Library
from .notes import NoteFinder
from .prompts import later_plan
from .recaller import Recaller
from .selection import request_of


def evaluate(corpus: Corpus, queries: Path | None) -> dict[str, evaluation.Score]:
    project = corpus.project
    cases = evaluation.cases_from_file(queries) if queries else evaluation.cases_from_links(_bodies(corpus))
    scores = {}
    for changes in ({"ranker": "tfidf"}, {"ranker": "sklearn", "min_similarity": None}):
        variant = project._replace(settings=project.settings._replace(**changes))
        recaller = NoteFinder(Library(variant, corpus.freshness)).recaller
        scores[variant.settings.ranker] = evaluation.score(cases, partial(_answer, recaller))
    return scores


def _answer(recaller: Recaller, case: evaluation.Case) -> list[str]:
    project = recaller.corpus.project
    request = request_of(project)._replace(results=3, excluded_paths=frozenset([case.origin]))
    return [e.path for e in recaller.recall(later_plan(project, case.query, recaller.model.topic), request).excerpts]


def _bodies(corpus: Corpus) -> dict[str, str]:
    bodies: dict[str, str] = {}
    for source in corpus.sources:
        for hit in corpus.index.of_source(source.key):
            path = corpus.path_of(hit)
            linking = [p.text for p in hit.document.passages if "](" in p.text or "[[" in p.text]
            bodies[path] = "\n\n".join([bodies.get(path, ""), *linking])
    return bodies
