"""From a plan to a block: rank, select, and fit the budget."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

from ..errors import Fault
from ..index.corpus import Corpus
from ..index.reading import Hit
from ..index.sources.conversations import CONVERSATION
from ..language.terms import terms_of
from ..memory.visibility import Filter
from ..text.items import Item, memory_origin
from ..text.prose import without_markup
from ..text.quoting import one_line
from ..text.tokens import count_tokens
from .block import Excerpt, render_block, render_excerpt
from .excerpts import cut_document
from .features import SHORTLIST, Features
from .model import Model
from .outcomes import cut_conversation
from .prompts import CURRENT_WORK, Attempt, Plan
from .query import CLEAR_TOPIC, Query, make_query, names_a_note
from .rankers import Candidate, Ranker
from .selection import Request, Selector, Verdict
from .subscriptions import is_subscribed, read_topics

_DEEP_SHORTLIST = 200
_SHORTEST_EXCERPT, _LONGEST_EXCERPT = 20, 400
_SUBSCRIPTION_LIFT = math.log(2)
_NEWEST_LOOKED_AT = 40


class Recalled(NamedTuple):
    block: str = ""
    excerpts: tuple[Excerpt, ...] = ()
    origin: str = ""
    """Where the queries came from."""
    queries: tuple[Query, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    """The verdicts on documents that are shown come first, in the order of the excerpts."""
    faults: tuple[Fault, ...] = ()
    has_topic: bool = False
    """Whether the prompt asked about something of its own."""

    @property
    def is_from_prompt(self) -> bool:
        return bool(self.queries) and self.origin != CURRENT_WORK

    def as_items(self) -> Iterator[Item]:
        for excerpt, verdict in zip(self.excerpts, self.verdicts, strict=False):
            id, candidate = excerpt.id or excerpt.path, verdict.candidate
            details = {name: excerpt.as_json()[name] for name in ("path", "title", "source", "similarity", "boosted")}
            details["features"] = {name: round(value, 3) for name, value in candidate.features._asdict().items()}
            details["probability"] = round(candidate.score, 3)
            origin = memory_origin(excerpt.path) if excerpt.source == "memory" else id
            yield Item("notes", id, excerpt.date, render_excerpt(excerpt), candidate.score, origin, (id,), details)

    def as_json(self) -> dict[str, Any]:
        return {"block": self.block, "memories": [excerpt.as_json() for excerpt in self.excerpts]}


class _Outcome(NamedTuple):
    origin: str
    queries: list[Query]
    verdicts: list[Verdict]


class Recaller:
    def __init__(self, corpus: Corpus, allowed: Filter, model: Model, ranker: Ranker) -> None:
        self.corpus, self.index, self.model, self.ranker = corpus, corpus.index, model, ranker
        self._project, self._allowed = corpus.project, allowed

    def recall(self, plan: Plan, request: Request) -> Recalled:
        self.index = self.corpus.index.for_search() if request.scope.is_search else self.corpus.index
        outcomes: list[_Outcome] = []
        for attempt in plan.attempts:
            own = request._replace(
                excluded_paths=request.excluded_paths | set(map(self._project.shown, attempt.excluded_paths))
            )
            outcome = self._attempt(attempt, plan.prompt, own, max(SHORTLIST, 2 * request.results))
            outcomes.append(outcome._replace(verdicts=self._by_date(attempt, request) + outcome.verdicts))
            if not plan.is_pooled and any(verdict.document for verdict in outcomes[-1].verdicts):
                break
        found = [outcome for outcome in outcomes if any(verdict.document for verdict in outcome.verdicts)]
        reported = found or outcomes[:1]
        # Attempts that are pooled take turns.
        verdicts = [v for row in zip_longest(*(outcome.verdicts for outcome in reported)) for v in row if v]
        chosen: dict[str, Verdict] = {}
        for verdict in verdicts:
            if verdict.document:
                chosen.setdefault(verdict.path, verdict)
        shown = self._fit(list(chosen.values())[: request.results], request)
        excerpts, unfit = tuple(excerpt for _, excerpt in shown), "; no new excerpt fits max_tokens"
        rest = [
            verdict._replace(document=None, reason=verdict.reason + unfit if verdict.document else verdict.reason)
            for verdict in verdicts
            if not any(verdict is other for other, _ in shown)
        ]
        return Recalled(
            render_block(excerpts),
            excerpts,
            reported[0].origin if reported else "",
            tuple(query for outcome in reported for query in outcome.queries),
            (*(verdict for verdict, _ in shown), *rest),
            (*self.corpus.faults, *self.ranker.faults),
            plan.has_topic or any(outcome.origin != CURRENT_WORK for outcome in found),
        )

    def _attempt(self, attempt: Attempt, prompt: str, request: Request, depth: int) -> _Outcome:
        floor, today = self._project.settings.min_similarity, self._project.today
        selector = Selector(
            self.corpus, self._allowed, self.model, self.ranker.floor if floor is None else floor, request
        )
        is_search = request.scope.is_search
        queries = [
            make_query(text, today, self.index, self.model.topic, is_search=is_search) for text in attempt.queries
        ]
        if attempt.is_doubtful:
            queries = [q._replace(topic=CLEAR_TOPIC) for q in queries if names_a_note(q, self.corpus, request.scope)]
            if not queries:
                return _Outcome("", [], [])
        rankings = [self._ranked(query, request, depth) for query in queries if query.counts]
        # Each query's best comes before any second best, so that the top of the queue is not crowded out.
        candidates = [candidate for row in zip_longest(*rankings) for candidate in row if candidate]
        verdicts = selector.select(candidates, prompt)
        is_crowded = sum(verdict.is_duplicate for verdict in verdicts) > SHORTLIST // 2 * max(1, len(queries))
        if is_crowded and depth < _DEEP_SHORTLIST and sum(bool(v.document) for v in verdicts) < request.results:
            return self._attempt(attempt, prompt, request, _DEEP_SHORTLIST)
        return _Outcome(attempt.origin, queries, verdicts)

    def _ranked(self, query: Query, request: Request, depth: int) -> list[Candidate]:
        ranked = self.ranker.rank(self.index, query, request.scope, depth + min(len(request.excluded_paths), depth))
        candidates = [
            c.lifted(_SUBSCRIPTION_LIFT)._replace(is_boosted=True) if is_subscribed(c, self._subscriptions) else c
            for c in ranked
            if c.hit.id != self._allowed.current.key and self.corpus.path_of(c.hit) not in request.excluded_paths
        ]
        best = max((candidate.features.shared for candidate in candidates), default=0.0)

        def order(candidate: Candidate) -> tuple[float | str, ...]:
            features, hit = candidate.features, candidate.hit
            # Among those that match about as well, the period that the query names decides.
            dated = features.dated if features.shared >= 0.8 * best else 0
            # A search also finds very weak matches, which the cosine orders better than the probability does.
            score = candidate.score + features.similarity if request.scope.is_search else candidate.score
            return -dated, -round(score, 9), -round(features.similarity, 9), -hit.time, hit.address

        return sorted(candidates, key=order)

    @cached_property
    def _subscriptions(self) -> list[set[str]]:
        return [terms for topic in read_topics(self._project) if (terms := set(terms_of(topic)))]

    def _by_date(self, attempt: Attempt, request: Request) -> list[Verdict]:
        """Find the newest documents of a period, or the one that says where the work was left."""
        scope, selector = request.scope, Selector(self.corpus, self._allowed, self.model, None, request)
        if attempt.period:
            first, last = attempt.period
            scope = scope._replace(since=max(first, scope.since or first), until=min(last, scope.until or last))
            # A day's conversations and journal say best what happened on it, so they come first.
            groups: list[tuple[str, ...]] = [()] if scope.is_search else [(CONVERSATION,), ("journal",), ()]
        else:
            groups = [(kind,) for kind in attempt.latest]
            scope = scope._replace(until=self._project.today)
        verdicts: dict[str, Verdict] = {}
        for kinds in groups:
            keys = [source.key for source in self.corpus.sources if not kinds or source.kind in kinds]
            keys = [key for key in keys if scope.source_keys is None or key in scope.source_keys]
            wanted = request.results if attempt.period else 1
            hits = self.index.newest([], _NEWEST_LOOKED_AT + wanted, scope._replace(source_keys=keys)) if keys else []
            if not attempt.period:
                # A conversation that was only a side question counts as the latest work only if there is no other.
                hits.sort(key=lambda hit: bool(hit.document.data.get("is_side_question")))
            for hit in hits:
                path = self.corpus.path_of(hit)
                if len(verdicts) < wanted and path not in verdicts and (document := selector.quotable(hit, set())[0]):
                    verdicts[path] = Verdict(_unranked(hit), path, "one of the newest in that period", document)
        return list(verdicts.values())

    def _fit(self, chosen: list[Verdict], request: Request) -> list[tuple[Verdict, Excerpt]]:
        """Divide the tokens among the documents, and drop the last ones if there are too few for all."""
        frames = [self._frame(verdict) for verdict in chosen]
        while frames and _room(frames, request) < _SHORTEST_EXCERPT * len(frames):
            frames.pop()
        shown: list[tuple[Verdict, Excerpt]] = []
        for position, (verdict, frame) in enumerate(zip(chosen, frames, strict=False)):
            excerpts, waiting = [excerpt for _, excerpt in shown], frames[position:]
            # Tokens that one excerpt does not use go to the next, and the best match gets a little more.
            tokens = min(int(_room(excerpts + waiting, request) * 1.2 / (len(waiting) + 0.2)), _LONGEST_EXCERPT)
            excerpt = _cut(verdict, frame, tokens, request)
            if count_tokens(render_block([*excerpts, excerpt])) >= request.tokens:  # Its heading used up the margin.
                excerpt = _cut(verdict, frame, tokens - count_tokens(excerpt.heading[:100]) - 8, request)
            is_new = excerpt.excerpt and not any(_repeats(excerpt, other) for other in excerpts)
            if is_new and count_tokens(render_block([*excerpts, excerpt])) < request.tokens:
                shown.append((verdict, excerpt))
        return shown

    def _frame(self, verdict: Verdict) -> Excerpt:
        """Make an excerpt with every field but its text."""
        candidate, hit = verdict.candidate, verdict.candidate.hit
        source, document = self.corpus.source_of(hit), verdict.document or hit.document
        title = one_line(without_markup(document.title) if document.family else document.title, 200)
        similarity = candidate.features.similarity
        frame = Excerpt(verdict.path, title, source.kind, hit.day, similarity, "", candidate.is_boosted)
        return frame._replace(id=source.short_name(hit.id), **source.details(hit.id, document)._asdict())


def _repeats(excerpt: Excerpt, other: Excerpt) -> bool:
    """Two conversations can end in the same words, such as "Done", and then only their titles tell them apart."""
    return excerpt.excerpt == other.excerpt and (excerpt.source != CONVERSATION or excerpt.title == other.title)


def _unranked(hit: Hit) -> Candidate:
    return Candidate(hit, Query("", [], Counter(), Counter(), [], 0.0, frozenset()), {}, Features(), 0.0)


def _cut(verdict: Verdict, frame: Excerpt, tokens: int, request: Request) -> Excerpt:
    candidate, document = verdict.candidate, verdict.document
    assert document
    weights, language = candidate.weights, candidate.hit.language
    if document.family:
        text = cut_conversation(document, weights, tokens, language, is_search=request.scope.is_search)
        return frame._replace(excerpt=text)
    cutting = cut_document(document, weights, tokens, language)
    return frame._replace(excerpt=cutting.text, heading=cutting.heading)


def _room(excerpts: Sequence[Excerpt], request: Request) -> int:
    # The margin covers counts that do not quite add up across the joins.
    return request.tokens - count_tokens(render_block(excerpts)) - 4 * len(excerpts)
