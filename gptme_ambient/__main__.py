"""The entry point of the `gptme-ambient` command."""

import gc


def run() -> int:
    # Collecting during the imports and again at exit would be a tenth of a query's time.
    gc.set_threshold(100_000)
    from .commands.shell import main

    exit_code = main()
    gc.freeze()
    return exit_code


if __name__ == "__main__":
    raise SystemExit(run())
