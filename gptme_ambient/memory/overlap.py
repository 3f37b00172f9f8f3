"""Pairs of memories whose descriptions say the same, or speak of one subject and disagree."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ..language.terms import IDENTIFIER, terms_of
from .entries import Entry, is_log

_SIMILAR = 0.6
# What one description denies must be this much of the other's first sentence, or it is only mentioned there.
_DENIED_SHARE = 1 / 3
# Each memory is compared only with the latest ones that hold each of its terms, so a review takes linear time.
_LATEST_HOLDERS = 20

# These verbs link a subject to a value, and are not subjects themselves.
_VERBS = "use using run prefer like want need keep make go put set call called named live located take work try"
_EVERYDAY = (
    "user project team repo repository code file folder thing way time day week new old good best note rule memory "
    "change add write read check start stop ask tell say know look default longer anymore instead avoid first last "
    "today tomorrow yesterday test build commit deploy release branch server issue bug data tool command comment "
    "doc config script log error review push merge update install edit delete create answer reply message"
)
_CLAUSES = r"(?i)[;!?()]|[.,:](?:\s|$)|\s[—–-]\s|\b(?:but|because|since|so)\b"
_DENIAL = r"(?i)\b(?:never|not|no(?: longer| more)?|\w+n['’]t|cannot|avoid\w*|dislikes?|hates?)\b(?![-/])"
_GIVEN_UP = (
    r"(?i)\b(?:instead of|rather than|dropped|ditched|abandoned|stop(?:ped)? using|replaces|replaced(?! by| with)"
    r"|(?:moved?|switch(?:ed)?|migrated?)(?: away)? (?:from|off)) (.+?)(?= (?:for|in|on|to|with|when|by|last)\b|$)"
    r"|^(.+) (?:is|are|was|were|been)(?: now)? (?:deprecated|dropped|retired|banned|forbidden|obsolete|replaced)\b"
)


class Overlap(NamedTuple):
    older: Entry
    newer: Entry
    contradicts: bool
    strength: float


class _Claim(NamedTuple):
    entry: Entry
    terms: list[str]
    """These are the description's terms, in order and each once."""
    main_point: set[str]
    """These are the terms that its first sentence affirms."""
    denied: list[set[str]]


def closest_to(saved: Entry, entries: list[Entry]) -> Overlap | None:
    if not _is_claim(saved):
        return None
    return _closest(_claim(saved), [_claim(one) for one in entries if one.path != saved.path and _is_claim(one)])


def overlaps(entries: list[Entry]) -> list[Overlap]:
    """For each memory, find the older one that it overlaps with most."""
    claims = [_claim(entry) for entry in sorted(filter(_is_claim, entries), key=_age)]
    holders: defaultdict[str, list[int]] = defaultdict(list)
    found = []
    for at, claim in enumerate(claims):
        earlier = {other for term in claim.terms for other in holders[term][-_LATEST_HOLDERS:]}
        if closest := _closest(claim, [claims[other] for other in sorted(earlier, reverse=True)]):
            found.append(closest)
        for term in claim.terms:
            holders[term].append(at)
    return found


def _closest(new: _Claim, others: list[_Claim]) -> Overlap | None:
    found = filter(None, (_overlap(old, new) for old in others))
    return max(found, key=lambda overlap: overlap.strength, default=None)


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
    """List a text's terms, with single digits. The index drops those, but they are often the value that changed."""
    terms: list[str] = []
    for word in re.sub(_DENIAL, "", text).split():
        figure = re.fullmatch(r"\W*v?(\d[\d.:]*?)\W*", word)
        terms += [figure[1]] if figure else [term for term in terms_of(word) if not term.startswith(IDENTIFIER)]
    return [term for term in dict.fromkeys(terms) if term not in _stems(_VERBS)]


def _claim(entry: Entry) -> _Claim:
    affirmed, denied = set[str](), []
    for clause in re.split(_CLAUSES, entry.description):
        terms = set(_terms(clause))
        if re.search(_DENIAL, clause):
            # "Never use pip" denies a thing, while a bare "no RFC" or "not merged" is about its own subject.
            if len(terms) > 1 or re.search(r"(?i)\b(?:use|using|avoid)\b", clause):
                denied.append(terms)
        elif found := re.search(_GIVEN_UP, clause):
            denied.append(set(_terms(found[1] or found[2])))
            affirmed |= terms - denied[-1]
        else:
            affirmed |= terms
    first_sentence = re.split(r"[.;]\s|\s[—–-]\s", entry.description)[0]
    return _Claim(entry, _terms(entry.description), affirmed.intersection(_terms(first_sentence)), denied)


def _overlap(old: _Claim, new: _Claim) -> Overlap | None:
    if not (shared := set(old.terms).intersection(new.terms)):
        return None
    # A private version of a team's memory is meant to stand beside it.
    if old.entry.name == new.entry.name and {old.entry.origin, new.entry.origin} == {"workspace", "ambient"}:
        return None
    likeness = len(shared) / len({*old.terms, *new.terms})
    if _denies(old, new) or _denies(new, old) or _has_another_value(old, new, shared):
        return Overlap(old.entry, new.entry, True, 1 + likeness)
    # "Ana reviews invoices" and "Bo reviews invoices" have different subjects.
    has_same_subject = old.terms[0] in shared or new.terms[0] in shared
    return Overlap(old.entry, new.entry, False, likeness) if likeness >= _SIMILAR and has_same_subject else None


def _denies(one: _Claim, other: _Claim) -> bool:
    point = other.main_point
    specific = (terms for terms in one.denied if len(terms) > 1 or terms - _stems(_EVERYDAY))
    return any(terms <= point and len(terms) >= _DENIED_SHARE * len(point) for terms in specific)


def _has_another_value(old: _Claim, new: _Claim, shared: set[str]) -> bool:
    """Whether two descriptions are the same sentence except for one run of words after the subject."""
    places = [[at for at, term in enumerate(claim.terms) if term not in shared] for claim in (old, new)]
    is_one_run = all(own and own[-1] - own[0] == len(own) - 1 and len(own) <= min(2, len(shared)) for own in places)
    if not is_one_run or bool(old.denied) != bool(new.denied):
        return False
    is_specific = bool(shared - _stems(_EVERYDAY))
    if places[0][0] and places[1][0]:
        are_figures = all(any(term[0].isdigit() for term in set(claim.terms) - shared) for claim in (old, new))
        return len(shared) > 2 or are_figures or (len(shared) > 1 and is_specific)
    # "Use tabs for indentation" has its value first.
    choice = r"(?i)(?:we |always )?(?:use|prefer)s?\b"
    return is_specific and all(re.match(choice, claim.entry.description) for claim in (old, new))
