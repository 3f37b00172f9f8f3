"""The ranker that the settings ask for."""

from __future__ import annotations

from ..background import Deadline
from ..project import Project
from .model import Model
from .rankers import FittedRanker, Ranker


def ranker_of(project: Project, model: Model, deadline: Deadline | None = None) -> Ranker:
    if project.settings.ranker == "sklearn":
        from .sklearn_ranker import SklearnRanker  # It imports scikit-learn, which takes seconds.

        return SklearnRanker(project.cache_folder)
    if project.settings.semantic:
        from .embedding_ranker import EmbeddingRanker  # It imports SQLite and OpenSSL.

        return EmbeddingRanker(model, project, deadline or Deadline())
    return FittedRanker(model)
