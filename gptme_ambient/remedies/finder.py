"""What got past an error before: in an earlier conversation, a memory or a note."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from ..index.corpus import Corpus
from ..index.reading import Hit, Scope
from ..language.terms import IDENTIFIER, terms_of
from ..memory.visibility import Filter
from ..store.walk import is_under
from ..text.items import Item, memory_origin
from ..text.prohibitions import rule_beside
from ..text.quoting import counted, defuse, one_line, quote
from ..text.secrets.opaque import without_opaque_words
from ..text.shell import unquoted
from ..text.tokens import count_tokens
from .documents import REMEDIED, WRONG_FOLDER, error_tag, failure_in
from .errors import Error
from .failures import Failure, Objection
from .matching import best_remedy, is_same_job, lost_path
from .remedy import Remedy
from .signatures import is_generic, is_part_of, quoted_at, sign

# With its heading and its last lines, a remedy takes at most 200 tokens.
_TEXT_TOKENS = 150

_FIXED, _OBJECTED = "Fixed before", "Objected to before"
_FAILURES_READ = 100
_NOTES_READ = 8
_MOST_SEARCHED = 1000
_SOLVES = (
    r"(?i)\b(?:fix(?:ed|es)?|solution|solved?|resolved|workaround|what worked|remedy|instead|goes away|went away"
    r"|means|cause|run|ran|use|set|install|restart)\b"
)
_IS_OPEN = (
    r"(?i)\b(?:no idea|not sure|unsolved|unresolved|todo|still (?:fail|broken|see|get)|gave up|tomorrow|look into)"
)


class Occurrence(NamedTuple):
    hit: Hit
    failure: Failure


class RemedyFinder:
    def __init__(self, documents: Corpus, history: Corpus, allowed: Filter) -> None:
        self.documents, self.history, self.allowed = documents, history, allowed

    def advise(self, error: Error) -> Item | None:
        """A memory that quotes the error was kept for this moment, so it comes first. Other notes come last."""
        found = self._from_notes(error, "first") or self._from_conversations(error) or self._from_notes(error, "last")
        return found or self._for_other_errors(error)

    def tagged(self, tag: str, limit: int) -> list[Hit]:
        """The newest documents of the history that have a tag, before the filter."""
        if not self.history.sources:
            return []
        return self.history.index.tagged(tag, limit, Scope(before=self.allowed.current.until))

    def occurrences(self, tag: str, limit: int = _FAILURES_READ) -> list[Occurrence]:
        """The failures with a tag, newest first. One that forks have copied counts once."""
        found: dict[tuple[str, str, str], Occurrence] = {}
        for hit in self.tagged(tag, limit):
            if self.allowed.visible_hit(self.history, hit):
                failure = failure_in(hit.document)
                key = failure.turn or hit.id, failure.signature, failure.command
                if not self._is_forgotten(failure) and (key not in found or failure.remedy or failure.objection):
                    found[key] = Occurrence(hit, failure)
        return list(found.values())

    def notes_quoting(self, error: str, when: str) -> Iterator[Hit]:
        """Among the sources that give remedies `when`, the newest first."""
        corpus = self.documents
        if keys := [source.key for source in corpus.sources if source.gives_remedies == when]:
            terms = {term for term in terms_of(error, "english") if term[0] != IDENTIFIER and not term.isdigit()}
            for hit in sorted(corpus.index.shortlist(terms, _NOTES_READ, Scope(keys)), key=lambda hit: -hit.time):
                # Some of its terms are those of its paths, which a note may not share.
                is_likely = len(terms.intersection(hit.terms[2])) >= min(3, len(terms) / 2)
                if is_likely and quoted_at(_text(hit), error) is not None and self.allowed.visible_hit(corpus, hit):
                    yield hit

    def item_of(self, hit: Hit, title: str, lines: Sequence[str], signature: str) -> Item:
        """Make an item of some lines about a failure in a conversation."""
        source, text = self.history.source_of(hit), "\n".join(lines)
        origin, details = (
            source.short_name(hit.id),
            {"path": source.path(hit.id), "title": title, "source": source.kind},
        )
        id = f"{origin}:{failure_in(hit.document).id}"
        return Item("remedy", id, hit.day, text, 1.0, origin, (error_tag(signature),), details)

    def in_this_checkout(self, failure: Failure) -> Remedy | None:
        """The remedy with its paths moved here. None if there is none, or it names a place that is not known here."""
        project, remedy = self.history.project, failure.remedy
        checkouts = {*project.places(), project.root} - ({project.workspace} - {project.root})
        here = str(project.identity.checkout.folder)
        remedy = remedy and remedy.moved([str(folder) for folder in checkouts], here)
        return remedy.on_this_machine(here) if remedy and failure.may_be_foreign else remedy

    def usable(self, met: Sequence[Occurrence]) -> list[Failure]:
        """The failures, but for any whose remedy cannot be followed here."""
        return [one.failure for one in met if not one.failure.remedy or self.in_this_checkout(one.failure)]

    def _is_forgotten(self, failure: Failure) -> bool:
        """Whether its remedy is forgotten, or a memory that told the remedy or quoted the error."""
        if self.allowed.is_part_forgotten(failure.id):
            return True
        memories = self.allowed.memories_forgotten_after(failure.time)
        if not (memories and failure.remedy):
            return False
        gist = failure.remedy.gist
        told = f"{failure.error} {failure.command} {gist}".replace("\n", " ")
        return self.allowed.tells_forgotten_fact(told, failure.time) or any(
            quoted_at(text, failure.error) is not None or (len(gist) > 8 and gist in text) for text in memories
        )

    def _from_conversations(self, error: Error) -> Item | None:
        met = self.occurrences(error_tag(error.signature))
        if error.is_by_hand and not any(one.failure.remedy or one.failure.objection for one in met):
            remedied = (failure_in(hit.document) for hit in self.tagged(REMEDIED, _MOST_SEARCHED))
            if whole := next((failure for failure in remedied if is_part_of(error.statement, failure.error, 1)), None):
                met, error = self.occurrences(error_tag(whole.signature)), error._replace(statement=whole.error)
        return self._from_occurrences(error, met) or self._from_another_folder(error)

    def _from_occurrences(self, error: Error, met: list[Occurrence]) -> Item | None:
        best = best_remedy(error.command, error.statement, self.usable(met))
        fixed = next((one for one in met if one.failure is best), None)
        objected = next((one for one in met if _is_objection_to(one.failure, error)), None)
        if chosen := fixed or objected:
            remedy = self.in_this_checkout(best) if best else None
            return self._advice(chosen.hit, met, error, remedy, objected.failure.objection if objected else None)
        return None

    def _for_other_errors(self, error: Error) -> Item | None:
        """Another error in the output may only follow from the first, so its remedy must come from the same job."""
        signed = {sign(error.command, other): other for other in error.others if not is_generic(other)}
        for signature, statement in signed.items():
            met = self.occurrences(error_tag(signature))
            met = [one for one in met if not error.command or is_same_job(one.failure, error.command)]
            if advice := self._from_occurrences(Error(error.command, statement, signature), met):
                return advice
        return None

    def _from_another_folder(self, error: Error) -> Item | None:
        """Another path was not found for the same reason, if this one can be seen to be in the right folder."""
        path = lost_path(error.command, error.statement)
        met = self.occurrences(WRONG_FOLDER) if path else []
        root = str(self.history.project.identity.checkout.folder)
        for one in met:
            then = unquoted((self.in_this_checkout(one.failure) or Remedy()).folder)
            for folder in (root, os.path.normpath(os.path.join(root, then))):
                if is_under(folder, [root]) and os.path.exists(os.path.join(folder, path)):
                    return self._advice(one.hit, met, error, Remedy(folder=shlex.quote(folder)), None)
        return None

    def _advice(
        self, hit: Hit, met: list[Occurrence], error: Error, remedy: Remedy | None, objection: Objection | None
    ) -> Item | None:
        """The error is cut and the explanation left out as far as the budget needs. A command is never cut."""
        fixed = [one for one in met if one.failure.remedy]
        last = date.fromtimestamp(max(one.failure.time for one in met))
        count = f"Met in {counted(conversations_in(met), 'conversation')} "
        count += f"and fixed in {conversations_in(fixed)}, last on {last}." if remedy else f"up to {last}."
        for chars, has_reason in ((160, True), (100, True), (160, False), (100, False), (50, False)):
            lines = [error_line(error.statement, chars)]
            if remedy:
                lines.append(remedy_line(remedy, error.command))
            if remedy and remedy.reason and has_reason:
                lines.append(f'The agent said: "{one_line(remedy.reason, 200)}"')
            if objection:
                words = f': "{one_line(objection.words, chars + 40)}"' if objection.words else "."
                lines.append(f"The user objected to {one_line(objection.to, 200)}{words}")
            item = self.item_of(hit, _FIXED if remedy else _OBJECTED, [*lines, count], error.signature)
            if count_tokens(item.text) <= _TEXT_TOKENS:
                return item
        return None

    def _from_notes(self, error: Error, when: str) -> Item | None:
        """From the line that quotes the error on, since what helped is told there or after."""
        passages = [(hit, _onwards(_text(hit), error.statement)) for hit in self.notes_quoting(error.statement, when)]
        if not passages:
            return None
        hit, onwards = max(passages, key=lambda found: _solution_rank(_text(found[0]), found[1], error.statement))
        source, path = self.documents.source_of(hit), self.documents.path_of(hit)
        id = source.short_name(hit.id) or path
        if when == "first" and re.fullmatch(r"[\w-]+\.md", hit.id):  # A memory's path can take half the tokens.
            id = os.path.splitext(hit.id)[0]
        details = {"path": path, "title": one_line(hit.document.title, 40), "source": source.kind}
        lead = f"From {one_line(source.kind, 30)}, {hit.day}: {details['title']}"
        text = _text(hit)
        start = text.find(onwards)
        for chars in range(600, 0, -40):
            shown = onwards if len(onwards) <= chars else re.sub(r"\s+\S{0,40}$", "", onwards[:chars]) + "…"
            if rule := rule_beside(text, start, start + len(shown.removesuffix("…"))):
                shown += f"\n[…]\n{rule}"
            quoted = f"{lead}\n{quote(defuse(shown).strip())}"
            if count_tokens(f"{quoted} {id}") <= _TEXT_TOKENS:
                origin = memory_origin(path) if when == "first" else id
                return Item("remedy", id, hit.day, quoted, 1.0, origin, (error_tag(error.signature),), details)
        return None


def conversations_in(occurrences: Sequence[Occurrence]) -> int:
    """A conversation and its forks count as one."""
    return len({one.hit.document.family for one in occurrences})


def error_line(error: str, chars: int) -> str:
    """A long path gives way before the message does."""
    if len(error) > chars:
        error = re.sub(r"(?:[\w.@~-]*/){2,}(?=[\w.])", "…/", error)
    return f"Error: {one_line(re.sub(r'(?i)^error: ', '', without_opaque_words(error)), chars)}"


def remedy_line(remedy: Remedy, command: str) -> str:
    return f"What worked: {one_line(remedy.in_words(command), 1000)}"


def _is_objection_to(failure: Failure, error: Error) -> bool:
    is_for_it = not error.command or not is_generic(failure.error) or is_same_job(failure, error.command)
    return bool(failure.objection) and is_for_it


def _text(hit: Hit) -> str:
    return "\n\n".join(passage.text for passage in hit.document.passages)


def _onwards(text: str, error: str) -> str:
    start = text.rfind("\n", 0, quoted_at(text, error)) + 1
    return re.split(
        r"\n#{1,2} (?!(?i:fix|solution|workaround|resolution))",
        text[start if len(text) - start > len(error) + 40 else 0 :],
    )[0]


def _solution_rank(text: str, onwards: str, error: str) -> tuple[bool, bool]:
    """Whether a note goes on to a solution, and whether it quotes the error word for word."""
    sequel = onwards[:800].replace(error, "")
    has_solution = bool(re.search(_SOLVES, sequel) or sequel.count("`") > 2) and not re.search(_IS_OPEN, sequel)
    return has_solution, error in text
