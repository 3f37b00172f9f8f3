"""What got past an error before: in an earlier conversation, a memory or a note."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from ..errors import Fault
from ..history.error_lines import error_of
from ..history.outcomes import outcome_of
from ..history.remedies import Failure, best_remedy
from ..history.signatures import is_part_of, quoted_at, sign
from ..index.corpus import Corpus
from ..index.reading import Hit, Scope
from ..language.terms import IDENTIFIER, terms_of
from ..sources.failures import REMEDIED, error_tag, failure_in
from ..text.cleaning import clean
from ..text.echo import REMEDY_CAUTION, REMEDY_HEADING
from ..text.quoting import counted, defuse, one_line
from ..text.tokens import count_tokens
from .block import Excerpt, render_excerpt
from .forgetting import Filter

REMEDY_TOKENS = 200

_FAILURES_READ = 100
_NOTES_READ = 8
_MOST_SEARCHED = 1000
_OUTPUT_CHARS = 20_000


class Error(NamedTuple):
    """A failed command, redacted."""

    command: str
    statement: str
    signature: str
    """Empty where there is nothing to look up, as for an ordinary failing test."""
    is_by_hand: bool = False
    """Whether someone typed it, and so may have given only a part."""


class Advice(NamedTuple):
    """A remedy as the model reads it."""

    block: str = ""
    excerpts: tuple[Excerpt, ...] = ()
    faults: tuple[Fault, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return {"block": self.block, "memories": [excerpt.as_json() for excerpt in self.excerpts]}


class Occurrence(NamedTuple):
    hit: Hit
    failure: Failure


def error_in(command: str, output: str, status: int | None = 1) -> Error:
    statement = outcome_of(command, output, status).error
    command = clean(command[:_OUTPUT_CHARS]) if statement else ""
    return Error(command, statement, sign(command, statement) if statement else "")


def typed_error(command: str, text: str) -> Error:
    """What a person gives as an error is taken for one, however it reads."""
    command, statement = clean(command[:_OUTPUT_CHARS]), error_of(text) or clean(text[-_OUTPUT_CHARS:]).strip()[-300:]
    return Error(command, statement, sign(command, statement), is_by_hand=True)


class RemedyFinder:
    def __init__(self, documents: Corpus, history: Corpus, allowed: Filter) -> None:
        self._documents, self._history, self._allowed = documents, history, allowed

    def advise(self, error: Error) -> Advice:
        """A memory that quotes the error was kept for this moment, so it comes first. Other notes come last."""
        advice = self._from_notes(error, "first") or self._from_conversations(error) or self._from_notes(error, "last")
        return (advice or Advice())._replace(faults=(*self._documents.faults, *self._history.faults))

    def occurrences(self, tag: str, limit: int) -> list[Occurrence]:
        """The failures with a tag, newest first. One that forks have copied counts once."""
        found: dict[tuple[str, str, str], Occurrence] = {}
        for hit in self._history.index.tagged(tag, limit) if self._history.sources else ():
            if self._allowed.left_of_hit(self._history, hit):
                failure = failure_in(hit.document)
                key = failure.turn or hit.id, failure.command, failure.signature
                if not self._is_forgotten(failure) and (key not in found or failure.remedy):
                    found[key] = Occurrence(hit, failure)
        return list(found.values())

    def notes_quoting(self, error: str, when: str) -> Iterator[Hit]:
        """Among the sources that give remedies `when`, the newest first."""
        corpus = self._documents
        if keys := [source.key for source in corpus.sources if source.gives_remedies == when]:
            terms = {term for term in terms_of(error, "english") if term[0] != IDENTIFIER and not term.isdigit()}
            for hit in sorted(corpus.index.shortlist(terms, _NOTES_READ, Scope(keys)), key=lambda hit: -hit.time):
                # Some of its terms are those of its paths, which a note may not share.
                is_likely = len(terms.intersection(hit.terms[2])) >= min(3, len(terms) / 2)
                if is_likely and quoted_at(_text(hit), error) is not None and self._allowed.left_of_hit(corpus, hit):
                    yield hit

    def _is_forgotten(self, failure: Failure) -> bool:
        """Whether a memory that told this remedy, or quoted this error, has been forgotten since."""
        memories = self._allowed.memories_forgotten_after(failure.time)
        if not (memories and failure.remedy):
            return False
        told = f"{failure.error} {failure.command} {' '.join(failure.remedy.parts)}".replace("\n", " ")
        return self._allowed.tells_forgotten_fact(told, failure.time) or any(
            quoted_at(text, failure.error) is not None or any(part in text for part in failure.remedy.parts)
            for text in memories
        )

    def _from_conversations(self, error: Error) -> Advice | None:
        met = self.occurrences(error_tag(error.signature), _FAILURES_READ)
        if error.is_by_hand and not any(one.failure.remedy for one in met):
            remedied = (one.failure for one in self.occurrences(REMEDIED, _MOST_SEARCHED))
            if whole := next((failure for failure in remedied if is_part_of(error.statement, failure.error, 1)), None):
                met = self.occurrences(error_tag(whole.signature), _FAILURES_READ)
        failure = best_remedy(error.command, [one.failure for one in met])
        if not (failure and failure.remedy):
            return None
        hit = next(one.hit for one in met if one.failure is failure)
        source, fixed = self._history.source_of(hit), [one for one in met if one.failure.remedy]
        last = date.fromtimestamp(max(one.failure.time for one in fixed))
        frame = Excerpt(
            source.path(hit.id), "Fixed before", source.kind, hit.day, 1.0, "", id=source.short_name(hit.id)
        )
        for chars in (240, 160, 100, 60, 30):
            lines = [
                f"Error: {one_line(failure.error, chars * 2 // 3)}",
                f"What worked: {one_line(failure.remedy.in_words(), chars)}",
                f"Met in {counted(conversations_in(met), 'conversation')} and fixed in {conversations_in(fixed)}, "
                f"last on {last}.",
            ]
            if advice := _within_budget(frame._replace(excerpt="\n".join(lines))):
                return advice
        return None

    def _from_notes(self, error: Error, when: str) -> Advice | None:
        """From the line that quotes the error on, since what helped is told there or after."""
        hit = next(self.notes_quoting(error.statement, when), None)
        if hit is None:
            return None
        source, text = self._documents.source_of(hit), _text(hit)
        name = source.short_name(hit.id)
        if when == "first" and re.fullmatch(r"[\w-]+\.md", hit.id):  # A memory's path can take half the tokens.
            name = os.path.splitext(hit.id)[0]
        start = text.rfind("\n", 0, quoted_at(text, error.statement)) + 1
        onwards = re.split(r"\n#{1,2} ", text[start if len(text) - start > len(error.statement) + 40 else 0 :])[0]
        title = one_line(hit.document.title, 40)
        frame = Excerpt(self._documents.path_of(hit), title, source.kind, hit.day, 1.0, "", id=name)
        for chars in range(600, 0, -40):
            shown = onwards if len(onwards) <= chars else re.sub(r"\s+\S{0,40}$", "", onwards[:chars]) + "…"
            if advice := _within_budget(frame._replace(excerpt=defuse(shown).strip())):
                return advice
        return None


def conversations_in(occurrences: list[Occurrence]) -> int:
    """A conversation and its forks count as one."""
    return len({one.hit.document.family for one in occurrences})


def _text(hit: Hit) -> str:
    return "\n\n".join(passage.text for passage in hit.document.passages)


def _within_budget(excerpt: Excerpt) -> Advice | None:
    block = "\n\n".join([REMEDY_HEADING, render_excerpt(excerpt), REMEDY_CAUTION])
    return Advice(block, (excerpt,)) if count_tokens(block) <= REMEDY_TOKENS else None
