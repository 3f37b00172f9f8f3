"""Failures that keep coming back. Hosts delete transcripts, so their remedies are worth a memory."""

from __future__ import annotations

import re
import shlex

from ..index.reading import MENDED, Index
from ..index.refreshing import Corpus
from ..memory.review import ReviewItem
from ..sources.documents import Failure
from ..sources.failures import best_remedy
from ..text.quoting import counted, one_line
from .remedies import failures_like, notes_quoting

RECURRING = 3

_MOST_READ = 5000


def recurring_failures(corpus: Corpus, index: Index) -> list[ReviewItem]:
    """Those with a remedy that no memory holds yet, the most frequent first."""
    found = []
    mended = (failure for _, failure in failures_like(corpus, index, MENDED, _MOST_READ) if failure.remedy)
    for signature, newest in {failure.signature: failure for failure in reversed(list(mended))}.items():
        met = list(failures_like(corpus, index, signature, _MOST_READ))
        conversations = len({path for path, _ in met})
        if conversations >= RECURRING:
            failure = best_remedy(newest.command, signature, [other for _, other in met]) or newest
            if not any(notes_quoting(corpus, index, failure.error, in_memories=True)):
                found.append((conversations, _finding(failure, conversations)))
    return [finding for _, finding in sorted(found, key=lambda item: -item[0])]


def _finding(failure: Failure, conversations: int) -> ReviewItem:
    error, remedy = " ".join(failure.error.split()), " ".join(failure.remedy.split())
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
