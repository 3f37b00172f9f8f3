"""The one filter on what may be given: by recall, as a remedy, by `show` and `review`, and after a compaction."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from ..errors import UnreadableError
from ..history.current import CurrentConversation
from ..history.forgotten import Forgotten, read_forgotten
from ..history.passages import passage_id, passages_of
from ..history.records import conversation_id, split_name
from ..history.stores import record_stores
from ..history.titles import title_of
from ..index.corpus import Corpus
from ..index.reading import Hit
from ..index.sources.documents import Document, Passage
from ..language.terms import terms_of
from ..language.topics import load_topics
from ..project import Project
from ..text.items import CUED_KINDS, Item
from .forgotten import forgotten_facts

# The shares of a fact's terms, and of those that are not everyday words, that a sentence must hold to state it.
_TERMS_TOLD, _OWN_TERMS_TOLD = 0.6, 0.66
# The conversation in which a fact was forgotten may last this long. After that, stating the fact makes it new.
_GOING_ON_SECONDS = 12 * 3600


class _Fact(NamedTuple):
    """A sentence of a memory that was forgotten or replaced, or a quote that was forgotten."""

    when: float
    terms: set[str]
    own_terms: set[str]


class Filter:
    """Leaves out what is forgotten, what is later than a given moment, and the current conversation's own history."""

    def __init__(self, project: Project, current: CurrentConversation | None = None) -> None:
        self._project, self.current = project, current or CurrentConversation()
        self._quotes: dict[str, list[_Fact]] = {}

    def visible_hit(self, corpus: Corpus, hit: Hit) -> Document | None:
        """Return the part of an indexed document that may be given. The index may lag behind its source."""
        source = corpus.source_of(hit)
        if hit.id == self.current.key or not source.exists(hit.id) or hit.document.has_expired(self._project.today):
            return None
        return self.visible_part(corpus.name_of(source, hit.id), hit.document)

    def visible_part(self, name: str, document: Document) -> Document | None:
        """Return the part of a document that may be given. `name` is what `forget` takes for it."""
        if self.is_forgotten(name) or (self.current.until is not None and document.time > self.current.until):
            return None
        if not document.family:
            source = document.data.get("learned_from")
            return None if source and self._forgotten.hides_lesson(*source) else document
        facts = self._facts_after(document.time) + self._quotes_forgotten_in(name)
        if self.current.may_belong_to(document.family) or _tells(document.title, facts):
            return None
        kept: list[Passage] = []
        is_told = False
        for passage in document.passages:
            if passage.role == "request":
                is_told = _tells(passage.text, facts)
            lines = [line for line in passage.text.split("\n") if not _tells(line, facts)]
            if lines and not is_told and passage.turn not in self._turns:
                kept.append(passage._replace(text="\n".join(lines)))
        if tuple(kept) == document.passages:
            return None if document.data.get("turn") in self._turns else document
        requests = [passage.text for passage in kept if passage.role == "request"]
        if not any(passage.role != "request" for passage in kept):
            return None
        if document.passages[0].turn in self._turns:  # The title and the files may be from the forgotten turns.
            document = document._replace(title=title_of(requests[0]) if requests else "", files=())
        return document._replace(passages=tuple(kept))

    def hides(self, item: Item) -> bool:
        """Whether an item that was given earlier has been forgotten since, or tells a memory that has."""
        is_gone = item.kind in CUED_KINDS and not os.path.exists(item.details["path"])
        may_tell = is_gone or item.details.get("source") in ("conversation", "memory")
        time = datetime.combine(item.date, datetime.min.time()).timestamp()
        return self._forgotten.hides(item) or (may_tell and self.tells_forgotten_fact(item.text, time, item.origin))

    def is_forgotten(self, name: str) -> bool:
        return name in self._forgotten

    def is_part_forgotten(self, id: str) -> bool:
        """Whether a quote or a remedy is forgotten, in whichever conversation."""
        return self._forgotten.has_part(id)

    def tells_forgotten_fact(self, text: str, time: float, conversation: str = "") -> bool:
        """Whether words that were said at that time tell a memory or a quote that has been forgotten since."""
        return _tells(text, self._facts_after(time) + self._quotes_forgotten_in(conversation))

    def memories_forgotten_after(self, time: float) -> list[str]:
        return [text for when, text in self._memories if time < when + _GOING_ON_SECONDS]

    def _facts_after(self, time: float) -> list[_Fact]:
        return [fact for fact in self._facts if time < fact.when + _GOING_ON_SECONDS]

    def _quotes_forgotten_in(self, conversation: str) -> list[_Fact]:
        """The list holds only their ids, so their words are read from the record."""
        if conversation not in self._quotes:
            ids = [id for whole, id in map(split_name, self._forgotten) if id and whole == conversation]
            facts: list[_Fact] = []
            for store in record_stores(self._project, None if ids else ()):
                for key in (key for key in store.survey() if conversation_id(key) == conversation):
                    with suppress(UnreadableError):  # Nothing of it can be given then.
                        for step in store.load(key).steps:
                            quotes = (passage for passage in passages_of(step) if passage_id(passage) in ids)
                            facts += (fact for passage in quotes for fact in _facts_in(passage, step.time))
            self._quotes[conversation] = facts
        return self._quotes[conversation]

    @cached_property
    def _forgotten(self) -> Forgotten:
        return read_forgotten(self._project)

    @cached_property
    def _turns(self) -> frozenset[str]:
        return self._forgotten.turns_of(self._forgotten)

    @cached_property
    def _memories(self) -> list[tuple[float, str]]:
        return forgotten_facts(self._project)

    @cached_property
    def _facts(self) -> list[_Fact]:
        return [fact for when, text in self._memories for fact in _facts_in(text, when)]


def fact_matcher(texts: Sequence[str]) -> Callable[[str], bool]:
    """Make a test of whether some words state one of these texts' sentences."""
    facts = [fact for text in texts for fact in _facts_in(text, 0.0)]
    return lambda words: _tells(words, facts)


def _facts_in(text: str, when: float) -> list[_Fact]:
    return [
        _Fact(when, terms, terms - load_topics().everyday)
        for line in re.split(r"\n|(?<=[.!?]) ", text)[:50]
        if len(terms := set(terms_of(re.sub(r"^\W*(?:Why|How to apply):| \(\d{4}-\d\d-\d\d\)", "", line)))) > 1
    ]


def _tells(text: str, facts: Sequence[_Fact]) -> bool:
    if not facts:
        return False
    parts = re.split(r"\n|(?<=[.!?]) ", text)
    sentences = [set(terms_of(part)) for part in parts if not part.endswith("?") or "remember" in part.lower()]
    # One sentence of the memory may be spread over two in a row.
    spans = [one | other for one, other in zip(sentences, [*sentences[1:], set()], strict=False)]
    return any(
        len(fact.terms & span) >= max(2, _TERMS_TOLD * len(fact.terms))
        and len(fact.own_terms & span) >= _OWN_TERMS_TOLD * len(fact.own_terms)
        for fact in facts
        for span in spans
    )
