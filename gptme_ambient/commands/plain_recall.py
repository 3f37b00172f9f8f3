"""`recall` in its usual form. Importing click and the other verbs would take a sixth of the time that it may."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from datetime import date

from ..ambient import Ambient
from ..index.refreshing import Patience
from ..project import find_workspace, open_project
from ..settings import Environment
from .results import Result, print_result, recalled_result, tell


def plain_recall(words: Sequence[str]) -> int | None:
    """The exit status, or None if the words are anything but text and well-formed shared options."""
    query, options, rest = [], {}, iter(words)
    for word in rest:
        if word in ("--workspace", "--today"):
            options[word] = next(rest, "")
        elif word == "--json":
            options[word] = word
        elif word.startswith("-"):
            return None
        else:
            query.append(word)
    try:
        today = date.fromisoformat(options["--today"]) if "--today" in options else None
    except ValueError:
        return None
    if not query or not all(options.values()) or (today and not re.match("19|20", str(today))):
        return None

    def run() -> tuple[Result, bool]:
        environment = Environment.current(today)
        project = open_project(options.get("--workspace") or find_workspace(os.getcwd(), environment), environment)
        for problem in project.problems:
            tell(problem)
        return recalled_result(
            Ambient(project, Patience(shares_work=True)).recall(" ".join(query))
        ), "--json" in options

    return print_result(run)
