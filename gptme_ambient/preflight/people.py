"""Whether the words after a verb name a person."""

import re
import unicodedata
from enum import Enum
from functools import cache, lru_cache
from typing import NamedTuple

from ..language.languages import without_accents
from ..language.terms import terms_of
from ..text.patterns import compiled
from .things import PLACES, PRODUCTS, THINGS
from .vocabulary import (
    AFTER_NAME,
    CROWDS,
    DOUBTFUL_ROLES,
    KIN,
    NAME_PARTICLES,
    NOT_NAMES,
    OPENERS,
    ROLES,
    TITLES,
    TRADES,
)

_ADDRESS = r"<?([\w.+-]+)@[\w-]+(?:\.[\w-]+)+>?|@([\w-]+(?:[./@][\w-]+)*)"
_ROBOT = r"(?i)no-?reply|notifications?|mailer-daemon|(?:^|[-_])(?:bot|team|all|list|devs)$|/|^(?:root|git)$"
_PUNCTUATION = ".,;:!?()<>/"
_POSSESSIVE = r"(?:['’]s|(?<=s)['’])$"
_ABSTRACT = (
    r"\w{3,}(?:tion|sion|ness|ware|ics|bot|checks?|mail|lint|hub|base|stack|flow|cloud|trail|ify"
    r"|ment(?=s)|cie(?=s)|tie(?=s))s?$|\w{6,}ing$"
)
_PRONOUNS = frozenset(("he", "she", "him", "his", "her"))
_DETERMINERS = ("the", "my", "our", "your", "that")
# "Hermes (the staging box)" and "Atlas, our build server" say what they are.
_EXPLAINED = r"(?: \(|, )(?:the|our|my|an?) (?:[\w-]+ ){0,2}(\w+)(?:[),.]|$)"
_MACHINES = frozenset("agent api app assistant bot box cluster database host machine model nas server service".split())
_FILLERS = NOT_NAMES | OPENERS
_ENDS_A_ROLE = (AFTER_NAME | OPENERS | {"of", "ai", "llm", "automated"}) - {"letting"}


class PersonClue(Enum):
    """The reason for thinking that some words name a person."""

    CERTAIN = "a handle, an address or a title"
    KNOWN = "a name in people/ or the settings"
    ROLE = "kin, or a role that only people fill"
    NAME = "the shape of a name"
    DOUBTFUL = "a role that a program or a firm may fill"
    WORD = "an unfamiliar word in lower case"


class Person(NamedTuple):
    clue: PersonClue
    words: str
    rest: str
    """This is the text after the person's name."""
    owns: bool = False
    """This is true if the name is in the possessive."""


@lru_cache(maxsize=1)
def name_forms(names: tuple[str, ...]) -> frozenset[str]:
    """Return the forms by which people are known: each whole name, its first word and its last word."""
    split = [words for name in names if (words := _folded(name).split())]
    ends = {words[0] for words in split} | {words[-1] for words in split if words[-1] not in THINGS}
    return frozenset(map(" ".join, split)) | (ends - NOT_NAMES)


def _folded(name: str) -> str:
    letters = without_accents(name.casefold().lstrip("@"))
    return letters.replace("-", " ").replace("_", " ").replace(".", " ")


def is_among(word: str, singulars: frozenset[str]) -> bool:
    """Whether the word is one of these nouns or its plural."""
    word = word.casefold()
    # Only plurals are stemmed, or the name Bill would match "billing".
    if word in singulars or not word.endswith("s"):
        return word in singulars
    # The stemmer leaves the plurals of abbreviations, such as "PRs" and "DMs", as they are.
    return word[:-1] in singulars or _stem(word) in _stems(singulars)


def _stem(word: str) -> str:
    return " ".join(terms_of(word, "english")) or word


@cache
def _stems(singulars: frozenset[str]) -> frozenset[str]:
    return frozenset(map(_stem, singulars))


@lru_cache(maxsize=4096)
def is_common(word: str) -> bool:
    word = word.casefold()
    return word in _FILLERS or word in PRODUCTS or word in PLACES or is_among(word, THINGS)


def person_at(text: str, known: frozenset[str]) -> Person | None:
    """Find the person that `text` may start with. The text must have no markup, and single spaces."""
    if address := compiled(_ADDRESS).match(text):
        name, rest = address[1] or address[2], text[address.end() :]
        is_crowd = name.casefold() in CROWDS or (bool(address[2]) and name.casefold() in PRODUCTS)
        if (
            (is_crowd and _folded(name) not in known)
            or compiled(_ROBOT).search(name)
            or rest.startswith(("[bot]", "("))
        ):
            return None
        owns = rest.startswith(("'s", "’s"))
        return Person(PersonClue.CERTAIN, address[0], rest[2:] if owns else rest, owns)
    tokens = text.split(" ", 9)[:9]
    if not tokens[0][:1].isalpha():
        return None
    words = [token.rstrip(_PUNCTUATION) for token in tokens]
    if "'" in text or "’" in text:
        words = [compiled(_POSSESSIVE).sub("", word) for word in words]
    if words[0].casefold() in _DETERMINERS:
        if introduced := re.match(r"(?i:our|my) (?:[a-z]+ ){1,2}(?=[A-Z])", text):
            named = person_at(text[introduced.end() :], known)
            if named and (introduced[0].count(" ") == 2 or introduced[0].split()[-1] in ROLES | DOUBTFUL_ROLES):
                return named
        clue, length = _role(tokens, words)
    else:
        clue, length = _name(tokens, words, known)
    if not clue:
        return None
    last = tokens[length - 1].rstrip(_PUNCTUATION)
    end = len(" ".join([*tokens[: length - 1], last]))
    explained = compiled(_EXPLAINED).match(text, end)
    if text[end : end + 1] == "(" or (explained and explained[1].casefold() in _MACHINES and clue is PersonClue.NAME):
        return None
    return Person(clue, " ".join(words[:length]), text[end:], last != words[length - 1])


