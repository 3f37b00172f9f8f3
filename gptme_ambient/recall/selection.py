"""Which candidates get a slot, and why the others do not."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

from ..index.corpus import Corpus
from ..index.reading import Hit, Scope
from ..index.sources.documents import Document
from ..language.terms import IDENTIFIER, terms_of
from ..memory.visibility import Filter
from ..project import Project
from .features import Features
from .latest_word import latest_on, main_identifier
from .model import Model
from .prompts import asks_to_go_on, has_subject
from .rankers import Candidate

_SAME_NOTE = 0.8
_SAME_TEMPLATE, _TEMPLATE_CHARS = 0.8, 8_000
# Below this probability, a note that keeps being shown is taken for one that matches anything.
_SURE = 0.5
# Most conversations on the same topic add nothing to the code, so one needs this probability to be given unasked.
_WHOLE_CONVERSATION = 0.6
_REPEATS_PROMPT, _FEWEST_REPEATED = 0.85, 12
_NO_ANSWER = (
    r"(?i)\b(?:i (?:do not|don['’]t|cannot|can['’]t|couldn['’]t|could not) (?:know|have|see|find|recall|remember|tell)"
    r"|i have no|no (?:record|memory|information|notes?|context) (?:of|about|on|from)|i['’]m not sure)\b"
)


class Request(NamedTuple):
    """How much to recall, and what to leave out."""

    results: int
    tokens: int
    scope: Scope = Scope()
    excluded_paths: frozenset[str] = frozenset()
    """These are spelled as in results."""
    known_text: str = ""
    """What the model has been given already."""
    is_overexposed: Callable[[str, str], bool] = lambda path, query: False
    is_unasked: bool = False
    """Whether it is for a session, which gets only the one best conversation."""


def request_of(project: Project) -> Request:
    """Make the request that the settings ask for."""
    settings, days = project.settings, project.settings.max_age_days
    since = date.fromordinal(max(1, project.today.toordinal() - days)) if days else None
    return Request(settings.max_results, settings.max_tokens, Scope(since=since))


class Verdict(NamedTuple):
    candidate: Candidate
    path: str
    reason: str
    document: Document | None = None
    """This is the part that may be quoted, if it has a slot."""
    is_duplicate: bool = False


class Selector:
    def __init__(self, corpus: Corpus, allowed: Filter, model: Model, floor: float | None, request: Request) -> None:
        self._corpus, self._allowed, self._model, self._floor, self._request = corpus, allowed, model, floor, request

    def select(self, candidates: Sequence[Candidate], prompt: str) -> list[Verdict]:
        """Judge the candidates, which come best first. The verdicts that give a slot are returned first."""
        chosen: list[Verdict] = []
        refused: list[Verdict] = []
        asked = set(terms_of(prompt))
        runs = _runs_of_template(candidates, asked) if not self._request.scope.is_search else set()
        for candidate in candidates:
            verdict = self._judge(candidate, chosen, asked)
            if candidate.hit.key in runs:
                verdict = verdict._replace(document=None, reason="an earlier run of the same template")
            twin = next((other for other in chosen if _are_alike(candidate.hit, other.candidate.hit)), None)
            if twin and _is_correction(candidate, twin.candidate) and (part := self.quotable(candidate.hit, asked)[0]):
                reason = f"the newer of two near-copies, of which one has {twin.reason}"
                newer = Verdict(candidate, verdict.path, reason, part)
                chosen[chosen.index(twin)] = newer
                verdict, twin = twin, newer
            if twin:
                verdict = Verdict(verdict.candidate, verdict.path, f"nearly the same as {twin.path}", None, True)
            (chosen if verdict.document else refused).append(verdict)
        if chosen and not self._request.scope.is_search:
            chosen = self._with_latest_word(chosen, candidates, asked)
        results, taken = self._request.results, {verdict.candidate.hit.address for verdict in chosen}
        displaced = [verdict._replace(reason="every slot is taken", document=None) for verdict in chosen[results:]]
        return chosen[:results] + displaced + [v for v in refused if v.candidate.hit.address not in taken]

    def _judge(self, candidate: Candidate, chosen: list[Verdict], asked: set[str]) -> Verdict:
        request, path = self._request, self._corpus.path_of(candidate.hit)
        passes, reason = self._gate(candidate, sum(other.candidate.query is candidate.query for other in chosen))
        document = None
        if passes and len(chosen) == request.results:
            reason += "; every slot is taken"
        elif passes and candidate.score < _SURE and request.is_overexposed(path, candidate.query.text):
            reason = "a weak match that recent sessions were shown"
        elif passes:
            document, objection = self.quotable(candidate.hit, asked)
            reason = objection or reason
            if document and document.family and request.is_unasked:
                if any(other.document and other.document.family for other in chosen):
                    document, reason = None, "a session gets only one conversation"
                elif self._floor is None and candidate.score < _WHOLE_CONVERSATION:
                    document, reason = None, "a conversation that may be unrelated"
        return Verdict(candidate, path, reason, document)

    def _gate(self, candidate: Candidate, slot: int) -> tuple[bool, str]:
        if self._request.scope.is_search:
            return True, "a search shows weak matches too"
        if self._floor is not None:
            cosine = candidate.features.similarity
            return cosine >= self._floor, f"similarity {cosine:.2f}, against min_similarity {self._floor:g}"
        bar = self._model.bars[min(slot, len(self._model.bars) - 1)]
        return candidate.score >= bar, f"probability {candidate.score:.2f}, against a threshold of {bar:.2f}"

    def quotable(self, hit: Hit, asked: set[str]) -> tuple[Document | None, str]:
        """Return the part of a document that may be quoted, or else the reason why none may."""
        request = self._request
        if self._corpus.path_of(hit) in request.excluded_paths:
            return None, "left out of this recall"
        if hit.document.has_expired(self._corpus.project.today):
            return None, f"it expired after {hit.document.valid_until}"
        document = self._allowed.visible_hit(self._corpus, hit)
        if document is None:
            return None, "forgotten, gone, or from this very conversation"
        lines = (line for passage in document.passages for line in passage.text.split("\n"))
        if request.known_text and all(line in request.known_text for line in lines):
            return None, "already in the conversation"
        objection = "" if request.scope.is_search else self._adds_nothing(hit, document, asked)
        return None if objection else document, objection

    def _adds_nothing(self, hit: Hit, document: Document, asked: set[str]) -> str:
        """Say why a document would tell the agent nothing new, if it would not."""
        if document.family:
            return self._conversation_adds_nothing(document, asked)
        beyond_title = set(terms_of("\n".join(document.texts("")), hit.language)) - set(hit.terms[0])
        if asked and not beyond_title and self._corpus.source_of(hit).short_name(hit.id):
            return "it only repeats its title"
        own = set(hit.terms[2])
        if len(own) >= _FEWEST_REPEATED and len(own & asked) >= _REPEATS_PROMPT * len(own):
            return "it only repeats the prompt"
        return ""

    def _conversation_adds_nothing(self, conversation: Document, asked: set[str]) -> str:
        requests, topics = [request[:4000] for request in conversation.texts("request")], self._model.topic
        is_chore = not any(has_subject(request, self._corpus.project, topics) for request in requests)
        # A conversation that opened with "continue" has no subject either, but counts if it edited files.
        if is_chore and not (conversation.files and any(map(asks_to_go_on, requests))):
            return "a conversation that only did a chore"
        known, answer = asked | topics.everyday, "\n".join(conversation.texts("outcome"))
        is_same_question = all(len(terms - known) <= len(terms) // 5 for terms in map(set, map(terms_of, requests)))
        is_unanswered = len(set(terms_of(answer)) - known) < 2 or re.search(_NO_ANSWER, answer[:300])
        if is_same_question and is_unanswered and not conversation.files:
            return "a conversation that only asked the same"
        return ""

    def _with_latest_word(self, chosen: list[Verdict], ranked: Sequence[Candidate], asked: set[str]) -> list[Verdict]:
        best = chosen[0].candidate
        mark = main_identifier(best.query, [verdict.candidate.hit for verdict in chosen], self._corpus.index)
        if not mark:
            return chosen
        latest = []
        for hit, weights in latest_on(mark, self._corpus.index, self._request.scope):
            if document := self.quotable(hit, asked)[0]:
                unranked = best._replace(hit=hit, features=Features(), score=0.0, is_boosted=False)
                candidate = next((c for c in ranked if c.hit.address == hit.address), unranked)
                candidate = candidate._replace(weights={**candidate.weights, **weights})
                reason = f"the newest note on {mark.lstrip(IDENTIFIER)}"
                latest.append(Verdict(candidate, self._corpus.path_of(hit), reason, document))
        others = [verdict for verdict in chosen if all(verdict.path != newer.path for newer in latest)]
        # The best match keeps the first slot if there are enough.
        kept = others[:1] if others[:1] == chosen[:1] and len(latest) < self._request.results else []
        return [*kept, *latest, *others[len(kept) :]]


def _runs_of_template(candidates: Sequence[Candidate], asked: set[str]) -> set[str]:
    """Find the conversations that opened with this prompt, if there are several. A single one is an earlier try."""
    runs = {}
    for hit in (candidate.hit for candidate in candidates):
        terms = set(terms_of("".join(hit.document.texts("request")[:1])[:_TEMPLATE_CHARS]))
        if terms and len(terms & asked) >= _SAME_TEMPLATE * len(terms | asked):
            runs[hit.key] = frozenset(hit.document.texts("outcome"))
    # Runs that all ended in the same words asked one question, and its answer holds.
    return set(runs) if len(set(runs.values())) > 1 else set()


def _are_alike(one: Hit, other: Hit) -> bool:
    first, second = set(one.terms[2]), set(other.terms[2])
    turns = [{passage.turn for passage in hit.document.passages} - {""} for hit in (one, other)]
    is_copy = len(first & second) >= _SAME_NOTE * len(first | second) > 0
    return is_copy or one.key == other.key or bool(turns[0] & turns[1])


def _is_correction(candidate: Candidate, twin: Candidate) -> bool:
    """Of two near-copies the newer wins, unless the query names the older one's time or its words."""
    if candidate.hit.key == twin.hit.key and candidate.hit.day == twin.hit.day:
        return False
    mine, theirs = candidate.features, twin.features
    return candidate.hit.time > twin.hit.time and mine.dated >= theirs.dated and mine.shared >= 0.8 * theirs.shared
