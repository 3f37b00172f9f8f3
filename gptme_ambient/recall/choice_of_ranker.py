"""The ranker that the settings ask for."""

from __future__ import annotations

from ..background import Deadline
from ..project import Project
from .embedding_ranker import EmbeddingRanker
from .model import Model
from .rankers import FittedRanker, Ranker


def ranker_of(project: Project, model: Model, deadline: Deadline | None = None) -> Ranker:
    if project.settings.ranker == "sklearn":
        from .sklearn_ranker import SklearnRanker  # It imports scikit-learn, which takes seconds.

        return SklearnRanker(project.cache_folder)
    return EmbeddingRanker(model, project, deadline or Deadline()) if project.settings.semantic else FittedRanker(model)
