"""The entry point of the `gptme-ambient` command."""

import gc
import sys


def run() -> int:
    # Collecting during the imports and again at exit would be a tenth of a query's time.
    gc.set_threshold(100_000)
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        # Ahead of click, which is slow to import, and whose status for a usage error would block the prompt.
        from .hooks.stdio import serve

        serve("".join(sys.argv[2:3]))
    exit_code = None
    if sys.argv[1:2] == ["recall"]:
        from .commands.plain_recall import plain_recall

        exit_code = plain_recall(sys.argv[2:])
    if exit_code is None:
        from .commands.shell import main

        exit_code = main()
    gc.freeze()
    return exit_code


if __name__ == "__main__":
    raise SystemExit(run())
