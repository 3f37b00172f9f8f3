"""What got past an error before: in an earlier conversation, a memory or a note."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from ..errors import Fault
from ..index.reading import MENDED, Hit, Index, Scope
from ..index.refreshing import Shelf
from ..index.terms import IDENTIFIER, terms_of
from ..sources.documents import Failure
from ..sources.failures import best_remedy, error_of, quoted_at, sign
from ..text.cleaning import clean
from ..text.echo import REMEDY_CAUTION, REMEDY_HEADING
from ..text.quoting import counted, one_line
from ..text.tokens import count_tokens
from .block import Excerpt, render_excerpt
from .forgetting import Forgetting, conversation_id
from .shelf import COMMIT, CONVERSATION

REMEDY_TOKENS = 200

_CONVERSATIONS_READ = 50
_NOTES_READ = 8
_OUTPUT_CHARS = 20_000


class Error(NamedTuple):
    """A failed command, redacted."""

    command: str
    statement: str
    signature: str
    """Empty where there is nothing to look up, as for an ordinary failing test."""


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
    return Error(command, statement, sign(command, statement) if statement else "")


def find_remedy(shelf: Shelf, index: Index, error: Error, excluded_paths: frozenset[str] = frozenset()) -> Remedy:
    """A memory that quotes the error was kept for this moment, so it comes first. Other notes come last."""
    if saved := next(notes_quoting(shelf, index, error.statement, in_memories=True), None):
        return _from_note(shelf, saved, error)
    met = list(failures_like(shelf, index, error.signature, _CONVERSATIONS_READ, excluded_paths))
    if failure := best_remedy(error.command, error.signature, [failure for _, failure in met]) if met else None:
        return _from_conversations(failure, met)
    note = next(notes_quoting(shelf, index, error.statement, in_memories=False), None)
    return _from_note(shelf, note, error) if note else Remedy()


def failures_like(
    shelf: Shelf, index: Index, signature: str, limit: int, excluded_paths: Collection[str] = ()
) -> Iterator[tuple[str, Failure]]:
    forgetting = Forgetting(shelf.project)
    for hit in index.failing(signature, limit):
        path = shelf.by_key[hit.source_key].path(hit.id)
        if path not in excluded_paths and not forgetting.covers(path):
            yield from ((path, f) for f in hit.document.failures if signature in (f.signature, MENDED))


def notes_quoting(shelf: Shelf, index: Index, error: str, *, in_memories: bool) -> Iterator[Hit]:
    """The newest first."""
    notes = (source for source in shelf.recalled if source.kind not in (CONVERSATION, COMMIT))
    if keys := [source.key for source in notes if (source.kind == "memory") == in_memories]:
        terms = {term for term in terms_of(error, "english") if term[0] != IDENTIFIER and not term.isdigit()}
        for hit in sorted(index.shortlist(terms, _NOTES_READ, Scope(keys)), key=lambda hit: -hit.time):
            # Some of its terms are those of its paths, which a note may not share.
            if 2 * len(terms.intersection(hit.terms[2])) >= len(terms) and quoted_at(_text(hit), error) is not None:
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


def _from_note(shelf: Shelf, hit: Hit, error: Error) -> Remedy:
    from .excerpts import matching_part

    source, text = shelf.by_key[hit.source_key], _text(hit)
    path, title = shelf.project.shown(source.path(hit.id)), one_line(hit.document.title, 60)
    frame = Excerpt(path, title, source.kind, hit.day, 1.0, "")
    # What helped is told after the error.
    start = text.rfind("\n", 0, quoted_at(text, error.statement)) + 1
    onwards = text[start:] if len(text) - start > len(error.statement) + 40 else text
    weights = dict.fromkeys(terms_of(error.statement, hit.language), 1.0)
    room = REMEDY_TOKENS - count_tokens(_render(frame)) - 6
    excerpt = matching_part(onwards, weights, room, hit.language) if room > 10 else ""
    return (excerpt and _within_budget(frame._replace(excerpt=excerpt))) or Remedy()


def _render(excerpt: Excerpt) -> str:
    return "\n\n".join([REMEDY_HEADING, render_excerpt(excerpt), REMEDY_CAUTION])


def _within_budget(excerpt: Excerpt) -> Remedy | None:
    block = _render(excerpt)
    return Remedy(block, (excerpt,)) if count_tokens(block) <= REMEDY_TOKENS else None
