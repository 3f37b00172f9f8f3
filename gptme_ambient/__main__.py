"""The entry point of the `gptme-ambient` command."""

import gc
import sys


def run() -> int:
    # Collecting during the imports and again at exit would be a tenth of a query's time.
    gc.set_threshold(100_000)
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        gc.disable()
        # A hook must never exit with click's status for a usage error, which would block the prompt.
        from .hooks.process import serve

        serve("".join(sys.argv[2:3]))
    from .commands.shell import main

    exit_code = main()
    gc.freeze()
    return exit_code


if __name__ == "__main__":
    raise SystemExit(run())
