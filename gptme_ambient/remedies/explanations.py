"""The agent's own explanation of a failure, which is quoted when the same failure comes again."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..history.error_lines import LOCATED
from ..history.outcomes import Outcome
from ..history.passages import passage_id, passages_of
from ..history.records import Record
from ..hosts.steps import Step
from ..index.corpus import Corpus
from ..index.reading import Scope
from ..memory.visibility import Filter
from ..text.hashing import digest_of
from ..text.items import Item
from ..text.quoting import one_line, quote
from ..text.secrets.opaque import without_opaque_words
from .harm import harm_of
from .retries import signature_of_step
from .signatures import is_generic, names_in, words_of

EXPLAINED = "explained"
"""The tag of every explanation in the index."""

_STEPS_AFTER = 5
_MOST_READ = 500
# Two failures are the same if they have this share of their words in common. If the agent went on to edit, the cause
# may have been its own slip, so they must be all but equal.
_SAME, _SAME_AFTER_AN_EDIT = 0.5, 0.9
_GIVES_A_CAUSE = (
    r"(?i)\b(?:because|due to|caused by|(?:issue|problem|cause|reason|culprit) (?:is|was)|pre-?existing|unrelated"
    r"|not related|not (?:from|caused by) (?:my|our)|flaky|pick(?:s|ing|ed) up|leftover|stale|does ?n[o'’]t support"
    r"|(?:are|is|comes?) (?:all )?from|requires|needs to be)\b"
)
# This matches a path, a file, or an identifier of several words.
_CODE_NAME = r"[\w.-]+/[\w./-]*\w|\b\w+[_.]\w\w+|\b[A-Z]?[a-z]+[A-Z]\w+"


class Explanation(NamedTuple):
    text: str
    names: Sequence[str]
    """What both it and the failure's lines name."""
    signature: str
    words: Sequence[str]
    """The words of the failure's lines."""
    led_to_an_edit: bool
    time: float
    turn: str


def explanations_of(record: Record) -> Iterator[Explanation]:
    """Find the passages soon after a failure that give a cause, and name something that the failure shows."""
    for turn in record.turns():
        for at, step in enumerate(turn.steps):
            failures = [one for one in turn.steps[max(0, at - _STEPS_AFTER) : at] if one.result == "failed"]
            if step.kind != "reply" or not failures:
                continue
            edits = next((one.kind for one in turn.steps[at:] if one.kind in ("edit", "command")), "") == "edit"
            for passage in filter(_may_explain, passages_of(step)):
                failed = next((one for one in reversed(failures) if _names_in_both(passage, one)), None)
                # An error at a line of code that was then edited belongs to that one task.
                if failed and not (edits and re.search(LOCATED, failed.error.lower())):
                    about = _names_in_both(passage, failed), signature_of_step(failed), sorted(_words(_lines(failed)))
                    yield Explanation(passage, *about, edits, step.time, turn.id)


def explanation_for(signature: str, outcome: Outcome, history: Corpus, allowed: Filter) -> Iterator[Item]:
    """Yield the fullest explanation of this failure, if there is one."""
    if not history.sources:
        return
    lines = f"{outcome.error}\n{outcome.lines}"
    hits = history.index.tagged(EXPLAINED, _MOST_READ, Scope(before=allowed.current.until))
    found = [(Explanation(**hit.document.data), hit) for hit in hits]
    words = _words(lines)
    fitting = [(one, hit) for one, hit in found if _is_same_failure(one, signature, lines, words)]
    for one, hit in sorted(fitting, key=lambda pair: -len(pair[0].text)):
        source, part = history.source_of(hit), passage_id(one.text)
        origin = source.short_name(hit.id)
        is_forgotten = allowed.is_part_forgotten(part) or allowed.tells_forgotten_fact(one.text, one.time, origin)
        if not is_forgotten and allowed.visible_hit(history, hit):
            said = quote(one_line(without_opaque_words(one.text), 400))
            text = f"{hit.day}, the agent, after the same failure:\n{said}"
            facts = (*([f"error:{signature}"] if signature else []), *(f"name:{digest_of(n)}" for n in one.names))
            details = {"path": source.path(hit.id), "source": source.kind}
            yield Item("explanation", f"{origin}:{part}", hit.day, text, 1.0, origin, facts, details)
            return


def _may_explain(passage: str) -> bool:
    is_harmless = not any(harm_of(code) for code in re.findall(r"`([^`]+ [^`]+)`", passage))
    return bool(re.search(_GIVES_A_CAUSE, passage)) and not passage.endswith((":", "?")) and is_harmless


def _names_in_both(passage: str, failed: Step) -> list[str]:
    """Plain words count only for an error that is specific enough to be known again by its signature."""
    if names := {name for name in re.findall(_CODE_NAME, passage) if name in _lines(failed)}:
        return sorted(names)
    return [] if not failed.error or is_generic(failed.error) else sorted(names_in(passage) & names_in(failed.error))


def _is_same_failure(one: Explanation, signature: str, lines: str, words: set[str]) -> bool:
    if not all(name.lower() in lines.lower() for name in one.names):
        return False
    if one.led_to_an_edit:
        return len(words.intersection(one.words)) >= _SAME_AFTER_AN_EDIT * len(words.union(one.words))
    is_alike = len(words.intersection(one.words)) >= _SAME * min(len(words), len(one.words))
    return (bool(signature) and signature == one.signature) or (is_alike and bool(re.match(_CODE_NAME, one.names[0])))


def _lines(failed: Step) -> str:
    return f"{failed.error}\n{failed.output}"


def _words(lines: str) -> set[str]:
    return {word for line in lines.split("\n") for word in words_of(line, line)}
