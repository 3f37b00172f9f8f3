"""The `gptme-ambient` command."""

import sys
from collections.abc import Sequence

from .. import __version__
from ..history.stores import host_problems
from ..project.settings import Environment
from .catalogue import ALL_WORDS, HELP_WORDS, complete, overview, run_verb
from .results import Result, print_result, tell
from .verb import Call

_HELP = """\
Usage: gptme-ambient VERB [--workspace DIR] [--today YYYY-MM-DD] [--json]
       gptme-ambient --version

Tells an agent what it should remember, at the moment that it applies.

{verbs}"""


def main(arguments: Sequence[str] | None = None) -> int:
    return print_result(lambda: _run(Call(Environment.current()), sys.argv[1:] if arguments is None else arguments))


def _run(call: Call, words: Sequence[str]) -> tuple[Result, bool]:
    name, *rest = words or ["help"]
    lists_all = any(word in ALL_WORDS for word in rest)
    if name == "help" and rest and not lists_all:
        name, rest = rest[0], ["--help"]
    if name in HELP_WORDS:
        return Result(_HELP.format(verbs=overview(call, lists_all=lists_all))), False
    if name == "--version":
        return Result(f"gptme-ambient {__version__}"), False
    if name == "--complete":
        *before, partial = rest or [""]
        return Result("\n".join(word for word, _ in complete(call, before, partial))), False
    result = run_verb(call, name, rest)
    if "project" in vars(call) and name != "status":  # `status` lists these itself.
        for problem in filter(None, (call.project.take_notice(), *call.project.problems, *host_problems(call.project))):
            tell(problem)
    return result, call.wants_json
