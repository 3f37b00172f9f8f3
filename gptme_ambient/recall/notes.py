"""Finding the notes for a prompt, a task or a search."""

from functools import cached_property
from pathlib import Path

from .library import Library
from .model import load_model
from .prompt_history import PromptHistory
from .prompts import Plan, later_plan, opening_plan, task_plan
from .rankers import FittedRanker, Ranker
from .recaller import Recalled, Recaller
from .selection import Request


class NoteFinder:
    def __init__(self, library: Library) -> None:
        self._library, self._project = library, library.project

    def at_opening(self, prompt: str, history: PromptHistory, request: Request) -> Recalled:
        plan = opening_plan(self._project, prompt, history, load_model().topic)
        return self.answer(plan, request._replace(is_overexposed=history.is_overexposed))

    def at_later_prompt(self, prompt: str, request: Request) -> Recalled:
        return self.answer(later_plan(self._project, prompt, load_model().topic), request)

    def for_task(self, task: Path, request: Request) -> Recalled:
        return self.answer(task_plan(task, load_model().topic), request)

    def answer(self, plan: Plan, request: Request) -> Recalled:
        if not (plan.attempts and request.results and self._library.documents.sources):
            return Recalled(has_topic=plan.has_topic)
        return self.recaller.recall(plan, request)

    @cached_property
    def recaller(self) -> Recaller:
        return Recaller(self._library.documents, self._library.filter, load_model(), self.ranker)

    @cached_property
    def ranker(self) -> Ranker:
        """The ranker that the settings ask for."""
        if self._project.settings.ranker == "sklearn":
            from .sklearn_ranker import SklearnRanker  # It imports scikit-learn, which takes seconds.

            return SklearnRanker(self._project.cache_folder)
        if self._project.settings.semantic:
            from .embedding_ranker import EmbeddingRanker  # It imports OpenSSL.

            return EmbeddingRanker(load_model(), self._project, self._library.freshness.deadline)
        return FittedRanker(load_model())
