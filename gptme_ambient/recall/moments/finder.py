"""Looking up what earlier conversations have to say about one moment."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ...history.asker import Asker
from ...index.corpus import Corpus
from ...index.reading import Hit, Scope
from ...language.terms import terms_of
from ...sources.history import recap_in
from ...sources.history_documents import finding_in, finding_tag, recap_tag
from ...text.tokens import count_tokens
from ..block import Excerpt
from ..forgetting import Filter
from .choosing import Fingerprint, choose, fingerprint, first_wording
from .cue import Cue
from .features import Candidate, Rarity, candidates_for, scope_of
from .model import load_finding_model
from .rendering import finding_excerpt, recap_excerpt, render_findings

_RECAPS_READ = 10
# The share of a finding's terms that a text must hold to have told it.
_HELD = 0.8


class Found(NamedTuple):
    excerpts: tuple[Excerpt, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    """Those of the excerpts that are findings."""
    recurring: str = ""
    """The first wording of the last of them, if two conversations have arrived at it."""

    @property
    def block(self) -> str:
        return render_findings(self.excerpts)

    @property
    def strength(self) -> float:
        return max((candidate.log_odds for candidate in self.candidates), default=-math.inf)

    @property
    def fingerprints(self) -> list[Fingerprint]:
        return [fingerprint(candidate.terms) for candidate in self.candidates]


class FindingFinder:
    def __init__(self, history: Corpus, allowed: Filter) -> None:
        self._history, self._allowed = history, allowed

    @property
    def _asker(self) -> Asker:
        return self._allowed.asker

    def find(self, cue: Cue, tokens: int, given: Sequence[Fingerprint] = (), known: Sequence[str] = ()) -> Found:
        """At most `tokens` in all. The conversation has had the findings `given`, and holds the texts `known`."""
        if not self._history.sources or tokens <= 0:
            return Found()
        recap = self._recap(cue.branch, known) if cue.moment == "opening" and cue.branch else None
        found = Found((recap,)) if recap and count_tokens(render_findings([recap])) <= tokens else Found()
        texts = [*known, *(excerpt.excerpt for excerpt in found.excerpts)]
        is_new = partial(self._is_new, known=texts)
        candidates = self.candidates(cue)
        for candidate in choose(cue, candidates, load_finding_model(), given, is_new, is_speaking=bool(recap)):
            excerpt = finding_excerpt(self._history, candidate.hit, candidate.finding)
            longer = Found(
                (*found.excerpts, excerpt), (*found.candidates, candidate), first_wording(candidate, candidates)
            )
            found = longer if count_tokens(longer.block) <= tokens else found
        return found

    def candidates(self, cue: Cue) -> list[Candidate]:
        scope = scope_of(cue, self._asker, self._history.project.settings.max_age_days)
        return candidates_for(cue, Rarity(self._history.index), scope)

    def again(self, ids: Sequence[str], branch: str) -> Found:
        """What was given earlier under these ids, as far as it may still be given."""
        excerpts = (self.by_id(id) if ":" in id else self._recap(branch, (), id) for id in ids if self._history.sources)
        return Found(tuple(filter(None, excerpts)))

    def by_id(self, id: str) -> Excerpt | None:
        hit = next((hit for hit in self._history.index.tagged(finding_tag(id), 3) if self._is_allowed(hit)), None)
        return finding_excerpt(self._history, hit, finding_in(hit.document)) if hit else None

    def _recap(self, branch: str, known: Sequence[str], wanted: str = "") -> Excerpt | None:
        """Where the last conversation on a branch left off, unless one of the known texts is from that conversation."""
        for hit in self._history.index.tagged(recap_tag(branch), _RECAPS_READ, Scope(before=self._asker.until)):
            if self._allowed.left_of_hit(self._history, hit):
                recap, name = recap_in(hit.document), self._history.source_of(hit).short_name(hit.id)
                lines = recap.reply.split("\n")
                told = (line for line in lines if not self._allowed.tells_forgotten_fact(line, recap.time, name))
                excerpt = recap_excerpt(self._history, hit, recap, "\n".join(told))
                if excerpt.id == wanted or not wanted:
                    return None if any(f"show {excerpt.id}`" in text for text in known) else excerpt
        return None

    def _is_allowed(self, hit: Hit) -> bool:
        is_forgotten = self._allowed.is_part_forgotten(finding_in(hit.document).id)
        return not is_forgotten and self._allowed.left_of_hit(self._history, hit) is not None

    def _is_new(self, candidate: Candidate, known: Sequence[str]) -> bool:
        if not self._is_allowed(candidate.hit) or self._asker.holds(candidate.finding.text):
            return False
        own = set(terms_of(candidate.finding.text, candidate.hit.language))
        lines = (line for text in known for line in text.split("\n") if len(line) >= len(own))
        return all(len(own.intersection(terms_of(line, candidate.hit.language))) < _HELD * len(own) for line in lines)
