"""The newest documents on a ticket, a pull request or another rare identifier."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ..index.reading import Hit, Index, Scope
from ..language.terms import IDENTIFIER, terms_of
from .features import is_rare, is_serial
from .query import Query

_SHORT_PROMPT_TERMS, _LONG_PROMPT_TERMS = 15, 60
_NEWEST_READ = 30
_NUMBERED = "pr prs pull request mr issue ticket bug task"
_ENDINGS = "merged closed resolved released reverted shipped landed cancelled rejected"
# This matches "was merged", but not "waiting for it to be merged" or "not merged yet".
_NOT_YET = r"(?i)\b(?:be|being|not|until|once|when|after|if|before|gets?)\W+(?:\S+ +){0,3}$"


def main_identifier(query: Query, hits: Sequence[Hit], index: Index) -> str:
    """Find the identifier that the best document is about, in the prompt or in the titles that it found."""
    if query.periods or len(query.counts) > _LONG_PROMPT_TERMS:
        return ""
    is_short = len(query.counts) <= _SHORT_PROMPT_TERMS
    asked = [term for term in query.counts if term in hits[0].counts]
    shared = [term for term in hits[0].terms[0] if is_short and sum(term in hit.counts for hit in hits) > 1]
    most = max(25, index.size // 100)
    for terms in (asked, shared):
        numbers = [term for term in terms if re.fullmatch(r"\d{2,6}", term) and _refers(hits[0], term)]
        if marks := [term for term in numbers or filter(is_serial, terms) if index.frequency(term) <= most]:
            return min(marks, key=index.frequency)
    others = [term for term in asked if is_short and term[0] == IDENTIFIER and is_rare(term, index)]
    return min(others, key=index.frequency, default="")


def latest_on(mark: str, index: Index, scope: Scope) -> list[tuple[Hit, dict[str, float]]]:
    """List the newest documents, each with the terms to quote it by. One that reports an end comes first."""
    hits = [hit for hit in index.newest([mark], _NEWEST_READ, scope) if not mark.isdigit() or _refers(hit, mark)]
    ended = next((hit for hit in hits if _reports_an_end(hit, mark)), None)
    weights = {mark: 1.0} | dict.fromkeys(terms_of(_ENDINGS), 0.5)
    newest = [hit for hit in hits[:1] if not ended or hit.time > ended.time]
    return [(hit, weights) for hit in filter(None, [ended, *newest])]


def _refers(hit: Hit, number: str) -> bool:
    """Whether the document uses the number as a reference, such as "#867", and not as an amount."""
    kinds = set(terms_of(_NUMBERED))
    return f"{IDENTIFIER}#{number}" in hit.counts or any(
        before in kinds and term == number for terms in hit.terms for before, term in pairwise(terms)
    )


def _reports_an_end(hit: Hit, mark: str) -> bool:
    lines = (line for passage in hit.document.passages for line in passage.text.lower().split("\n"))
    return any(
        not re.search(_NOT_YET, line[max(0, ending.start() - 60) : ending.start()])
        for line in lines
        if mark.lstrip(IDENTIFIER) in line
        for ending in re.finditer(rf"\b(?:{_ENDINGS.replace(' ', '|')})\b", line)
    )
