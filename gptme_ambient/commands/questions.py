"""Asking the user a question of yes or no."""

import sys

import click

from ..errors import AmbientError
from ..text.quoting import printable


class UnansweredError(AmbientError):
    """There is no terminal, and no piped answer is left."""


def confirm(question: str, default: bool, way_out: str) -> bool:
    """Ask on standard error, which `--json` leaves free. `way_out` says how to do without the question."""
    shown = f"{printable(question)} [{'Y/n' if default else 'y/N'}]"
    if sys.stdin and sys.stdin.isatty():
        return click.confirm(shown, default, show_default=False, prompt_suffix=" ", err=True)
    # After a wrong piped answer, click would take the next one.
    line = sys.stdin.buffer.readline(100).decode(errors="replace") if sys.stdin else ""
    if not line:
        raise UnansweredError(f"there is no terminal or piped answer for {question!r}; {way_out}")
    word = line.strip().lower()
    if word not in ("", "y", "yes", "n", "no"):
        raise AmbientError(f"each piped answer must be y, n or an empty line, not {word!r}; nothing was changed")
    print(shown, word, file=sys.stderr)
    return word.startswith("y") if word else default
