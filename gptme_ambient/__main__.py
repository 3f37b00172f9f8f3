"""The entry point of the `gptme-ambient` command."""

import gc
import os
import sys
from contextlib import suppress
from itertools import pairwise


def run() -> int:
    # Collecting during the imports and again at exit would be a tenth of a query's time.
    gc.set_threshold(100_000)
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        gc.disable()
        # A hook must never exit with click's status for a usage error, which would block the prompt.
        from .hooks.process import serve

        serve("".join(sys.argv[2:3]))
    if sys.argv[1:2] in (["recall"], ["search"], ["context"]):
        _start_checking_notes(dict(pairwise(sys.argv)).get("--workspace"))
    from .commands.shell import main

    exit_code = main()
    gc.freeze()
    return exit_code


def _start_checking_notes(workspace: str | None) -> None:
    """This only saves time. If the folder is not the one that the verb uses, the verb checks its own."""
    from .project import find_workspace, open_project
    from .settings import Environment
    from .sources.early_listing import start_listing
    from .sources.notes import note_sources

    with suppress(Exception):  # The verb meets the same error, and reports it.
        environment = Environment.current()
        project = open_project(workspace or find_workspace(os.getcwd(), environment), environment)
        start_listing({source.key: source.cursor for source in note_sources(project)})


if __name__ == "__main__":
    raise SystemExit(run())
