"""Text to index terms: word stems, whole identifiers and their parts, and character pairs."""

import re
import unicodedata
from functools import cache
from itertools import groupby

from .languages import ENGLISH, STOPWORDS, is_stopword, language_of, stem, without_accents

# Marks a whole identifier, which keeps it apart from a word of the same letters.
IDENTIFIER = "="

_MAX_TERM_CHARS = 120
_MAX_CACHED_WORDS = 200_000
_SHORT_HASH = 7
_JOINERS = "_-./:"
_PUNCTUATION = "!\"'()*,.:;<>?[]`{|}“”‘’—…¿¡«»„"
_ASCII_COMPOUND = re.compile(r"#\d+|\b[A-Za-z](?:\+\+|#(?!\w))|[A-Za-z0-9]+(?:(?:[_./-]{1,2}|::)[A-Za-z0-9]+)*")
_ASCII_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+[a-z]*")
_HASH = re.compile(r"(?=.*[0-9])(?=.*[a-f])[0-9a-f]{7,64}")
# Scripts written without spaces, and Hangul, which glues its particles on.
_UNSPACED = ((0x0E00, 0x0EFF, "thai"), (0x3040, 0x309F, "hiragana"), (0x30A1, 0x30FA, "katakana"),
             (0x30FC, 0x30FF, "katakana"), (0x3400, 0x9FFF, "han"), (0xAC00, 0xD7AF, "hangul"),
             (0x20000, 0x2FFFF, "han"))  # fmt: skip
_CHINESE_PARTICLES = "的了吗呢吧是在和把被请我你"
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


class _Lexicon(dict[str, str]):
    """One language's whitespace-separated words with their terms, so that most words cost one lookup."""

    def __init__(self, language: str) -> None:
        self._language = language

    def joined(self, text: str) -> str:
        return " ".join(filter(None, map(self.__getitem__, text.split())))

    def __missing__(self, word: str) -> str:
        bare = word.strip(_PUNCTUATION)
        if bare != word:
            terms = self[bare]
        elif 1 < len(word) < _SHORT_HASH and not word.strip("0123456789abcdef") and not word.isalpha():
            return word  # numbers and short ids seldom recur, so they would only crowd the cache
        else:
            terms = " ".join(self._ascii_terms(word) if word.isascii() else self._unicode_terms(word))
        if len(self) >= _MAX_CACHED_WORDS:
            self.clear()
        if len(word) <= _MAX_TERM_CHARS:
            self[word] = terms
        return terms

    def _stem(self, word: str) -> list[str]:
        if word in STOPWORDS or not 1 < len(word) <= _MAX_TERM_CHARS:
            return []
        if not word.isalpha():
            return [word]
        if self._language == ENGLISH:
            return [stem(_IRREGULAR.get(word, word), ENGLISH)]
        return [] if is_stopword(word, self._language) else [stem(word, self._language)]

    def _ascii_terms(self, word: str) -> list[str]:
        terms: list[str] = []
        for compound in _ASCII_COMPOUND.findall(word):
            lowered = compound.lower()
            if _HASH.fullmatch(lowered):
                terms.append(IDENTIFIER + lowered[:_SHORT_HASH])  # so that the short and the long form meet
            elif compound[-1] in "+#" or (compound.isalnum() and (compound[1:] == lowered[1:] or compound.isupper())):
                terms += self._stem(lowered)
            else:
                terms += self._compound_terms(compound)
        return terms

    def _compound_terms(self, compound: str) -> list[str]:
        halves = compound.lower().split("-")
        if len(halves) == 2 and all(map(str.isalpha, halves)):
            # People write Wi-Fi and wifi, set-up and setup.
            return [term for part in ("".join(halves), *halves) if len(part) > 2 for term in self._stem(part)]
        terms = self.joined(" ".join(_ASCII_PART.findall(compound)).lower()).split()
        if compound.isalnum():
            # People type GitHub and PostgreSQL in any case.
            whole = self._stem(compound.lower())
            if whole == terms:
                return terms
            terms = whole + terms
        return terms + _identifiers(compound)

    def _unicode_terms(self, word: str) -> list[str]:
        terms: list[str] = []
        for script, characters in groupby(unicodedata.normalize("NFKC", word), _script):
            run = "".join(characters)
            if script == "letters":
                terms += self._letter_terms(run)
            elif script and (script != "hiragana" or len(run) > 3):  # short runs of hiragana are grammar
                pairs = [run[start : start + 2] for start in range(max(1, len(run) - 1))]
                terms += [pair for pair in pairs if pair not in STOPWORDS]
        return terms

    def _letter_terms(self, run: str) -> list[str]:
        if run.isascii():
            return self._ascii_terms(run)
        if self._language != ENGLISH and is_stopword(run.lower(), self._language):
            return []
        folded = without_accents(run.casefold())
        if folded.isascii():
            return self._ascii_terms(folded)
        return [term for word in re.split(r"[_./:#-]", folded) for term in self._stem(word)]


_lexicon = cache(_Lexicon)


def joined_terms(text: str, language: str) -> str:
    """Return the terms in reading order, separated by spaces."""
    return _lexicon(language).joined(text)


def terms_of(text: str, language: str = "") -> list[str]:
    return joined_terms(text, language or language_of(text)).split()


def is_character_pair(term: str) -> bool:
    return term[0] >= "\u0e00" and _script(term[0]) not in ("letters", "")


def _identifiers(compound: str) -> list[str]:
    # A path is also known by each of its steps, a file by its stem, a method by its own name.
    names = [compound, *compound.replace("::", "/").split("/")]
    names += [step for name in names[1:] if "." in name for step in re.split(r"\.(?!\d)", name)]
    lowered = [name.lower() for name in dict.fromkeys(names) if _is_identifier(name)]
    return [IDENTIFIER + (n[:_SHORT_HASH] if _HASH.fullmatch(n) else re.sub(r"^v(?=\d)", "", n)) for n in lowered]


def _is_identifier(name: str) -> bool:
    """Whether a name is an identifier, unlike `well-known`, `up-to-date`, `and/or`, `e.g` and plain words."""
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
    is_letter = unicodedata.category(character)[0] in "LNM" or character in _JOINERS + "#+"
    return "letters" if is_letter else ""
