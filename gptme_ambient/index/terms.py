"""Text to index terms: word stems, whole identifiers and their parts, and character pairs."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

import tantivy

from .stopwords import STOPWORDS

# Marks a whole identifier, which keeps it apart from a word of the same letters.
IDENTIFIER = "="

_MAX_TERM_CHARS = 120
_MAX_CACHED_WORDS = 200_000
_SHORT_HASH = 7
_JOINERS = "_-./:"
_PUNCTUATION = "!\"'()*,.:;<>?[]`{|}“”‘’—…"
_ASCII_COMPOUND = re.compile(r"#\d+|[A-Za-z0-9]+(?:(?:[_./-]{1,2}|::)[A-Za-z0-9]+)*")
_ASCII_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+[a-z]*")
_HASH = re.compile(r"(?=.*[0-9])(?=.*[a-f])[0-9a-f]{7,64}")
# Scripts written without spaces, and Hangul, which glues its particles on.
_UNSPACED = ((0x0E00, 0x0EFF, "thai"), (0x3040, 0x309F, "hiragana"), (0x30A1, 0x30FA, "katakana"),
             (0x30FC, 0x30FF, "katakana"), (0x3400, 0x9FFF, "han"), (0xAC00, 0xD7AF, "hangul"),
             (0x20000, 0x2FFFF, "han"))  # fmt: skip
_CHINESE_PARTICLES = "的了吗呢吧是在和把被请我你"
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i", "ё": "е"})
_IRREGULAR = {
    form: forms[0]
    for group in """
    begin,began,begun break,broke,broken bring,brought build,built buy,bought catch,caught child,children
    choose,chose,chosen come,came draw,drew,drawn drive,drove,driven eat,ate,eaten fall,fell,fallen feel,felt
    find,found fly,flew,flown forget,forgot,forgotten freeze,froze,frozen give,gave,given go,went,gone,goes
    grow,grew,grown hang,hung hear,heard hide,hid,hidden hold,held keep,kept know,knew,known lose,lost
    make,made mean,meant meet,met pay,paid run,ran say,said see,saw,seen sell,sold send,sent sleep,slept
    speak,spoke,spoken spend,spent take,took,taken teach,taught tell,told think,thought throw,threw,thrown
    understand,understood win,won write,wrote,written
    """.split()
    for forms in [group.split(",")]
    for form in forms[1:]
}


class _TermsOfWord(dict[str, str]):
    """Each whitespace-separated word with its terms, so that most words cost one lookup."""

    def __missing__(self, word: str) -> str:
        bare = word.strip(_PUNCTUATION)
        if bare != word:
            terms = self[bare]
        elif 1 < len(word) < _SHORT_HASH and not word.strip("0123456789abcdef") and not word.isalpha():
            return word  # numbers and short ids seldom recur, so they would only crowd the cache
        else:
            terms = " ".join(_ascii_terms(word) if word.isascii() else _unicode_terms(word))
        if len(self) >= _MAX_CACHED_WORDS:
            self.clear()
        if len(word) <= _MAX_TERM_CHARS:
            self[word] = terms
        return terms


_terms_of_word = _TermsOfWord()


def joined_terms(text: str) -> str:
    """The terms in reading order, between spaces."""
    return " ".join(filter(None, map(_terms_of_word.__getitem__, text.split())))


def terms_of(text: str) -> list[str]:
    return joined_terms(text).split()


def is_character_pair(term: str) -> bool:
    return _script(term[0]) not in ("letters", "")


@cache
def _stemmer(language: str) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    return builder.filter(tantivy.Filter.stemmer(language)).build()


def _stem(word: str) -> list[str]:
    if word in STOPWORDS or not 1 < len(word) <= _MAX_TERM_CHARS:
        return []
    if not word.isalpha():
        return [word]
    return _stemmer("russian" if "а" <= word[0] <= "я" else "english").analyze(_IRREGULAR.get(word, word))


def _ascii_terms(word: str) -> list[str]:
    terms: list[str] = []
    for compound in _ASCII_COMPOUND.findall(word):
        lowered = compound.lower()
        if compound.isalnum() and compound[1:] == lowered[1:] and not _HASH.fullmatch(lowered):
            terms += _stem(lowered)
        elif _HASH.fullmatch(lowered):
            terms.append(IDENTIFIER + lowered[:_SHORT_HASH])  # so that the short and the long form meet
        elif compound.isalnum() and compound.isupper():
            terms += _stem(lowered)
        else:
            terms += _compound_terms(compound)
    return terms


def _compound_terms(compound: str) -> list[str]:
    terms = joined_terms(" ".join(_ASCII_PART.findall(compound)).lower()).split()
    if compound.isalnum():
        # People type GitHub and PostgreSQL in any case.
        whole = _stem(compound.lower())
        if whole == terms:
            return terms
        terms = whole + terms
    # A path is also known by each of its steps, a file by its stem, a method by its own name.
    names = [compound, *re.split(r"/|::", compound)]
    names += [step for name in names[1:] if "." in name for step in re.split(r"\.(?!\d)", name)]
    for name in dict.fromkeys(names):
        if _is_identifier(name):
            lowered = name.lower()
            whole_name = lowered[:_SHORT_HASH] if _HASH.fullmatch(lowered) else re.sub(r"^v(?=\d)", "", lowered)
            terms.append(IDENTIFIER + whole_name)
    return terms


def _is_identifier(name: str) -> bool:
    """Unlike `well-known`, `up-to-date`, `and/or`, `e.g` and plain words."""
    if not 3 < len(name) <= _MAX_TERM_CHARS:
        return False
    if name.isalnum():
        # Two humps after a capital are more often a product, such as JavaScript.
        return bool(_HASH.fullmatch(name) or re.search(r"^[a-z]{2,}\d*[A-Z][a-z]|[a-z][A-Z].*[a-z][A-Z]", name))
    is_slug = name.count("-") > 1 and STOPWORDS.isdisjoint(name.lower().split("-"))
    return is_slug or bool(re.search(r"[_\d]|::|\w\w\.\w|/.*/", name))


@cache
def _script(character: str) -> str:
    point = ord(character)
    for first, last, script in _UNSPACED:
        if first <= point <= last:
            return "" if character in _CHINESE_PARTICLES else script
    # Marks are the vowels of Indic scripts.
    is_letter = unicodedata.category(character)[0] in "LNM" or character in _JOINERS + "#"
    return "letters" if is_letter else ""


def _unicode_terms(word: str) -> list[str]:
    from itertools import groupby

    terms: list[str] = []
    for script, characters in groupby(unicodedata.normalize("NFKC", word), _script):
        run = "".join(characters)
        if script == "letters":
            terms += _letter_terms(run)
        elif script and (script != "hiragana" or len(run) > 3):  # short runs of hiragana are grammar
            pairs = [run[start : start + 2] for start in range(max(1, len(run) - 1))]
            terms += [pair for pair in pairs if pair not in STOPWORDS]
    return terms


def _letter_terms(run: str) -> list[str]:
    if run.isascii():
        return _ascii_terms(run)
    folded = "".join(map(_without_accent, run.casefold().translate(_UNDECOMPOSED)))
    if folded.isascii():
        return _ascii_terms(folded)
    return [term for word in re.split(r"[_./:#-]", folded) for term in _stem(word)]


@cache
def _without_accent(character: str) -> str:
    if "\u0400" <= character < "\u0500":  # й is a letter of its own
        return character
    return "".join(c for c in unicodedata.normalize("NFD", character) if not "\u0300" <= c < "\u0370")
