"""Searching every project's memories and records. Only a command leads here, and no hook does."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, Fault, describe
from ..history.store import KeptRecords
from ..history.stores import keep_up_records, read_hosts
from ..hosts.registry import host_named
from ..index.copying import start_from_another
from ..index.corpus import Corpus
from ..index.freshness import Freshness
from ..index.sources.documents import Source
from ..memory.visibility import Filter
from ..project import Project
from ..project.listing import open_stored, stored_projects, title_of
from .block import Excerpt
from .documents import INDEX_NAME, memory_sources
from .episodes import EpisodeSource
from .model import load_model
from .prompts import Plan
from .rankers import FittedRanker
from .recaller import Recaller
from .selection import Request

SEARCH_NAME = "search"


class ProjectHit(NamedTuple):
    project: str
    """The project's origin, or else its path."""
    workspace: Path | None
    """A checkout of the project, if there still is one."""
    excerpt: Excerpt
    """The excerpt's path is absolute."""
    score: float


class ProjectHits(NamedTuple):
    hits: Sequence[ProjectHit]
    faults: Sequence[Fault]


def search_all_projects(here: Project, plan: Plan, request: Request, kind: str) -> ProjectHits:
    """Each project has an index of its own for this, in its own cache, where erasing reaches it."""
    faults = [Fault("recall", problem) for problem in keep_up_records(here)]
    hits: dict[str, ProjectHit] = {}
    # This project comes first, so that a folder which another reads too is named as its own.
    others = (stored for stored in stored_projects(here) if stored.name != here.data_folder.name)
    for stored in (None, *others):
        title = title_of(stored) if stored else here.origin or str(here.root)
        try:
            project = open_stored(stored, here.environment) if stored else here
            for hit in _search(title, project, plan, request, kind, is_here=not stored):
                hits.setdefault(hit.excerpt.path, hit)
        except (AmbientError, OSError) as error:
            faults.append(Fault("recall", f"{title} was not searched: {describe(error)}"))
    best = sorted(hits.values(), key=lambda hit: (hit.score, hit.excerpt.date), reverse=True)
    return ProjectHits(best[: request.results], faults)


def _search(
    title: str, project: Project, plan: Plan, request: Request, kind: str, *, is_here: bool
) -> Iterator[ProjectHit]:
    # A folder that all projects read is searched once, with this one.
    sources: list[Source] = list(memory_sources(project, with_shared=is_here))
    stores = (KeptRecords(project, host_named(name)) for name in read_hosts(project))
    sources += (EpisodeSource(store) for store in stores if os.path.isdir(store.folder / store.host.name))
    keys = [source.key for source in sources if kind in ("", source.kind)]
    if not keys:
        return
    corpus = Corpus(project, project.shared_cache_folder / SEARCH_NAME, sources, Freshness())
    start_from_another(corpus.folder, project.cache_folder.parent.glob(f"*/{INDEX_NAME}"))
    recaller = Recaller(corpus, Filter(project), load_model(), FittedRanker(load_model()))
    workspace = project.workspace if project.workspace.is_dir() else None
    found = recaller.recall(plan, request._replace(scope=request.scope._replace(source_keys=keys)))
    for excerpt, verdict in zip(found.excerpts, found.verdicts, strict=False):
        score = verdict.candidate.score + excerpt.similarity  # A search within one project is ordered by the same.
        yield ProjectHit(title, workspace, excerpt._replace(path=str(project.workspace / excerpt.path)), score)
