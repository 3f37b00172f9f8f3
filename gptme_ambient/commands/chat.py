"""The verbs as `/memory` offers them."""

import re
from collections.abc import Sequence

from ..project import Project
from . import catalogue
from .results import Result
from .status import brief_status
from .verb import Call, Chat

# Unlike in a shell, a quote counts only around whole words, so `what's` needs no escape.
_WORD = re.compile(r"""((?:--[\w-]+=)?(?:\w+=)?)(?:"([^"]*)"|'([^']*)')(?=\s|$)|\S+""")
_REMEMBER_OPTIONS = re.compile(
    r"""(?:\s*(?:--(?:scope|supersedes|when)[= ](?:\w+=)?(?:"[^"]*"|'[^']*'|\S+)|--allow-secret|--help$|-h$))*"""
)


def split_words(text: str) -> list[str]:
    return [
        word[0] if word.lastindex is None else (word[1] or "") + word[word.lastindex] for word in _WORD.finditer(text)
    ]


def answer(project: Project, line: str, *, has_terminal: bool, conversation: str = "") -> Result:
    """The reply to what follows `/memory`. `conversation` is the key of the chat's own record."""
    call = Call(project.environment, Chat(project, has_terminal, conversation))
    name, rest = [*line.split(None, 1), "", ""][:2]
    if not name:
        status = catalogue.run_verb(call, "status", [])
        return status._replace(text=f"{brief_status(status.fields or {})}\n\n{catalogue.overview(call)}")
    if name in catalogue.HELP_WORDS:
        if (word := rest.strip()) and word not in catalogue.ALL_WORDS:
            return catalogue.run_verb(call, word, ["--help"])
        return Result(catalogue.overview(call, lists_all=bool(word)))
    if name == "remember" and (options := _REMEMBER_OPTIONS.match(rest)):  # its text is kept as it was typed
        return catalogue.run_verb(call, name, [*split_words(options[0]), "--", *filter(None, [rest[options.end() :]])])
    return catalogue.run_verb(call, name, split_words(rest))


def complete(project: Project, before: Sequence[str], partial: str) -> list[tuple[str, str]]:
    return catalogue.complete(Call(project.environment, Chat(project, False)), before, partial)
