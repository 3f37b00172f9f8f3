"""Which of the candidates a conversation is given."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator, Sequence

from ...language.topics import load_topics
from .cue import Cue
from .features import Candidate
from .model import FindingModel

MOST_AT_OPENING, MOST_LATER, MOST_FOR_A_PLAN = 3, 2, 1

Fingerprint = Sequence[int]
"""Checksums of a finding's terms, by which one that says the same is known without keeping its words."""

# The share of their terms that two findings have in common if they say the same.
_SAME = 0.35
_WORTH_SAVING = -1.5
# The share of a finding's own terms that a later one must repeat to take its place, with and without saying so.
_CORRECTED, _RESTATED = 0.25, 0.6
_CORRECTS = (
    r"(?i)\b(?:(?:was|were|is) wrong|correction|turn(?:s|ed) out"
    r"|(?:real|actual) (?:root )?(?:cause|problem|issue|culprit|reason|fix)"
    r"|red herring|my mistake|scratch that|no longer|not the (?:cause|problem|issue)|after all|reverted|changed my mind"
    r"|actually,? (?:it|the|that|no|we)|instead of|switched|moved .{0,40}\bfrom)\b"
)
_GUESSES = r"(?i)\b(?:cause[ds]?|because|problem|culprit|due to|likely|probably|guess|suspect|looks like|think)\b"


def fingerprint(terms: frozenset[str]) -> Fingerprint:
    return sorted(zlib.crc32(term.encode(errors="replace")) & 0xFFFF for term in terms)


def choose(
    cue: Cue,
    candidates: Sequence[Candidate],
    model: FindingModel,
    given: Sequence[Fingerprint],
    is_allowed: Callable[[Candidate], bool],
    *,
    is_speaking: bool = False,
) -> Iterator[Candidate]:
    """The best first. `given` are those that the conversation has had.

    An interruption costs more than one more line, so the bar is lower once something is being said anyway.
    """
    scored = [candidate._replace(log_odds=model.log_odds(candidate.features)) for candidate in candidates]
    told = [set(one) for one in given]
    room = MOST_FOR_A_PLAN if cue.is_plan else MOST_AT_OPENING if cue.moment == "opening" else MOST_LATER
    bar = _bar(model, given)
    for best in sorted(scored, key=lambda candidate: (-candidate.log_odds, -candidate.finding.time)):
        slack = model.slack * (1 - best.features.scarcity) if is_speaking else 0.0
        if not room or best.log_odds < bar - slack:
            return
        if _says_the_same(best, told):
            continue
        later = sorted((one for one in scored if supersedes(one, best)), key=lambda one: -one.finding.time)
        if later and any(_says_the_same(one, told) for one in later):
            continue
        if chosen := next(filter(is_allowed, [*later, best]), None):
            told += [set(fingerprint(one.terms)) for one in (best, chosen)]
            room, is_speaking = room - 1, True
            yield chosen._replace(log_odds=best.log_odds)


def could_be_chosen(candidates: Sequence[Candidate], model: FindingModel, given: Sequence[Fingerprint]) -> bool:
    """If not, `choose` gives nothing at a moment when nothing else is being said."""
    return any(model.log_odds(candidate.features) >= _bar(model, given) for candidate in candidates)


def _bar(model: FindingModel, given: Sequence[Fingerprint]) -> float:
    return model.rise * len(given)


def supersedes(later: Candidate, earlier: Candidate) -> bool:
    """Whether a finding is the later word on another: it corrects it, or says most of it again."""
    new, old = later.finding, earlier.finding
    if new.time <= old.time or (old.is_users and not new.is_users):
        return False
    own = load_topics().own_terms(earlier.terms)
    repeated = len(own & later.terms)
    if not re.search(_CORRECTS, new.text):
        return repeated >= max(3, _RESTATED * len(own)) and new.worth >= old.worth - 0.5
    is_same_inquiry = later.hit.key == earlier.hit.key and new.turn == old.turn and bool(re.search(_GUESSES, old.text))
    return is_same_inquiry or repeated >= max(2, _CORRECTED * len(own))


def first_wording(finding: Candidate, candidates: Sequence[Candidate]) -> str:
    """The earliest of the candidates that say the same, if two conversations arrived at a fact worth saving."""
    statements = (one for one in candidates if not one.finding.text.endswith("?"))
    same = [one for one in statements if _says_the_same(one, [set(fingerprint(finding.terms))])]
    has_recurred = finding.finding.worth >= _WORTH_SAVING and len({one.hit.document.family for one in same}) > 1
    return min(same, key=lambda one: one.finding.time).finding.text if has_recurred else ""


def _says_the_same(candidate: Candidate, told: Sequence[set[int]]) -> bool:
    own = set(fingerprint(candidate.terms))
    return any(len(own & other) >= _SAME * len(own | other) for other in told)
