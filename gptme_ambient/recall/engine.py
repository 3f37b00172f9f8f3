"""From queries to a block: rank, gate, drop duplicates, and fit the budget."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ..errors import AmbientError, UnreadableError
from ..text.quoting import one_line
from ..text.tokens import count_tokens
from .block import Memory, render_block
from .excerpts import best_excerpt
from .gate import admit
from .library import Library
from .query import CURRENT_WORK, Attempt
from .ranking import SHORTLIST, Candidate, Query
from .subscriptions import boost, read_topics
from .survey import source_of

_DEEP_SHORTLIST = 200
_SAME_NOTE = 0.8
_SHORTEST_EXCERPT, _LONGEST_EXCERPT = 20, 400
_EMBEDDED, _EMBEDDED_TOKENS, _OPENING_CHARS = 10, 130, 900
_MEANING_SCORE = 2.0


class Recalled(NamedTuple):
    block: str = ""
    memories: tuple[Memory, ...] = ()
    origin: str = ""
    """Where the queries came from."""
    queries: tuple[Query, ...] = ()
    candidates: tuple[Candidate, ...] = ()

    @property
    def is_from_prompt(self) -> bool:
        return bool(self.queries) and self.origin != CURRENT_WORK

    def as_json(self) -> dict[str, Any]:
        return {"block": self.block, "memories": [memory.as_json() for memory in self.memories]}


class Request(NamedTuple):
    """How much to recall, and what to leave out."""

    results: int
    tokens: int
    gated: bool = True
    excluded_paths: frozenset[str] = frozenset()
    known_text: str = ""
    """What the model has been given already."""
    is_overexposed: Callable[[str, str], bool] = lambda path, query: False
    deadline: float | None = None


class Engine:
    def __init__(self, library: Library) -> None:
        self.library, self.project = library, library.project
        self._uses_embeddings = self.project.settings.semantic and self.project.settings.ranker != "sklearn"

    def recall(self, attempts: Iterable[Attempt], request: Request) -> Recalled:
        recalled = Recalled()
        for attempt in attempts if self.library.sources and request.results else ():
            excluded = request.excluded_paths | attempt.excluded_paths
            found = self._attempt(attempt, request._replace(excluded_paths=excluded), SHORTLIST)
            if found.memories:
                return found
            recalled = recalled if recalled.origin else found
        return recalled

    def path_of(self, candidate: Candidate) -> str:
        source, name = source_of(candidate.note.key, self.library.sources)
        return source.path(name)

    def _attempt(self, attempt: Attempt, request: Request, depth: int) -> Recalled:
        queries = [Query(text, self.project.today) for text in attempt.queries]
        considered: list[Candidate] = []
        admitted: list[Candidate] = []
        for query in queries:
            candidates = self._ranked(query, request, max(depth, 2 * request.results))
            considered += candidates
            admitted += self._admitted(candidates, request)
        chosen, duplicates = self._choose(sorted(admitted, key=lambda c: -c.score), request)
        if len(chosen) < request.results and depth == SHORTLIST and duplicates > SHORTLIST // 2:
            return self._attempt(attempt, request, _DEEP_SHORTLIST)  # copies crowded out the rest
        memories = self._fit(chosen, request)
        return Recalled(render_block(memories), tuple(memories), attempt.origin, tuple(queries), tuple(considered))

    def _ranked(self, query: Query, request: Request, depth: int) -> list[Candidate]:
        known = self.library.rank(query, depth + min(len(request.excluded_paths), _DEEP_SHORTLIST))
        candidates = [c for c in known if self.path_of(c) not in request.excluded_paths]
        if self._uses_embeddings and candidates:
            candidates = self._with_meaning(query, candidates, request.deadline)
        boost(candidates, self._topics)
        return sorted(candidates, key=lambda candidate: -candidate.score)

    @cached_property
    def _topics(self) -> list[str]:
        try:
            return read_topics(self.project)
        except (AmbientError, OSError) as error:
            self.library.notice(f"subscriptions are not applied: {error}")
            return []

    def _with_meaning(self, query: Query, candidates: list[Candidate], deadline: float | None) -> list[Candidate]:
        from ..background import Job
        from .semantic import Embedder

        best = candidates[:_EMBEDDED]

        def embed() -> list[float]:
            embedder = Embedder(self.project, download=deadline is None)
            texts = []
            for candidate in best:
                body = self._body(candidate)
                parts = (best_excerpt(body, query.weights, _EMBEDDED_TOKENS), body[:_OPENING_CHARS])
                texts += [f"{candidate.note.title}. {part}" for part in parts]
            return embedder.similarities(query.text, texts)

        try:
            # Some time is kept back, to answer without them.
            meanings = Job(embed).result(deadline and deadline - 0.15 * self.project.settings.deadline)
        except AmbientError as error:
            self._uses_embeddings = False
            self.library.notice(f"answered without embeddings: {error}")
            return candidates
        for candidate, meaning, gist in zip(best, meanings[::2], meanings[1::2], strict=True):
            candidate.meaning, candidate.gist = meaning, gist
            candidate.score += _MEANING_SCORE * (max(0.0, meaning) + max(0.0, gist))
        return candidates

    def _admitted(self, candidates: list[Candidate], request: Request) -> list[Candidate]:
        if not request.gated:
            return candidates
        floor = self.project.settings.min_similarity
        if self.project.settings.ranker == "sklearn":
            from .recipe import FLOOR

            return admit(candidates, 0, FLOOR if floor is None else floor)
        return admit(candidates, self.library.index.size, floor)

    def _body(self, candidate: Candidate) -> str:
        """Read from the file, so that nothing is shown which is no longer there."""
        source, name = source_of(candidate.note.key, self.library.sources)
        try:
            return source.body(name)
        except UnreadableError:
            return ""

    def _choose(self, admitted: list[Candidate], request: Request) -> tuple[dict[Candidate, str], int]:
        """The notes that get a slot, with their text, and how many were duplicates of those."""
        chosen: dict[Candidate, str] = {}
        duplicates = 0
        for candidate in admitted:
            path = self.project.shown(self.path_of(candidate))
            if len(chosen) == request.results:
                candidate.verdict += "; every slot is taken"
            elif twin := next((other for other in chosen if _are_alike(candidate, other)), None):
                candidate.verdict = f"nearly the same as {self.project.shown(self.path_of(twin))}"
                duplicates += 1
            elif candidate.is_weak and request.is_overexposed(path, candidate.query.text):
                candidate.verdict = "a weak match that recent sessions were shown"
            elif not (body := self._body(candidate).strip()):
                candidate.verdict = "the file is gone or has no text"
            elif request.known_text and all(line in request.known_text for line in body.split("\n")):
                candidate.verdict = "already in the conversation"
            else:
                chosen[candidate] = body
        return chosen, duplicates

    def _fit(self, chosen: dict[Candidate, str], request: Request) -> list[Memory]:
        """Share the tokens out, and leave the last notes out if they cannot all say something."""
        frames = list(map(self._frame, chosen))
        while frames and _room(frames, request) < _SHORTEST_EXCERPT * len(frames):
            frames.pop()
        memories: list[Memory] = []
        for position, (candidate, body) in enumerate(chosen.items()):
            waiting = frames[position:]
            if waiting:
                # What one excerpt leaves goes to the next, and the best match gets a little more.
                share = _room(memories + waiting, request) * 1.2 / (len(waiting) + 0.2)
                excerpt = best_excerpt(body, candidate.query.weights, min(int(share), _LONGEST_EXCERPT))
                if excerpt and all(excerpt != memory.excerpt for memory in memories):
                    memory = waiting[0]._replace(excerpt=excerpt)
                    if count_tokens(render_block([*memories, memory])) < request.tokens:
                        memories.append(memory)
                        candidate.is_shown = True
            if not candidate.is_shown:
                candidate.verdict += "; no new excerpt fits max_tokens"
        return memories

    def _frame(self, candidate: Candidate) -> Memory:
        note = candidate.note
        source, name = source_of(note.key, self.library.sources)
        path, title = self.project.shown(source.path(name)), one_line(note.title, 200)
        age, cautions = source.remarks(name, note.day)
        return Memory(path, title, source.kind, note.day, candidate.similarity, "", candidate.is_boosted, age, cautions)


def _room(memories: Sequence[Memory], request: Request) -> int:
    # The margin covers counts that do not quite add up across the joins.
    return request.tokens - count_tokens(render_block(memories)) - 4 * len(memories)


def _are_alike(one: Candidate, other: Candidate) -> bool:
    first, second = set(one.note.body), set(other.note.body)
    return one.note.key == other.note.key or len(first & second) >= _SAME_NOTE * len(first | second) > 0
