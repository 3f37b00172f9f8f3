"""Telling a month from a word or a name that is spelled like one: "step 3 may fail", "ask Jan 2 questions"."""

import re
from datetime import date

from .dates import MONTHS

# These are also verbs, people's names or abbreviations in code.
_AMBIGUOUS_MONTHS = frozenset("jan mar march april may jun june aug august sep oct dec".split())
# This matches the start of the text, or a word that often introduces a date.
_INTRODUCTION = (
    r"(?i)(?:^\W*|\b(?:on|in|since|until|till|from|before|after|by|of|for|around|between|dated|due|the|last"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day,?)\s+)$"
)
# This matches the end of a clause, or a word that can neither be counted nor follow the verb "may".
_PHRASE_END = (
    r"(?i)[ \t]*(?:$|[^\w \t]|\d|(?:a|an|the|i|we|you|he|she|it|they|there|this|that|my|our|last|at|in|on|to|of|for"
    r"|with|about|from|after|before|until|and|but|so|when|what|which|why|how|is|are|was|were|has|had|did"
    r"|or(?! (?:may|might)\b))\b)"
)
# This matches the rest of a decimal, a time or a percentage, or a unit.
_AMOUNT = (
    r"(?i)[.:]\d|\s?%|\s+(?:more|(?:time|second|minute|hour|day|week|month|year|step|mile|byte|line|row|dollar|euro)s?"
    r"|ms|km|[kmg]b)\b"
)
_LOOK_BACK_CHARS = 20
_NEAR_YEARS = 10


def is_date(found: re.Match[str], today: date) -> bool:
    """Whether a match of `dates.WRITTEN` is meant as a date.

    A whole date always is. Otherwise an ambiguous month needs two signs, such as a capital and "on" before it.
    """
    day_before, month, day_after, year = found.groups()
    before, after = _text_before(found), found.string[found.end() : found.end() + 40]
    if year and (day_before or day_after):
        return True
    if day_before:
        # The number may end a version, a time or an issue's number.
        if re.search(r"(?:\d[.:]|[#$])$", before):
            return False
    elif re.match(_AMOUNT, after) or (month.lower() in MONTHS and "." in found[0]):
        return False
    if month.lower() not in _AMBIGUOUS_MONTHS or " of " in found[0].lower():
        return True
    if year and abs(int(year) - today.year) <= _NEAR_YEARS:
        return True
    if day_before and is_modal_verb(month, found.string[found.end(2) : found.end(2) + 40]):
        return False
    # A number after a person's name counts something, as in "ask Jan 2 questions". In "June 15 deadline" it does not.
    if day_after and month.istitle() and not re.match(r"(?: [a-z]+)?? [a-z]{3,}s\b", after):
        return True
    signs = (
        month.istitle(),
        re.search(r"(?i)\d(?:st|nd|rd|th)", found[0]),
        re.search(_INTRODUCTION, before),
        re.match(_PHRASE_END, after),
    )
    return sum(map(bool, signs)) >= 2


def is_modal_verb(word: str, after: str) -> bool:
    """Whether the word is the verb of "logging in may fail". `after` is the text that follows it."""
    return word in ("may", "MAY") and not re.match(_PHRASE_END, after)


def _text_before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - _LOOK_BACK_CHARS) : found.start()]
