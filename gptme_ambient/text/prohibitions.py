"""Finding the rule that forbids what an excerpt shows. Without it, a bad example would read as advice."""

import re
from collections.abc import Sequence

from .patterns import compiled
from .quoting import one_line

# The words must start a clause, as an order does. "The tests never call it" forbids nothing.
_FORBIDS = (
    r"(?i)(?:^[\W\d]{0,12}|[.:;,!—–][*_]{0,2} \W{0,3}|\b(?:must|should|and|but|so) )"
    r"(?:never|do not|don['’]t|avoid|(?<=must )not|(?<=should )not)\b|❌|🚫"
)
_BAD_EXAMPLE = r"(?i)^[\W\d]{0,8}(?:bad|wrong|incorrect|forbidden|anti-?patterns?|what not to do)\b"
_LEAD_IN = r":[*_ ]{0,3}$|^\W{0,4}\*\*[^*]{1,40}\*\*$"
_CODE = r"`([^`]{4,100})`|(?<![\w`-])(--[a-z][\w-]{2,})"
_RULE = r"(?i)^[\W\d]{0,8}(?:the |golden |new )?rule[\s*_]{0,3}(?::|$|[—–] )"
_LINES_SEARCHED = 30
_RULE_LINES, _RULE_CHARS = 4, 120


def rule_for(lines: Sequence[str], shown: range) -> int | None:
    """Find the line, outside those that are shown, at which their rule starts.

    It is the warning that introduces them, else the note's one stated rule, else an order against their code.
    """
    above = range(shown.start - 1, max(shown.start - _LINES_SEARCHED, 0) - 1, -1)
    lead = next((at for at in above if lines[at].startswith("#") or compiled(_LEAD_IN).search(lines[at])), None)
    is_introduced = lines[shown.start].startswith("#") or compiled(_LEAD_IN).search(lines[shown.start])
    if lead is not None and not is_introduced and not lines[lead].startswith("#") and _warns(lines[lead]):
        return lead
    text = "\n".join(lines[at] for at in shown)
    orders = [at for at, line in enumerate(lines) if any(code in text for code in _forbidden(line))]
    if any(at in shown for at in orders):
        return None
    stated = [at for at, line in enumerate(lines) if "ule" in line[:30].lower() and compiled(_RULE).match(line)]
    if len(stated) == 1 and stated[0] not in shown and any(map(_warns, [lines[0], *lines[stated[0] :][:_RULE_LINES]])):
        return stated[0]
    return orders[0] if orders else None


def rule_beside(text: str, start: int, end: int) -> str:
    """Quote the rule that a stretch of a text needs beside it, if it needs one."""
    lines = [line for line in re.finditer(r"[^\n]+", text) if line[0].strip()]
    shown = [at for at, line in enumerate(lines) if line.start() < end and line.end() > start]
    words = [text[line.start() : min(line.end(), end)] if at in shown else line[0] for at, line in enumerate(lines)]
    rule = rule_for(words, range(shown[0], shown[-1] + 1)) if shown else None
    return "" if rule is None else one_line(" ".join(words[rule : rule + 2]).lstrip("# "), _RULE_CHARS)


def _warns(line: str) -> bool:
    return bool(compiled(_FORBIDS).search(line) or compiled(_BAD_EXAMPLE).match(line))


def _forbidden(line: str) -> list[str]:
    """List the code that an order on this line forbids."""
    order = compiled(_FORBIDS).search(line) if "`" in line or "--" in line else None
    return ["".join(found) for found in compiled(_CODE).findall(line, order.end())] if order else []
