"""Keeping forgotten conversations, and facts forgotten since a conversation, out of recall."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ..errors import AmbientError
from ..index.terms import terms_of
from ..project import Project
from ..sources.documents import Document, Passage
from ..storage import locked, read_texts, write_versioned

VERSION = 1
FILE_NAME = "forgotten-conversations.json"

# The shares of a fact's terms, and of those that are not everyday words, that a sentence must hold to tell it.
_TERMS_TOLD, _OWN_TERMS_TOLD = 0.6, 0.66
# The conversation in which a fact is forgotten may go on this long. A later one says it anew.
_GOING_ON_SECONDS = 12 * 3600


class _Fact(NamedTuple):
    when: float
    terms: set[str]
    own_terms: set[str]


def conversation_id(path: str) -> str:
    """A name for a transcript that outlasts a move of its folder: gptme's name for it, or its file's."""
    folder, file = os.path.split(path)
    name = os.path.basename(folder) if file == "conversation.jsonl" else file.removesuffix(".jsonl")
    if re.search(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$", name):
        return name[-12:]
    return re.sub(r"[^\w.-]", "_", name)


def forgotten_conversations(project: Project) -> list[str]:
    return read_texts(project.data_folder / FILE_NAME, VERSION, "ids")


def set_forgotten(project: Project, id: str, *, is_forgotten: bool) -> None:
    with locked(project.data_folder / "forgotten-conversations.lock"):
        ids = forgotten_conversations(project)
        if not is_forgotten and id not in ids:
            raise AmbientError(f"the conversation {id} is not forgotten")
        others = [other for other in ids if other != id]
        write_versioned(project.data_folder / FILE_NAME, VERSION, {"ids": others + [id] * is_forgotten})


class Forgetting:
    """Its files are read when a conversation first comes up."""

    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def _conversations(self) -> frozenset[str]:
        return frozenset(forgotten_conversations(self._project))

    @cached_property
    def _facts(self) -> list[_Fact]:
        from ..memory.forgotten import forgotten_facts
        from .model import load_model

        return [
            _Fact(when, terms, terms - load_model().topic.everyday)
            for when, text in forgotten_facts(self._project)
            for line in re.split(r"\n|(?<=[.!?]) ", text)[:50]
            if len(terms := set(terms_of(re.sub(r"^\W*(?:Why|How to apply):| \(\d{4}-\d\d-\d\d\)", "", line)))) > 1
        ]

    def covers(self, path: str) -> bool:
        return conversation_id(path) in self._conversations

    def is_told_in(self, text: str) -> bool:
        return _tells(text, self._facts)

    def what_is_left(self, document: Document) -> Document | None:
        """A conversation without the exchanges that told a forgotten fact, or None if it was about one."""
        facts = [fact for fact in self._facts if document.time < fact.when + _GOING_ON_SECONDS]
        if not facts:
            return document
        if _tells(document.title, facts):
            return None
        kept: list[Passage] = []
        is_told = False
        for passage in document.passages:
            if passage.role == "request":
                is_told = _tells(passage.text, facts)
            lines = [line for line in passage.text.split("\n") if not _tells(line, facts)]
            if passage.role == "files" or (lines and not is_told):
                kept.append(passage._replace(text="\n".join(lines)))
        return document._replace(passages=tuple(kept)) if any(p.role == "outcome" for p in kept) else None


def _tells(text: str, facts: Sequence[_Fact]) -> bool:
    stated = (
        part for part in re.split(r"\n|(?<=[.!?]) ", text) if not part.endswith("?") or "remember" in part.lower()
    )
    sentences = [set(terms_of(sentence)) for sentence in stated]
    # Two sentences in a row may tell what one of the memory's did.
    spans = [one | other for one, other in zip(sentences, [*sentences[1:], set()], strict=False)]
    return any(
        len(fact.terms & span) >= max(2, _TERMS_TOLD * len(fact.terms))
        and len(fact.own_terms & span) >= _OWN_TERMS_TOLD * len(fact.own_terms)
        for fact in facts
        for span in spans
    )
