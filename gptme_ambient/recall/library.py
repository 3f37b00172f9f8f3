"""A project's notes as one searchable whole, kept fresh."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING

from ..errors import AmbientError, describe
from ..settings import Project
from .index import Index, is_index_fault, open_index
from .ranking import Candidate, Query, rank
from .sources import Source
from .survey import take_fingerprint

if TYPE_CHECKING:
    from .recipe import Recipe

_MANY_NOTES = 3000


class Library:
    def __init__(self, project: Project, sources: Sequence[Source]) -> None:
        self.project, self.sources = project, sources
        self.folder = project.cache_folder / "index"
        self.notices: list[str] = []
        """Each way in which an answer has fallen short, once."""
        self._index: Index | None = None
        self._recipe: Recipe | None = None

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)

    @property
    def index(self) -> Index:
        """The index, brought up to date on first use."""
        if self._index is None and not self.open_if_current():
            self._update_or_improvise()
        assert self._index is not None
        return self._index

    def open_as_it_is(self) -> bool:
        """Use the stored index with no check for changes, unless it has notes of other sources."""
        index = open_index(self.folder)
        if index and index.state.counts.keys() <= {source.key_prefix for source in self.sources}:
            self._index = index
        return self._index is not None

    def open_if_current(self) -> bool:
        index = open_index(self.folder)
        if index and index.state.fingerprint == take_fingerprint(self.sources, in_two=index.size > _MANY_NOTES):
            self._index = index
        return self._index is not None

    def update(self, *, rebuild: bool = False, progress: Callable[[Sequence[str]], Iterable[str]] = iter) -> None:
        from .indexing import update_index

        try:
            self._index = update_index(self.folder, self.sources, rebuild=rebuild, progress=progress)
        except (OSError, ValueError) as error:
            raise AmbientError(f"cannot write the index in {self.folder}: {describe(error)}") from error

    def _update_or_improvise(self, *, rebuild: bool = False) -> None:
        try:
            self.update(rebuild=rebuild)
        except AmbientError as error:
            from .indexing import index_in_memory

            self.notice(f"{error}; searched without it")
            self._index = index_in_memory(self.sources)

    def recipe(self) -> Recipe:
        from .recipe import Recipe

        self._recipe = self._recipe or Recipe(self.project.cache_folder, self.sources)
        return self._recipe

    def rank(self, query: Query, depth: int) -> list[Candidate]:
        today, settings = self.project.today, self.project.settings
        days = settings.max_age_days
        since = date.fromordinal(max(1, today.toordinal() - days)) if days else None
        if settings.ranker == "sklearn":
            return self.recipe().rank(query, since)
        index = self.index
        try:
            return rank(index, query, today, since, depth)
        except BaseException as error:
            if not is_index_fault(error):
                raise
            self._update_or_improvise(rebuild=True)
            return rank(self.index, query, today, since, depth)
