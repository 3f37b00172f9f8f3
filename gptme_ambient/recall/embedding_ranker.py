"""`semantic = true`: sentence embeddings move the probabilities of the best candidates."""

from ..errors import AmbientError, Fault
from ..index.reading import Index, Scope
from ..project import Project
from ..store.background import Deadline, Job
from .embeddings import Embedder
from .excerpts import matching_part
from .model import Model
from .query import Query
from .rankers import Candidate, FittedRanker

EMBEDDED = 8

_PASSAGE_TOKENS, _OPENING_CHARS = 130, 900
# The embeddings get this share of the time that is left. The rest is for answering without them.
_EMBEDDINGS_SHARE = 0.8


def embedding_cosines(embedder: Embedder, candidates: list[Candidate]) -> list[tuple[float, float]]:
    """For each candidate of one query, give the query's cosine with its best passage and with its opening."""
    texts = []
    for candidate in candidates:
        document = candidate.hit.document
        text = "\n\n".join(passage.text for passage in document.passages)
        passage = matching_part(text, candidate.weights, _PASSAGE_TOKENS, candidate.hit.language)
        texts += [f"{document.title}. {part}" for part in (passage, text[:_OPENING_CHARS])]
    cosines = embedder.similarities(candidates[0].query.text, texts)
    return list(zip(cosines[::2], cosines[1::2], strict=True))


class EmbeddingRanker(FittedRanker):
    def __init__(self, model: Model, project: Project, deadline: Deadline) -> None:
        super().__init__(model)
        self._project = project
        self._deadline = deadline

    def prepare(self, index: Index | None, *, downloads: bool) -> None:
        try:
            Embedder(self._project, download=downloads)
        except AmbientError as error:
            self.faults.append(Fault("recall", f"embeddings are not available: {error}", error.kind))

    def rank(self, index: Index, query: Query, scope: Scope, depth: int) -> list[Candidate]:
        candidates = sorted(super().rank(index, query, scope, depth), key=lambda candidate: -candidate.score)
        best = candidates[:EMBEDDED]
        if self.faults or not best:
            return candidates
        try:
            job = Job(lambda: embedding_cosines(Embedder(self._project, download=self._deadline.at is None), best))
            meanings = job.result(self._deadline.share(_EMBEDDINGS_SHARE))
        except AmbientError as error:
            self.faults.append(Fault("recall", f"answered without embeddings: {error}", error.kind))
            return candidates
        for_passage, for_opening, offset = self.model.meaning
        shifts = [for_passage * passage + for_opening * opening + offset for passage, opening in meanings]
        moved = [c.lifted(s)._replace(meaning=m[0]) for c, s, m in zip(best, shifts, meanings, strict=True)]
        # A candidate that was not embedded must not overtake those that were.
        return moved + [candidate.lifted(min(0, *shifts)) for candidate in candidates[EMBEDDED:]]
