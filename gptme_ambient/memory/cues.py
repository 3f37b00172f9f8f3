"""Cues, which say when a memory is given, and whether one fires in a situation."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ..text.decoding import normalise
from ..text.shell import parse

KINDS = ("command", "output", "file", "prompt", "branch", "always", "before")

# Only this much of each end of a long output is searched.
_OUTPUT_END_CHARS = 100_000
_PROMPT_START_CHARS = 500
_SHELLS = ("sh", "bash", "zsh")
# Thai, Chinese and Japanese have no spaces, so a cue in them may start anywhere.
_UNSPACED = (("\u0e00", "\u0e7f"), ("\u2e80", "\ud7ff"))


class Cue(NamedTuple):
    kind: str
    text: str = ""
    is_from_text: bool = False
    """Whether it was taken from the words of a memory that has no `when`."""
    sentence: str = ""
    """The sentence that holds it, if it was taken from the body."""

    def __str__(self) -> str:
        return f"{self.kind}={self.text}" if self.text else self.kind

    @property
    def needle(self) -> str:
        """A piece of text that must be in `Situation.text_for(kind)` if this cue is to fire."""
        if self.kind == "prompt":
            return max(map(_spaced_words, self.text.split("+")), key=len).strip()
        if self.kind == "file":
            # An absolute glob also matches a path in the project, of which only the end is sure.
            glob = re.sub(r"^~?/(?:.*/)?", "", _glob(self.text))
            return max(re.split(r"\*+/?|\?|\[.*\]", glob), key=len)
        return folded(self.text)


class Situation:
    """What the cues are matched against. It has only the subjects of its own event."""

    def __init__(self, top: Path, home: Path) -> None:
        """`top` is the checkout's folder."""
        self._top, self._home = top, home
        self.subjects: dict[str, list[str]] = {}
        """For each kind of cue that can fire, these are the texts that it is compared with."""
        self.is_edit = self.has_failed = False
        self._prompt_start = ""

    def opening(self, branch: str) -> "Situation":
        self.subjects |= {"always": [""], "branch": [folded(branch)]}
        return self

    def prompt(self, text: str) -> "Situation":
        self.subjects["prompt"], self._prompt_start = [_spaced_words(text)], _spaced_words(text[:_PROMPT_START_CHARS])
        return self

    def proposed(self, command: str) -> "Situation":
        self.subjects["before"] = list(_starts(command))
        return self

    def ran(self, command: str, output: str, folder: Path) -> "Situation":
        if len(output) > 2 * _OUTPUT_END_CHARS:
            output = f"{output[:_OUTPUT_END_CHARS]}\n{output[-_OUTPUT_END_CHARS:]}"
        self.subjects |= {"command": list(_starts(command)), "output": [folded(output)]}
        return self.files(list(_named_paths(command, folder)), folder)

    def files(self, paths: Sequence[str], folder: Path) -> "Situation":
        """A relative path starts from `folder`."""
        self.subjects.setdefault("file", []).extend(
            self._in_project(path, folder) for path in paths if "\0" not in path
        )
        return self

    def text_for(self, kind: str) -> str:
        return "\n".join(self.subjects[kind])

    def fires(self, cue: Cue) -> bool:
        subjects, text = self.subjects.get(cue.kind, ()), folded(cue.text)
        if cue.kind == "before" or (cue.kind == "command" and cue.is_from_text):
            # A program's name must be whole, so that `rm` does not hold `rmdir`.
            return any(f"{start} ".startswith(text if " " in text else f"{text} ") for start in subjects)
        if cue.kind == "prompt":
            return any(all(_holds_words(subject, part) for part in text.split("+")) for subject in subjects)
        if cue.kind == "file":
            return any(self._matches(path, _glob(text)) for path in subjects)
        return text in subjects if cue.kind == "branch" else any(text in subject for subject in subjects)

    def fires_early(self, cue: Cue) -> bool:
        """Whether a `prompt` cue is in the prompt's start, where even a pasted plan says what it is about."""
        return all(_holds_words(self._prompt_start, part) for part in cue.text.split("+"))

    def _in_project(self, path: str, folder: Path) -> str:
        """Make a path relative to the checkout. One that lies outside stays absolute."""
        whole = os.path.normpath(os.path.join(folder, f"{self._home}{path[1:]}" if path.startswith("~/") else path))
        top = os.path.join(self._top, "")
        if not whole.startswith(top) and (real := os.path.realpath(whole)).startswith(top):
            whole = real
        return folded(whole.removeprefix(top).replace(os.sep, "/"))

    def _matches(self, path: str, glob: str) -> bool:
        if glob.startswith("~/"):
            glob = folded(self._home.as_posix()) + glob[1:]
        if glob.startswith("/"):  # As in .gitignore, it may also stand for the top of the project.
            return any(_fits(whole, glob) for whole in (f"/{path.lstrip('/')}", f"{folded(str(self._top))}/{path}"))
        return not os.path.isabs(path) and _fits(f"/{path}", f"*/{glob}")


def folded(text: str) -> str:
    return " ".join(normalise(text).casefold().split())


def _spaced_words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", folded(text))])


def _holds_words(subject: str, text: str) -> bool:
    words = _spaced_words(text)
    is_unspaced = any(first <= words[1:2] <= last for first, last in _UNSPACED)
    return (words.lstrip() if is_unspaced else words) in subject


def _glob(text: str) -> str:
    glob = folded(text).replace("\\", "/").removeprefix("./")
    return f"{glob}*" if glob.endswith("/") else glob


def _fits(path: str, glob: str) -> bool:
    """`**/` may stand for no folder, and brackets may be meant as they are, as in `app/[id]/page.tsx`."""
    if not any(mark in glob.lstrip("*") for mark in "*?["):
        return path.endswith(glob.lstrip("*")) if glob[0] == "*" else path == glob
    return any(fnmatchcase(path, form) for form in {glob, glob.replace("**/", ""), glob.replace("[", "[[]")})


def _starts(command: str) -> Iterator[str]:
    """Yield the command and each part of its chain, also without variables, wrappers and the program's folder."""
    yield folded(command)
    for part in parse(command):
        values = part.values
        forms = [values[at:] for at in range(part.start + 1)]
        forms.append((part.tool, *values[part.start + 1 :]))
        if part.verbs:  # Options may come before the subcommand, as in `git -C web push`.
            forms.append((part.tool, *values[values.index(part.verbs[0], part.start + 1) :]))
        yield from dict.fromkeys(map(folded, [part.pipeline, *map(" ".join, forms)]))
        if part.tool in _SHELLS and len(values) > part.start + 2 and re.fullmatch(r"-\w*c", values[-2]):
            yield from _starts(values[-1])


def _named_paths(command: str, folder: Path) -> Iterator[str]:
    """Yield the words that look like paths or that name a file."""
    for part in parse(command):
        for value in (*part.values, part.output):
            word = value.rpartition("=")[2].partition("::")[0]
            path = os.path.join(part.folder.strip("'\""), word)
            if word and word[0] != "-" and ("/" in word or "." in word or os.path.isfile(os.path.join(folder, path))):
                yield path
