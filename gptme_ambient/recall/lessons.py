"""Failures that keep coming back. A memory of the remedy spares the next conversation the failure."""

from __future__ import annotations

import re
import shlex

from ..history.remedies import Failure, best_remedy
from ..memory.review import ReviewItem
from ..sources.failures import REMEDIED, error_tag
from ..text.quoting import counted, one_line
from .remedies import RemedyFinder, conversations_in

RECURRING = 3

_MOST_READ = 5000


def recurring_failures(finder: RemedyFinder) -> list[ReviewItem]:
    """Those with a remedy that no memory holds yet, the most frequent first."""
    found = []
    remedied = reversed(finder.occurrences(REMEDIED, _MOST_READ))
    for signature, newest in {one.failure.signature: one.failure for one in remedied}.items():
        met = finder.occurrences(error_tag(signature), _MOST_READ)
        if (conversations := conversations_in(met)) >= RECURRING:
            failure = best_remedy(newest.command, [one.failure for one in met]) or newest
            if not any(finder.notes_quoting(failure.error, "first")):
                found.append((conversations, _finding(failure, conversations)))
    return [finding for _, finding in sorted(found, key=lambda item: -item[0])]


def _finding(failure: Failure, conversations: int) -> ReviewItem:
    error, remedy = " ".join(failure.error.split()), failure.remedy.in_words() if failure.remedy else ""
    name = "-".join(["fix", *re.findall(r"[^\W\d_]{2,}", error.lower())[-4:]])[:40]
    body = (
        f"What worked: {remedy}, for this error: {error} "
        f"**Why:** it was worked out again in {counted(conversations, 'conversation')}. "
        f"**How to apply:** to commands like `{failure.command}`."
    )
    description = f"What worked: {one_line(remedy, 240)}, for: {one_line(error, 90)}"
    command = shlex.join(["save", name, "--type", "feedback", "--description", description, body])
    summary = (
        f"Met in {counted(conversations, 'conversation')}: {one_line(error, 200)} What worked: {one_line(remedy, 240)}"
    )
    return ReviewItem("recurring_failure", summary, (name,), command)
