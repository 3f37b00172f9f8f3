"""Words to a verb and its options."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import NoReturn

from ..errors import AmbientError
from .verbs import Verb, arguments_of, verbs_for

HELP_FLAGS = ("-h", "--help")


class UsageError(AmbientError):
    """The command line is at fault."""


class HelpWanted(Exception):
    """Carries the help text, which a chat cannot just print."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")

    def print_help(self, file: object = None) -> NoReturn:
        raise HelpWanted(self.format_help().rstrip())


def find_verb(name: str, *, in_chat: bool) -> Verb:
    verbs = verbs_for(in_chat=in_chat)
    if name in verbs:
        return verbs[name]
    if name in verbs_for(in_chat=False):
        raise UsageError(f"`{name}` works only in a shell: gptme-ambient {name}")
    from difflib import get_close_matches

    nearest = get_close_matches(name[:50], verbs, 1)
    hint = f"did you mean `{nearest[0]}`?" if nearest else "a verb comes first, and `help` lists them"
    raise UsageError(f"unknown verb {name[:50]!r}; {hint}")


def parse(verb: Verb, words: Sequence[str], *, in_chat: bool) -> argparse.Namespace:
    arguments = arguments_of(verb, in_chat=in_chat)
    parser = _Parser(
        f"{'/memory' if in_chat else 'gptme-ambient'} {verb.name}",
        description=verb.summary + ".",
        allow_abbrev=False,
        formatter_class=lambda prog: argparse.HelpFormatter(prog, width=100),
    )
    for name, spec in arguments.items():
        parser.add_argument(name, **spec)
    # Options are set apart first, so that they may stand anywhere and text may start with a dash.
    options, texts, rest = [], [], iter(words)
    takes_any_text = in_chat or verb.name == "chat"
    for word in rest:
        flag = word.partition("=")[0]
        if word == "--" and verb.name != "chat":
            texts += list(rest)
        elif flag.startswith("--") and flag in arguments:
            value = None if "action" in arguments[flag] or "=" in word else next(rest, None)
            options.append(word if value is None else f"{word}={value}")
        elif word in HELP_FLAGS and not texts:
            options.append(word)
        elif word.startswith("--") and flag[2:].replace("-", "").isalpha() and not takes_any_text:
            parser.error(f"unknown option {flag}")
        else:
            texts.append(word)
    parsed = parser.parse_args([*options, "--", *texts] if texts else options)
    if verb.name == "chat":
        parsed.arguments = texts  # argparse would drop a `--` that is meant for gptme
    return parsed
