"""What the log and the user are told about a delivery."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..errors import AmbientError, Fault
from ..history.announcing import announce
from ..index.corpus import Corpus
from ..recall.block import Excerpt
from ..recall.logged import LoggedItem, logged_item
from ..recall.moments.finder import Found
from ..sources.conversations import RecordSource
from ..text.quoting import counted, one_line
from .exchange import Exchange


def logged_findings(found: Found, branch: str) -> list[LoggedItem]:
    recaps = found.excerpts[: len(found.excerpts) - len(found.candidates)]
    items = [logged_item(recap, "findings", branch=branch) for recap in recaps]
    for excerpt, candidate in zip(found.excerpts[len(recaps) :], found.candidates, strict=True):
        features = {name: round(value, 3) for name, value in candidate.features._asdict().items()}
        items.append(logged_item(excerpt, "findings", features=features, log_odds=round(candidate.log_odds, 2)))
    return items


def summary(excerpts: Sequence[Excerpt], faults: Sequence[Fault], *more: str) -> str:
    titles = "; ".join(one_line(excerpt.title, 40) for excerpt in excerpts)
    pieces = [f"recalled {counted(len(excerpts), 'note')} ({titles})"] if excerpts else []
    pieces += filter(None, more)
    if any(fault.kind == "building" for fault in faults):
        pieces.append("index still building")
    if problems := sum(fault.kind != "building" for fault in faults):
        pieces.append(f"{counted(problems, 'problem')} (see `gptme-ambient status`)")
    return f"Memory: {', '.join(pieces)}" if pieces else ""


def announcement(exchange: Exchange, corpora: Iterable[Corpus]) -> str:
    """For the hosts whose conversations are in an index that has been used, unless the user knows already."""
    found: Counter[str] = Counter()
    for corpus in corpora:
        for source, count in corpus.counts():
            if isinstance(source, RecordSource):
                found |= {source.store.host.name: count}
    with suppress(AmbientError, OSError):  # It is tried again at the next opening.
        return announce(exchange.project, found) if exchange.conversation.is_recorded else ""
    return ""
