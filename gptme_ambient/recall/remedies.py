"""What got past an error before: in an earlier conversation, a memory or a note."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from ..errors import Fault
from ..index.reading import MENDED, Hit, Index, Scope
from ..index.refreshing import Corpus
from ..index.terms import IDENTIFIER, terms_of
from ..sources.documents import Failure
from ..sources.failures import best_remedy, error_of, is_part_of, quoted_at, sign
from ..text.cleaning import clean
from ..text.echo import REMEDY_CAUTION, REMEDY_HEADING
from ..text.quoting import counted, defuse, one_line
from ..text.tokens import count_tokens
from .block import Excerpt, render_excerpt
from .corpus import COMMIT, CONVERSATION
from .forgetting import Forgetting, conversation_id

REMEDY_TOKENS = 200

_CONVERSATIONS_READ = 50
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


class Remedy(NamedTuple):
    block: str = ""
    excerpts: tuple[Excerpt, ...] = ()
    faults: tuple[Fault, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return {"block": self.block, "memories": [excerpt.as_json() for excerpt in self.excerpts]}


def error_in(command: str, output: str, *, is_by_hand: bool = False) -> Error:
    """What a person gives as an error is taken for one, however it reads."""
    if len(output) > 2 * _OUTPUT_CHARS:
        output = f"{output[:_OUTPUT_CHARS]}\n{output[-_OUTPUT_CHARS:]}"
    command, output = clean(command[:_OUTPUT_CHARS]), clean(output)
    statement = error_of(output) or (output.strip()[-300:] if is_by_hand else "")
    return Error(command, statement, sign(command, statement) if statement else "", is_by_hand)


def find_remedy(corpus: Corpus, index: Index, error: Error, excluded_paths: frozenset[str] = frozenset()) -> Remedy:
    """A memory that quotes the error was kept for this moment, so it comes first. Other notes come last."""
    if saved := next(notes_quoting(corpus, index, error.statement, in_memories=True), None):
        return _from_note(corpus, saved, error)
    met = list(failures_like(corpus, index, error.signature, _CONVERSATIONS_READ, excluded_paths))
    if error.is_by_hand and not any(failure.remedy for _, failure in met):
        mended = (failure for _, failure in failures_like(corpus, index, MENDED, _MOST_SEARCHED) if failure.remedy)
        if whole := next((f for f in mended if is_part_of(error.statement, f.error, 1)), None):
            met = list(failures_like(corpus, index, whole.signature, _CONVERSATIONS_READ))
    if failure := best_remedy(error.command, met[0][1].signature, [failure for _, failure in met]) if met else None:
        return _from_conversations(failure, met)
    note = next(notes_quoting(corpus, index, error.statement, in_memories=False), None)
    return _from_note(corpus, note, error) if note else Remedy()


def failures_like(
    corpus: Corpus, index: Index, signature: str, limit: int, excluded_paths: Collection[str] = ()
) -> Iterator[tuple[str, Failure]]:
    forgetting = Forgetting(corpus.project)
    for hit in index.failing(signature, limit):
        path = corpus.by_key[hit.source_key].path(hit.id)
        if path not in excluded_paths and not forgetting.covers(path):
            yield from ((path, f) for f in hit.document.failures if signature in (f.signature, MENDED))


def notes_quoting(corpus: Corpus, index: Index, error: str, *, in_memories: bool) -> Iterator[Hit]:
    """The newest first."""
    notes = (source for source in corpus.recalled if source.kind not in (CONVERSATION, COMMIT))
    if keys := [source.key for source in notes if (source.kind == "memory") == in_memories]:
        terms = {term for term in terms_of(error, "english") if term[0] != IDENTIFIER and not term.isdigit()}
        for hit in sorted(index.shortlist(terms, _NOTES_READ, Scope(keys)), key=lambda hit: -hit.time):
            # Some of its terms are those of its paths, which a note may not share.
            is_likely = len(terms.intersection(hit.terms[2])) >= min(3, len(terms) / 2)
            # The index may be a little behind.
            is_there = os.path.exists(corpus.by_key[hit.source_key].path(hit.id))
            if is_likely and is_there and quoted_at(_text(hit), error) is not None:
                yield hit


def _text(hit: Hit) -> str:
    return "\n\n".join(passage.text for passage in hit.document.passages)


def _from_conversations(failure: Failure, met: list[tuple[str, Failure]]) -> Remedy:
    path = next(path for path, other in met if other is failure or other == failure)
    times, mended = len({path for path, _ in met}), len({path for path, other in met if other.remedy})
    last = max(other.day for _, other in met if other.remedy)
    frame = Excerpt(
        path, "This error was got past before", CONVERSATION, failure.day, 1.0, "", id=conversation_id(path)
    )
    for chars in (240, 160, 100, 60, 30):
        lines = [
            f"Error: {one_line(failure.error, chars * 2 // 3)}",
            f"What worked: {one_line(failure.remedy, chars)}",
            f"Met in {counted(times, 'conversation')} and got past in {mended}, last on {last}.",
        ]
        if remedy := _within_budget(frame._replace(excerpt="\n".join(lines))):
            return remedy
    return Remedy()


def _from_note(corpus: Corpus, hit: Hit, error: Error) -> Remedy:
    """From the line that quotes the error on, since what helped is told there or after."""
    source, text = corpus.by_key[hit.source_key], _text(hit)
    path, title = corpus.project.shown(source.path(hit.id)), one_line(hit.document.title, 40)
    # A memory's path can take half the tokens.
    name = os.path.splitext(hit.id)[0] if source.kind == "memory" and re.fullmatch(r"[\w-]+\.md", hit.id) else ""
    start = text.rfind("\n", 0, quoted_at(text, error.statement)) + 1
    onwards = re.split(r"\n#{1,2} ", text[start if len(text) - start > len(error.statement) + 40 else 0 :])[0]
    frame = Excerpt(path, title, source.kind, hit.day, 1.0, "", id=name)
    for chars in range(600, 0, -40):
        shown = onwards if len(onwards) <= chars else re.sub(r"\s+\S{0,40}$", "", onwards[:chars]) + "…"
        if remedy := _within_budget(frame._replace(excerpt=defuse(shown).strip())):
            return remedy
    return Remedy()


def _render(excerpt: Excerpt) -> str:
    return "\n\n".join([REMEDY_HEADING, render_excerpt(excerpt), REMEDY_CAUTION])


def _within_budget(excerpt: Excerpt) -> Remedy | None:
    block = _render(excerpt)
    return Remedy(block, (excerpt,)) if count_tokens(block) <= REMEDY_TOKENS else None
