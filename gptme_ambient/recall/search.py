"""`search`, which finds weak matches too, in this project or in all of them."""

from __future__ import annotations

from datetime import date
from typing import NamedTuple

from ..errors import AmbientError
from ..index.reading import Scope
from .library import Library
from .notes import NoteFinder
from .other_projects import ProjectHits, search_all_projects
from .prompts import Plan, search_plan
from .recaller import Recalled
from .selection import Request

USUAL_RESULTS, MOST_RESULTS = 5, 100
_TOKENS_A_RESULT = 300


class Search(NamedTuple):
    query: str
    limit: int = USUAL_RESULTS
    since: date | None = None
    until: date | None = None
    source: str = ""

    def here(self, library: Library) -> Recalled:
        return NoteFinder(library).answer(*self._planned(library))

    def in_all_projects(self, library: Library) -> ProjectHits:
        """Look through their memories and records. This is for a person who asks, and never for a session."""
        if (kind := self._kind(library)) not in ("", "memory", "conversation"):
            raise AmbientError("only the memories and the conversations of other projects are searched")
        return search_all_projects(library.project, *self._planned(library), kind)

    def _kind(self, library: Library) -> str:
        present = (source.kind for source in library.documents.sources)
        kinds = sorted({"journal", "knowledge", "memory", "conversation", "commit", *present})
        kind = next((kind for kind in kinds if self.source.lower() in (kind, f"{kind}s", f"{kind[:-1]}ies")), "")
        if self.source and not kind:
            raise AmbientError(f"there is no source {self.source[:40]!r}; use one of {', '.join(kinds)}")
        return kind

    def _planned(self, library: Library) -> tuple[Plan, Request]:
        kind, since, until = self._kind(library), self.since, self.until
        if since and until and since > until:
            raise AmbientError(f"the first day, {since}, is after the last day, {until}")
        keys = [source.key for source in library.documents.sources if source.kind == kind] if kind else None
        limit = min(self.limit or MOST_RESULTS, MOST_RESULTS)
        plan = search_plan(library.project, self.query, has_window=bool(since or until))
        return plan, Request(limit, limit * _TOKENS_A_RESULT, Scope(keys, since, until, is_search=True))
