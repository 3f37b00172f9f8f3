"""Pairs of memories that say the same, or that speak of one subject and disagree."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ..language.terms import IDENTIFIER, terms_of
from .entries import Entry, is_log

_SIMILAR = 0.6
# Each memory is compared only with the latest ones that share its rarest terms, so a review takes linear time.
_RAREST_TERMS = 6
_LATEST_HOLDERS = 20

# These verbs link a subject to a value, and are not subjects themselves.
_VERBS = "use using run prefer like want need keep make go put set call called named live located take work try"
_EVERYDAY = (
    "user project team repo repository code file folder thing way time day week new old good best note rule memory "
    "change add write read check start stop ask tell say know look default longer anymore instead avoid first last "
    "today tomorrow yesterday test build commit deploy release branch server issue bug data tool command comment "
    "doc config script log error review push merge update install edit delete create answer reply message"
)
_CLAUSES = r"(?i)[;!?\n()]|[.,:](?:\s|$)|\s[—–-]\s|\b(?:but|because|since|so)\b"
_REJECTS = (
    r"(?i)\b(?:never|not|no(?: longer| more)?|\w+n['’]t|cannot|avoid\w*|dislikes?|hates?"
    r"|(?P<drops>instead of|rather than|drop(?:ped|ping)|ditched|abandoned|retired|stop(?:ped)?(?= using)|replaces"
    r"|replaced(?! by| with)|(?:moved?|switch(?:ed)?|migrated?)(?: away)? (?:from|off)))\b(?![-/])"
)
_IS_REJECTED = (
    r"(?i)\b(?:is|are|was|were|been|got)(?: now)? "
    r"(?:deprecated|dropped|retired|banned|forbidden|gone|obsolete|replaced|removed"
    r"|no longer used|not (?:used|allowed))\b"
)
_FIRM_REJECTION = r"(?i)\b(?:us(?:e|ing)|avoid|prefer|drop|ditch|abandon|retire|replac|mov|switch|migrat|dislike|hate)"
_CHOICE = r"(?i)\b(?:us(?:e|es|ing)|prefers?|with|runs?(?: on)?) +(\S+)"
_OBJECT_END = r"(?i)\b(?:for|in|on|to|with|when|as|by|at|and|last|here)\b"


class Overlap(NamedTuple):
    older: Entry
    newer: Entry
    contradicts: bool
    strength: float


class _Claim(NamedTuple):
    entry: Entry
    summary: list[str]
    """These are the description's terms, in order."""
    terms: frozenset[str]
    affirmed: frozenset[str]
    rejected: list[frozenset[str]]
    given_up: frozenset[str]
    """These are the terms that it says not to use, or that were dropped. A bare "no X" or "not X" does not count."""
    chosen: frozenset[str]
    """These are the terms that it says to use."""


def closest_to(saved: Entry, entries: list[Entry]) -> Overlap | None:
    if not _is_claim(saved):
        return None
    new = _claim(saved)
    found = (_overlap(_claim(other), new) for other in entries if other.path != saved.path and _is_claim(other))
    return max(filter(None, found), key=lambda overlap: overlap.strength, default=None)


def overlaps(entries: list[Entry]) -> list[Overlap]:
    """For each memory, the older one that it overlaps with most."""
    claims = [_claim(entry) for entry in sorted(filter(_is_claim, entries), key=_age)]
    spread = Counter(term for claim in claims for term in claim.terms)
    holders: defaultdict[str, list[int]] = defaultdict(list)
    found = []
    for at, claim in enumerate(claims):
        rarest = sorted((term for term in claim.terms if spread[term] > 1), key=lambda term: (spread[term], term))
        keys = set(rarest[:_RAREST_TERMS]).union(*claim.rejected)
        earlier = sorted({other for term in keys for other in holders[term][-_LATEST_HOLDERS:]}, reverse=True)
        pairs = filter(None, (_overlap(claims[other], claim) for other in earlier))
        if closest := max(pairs, key=lambda overlap: overlap.strength, default=None):
            found.append(closest)
        for term in claim.terms:
            holders[term].append(at)
    return found


def _is_claim(entry: Entry) -> bool:
    """Whether a memory can be contradicted. A daily log cannot, since it only tells what happened."""
    return not entry.is_superseded and not is_log(entry)


def _age(entry: Entry) -> tuple[int, int]:
    with suppress(OSError):
        return entry.updated.toordinal(), entry.path.stat().st_mtime_ns
    return entry.updated.toordinal(), 0


@cache
def _stems(words: str) -> frozenset[str]:
    return frozenset(terms_of(words))


