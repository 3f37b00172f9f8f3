"""A remedy as data, and in words."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from ..text.shell import Part, parse, takes_a_value, unquoted, values_in
from .changes import Change
from .harm import harm_of, skips_a_check

_MAX_FORM_CHARS = 110
_ABSOLUTE_PATH = r"""(?:(?<![\w./~$})*-])|(?<=///)|(?<= -[A-Z]))(?:(?:~|\$HOME)?/|[A-Z]:\\)[\w.][^\s"'`:;,|&]*"""
_SYSTEM_PATH = r"(?:~|\$HOME)/\.|/(?:dev|usr|bin|etc|opt|Library|Applications)/"


class Remedy(NamedTuple):
    """What got past an error. It may have any of steps, a folder and a change."""

    steps: Sequence[str] = ()
    """Commands that were run first."""
    folder: str = ""
    """Where it had to be run."""
    change: Change = Change()
    reason: str = ""
    """The agent's explanation, if it gave one."""

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> Remedy:
        remedy = cls(*fields)
        return remedy._replace(change=Change(*remedy.change))

    @property
    def gist(self) -> str:
        """What it brings in, as words of a command. It is empty if it only takes something out."""
        brought = [*self.steps, *self.change.added, self.change.right_name]
        return " ".join(filter(None, brought)) or (f"cd {self.folder}" if self.folder and not self.change else "")

    @property
    def skips_a_check(self) -> bool:
        tool = self.change.job if self.change.added else ""
        return skips_a_check(f"{tool} {self.gist}")

    def harm_to(self, command: str) -> str:
        """The harm that following it would add to a command, which may lack what the one that failed then had."""
        shown = [*self.steps, form_of(self.change, command)] if self.change else self.steps
        return harm_of("\n".join(shown), command)

    def moved(self, checkouts: Sequence[str], here: str) -> Remedy:
        """With its paths in this checkout, so that it leads nobody into another."""
        others = "|".join(map(re.escape, sorted({*checkouts, here}, key=len, reverse=True)))

        def in_this_one(text: str) -> str:
            return re.sub(rf"(?<![\w./-])(?:{others})(?![\w.-])", lambda _: here, text)

        change = self.change
        change = change._replace(words=[*map(in_this_one, change.words)], added=[*map(in_this_one, change.added)])
        return Remedy([*map(in_this_one, self.steps)], in_this_one(self.folder), change, in_this_one(self.reason))

    def on_this_machine(self, here: str) -> Remedy | None:
        """Another machine's remedy with its paths in this checkout. None if a path has no known place here."""
        paths = _outside(" ".join([self.folder, *self.steps, form_of(self.change, "") if self.change else ""]), here)
        checkouts = [_checkout_of(path, here, is_folder=path == unquoted(self.folder)) for path in paths]
        remedy = self.moved([*filter(None, checkouts)], here)
        if _outside(remedy.in_words(), here):
            return None
        return remedy._replace(reason="") if _outside(remedy.reason, here) else remedy

    def in_words(self, command: str = "") -> str:
        """Of the old command, only the change is shown, and what `command` has too."""
        first = [*([f"cd {self.folder}"] if self.folder and not self.change else []), *self.steps]
        clauses = [f"run {', then '.join(f'`{step}`' for step in first)} first"] if first else []
        if self.change:
            clauses.append(self._change_in_words(command))
        return ", and ".join(clauses) + (" (this skips a check)" if self.skips_a_check else "")

    def _change_in_words(self, command: str) -> str:
        change = self.change
        form = (f"cd {self.folder} && " if self.folder else "") + form_of(change, command)
        if change.is_quoting:
            return f"use `{change.job}` with quotes around what the error names"
        if change.right_name:
            return f"use `{change.right_name}` in place of the name that the error rejects"
        if change.added and (change.blamed or change.removed):
            return f"use `{form}` instead"
        if change.blamed:
            # The same error names the same option, but it may name another path, or a word deep inside a query.
            named = [word.partition("=")[0] for word in change.blamed if word[0] == "-" or word in command.split()]
            return f"use `{form}` without " + (f"`{' '.join(named)}`" if named else "what the error names")
        if change.removed:
            return f"use `{form}` without `{' '.join(change.removed)}`"
        added = " ".join(change.added)
        return f"add `{added}`, as in `{form}`" if added in form else f"use `{form}`"


def _outside(text: str, here: str) -> list[str]:
    """The absolute paths that are neither in this checkout nor a file of this system."""
    paths = re.findall(_ABSOLUTE_PATH, re.sub(rf"{re.escape(here)}(?![\w.-])", "here", text))
    return [
        path
        for path in paths
        if not (re.match(_SYSTEM_PATH, path) and os.path.exists(os.path.expanduser(path.replace("$HOME", "~"))))
    ]


def _checkout_of(path: str, here: str, *, is_folder: bool) -> str:
    """Another machine's checkout is known by having this one's name, or by a `cd` to a folder that this one has."""
    named = [name.end() for name in re.finditer(rf"/{re.escape(os.path.basename(here))}(?=/|$)", path)]
    cuts = named or [slash.start() for slash in re.finditer(r"/(?=\w)", path) if is_folder]
    existing = [cut for cut in cuts if os.path.exists(here + path[cut:])]
    return path[: (existing or named or [0])[0]]


def form_of(change: Change, command: str) -> str:
    """The command that passed, without the files, names and messages of the task that it was run for."""
    words, job = change.words, change.job.split()
    if change.is_general and not change.added:
        for part in parse(command):
            if {*change.removed, *change.blamed} <= set(part.words) and job[0] in part.words:
                # It holds for any subcommand, so it is shown on the one that is being run.
                return Part(part.words, part.words.index(job[0])).job
    needed = _needed(change, job[:1] if change.is_general and command else job)
    present = values_in(command)
    kept = needed | {at for at, word in enumerate(words) if word and unquoted(word) in present}
    valued = {flag for part in parse(command) for flag, value in pairwise(part.words) if not re.match("-|.*/", value)}
    # A flag goes with its value, and a value with its flag.
    kept -= {at for at in kept - needed if f"={words[at]}" in command and at - 1 not in kept}
    kept -= {at for at in kept - needed if takes_a_value(words[at]) and words[at] in valued and at + 1 not in kept}
    form = " ".join(word for word, _ in groupby(words[at] for at in sorted(kept)))
    return form if len(form) <= _MAX_FORM_CHARS else " ".join(words[at] for at in sorted(needed))


def _needed(change: Change, job: list[str]) -> set[int]:
    """The positions of the job's words, of a runner such as `uv run`, and of what is new, each value with its flag."""
    words = change.words
    start = next((at for at, word in enumerate(words) if word.rpartition("/")[2] == job[0]), 0)
    runner = {at for at in range(start) if re.fullmatch(r"[a-z]+|-m|\S*python\S*", words[at])}
    runner -= {at for at in runner if at and words[at - 1].startswith("--") and takes_a_value(words[at - 1])}
    new = {at for at, word in enumerate(words) if word in change.added}
    flags = {at - 1 for at in new if at and takes_a_value(words[at - 1]) and not words[at].startswith("-")}
    return {start, *runner, *new, *flags, *(words.index(verb) for verb in job[1:] if verb in words)}
