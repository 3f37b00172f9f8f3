"""Which of the remedies that an error has had fits the command that has met it now."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence

from ..history.error_lines import MISSING
from ..hosts.steps import Step
from ..text.shell import Part, main_part, parse, unquoted, values_in
from .changes import bare_name, names
from .failures import Failure, suspects_of
from .remedy import Remedy
from .signatures import is_generic, last_name


def best_remedy(command: str, error: str, earlier: Sequence[Failure]) -> Failure | None:
    """Of earlier failures with the same signature, the one whose remedy fits and has worked most often.

    With no command, any fits that does not depend on what the earlier error named.
    """
    suspects = suspects_of(Step("command", command, error=error))
    refused = {failure.objection.gist for failure in earlier if failure.objection} - {""}
    fitting = [
        (failure, failure.remedy)
        for failure in earlier
        if failure.remedy
        and failure.remedy.gist not in refused
        and not failure.remedy.harm_to(command)
        and _is_for_these_names(failure, failure.remedy, error)
        and (not command or (_is_for_this_job(failure, suspects) and _is_still_to_do(failure.remedy, command)))
    ]
    counts = Counter(_essence(remedy) for _, remedy in fitting)

    def merit(candidate: tuple[Failure, Remedy]) -> tuple[bool, bool, int, int, bool, float]:
        failure, remedy = candidate
        is_same_job = any(part.job == main_part(failure.command).job for part in suspects)
        # For a command that only looks, the option that was rejected is the point, so a substitute is worth more.
        is_substitute = any(word[0] == "-" for word in remedy.change.added) and main_part(failure.command).only_looks
        weight, brevity = counts[_essence(remedy)] + is_same_job, -len(remedy.gist.split())
        return not remedy.skips_a_check, is_substitute, weight, brevity, bool(remedy.reason), failure.time

    return max(fitting, key=merit)[0] if fitting else None


def is_same_job(failure: Failure, command: str) -> bool:
    return any(part.job == main_part(failure.command).job for part in parse(command))


def lost_path(command: str, error: str) -> str:
    """A relative path that the command was given, and that the error says is not there."""
    if not re.search(MISSING, error.lower()):
        return ""
    for part in parse(command):
        for word in part.words[part.start :]:
            path = unquoted(word) if "..." in error else unquoted(word).removesuffix("...")
            is_path = "/" in path or (part.tool == "cd" and word != "cd") or re.search(r"\w\.\w+$", path)
            if is_path and not part.folder and re.fullmatch(r"[\w.@][\w./@-]*", path) and names(error, word):
                return os.path.normpath(path)
    return ""


def _essence(remedy: Remedy) -> tuple[str, ...]:
    return (remedy.gist, *remedy.change.removed)


def _is_for_this_job(failure: Failure, suspects: Sequence[Part]) -> bool:
    """A step mends the surroundings, whatever meets the error. A change is to one tool, and mostly to one job."""
    old, remedy = main_part(failure.command), failure.remedy or Remedy()
    change = remedy.change
    if is_generic(failure.error):
        return any(part.job == old.job for part in suspects)
    if not change:
        return bool(remedy.steps) or any(part.tool == old.tool for part in suspects)
    if all(re.match(r"\w+=", word) for word in change.added) and not (change.removed or change.blamed):
        return True
    if change.is_general or change.right_name:
        return any(part.tool == old.tool for part in suspects)
    return any(part.tool == old.tool and part.verbs[:1] == old.verbs[:1] for part in suspects)


def _is_for_these_names(failure: Failure, remedy: Remedy, error: str) -> bool:
    """A signature leaves out paths and ports, but a remedy that acts on the error's own is of no use for others."""
    if remedy.change.right_name:
        # `owner/name` was put right, and the same name is asked for again.
        rejected = [re.findall(r"[\w.-]+/[\w.-]+", text)[:1] for text in (failure.error, error)]
        return list(map(bare_name, rejected[0])) == list(map(bare_name, rejected[1]))
    if remedy.change.is_quoting:
        return True
    if remedy.folder and not remedy.change and lost_path(failure.command, failure.error):
        return _places(failure.error) <= _places(error)
    used = _places(" ".join([*remedy.steps, *remedy.change.added, *remedy.change.blamed]))
    named = {name for path in re.findall(r"[\w./-]+", failure.error) for name in path.split("/")}
    return used & named <= {name for path in re.findall(r"[\w./-]+", error) for name in path.rstrip(".").split("/")}


def _places(text: str) -> set[str]:
    """The last names of its paths, and its numbers that may be ports."""
    paths = re.findall(r"[\w.-]*/[\w./-]+|[\w-]+\.[a-z]+\b", text)
    return {*map(last_name, paths), *re.findall(r"(?<![\w.])\d{4,5}\b", text)}


def _is_still_to_do(remedy: Remedy, command: str) -> bool:
    parts, change = parse(command), remedy.change
    present = {value for part in parts for value in part.values}
    if remedy.folder and not change:
        return all(part.folder != remedy.folder for part in parts)
    if change.removed and not change.added and not change.blamed:
        return set(map(unquoted, change.removed)) <= present
    if change.added and not change.blamed:
        return not set(unquoted(" ".join(change.added)).split()) <= values_in(command)
    return bool(change) or not {part.pipeline for part in parts}.issuperset(remedy.steps)
