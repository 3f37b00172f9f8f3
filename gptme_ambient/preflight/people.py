"""Whether the words after "reply to" name a person."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from ..settings import Project
from ..walk import find_any_case, names_in
from .vocabulary import AFTER_NAME, CROWDS, NAME_PARTICLES, NOT_NAMES, PRODUCTS, THINGS, TITLES

_ADDRESS = re.compile(r"<?([\w.+-]+)@[\w-]+\.\w|@([\w-]+)")
_ROBOT = re.compile(r"(?i)no-?reply|notifications?|mailer-daemon|(?:^|[-_])bot$")
_PUNCTUATION = ".,;:!?()<>/"
_POSSESSIVE = re.compile(r"(?:['’]s|(?<=s)['’])$")
_ABSTRACT = re.compile(r"\w{3,}(?:tion|sion|ness|ware|ics|ment(?=s)|cie(?=s)|tie(?=s))s?$|\w{6,}ing$")
_INFLECTED = re.compile(r"\w{3,}(?:ment|ity|ing|ed|ers|ies)$")
_PRONOUNS = frozenset(("he", "she", "him", "his", "her"))


def known_people(project: Project) -> frozenset[str]:
    files = [name for folder in find_any_case(project.workspace, "people") for name in names_in(folder)]
    stems = [Path(name).stem for name in files if not name.lower().startswith((".", "readme", "template"))]
    return _forms([*stems, *project.settings.people])


def _forms(names: Iterable[str]) -> frozenset[str]:
    """Each name whole and by its first and last word."""
    split = [words for name in names if (words := _folded(name).split())]
    ends = {words[0] for words in split} | {words[-1] for words in split if words[-1] not in THINGS}
    return frozenset(map(" ".join, split)) | (ends - NOT_NAMES)


def _folded(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold().lstrip("@"))
    return re.sub(r"[-_.]", " ", "".join(c for c in letters if not unicodedata.combining(c)))


def _is_common(word: str) -> bool:
    word = word.casefold()
    forms = (word, word.removesuffix("s"), re.sub(r"ies$", "y", word), re.sub(r"(?<=[hx])es$", "", word))
    return word in NOT_NAMES or word in PRODUCTS or not THINGS.isdisjoint(forms)


def names_person(text: str, known: frozenset[str], *, is_reply: bool) -> bool:
    """`text` has no markup and starts where the object of the verb does.

    One responds to and follows up with all manner of things, but replies only to people and messages.
    """
    if address := _ADDRESS.match(text):
        name = address[1] or address[2]
        is_crowd = bool(address[2]) and name.casefold() in CROWDS | PRODUCTS and _folded(name) not in known
        return not (is_crowd or _ROBOT.search(name) or text[address.end() :].startswith("[bot]"))
    tokens = re.sub(r"^(?:our|my) [a-z]+ (?=[A-Z])", "", text).split()[:12]
    words = [_POSSESSIVE.sub("", token.rstrip(_PUNCTUATION)) for token in tokens]
    if not words or not words[0][:1].isalpha():
        return False
    if words[0].casefold() in TITLES and words[1:] and not words[1][:1].islower():
        return True
    if words[1:] and _folded(" ".join(words[:2])) in known:
        return True
    length = _name_length(tokens, words)
    follows = words[length].casefold() if length < len(words) and tokens[length - 1] == words[length - 1] else ""
    ends_there = not follows[:1].isalpha() or follows in AFTER_NAME
    if _folded(words[0]) in known:
        return ends_there or not _is_common(follows)
    if words[0].islower():
        return _is_lower_case_name(words, "about" if _POSSESSIVE.search(tokens[0]) else follows, is_reply)
    if ends_there and _PRONOUNS.intersection(words[length : length + 3]) and words[0].casefold() not in NOT_NAMES:
        return True
    name = [word for word in words[:length] if word not in NAME_PARTICLES]
    is_label = bool(re.match(r"\d+$|v\d", follows)) or (len(words[0]) == length == 1 and words[0].isascii())
    return ends_there and not is_label and all(map(_looks_like_name, name)) and not _ABSTRACT.match(name[0])


def _name_length(tokens: list[str], words: list[str]) -> int:
    """How many words run on as one name."""
    length = 1
    while length < min(len(words), 5) and not words[0].islower():
        runs_on = tokens[length - 1] == words[length - 1] or len(words[length - 1]) == 1
        word = words[length]
        if not runs_on or word.casefold() in AFTER_NAME or not (word[:1].isupper() or word in NAME_PARTICLES):
            break
        length += 1
    return length


def _looks_like_name(word: str) -> bool:
    if len(word) == 1 and word.isupper():
        return word != "X"  # an initial
    parts = re.split(r"['’-]", re.sub(r"^(?:Ma?c|D[aeiu]|L[ae])(?=[A-Z])", "", word))
    is_spelled = all(part and all(unicodedata.category(c)[0] in "LM" for c in part) for part in parts)
    # Capitals inside a word mean a product or an acronym.
    is_cased = all(part[1:] == part[1:].lower() for part in parts)
    return is_spelled and is_cased and not _is_common(word) and not (len(parts[-1]) > 3 and _is_common(parts[-1]))


def _is_lower_case_name(words: list[str], follows: str, is_reply: bool) -> bool:
    """Without a capital, only a lone unfamiliar word in a frame that people fit counts."""
    word = words[0]
    if not word.isalpha() or len(word) < 3 or _is_common(word) or _ABSTRACT.match(word) or follows not in AFTER_NAME:
        return False
    if _PRONOUNS.intersection(words):
        return True
    is_plural, is_about = bool(re.search(r"[^aious]s$", word)), follows in ("about", "abt", "re", "regarding")
    if _INFLECTED.match(word) or (is_plural and not (is_reply and is_about)):
        return False
    return is_reply or is_about or follows in ("once", "today", "tomorrow")
