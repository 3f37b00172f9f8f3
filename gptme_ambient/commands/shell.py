"""The `gptme-ambient` command."""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Sequence
from datetime import date

from .. import __version__
from ..errors import AmbientError, describe
from ..settings import Environment, find_workspace, open_project
from ..text.quoting import printable
from .call import Call, Result
from .parsing import HELP_FLAGS, HelpWanted, UsageError, find_verb, parse
from .verbs import overview

_HELP = """\
usage: gptme-ambient VERB [--workspace DIR] [--today YYYY-MM-DD] [--json]

Tells a gptme agent what it should remember before it starts.

{verbs}

`gptme-ambient VERB --help` says more, and `--version` prints the version."""


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        result, as_json = _run(sys.argv[1:] if arguments is None else arguments)
        for notice in result.notices:
            _tell(notice)
        if as_json and result.fields is not None:
            print(json.dumps(result.fields, default=str))
        elif result.text:
            print(printable(result.text))
        elif result.when_empty and sys.stderr.isatty():
            print(result.when_empty, file=sys.stderr)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`; Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (AmbientError, OSError, MemoryError) as error:
        _tell(describe(error))
        return 2  # 1 is what `preflight --check` answers
    except KeyboardInterrupt:
        return 130
    return result.exit_code


def _tell(line: str) -> None:
    print("gptme-ambient:", " ".join(printable(line).split("\n")), file=sys.stderr)


def _run(words: Sequence[str]) -> tuple[Result, bool]:
    if not words or words[0] in HELP_FLAGS or list(words) == ["help"]:
        return Result(_HELP.format(verbs=overview(in_chat=False))), False
    if words[0] == "--version":
        return Result(f"gptme-ambient {__version__}"), False
    if words[0] == "--complete":
        from .completion import complete_in_shell

        return Result("\n".join(complete_in_shell(words[1:]))), False
    if words[0] == "help":
        words = [words[1], "--help"]
    verb = find_verb(words[0], in_chat=False)
    try:
        options = parse(verb, words[1:], in_chat=False)
    except HelpWanted as help_text:
        return Result(str(help_text)), False
    given = vars(options)
    environment = Environment.current(_day(given.get("today")))
    project = open_project(given.get("workspace") or find_workspace(os.getcwd(), environment), environment)
    # `status` lists these itself, and a session reports them itself.
    for problem in project.problems if verb.name not in ("status", "chat") else ():
        _tell(problem)
    return verb.run(Call(project, options)), given.get("json", False)


def _day(text: str | None) -> date | None:
    try:
        day = date.fromisoformat(text) if text is not None else None
    except ValueError:
        day = date.min
    if day and not 1900 <= day.year <= 9000:
        raise UsageError(f"--today must be a date such as 2026-06-09, not {text!r}")
    return day