def _terms(text: str) -> list[str]:
    """The text's terms, including single digits. The index drops those, but they are often the value that changed."""
    terms: list[str] = []
    for word in text.split():
        figure = re.fullmatch(r"\W*v?(\d[\d.:]*?)\W*", word)
        terms += [figure[1]] if figure else [term for term in terms_of(word) if not term.startswith(IDENTIFIER)]
    return [term for term in terms if term not in _stems(_VERBS)]


def _claim(entry: Entry) -> _Claim:
    text = entry.description
    affirmed, given_up, rejected = set[str](), set[str](), list[frozenset[str]]()
    for clause in re.split(_CLAUSES, text):
        is_firm = re.search(_FIRM_REJECTION, clause)
        if passive := re.search(_IS_REJECTED, clause):
            against, clause = clause[: passive.start()], clause[passive.end() :]
        elif cue := re.search(_REJECTS, clause):
            against, clause = clause[cue.end() :], clause[: cue.start()]
            # "Never use X for Y" rejects X, while "never deploy on Friday" rejects only the whole.
            if (cue["drops"] or re.match(r"\s*us(?:e|ing)\b", against)) and (end := re.search(_OBJECT_END, against)):
                against, clause = against[: end.start()], f"{clause} {against[end.end() :]}"
            elif not cue["drops"]:
                against, clause = f"{clause} {against}", ""
        else:
            against = ""
        affirmed.update(_terms(clause))
        if (terms := frozenset(_terms(against))) - _stems(_EVERYDAY) or len(terms) > 1:
            rejected.append(terms)
            given_up.update(terms if is_firm or passive else ())
    everything = frozenset(affirmed.union(*rejected))
    affirmed -= {term for terms in rejected if len(terms) == 1 for term in terms}
    summary = list(dict.fromkeys(_terms(entry.description)))
    chosen = frozenset(_terms(" ".join(re.findall(_CHOICE, text))))
    return _Claim(entry, summary, everything | set(summary), frozenset(affirmed), rejected, frozenset(given_up), chosen)


def _overlap(old: _Claim, new: _Claim) -> Overlap | None:
    if old.terms.isdisjoint(new.terms):
        return None
    likeness = max(_likeness(set(old.summary), set(new.summary)), _likeness(set(old.terms), set(new.terms)))
    if _denies(old, new) or _denies(new, old) or _has_another_value(old, new):
        return Overlap(old.entry, new.entry, True, 1 + likeness)
    is_similar = likeness >= _SIMILAR and not _has_another_subject(old.summary, new.summary)
    return Overlap(old.entry, new.entry, False, likeness) if is_similar else None


def _likeness(one: set[str], other: set[str]) -> float:
    shared = one & other
    return len(shared) / len(one | other) if len(shared) > 1 or (shared and one == other) else 0


def _denies(one: _Claim, other: _Claim) -> bool:
    for terms in one.rejected:
        has_subject = len(terms) > 1 or terms <= one.given_up | other.chosen or (one.terms & other.terms) - terms
        needed = len(terms) if len(terms) < 4 else 0.75 * len(terms)
        is_affirmed = len(terms & other.affirmed) >= needed and not any(terms <= also for also in other.rejected)
        if has_subject and is_affirmed:
            return True
    return False


def _has_another_subject(one: list[str], other: list[str]) -> bool:
    """Whether two descriptions have different subjects, as "Ana reviews invoices" and "Bo reviews invoices" do."""
    return bool(one and other) and one[0] not in other and other[0] not in one


def _has_another_value(old: _Claim, new: _Claim) -> bool:
    """Whether two descriptions are the same sentence except for one run of words after the subject."""
    shared = set(old.summary) & set(new.summary)
    if not shared or bool(old.rejected) != bool(new.rejected):
        return False
    places = [[at for at, term in enumerate(claim.summary) if term not in shared] for claim in (old, new)]
    if not all(own and own[-1] - own[0] == len(own) - 1 and len(own) <= min(2, len(shared)) for own in places):
        return False
    are_figures = all(
        any(claim.summary[at][0].isdigit() for at in own) for claim, own in zip((old, new), places, strict=True)
    )
    if places[0][0] and places[1][0]:
        return len(shared) > 2 or are_figures or (len(shared) > 1 and bool(shared - _stems(_EVERYDAY)))
    # "Use tabs for indentation" has its value first.
    are_choices = all(
        re.match(r"(?i)(?:we |always )?(?:use|prefer)s?\b", claim.entry.description) for claim in (old, new)
    )
    return are_choices and bool(shared - _stems(_EVERYDAY))
