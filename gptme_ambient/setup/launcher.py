"""The commands by which a host starts this package."""

from __future__ import annotations

import re
import shlex
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# Once the package is gone, a hook that failed would block every prompt in Gemini CLI.
_HARMLESS = " 2>/dev/null || true"
_PROBE_SECONDS = 30


@cache
def program() -> tuple[str, ...]:
    """Return words that need no active environment, and import nothing from the working folder, maybe a clone."""
    probe = [sys.executable, "-I", "-c", "import gptme_ambient as a, sys; sys.stdout.write(a.__path__[0])"]
    with suppress(OSError, subprocess.SubprocessError):
        found = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_SECONDS).stdout
        if found == bytes(_PACKAGE):
            return sys.executable, "-I", "-m", "gptme_ambient"
    # Isolated mode misses a package that came by `pip install --user` or PYTHONPATH.
    code = (
        f"import sys; sys.path[0] = {str(_PACKAGE.parent)!a}; from gptme_ambient.__main__ import run; sys.exit(run())"
    )
    return sys.executable, "-E", "-c", code


def hook_command(host: str) -> str:
    return shlex.join([*program(), "hook", host]) + _HARMLESS


def without_silencing(command: str) -> str:
    """Return a hook's command in a form that keeps its errors and its status."""
    return command.removesuffix(_HARMLESS)


def is_hook_command(command: str) -> bool:
    """Whether it runs our hook and nothing else, from whichever environment."""
    try:
        words = shlex.split(without_silencing(command))
    except ValueError:
        return False
    if len(words) < 3 or words[-2] != "hook":
        return False
    arguments = " ".join(words[1:-2])
    if not arguments:
        return Path(words[0]).name == "gptme-ambient"
    return bool(re.fullmatch(r"(?:-I )?-m gptme_ambient|-E -c import sys; .*; from gptme_ambient\..*", arguments))
