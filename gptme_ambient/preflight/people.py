"""Whether the words after a verb name a person."""

from __future__ import annotations

import re
import unicodedata
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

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

_ADDRESS = re.compile(r"<?([\w.+-]+)@[\w-]+(?:\.[\w-]+)+>?|@([\w-]+(?:[./@][\w-]+)*)")
_ROBOT = re.compile(
    r"(?i)no-?reply|notifications?|mailer-daemon|(?:^|[-_])(?:bot|team|all|list|devs)$|/|^(?:root|git)$"
)
_PUNCTUATION = ".,;:!?()<>/"
_POSSESSIVE = re.compile(r"(?:['’]s|(?<=s)['’])$")
_ABSTRACT = re.compile(
    r"\w{3,}(?:tion|sion|ness|ware|ics|bot|checks?|mail|lint|hub|base|stack|flow|cloud|trail|ify|ment(?=s)|cie(?=s)|tie(?=s))s?$|\w{6,}ing$"
)
_PRONOUNS = frozenset(("he", "she", "him", "his", "her"))
_DETERMINERS = ("the", "my", "our", "your", "that")
# "Hermes (the staging box)" and "Atlas, our build server" say what they are.
_EXPLAINED = re.compile(r"(?: \(|, )(?:the|our|my|an?) (?:[\w-]+ ){0,2}(\w+)(?:[),.]|$)")
_MACHINES = frozenset("agent api app assistant bot box cluster database host machine model nas server service".split())
_FILLERS = NOT_NAMES | OPENERS
_ENDS_A_ROLE = (AFTER_NAME | OPENERS | {"of", "ai", "llm", "automated"}) - {"letting"}


class Sign(Enum):
    """What says that this is a person."""

    CERTAIN = "a handle, an address or a title"
    KNOWN = "a name in people/ or the settings"
    ROLE = "kin, or a role that only people fill"
    NAME = "the shape of a name"
    DOUBTFUL = "a role that a program or a firm may fill"
    WORD = "an unfamiliar word in lower case"


class Person(NamedTuple):
    sign: Sign
    words: str
    rest: str
    """The text after them."""
    owns: bool = False
    """Whether they are in the possessive."""


@lru_cache(maxsize=1)
def name_forms(names: tuple[str, ...]) -> frozenset[str]:
    """Each name whole and by its first and last word."""
    split = [words for name in names if (words := _folded(name).split())]
    ends = {words[0] for words in split} | {words[-1] for words in split if words[-1] not in THINGS}
    return frozenset(map(" ".join, split)) | (ends - NOT_NAMES)


def _folded(name: str) -> str:
    letters = name.casefold().lstrip("@")
    if not letters.isascii():
        letters = "".join(c for c in unicodedata.normalize("NFKD", letters) if not unicodedata.combining(c))
    return letters.replace("-", " ").replace("_", " ").replace(".", " ")


def is_among(word: str, singulars: frozenset[str]) -> bool:
    word = word.casefold()
    if word in singulars or not word.endswith("s"):
        return word in singulars
    return word[:-1] in singulars or re.sub(r"(?<=[hxs])es$", "", re.sub(r"ies$", "y", word)) in singulars


@lru_cache(maxsize=4096)
def is_common(word: str) -> bool:
    word = word.casefold()
    return word in _FILLERS or word in PRODUCTS or word in PLACES or is_among(word, THINGS)


def person_at(text: str, known: frozenset[str]) -> Person | None:
    """The person with whom `text` starts, if it may be one. It has no markup, and single spaces."""
    if address := _ADDRESS.match(text):
        name, rest = address[1] or address[2], text[address.end() :]
        is_crowd = name.casefold() in CROWDS or (bool(address[2]) and name.casefold() in PRODUCTS)
        if (is_crowd and _folded(name) not in known) or _ROBOT.search(name) or rest.startswith(("[bot]", "(")):
            return None
        owns = rest.startswith(("'s", "’s"))
        return Person(Sign.CERTAIN, address[0], rest[2 * owns :], owns)
    tokens = text.split(" ", 9)[:9]
    if not tokens[0][:1].isalpha():
        return None
    words = [token.rstrip(_PUNCTUATION) for token in tokens]
    if "'" in text or "’" in text:
        words = [_POSSESSIVE.sub("", word) for word in words]
    if words[0].casefold() in _DETERMINERS:
        if introduced := re.match(r"(?i:our|my) (?:[a-z]+ ){1,2}(?=[A-Z])", text):
            named = person_at(text[introduced.end() :], known)
            if named and (introduced[0].count(" ") == 2 or introduced[0].split()[-1] in ROLES | DOUBTFUL_ROLES):
                return named
        sign, length = _role(tokens, words)
    else:
        sign, length = _name(tokens, words, known)
    if not sign:
        return None
    last = tokens[length - 1].rstrip(_PUNCTUATION)
    end = len(" ".join([*tokens[: length - 1], last]))
    explained = _EXPLAINED.match(text, end)
    if text[end : end + 1] == "(" or (explained and explained[1].casefold() in _MACHINES and sign is Sign.NAME):
        return None
    return Person(sign, " ".join(words[:length]), text[end:], last != words[length - 1])


