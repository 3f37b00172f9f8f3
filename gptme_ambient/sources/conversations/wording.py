"""What the words of a request or a reply say about its subject."""

from __future__ import annotations

import re

MAX_TITLE_CHARS = 200
_STEM_CHARS = 6

_EVERYDAY = frozenset(
    """about above after again ahead all already also always and another any anything are aren back because been before
    being both but can cannot could did didn does doesn doing don done each else even ever every everything few for from
    get gets got had has hasn have haven hello her here hey him his how into isn its just know let lets like look looks
    make makes many may maybe more most much must need needed needs new next nope not nothing now off okay once one only
    other our out over please really right same see seems she should since some something still such sure than thank
    thanks that the their them then there these they thing things think this those though through too try under until
    use using very want was wasn way well were what when where whether which while who why will with won would yeah
    yep yes yet you your good great perfect excellent nice fine glad happy help welcome free feel further questions
    sounds ready complete completed finished task tasks work works working action required requested
    successfully set""".split()
)
_CHORES = frozenset(
    """add amend branch change changes check clean code commit commits continue create diff error errors explain fail
    failed failing fails file files fix fixed format git implement issue keep lint linter main master merge message
    open pass plan proceed pull push rebase remove request rerun retry revert review run show start suite summarize
    summary test tests undo update verify write""".split()
)
_LABEL = (
    r"(?im)^[ \t]*(?:#+ *|<|\*\*)?(?:\w+[ _-])?(?:statement|problem|title|task|issue|subject|goal|objective|request)"
    r"(?:\*\*)?(?::(?:\*\*)?|>|[ \t]*$)"
)
_PREAMBLE = r"(?i)you(?: are|'re) (?:an?|the|running|working) |[\w -]{1,30}: *\S*$|</?[\w-]+>$|\W*$"


def plain_words(text: str) -> set[str]:
    """The words that are not in every conversation."""
    return set(re.findall(r"[^\W_]{3,}|[^\W\x00-\u2e7f]{2}", _spaced(text.lower()))) - _EVERYDAY


def _spaced(text: str) -> str:
    """Scripts that are written without spaces count in pairs of characters."""
    if text.isascii():
        return text
    return re.sub(
        r"[\u3040-\u9fff]+", lambda run: " " + " ".join(map("".join, zip(run[0], run[0][1:], strict=False))) + " ", text
    )


def subject_words(text: str) -> set[str]:
    """Rough stems of the words that name a subject, unlike those of a chore."""
    stems = re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)\b", "", " ".join(plain_words(text) - _CHORES))
    return {stem[:_STEM_CHARS] for stem in stems.split()}


def title_of(request: str) -> str:
    """The request in one line, from where a launcher's preamble ends."""
    lines = request.strip().split("\n")
    first = lines[0].strip()
    if len(lines) > 1 and (first.endswith(":") or re.match(_PREAMBLE, first) or not subject_words(first)):
        if (label := re.search(_LABEL, request)) and subject_words(request[label.end() :]):
            lines = request[label.end() :].strip().split("\n")
        else:
            lines = next((lines[at:] for at, line in enumerate(lines) if not _is_preamble(line.strip())), lines)
    # A first line that can stand alone is the title that its author gave.
    said = lines[0] if len(subject_words(lines[0])) >= 3 and not lines[0].rstrip().endswith(":") else " ".join(lines)
    line = " ".join(said.lstrip("# ").split())
    return line if len(line) <= MAX_TITLE_CHARS else line[: MAX_TITLE_CHARS - 1].rsplit(" ", 1)[0] + "…"


def _is_preamble(line: str) -> bool:
    return bool(re.match(_PREAMBLE, line)) or len(subject_words(line)) < (2 if line.endswith(":") else 1)
