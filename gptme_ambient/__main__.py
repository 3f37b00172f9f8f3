"""The entry point of the `gptme-ambient` command."""

import gc
import os
import sys


def run() -> int:
    # An ASCII locale means that nobody chose one. Only a restart changes how arguments and file names are decoded.
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Collecting during the imports and again at exit would be a tenth of a query's time.
    gc.set_threshold(100_000)
    from .commands.shell import main

    exit_code = main()
    gc.freeze()
    return exit_code


if __name__ == "__main__":
    raise SystemExit(run())