def _role(tokens: list[str], words: list[str]) -> tuple[Sign | None, int]:
    """As in "my accountant" and "the new letting agent"."""
    found: tuple[Sign | None, int] = (None, 0)
    for position, word in enumerate(map(str.casefold, words[1:5]), 1):
        if word in _ENDS_A_ROLE:
            break
        above = words[position - 1].casefold()
        if word in ROLES and above not in PRODUCTS:
            found = Sign.ROLE, position + 1
        elif word in DOUBTFUL_ROLES or word == "agent":
            is_mine = words[0].casefold() == "my" and (above in _FILLERS or not is_common(above))
            if above in TRADES or (is_mine and word not in ("agent", "editor", "assistant", "host")):
                found = Sign.ROLE, position + 1
            elif word != "agent" and (above in _FILLERS or not (is_common(above) or words[position - 1].isupper())):
                found = Sign.DOUBTFUL, position + 1
        if tokens[position][-1:] in _PUNCTUATION or (found[0] and tokens[position] != words[position]):
            break
    return found


def _name(tokens: list[str], words: list[str], known: frozenset[str]) -> tuple[Sign | None, int]:
    first = words[0].casefold()
    if first in TITLES and words[1:] and words[1][:1].isalpha() and not words[1][:1].islower():
        return Sign.CERTAIN, 1 + _name_length(tokens[1:], words[1:])
    if known and words[1:] and _folded(" ".join(words[:2])) in known:
        return Sign.CERTAIN, 2
    length = _name_length(tokens, words)
    if known and _folded(first) in known:
        return Sign.KNOWN, length
    if first in KIN:
        return Sign.ROLE, length
    if words[0].islower():
        if first in ROLES or first in DOUBTFUL_ROLES:
            return Sign.DOUBTFUL, 1
        is_unfamiliar = first.isalpha() and len(first) > 2 and not is_common(first) and not _ABSTRACT.match(first)
        return Sign.WORD if is_unfamiliar else None, 1
    if _PRONOUNS.intersection(words[length : length + 3]) and first not in _FILLERS:
        return Sign.NAME, length
    name = [word for word in words[:length] if word not in NAME_PARTICLES]
    follows = words[length] if length < len(words) and tokens[length - 1] == words[length - 1] else ""
    is_label = bool(re.match(r"[\d.]+$|v\d", follows)) or (len(words[0]) == length == 1 and words[0].isascii())
    if is_label or not name or _ABSTRACT.match(name[0]) or not all(map(_is_spelled_as_name, name)):
        return None, 0
    # A product's name can be a surname, and one model's is a first name.
    is_namesake = first == "claude" and length > 1 and not is_common(name[-1])
    is_thing = (is_common(first) and len(first) > 1 and not is_namesake) or any(
        is_among(word, THINGS) or word.casefold() in NOT_NAMES for word in name[1:] if len(word) > 1
    )
    return None if is_thing else Sign.NAME, length


def _name_length(tokens: list[str], words: list[str]) -> int:
    """How many words run on as one name."""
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
        return word != "X"  # an initial
    parts = re.split(r"['’-]", re.sub(r"^(?:Ma?c|D[aeiu]|L[ae])(?=[A-Z])", "", word))
    is_spelled = all(part and all(unicodedata.category(c)[0] in "LM" for c in part) for part in parts)
    # Capitals inside a word mean a product or an acronym.
    is_cased = all(part[1:] == part[1:].lower() for part in parts)
    return is_spelled and is_cased and not (parts[1:] and len(parts[-1]) > 3 and is_common(parts[-1]))
