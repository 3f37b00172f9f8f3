"""Fitting how far embeddings move a document's log-odds."""

import math
import random
from collections.abc import Iterable

import numpy as np
from sklearn.linear_model import LogisticRegression

from gptme_ambient.language.topics import TopicModel
from gptme_ambient.recall.embedding_ranker import embedding_cosines
from gptme_ambient.recall.embeddings import Embedder
from gptme_ambient.recall.features import SHORTLIST
from gptme_ambient.recall.model import Model
from gptme_ambient.recall.prompts import Plan
from gptme_ambient.recall.query import make_query
from gptme_ambient.recall.rankers import FittedRanker
from gptme_ambient.recall.selection import request_of

from .examples import Case, Labelled

# Embedding is slow, so a sample of the prompts stands for all, by the candidates whose fate is open.
_SAMPLE, _CANDIDATES, _OPEN = 0.4, 3, (0.1, 0.8)


def fit_meaning(prompts: Iterable[tuple[Labelled, Case, Plan, TopicModel]], models: list[Model]) -> list[float]:
    chance, rows, labels, negatives = random.Random(0), [], [], []
    for (_, corpus, _), case, plan, topics in prompts:
        if not (plan.attempts and plan.attempts[0].queries and chance.random() < _SAMPLE):
            continue
        project = corpus.project
        query = make_query(plan.attempts[0].queries[0], project.today, corpus.index, topics)
        ranked = FittedRanker(models[case.fold]).rank(corpus.index, query, request_of(project).scope, SHORTLIST)
        best = [c for c in sorted(ranked, key=lambda c: -c.score)[:_CANDIDATES] if _OPEN[0] < c.score < _OPEN[1]]
        meanings = embedding_cosines(Embedder(project, download=True), best) if best else []
        found = [(math.log(c.score / (1 - c.score)), *meaning) for c, meaning in zip(best, meanings, strict=True)]
        rows += found
        labels += [case.is_answered_by(corpus.by_key[c.hit.source_key].path(c.hit.id)) for c in best]
        negatives += [np.array(found)] if found and not case.relevant else []
    for_words, *weights = LogisticRegression(C=10).fit(rows, labels).coef_[0]
    scaled = np.array([1, *weights]) / [1, for_words, for_words]
    # The offset lets no more of the prompts that should get nothing pass than words alone do.
    bar = math.log(models[0].bars[0] / (1 - models[0].bars[0]))
    passing = sum(found[:, 0].max() >= bar for found in negatives)
    offset = bar - sorted(((found @ scaled).max() for found in negatives), reverse=True)[passing]
    return [round(float(value), 3) for value in (*scaled[1:], offset)]
