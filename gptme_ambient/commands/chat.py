"""The verbs as `/memory` offers them."""

from __future__ import annotations

import re
from argparse import Namespace

from ..settings import Project
from ..text.quoting import defuse
from .call import Call, Result
from .parsing import HELP_FLAGS, HelpWanted, find_verb, parse
from .verbs import VERBS, overview

# Unlike in a shell, a quote counts only around whole words, so `what's` needs no escape.
_WORD = re.compile(r"""(--[\w-]+=)?(?:"([^"]*)"|'([^']*)')(?=\s|$)|\S+""")


def split_words(text: str) -> list[str]:
    return [
        word[0] if word.lastindex is None else (word[1] or "") + word[word.lastindex] for word in _WORD.finditer(text)
    ]


def answer(project: Project, line: str, *, has_terminal: bool) -> str:
    """The reply to what follows `/memory`."""
    name, rest = [*line.split(None, 1), "", ""][:2]
    verbs = f"/memory VERB, or /memory VERB --help:\n{overview(in_chat=True)}"
    if not name:
        return as_text(VERBS["status"].run(Call(project, Namespace(), True))) + f"\n\n{verbs}"
    if name in ("help", *HELP_FLAGS):
        if not rest:
            return verbs
        name, rest = rest.strip(), "--help"
    verb = find_verb(name, in_chat=True)
    try:
        options = parse(verb, [rest] if name == "remember" and rest else split_words(rest), in_chat=True)
    except HelpWanted as help_text:
        return str(help_text)
    return as_text(verb.run(Call(project, options, True, has_terminal)))


def as_text(result: Result) -> str:
    return defuse("\n".join([result.text or result.when_empty, *result.notices]))
