"""A token count that needs no vocabulary and errs on the high side."""

import math
import re
from functools import lru_cache

from .patterns import compiled

# Tokenizers cut at a change of case, digits in threes and punctuation in short runs.
_PIECE = r"[A-Z]?[a-z]{1,9}|[A-Z]{1,2}| ?[0-9]{1,3}|[!-/:-@\[-`{-~]{1,2}|\n+|[ \t]{2,8}|\t"
# Letters that seldom meet in words, as in hashes and base64, are cut far more finely.
_CLUSTER = r"[b-df-hj-np-tv-xz]{4}|[jqxz][b-df-hj-np-tv-z]| [0-9]|[A-Z][A-Z][a-z]|[a-z][A-Z]"
_NOISE = r"[0-9][a-f][0-9]|([!-/:-@\[-`{-~])(?!\1)[!-/:-@\[-`{-~](?=[!-/:-@\[-`{-~]{3})"
_ENGLISH = frozenset("the and that with this from you your it there have not what when which but into be".split())


def _cost(character: str) -> float:
    point = ord(character)
    if 0x400 <= point < 0x460:  # Cyrillic
        return 0.8
    if 0x530 <= point < 0x590:  # Armenian
        return 2.2
    if 0x2010 <= point < 0x2028:  # dashes and quotes
        return 1
    if 0x3000 <= point < 0x3100:  # kana
        return 1.5
    if 0x4E00 <= point < 0xA000 or 0xAC00 <= point < 0xD7B0:  # Han, Hangul
        return 2.4
    return 2 if point < 0x800 else 3 if point < 0x10000 else 4


def _foreign_cost(paragraph: str) -> float:
    """Estimate the extra tokens of text that is not English, whose words are cut every two or three letters."""
    words = re.findall(r"[a-z]+", paragraph.lower())
    foreign_share = 1 - 12 * sum(map(_ENGLISH.__contains__, words)) / max(1, len(words))
    if foreign_share <= 0:
        return 0
    return foreign_share * sum(len(word) / 2.4 - 1 for word in words if len(word) > 2)


@lru_cache(256)  # An excerpt is counted again each time that it grows.
def _paragraph_cost(text: str) -> float:
    tokens = sum(len(compiled(pattern).findall(text)) for pattern in (_PIECE, _CLUSTER, _NOISE)) + _foreign_cost(text)
    return tokens if text.isascii() else tokens + sum(_cost(character) for character in text if character > "\x7f")


def count_tokens(text: str) -> int:
    tokens = sum(map(_paragraph_cost, re.split(r"(\n>?\n)", text)))
    # gptme counts four characters a token when it has no tokenizer.
    return math.ceil(max(tokens, len(text) / 4))
