"""The problems that several conversations have met, and the list of them that an opening gets."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice
from typing import NamedTuple

from ..index.reading import Hit
from ..text.items import Item
from ..text.quoting import one_line
from ..text.shell import main_part, parse, unquoted, values_in
from .documents import REMEDIED, error_tag, failure_in, passed_tag
from .failures import Failure, forms_of
from .finder import Occurrence, RemedyFinder, conversations_in, error_line, remedy_line
from .matching import best_remedy, lost_path
from .remedy import Remedy
from .signatures import is_generic, quoted_at

RECENT_DAYS = 30

_LEAST_CONVERSATIONS = 2
_MOST_REMEDIED, _MOST_OCCURRENCES, _MOST_PASSES = 300, 30, 10
_MOST_EXAMINED, _MOST_OFFERED = 15, 4
_ERROR_CHARS = 70
_WARNS = r"(?i)\b(?:not|no|never|don'?t|doesn'?t|can'?t|cannot|without|avoid|instead|fails?|unsupported|except)\b"


class Problem(NamedTuple):
    failure: Failure
    """The occurrence whose remedy is given."""
    remedy: Remedy
    hit: Hit
    met: list[Occurrence]
    """Newest first."""

    @property
    def usual_command(self) -> str:
        """The words that its latest commands share, and so belong to no single task."""
        part, commands = main_part(self.failure.command), [values_in(one.failure.command) for one in self.met[:5]]
        arguments = [word for word in part.words[part.start + 1 :] if not re.search(r"[/\s…]", word)]
        return " ".join([part.tool, *(word for word in arguments if all(unquoted(word) in some for some in commands))])


def problem_items(finder: RemedyFinder, instructions: str) -> Iterator[Item]:
    """`instructions` is the text that the agent has anyway: MEMORY.md, and files such as AGENTS.md."""
    until = finder.allowed.current.until
    since = (date.fromtimestamp(until) if until else finder.history.project.today) - timedelta(RECENT_DAYS)
    for problem in islice(recurring_problems(finder, instructions, since, _MOST_EXAMINED), _MOST_OFFERED):
        command = problem.usual_command
        error = f"{error_line(problem.failure.error, _ERROR_CHARS)} (from `{one_line(command, 50)}`)"
        item = finder.item_of(problem.hit, "Recurring problem", [error, remedy_line(problem.remedy, command)], "")
        # With no facts, its remedy comes again if the command fails all the same.
        details = {**item.details, "error": error_tag(problem.failure.signature)}
        yield item._replace(kind="problems", facts=(), details=details)


def recurring_problems(finder: RemedyFinder, instructions: str, since: date, most: int) -> Iterator[Problem]:
    """The problems met since a day that still stand and are not written down, the most often fixed first.

    At most `most` errors are examined.
    """
    remedied = (hit for hit in finder.tagged(REMEDIED, _MOST_REMEDIED) if hit.day >= since)
    fixes = dict.fromkeys((failure_in(hit.document).signature, hit.document.family) for hit in remedied)
    gists: set[str] = set()
    examined = 0
    for signature, _ in Counter(signature for signature, _ in fixes).most_common():
        # The filter opens files, so it is spared the many errors that were met only once.
        hits = finder.tagged(error_tag(signature), _MOST_OCCURRENCES)
        if len({hit.document.family for hit in hits}) < _LEAST_CONVERSATIONS:
            continue
        if (examined := examined + 1) > most:
            break
        met = finder.occurrences(error_tag(signature), _MOST_OCCURRENCES)
        problem = _problem(finder, [one for one in met if one.hit.day >= since])
        # Two errors may be the same problem.
        if problem and gists.isdisjoint(words := {problem.remedy.in_words(), *problem.remedy.change.blamed[:1]}):
            gists.update(words)
            if not (_has_passed_since(finder, problem) or _is_written_down(problem, instructions)):
                yield problem


def _problem(finder: RemedyFinder, met: list[Occurrence]) -> Problem | None:
    """None unless the same remedy fits what several conversations ran."""
    failures = [one.failure for one in met]
    best = best_remedy(failures[0].command, failures[0].error, finder.usable(met)) if met else None
    remedy = finder.in_this_checkout(best) if best else None
    if not (best and remedy) or remedy.skips_a_check or any(failure.objection for failure in failures):
        return None
    is_a_slip = remedy.folder and not remedy.change and lost_path(best.command, best.error)
    fitting = [one for one in met if one.failure is best or best_remedy(one.failure.command, one.failure.error, [best])]
    # With many causes to choose from, one fix may have been chance.
    if is_generic(best.error):
        fitting = [one for one in fitting if one.failure.remedy]
    if is_a_slip or conversations_in(fitting) < _LEAST_CONVERSATIONS:
        return None
    return Problem(best, remedy, next(one.hit for one in met if one.failure is best), fitting)


def _has_passed_since(finder: RemedyFinder, problem: Problem) -> bool:
    """Whether the form that failed has passed since the last failure, in a conversation that took none of the steps."""
    prepared = {
        hit.id
        for step in problem.remedy.steps
        for hit in finder.tagged(passed_tag(forms_of(main_part(step))[0]), _MOST_OCCURRENCES)
    }
    return any(
        hit.document.time > problem.met[0].failure.time
        and hit.id not in prepared
        and finder.allowed.visible_hit(finder.history, hit)
        for hit in finder.tagged(passed_tag(problem.failure.form), _MOST_PASSES)
    )


def _is_written_down(problem: Problem, instructions: str) -> bool:
    """Whether a line quotes the error, gives the remedy, or warns of what the remedy takes out."""
    if not instructions.strip():
        return False
    if quoted_at(instructions, problem.failure.error) is not None:
        return True
    remedy, tool = problem.remedy, main_part(problem.failure.command).tool
    change = remedy.change
    brought = {value for part in parse(remedy.gist) for value in part.values if value not in ("BRANCH", "origin")}
    if change.added:
        brought.add(change.job.split()[0])
    taken_out = {unquoted(word) for word in [*change.blamed[:1], *change.removed[:1]]}
    for line in instructions.split("\n"):
        words = {word.rstrip(".:") for word in re.split(r"[\s`'\"(),;]+", line)}
        words |= {half for word in words for half in word.split("=")}
        if brought and all(word in words or set(word.split("=")) <= words for word in brought):
            return True
        if taken_out and {*taken_out, tool, *change.job.split()[:1]} <= words and re.search(_WARNS, line):
            return True
    return False