def _role(tokens: list[str], words: list[str]) -> tuple[PersonClue | None, int]:
    """Recognise a role such as "my accountant" or "the new letting agent", and count its words."""
    found: tuple[PersonClue | None, int] = (None, 0)
    for position, word in enumerate(map(str.casefold, words[1:5]), 1):
        if word in _ENDS_A_ROLE:
            break
        above = words[position - 1].casefold()
        if word in ROLES and above not in PRODUCTS:
            found = PersonClue.ROLE, position + 1
        elif word in DOUBTFUL_ROLES or word == "agent":
            is_mine = words[0].casefold() == "my" and (above in _FILLERS or not is_common(above))
            if above in TRADES or (is_mine and word not in ("agent", "editor", "assistant", "host")):
                found = PersonClue.ROLE, position + 1
            elif word != "agent" and (above in _FILLERS or not (is_common(above) or words[position - 1].isupper())):
                found = PersonClue.DOUBTFUL, position + 1
        if tokens[position][-1:] in _PUNCTUATION or (found[0] and tokens[position] != words[position]):
            break
    return found


def _name(tokens: list[str], words: list[str], known: frozenset[str]) -> tuple[PersonClue | None, int]:
    first = words[0].casefold()
    if first in TITLES and words[1:] and words[1][:1].isalpha() and not words[1][:1].islower():
        return PersonClue.CERTAIN, 1 + _name_length(tokens[1:], words[1:])
    if known and words[1:] and _folded(" ".join(words[:2])) in known:
        return PersonClue.CERTAIN, 2
    length = _name_length(tokens, words)
    if known and _folded(first) in known:
        return PersonClue.KNOWN, length
    if first in KIN:
        return PersonClue.ROLE, length
    if words[0].islower():
        if first in ROLES or first in DOUBTFUL_ROLES:
            return PersonClue.DOUBTFUL, 1
        is_unfamiliar = (
            first.isalpha() and len(first) > 2 and not is_common(first) and not compiled(_ABSTRACT).match(first)
        )
        return PersonClue.WORD if is_unfamiliar else None, 1
    if _PRONOUNS.intersection(words[length : length + 3]) and first not in _FILLERS:
        return PersonClue.NAME, length
    name = [word for word in words[:length] if word not in NAME_PARTICLES]
    follows = words[length] if length < len(words) and tokens[length - 1] == words[length - 1] else ""
    is_label = bool(re.match(r"[\d.]+$|v\d", follows)) or (len(words[0]) == length == 1 and words[0].isascii())
    if is_label or not name or compiled(_ABSTRACT).match(name[0]) or not all(map(_is_spelled_as_name, name)):
        return None, 0
    # A product's name can also be a surname, and Claude is also a person's first name.
    is_namesake = first == "claude" and length > 1 and not is_common(name[-1])
    is_thing = (is_common(first) and len(first) > 1 and not is_namesake) or any(
        is_among(word, THINGS) or word.casefold() in NOT_NAMES for word in name[1:] if len(word) > 1
    )
    return None if is_thing else PersonClue.NAME, length


def _name_length(tokens: list[str], words: list[str]) -> int:
    """Count the words that run on as one name."""
    length = 1
    while length < min(len(words), 5) and not words[0].islower():
        word = words[length]
        is_initial = len(word) == 1 and tokens[length].endswith(".")
        runs_on = tokens[length - 1] == words[length - 1] or len(words[length - 1]) == 1
        is_part = word in NAME_PARTICLES or (word[:1].isupper() and (len(word) == 1 or not word.isupper()))
        is_filler = word.casefold() in AFTER_NAME or word.casefold().replace("’", "'") in OPENERS
        if not (runs_on and is_part) or (is_filler and not is_initial):
            break
        length += 1
    return length


def _is_spelled_as_name(word: str) -> bool:
    if len(word) == 1 and word.isupper():
        return word != "X"  # It is an initial.
    parts = re.split(r"['’-]", re.sub(r"^(?:Ma?c|D[aeiu]|L[ae])(?=[A-Z])", "", word))
    is_spelled = all(part and all(unicodedata.category(c)[0] in "LM" for c in part) for part in parts)
    # Capitals inside a word mean a product or an acronym.
    is_cased = all(part[1:] == part[1:].lower() for part in parts)
    return is_spelled and is_cased and not (parts[1:] and len(parts[-1]) > 3 and is_common(parts[-1]))
