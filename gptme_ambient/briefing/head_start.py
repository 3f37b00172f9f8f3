"""The work of an opening that needs no prompt, begun while the host is still starting."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..background import Job
from ..index.refreshing import Builder
from ..project import Project
from ..recall.corpus import corpus_of

if TYPE_CHECKING:
    from ..preflight.block import Handoff


class HeadStart:
    def __init__(self, project: Project, *, is_lasting: bool) -> None:
        """`is_lasting` says that this process is still there for the prompt, and so its threads are."""
        self.workspace = project.workspace
        # Ahead of the imports, which it then overlaps.
        self.builder = Builder(project, after=corpus_of(project) if is_lasting else None)
        self.scan = Job(_scan, project)
        Job(_load_ranker, project)


def _scan(project: Project) -> list[Handoff]:
    from .assembly import scan_handoffs

    return scan_handoffs(project, is_session=True)


def _load_ranker(project: Project) -> None:
    from ..recall import recaller  # noqa: F401
    from ..recall.model import load_model
    from ..recall.rankers import ranker_of

    ranker_of(project, load_model()).prepare(None, downloads=False)
