"""What the log and the user are told about a delivery."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..errors import Fault
from ..project import Project
from ..settings.schema import HOST_NAMES
from ..storage import read_versioned, write_versioned
from ..text.quoting import counted, one_line

if TYPE_CHECKING:
    from ..recall.block import Excerpt
    from ..recall.selection import Verdict

VERSION = 1
ANNOUNCED_FILE = "announced.json"


def logged(excerpts: Sequence[Excerpt], verdicts: Sequence[Verdict] = ()) -> list[dict[str, Any]]:
    """Numbers and paths. No titles: a conversation's title is its prompt."""
    records: list[dict[str, Any]] = [
        {"path": e.path, "source": e.source, "similarity": round(e.similarity, 3), "boosted": e.boosted}
        for e in excerpts
    ]
    for record, verdict in zip(records, verdicts, strict=False):
        features = {name: round(value, 3) for name, value in verdict.candidate.features._asdict().items()}
        record |= {"probability": round(verdict.candidate.score, 3), "features": features}
    return records


def summary(excerpts: Sequence[Excerpt], faults: Sequence[Fault], *more: str) -> str:
    titles = "; ".join(one_line(excerpt.title, 40) for excerpt in excerpts)
    problems = sum(fault.kind != "building" for fault in faults)
    pieces = (
        titles and f"recalled {counted(len(excerpts), 'note')} ({titles})",
        *more,
        "index still building" * (problems < len(faults)),
        f"{counted(problems, 'problem')} (see `gptme-ambient status`)" * bool(problems),
    )
    return f"Memory: {', '.join(filter(None, pieces))}" if any(pieces) else ""


def announcement(project: Project, found: Counter[str]) -> str:
    """The first time that a host's conversations are found, since their text now goes to the user's model."""
    path = project.data_folder / ANNOUNCED_FILE
    told = read_versioned(path, VERSION).get("hosts", []) if +found else []
    news = {host: count for host, count in (+found).items() if host not in told}
    if not news:
        return ""
    write_versioned(path, VERSION, {"hosts": [*told, *news]}, durable=False)
    counts = ", ".join(counted(count, f"{HOST_NAMES[host]} conversation") for host, count in news.items())
    return (
        f"Memory found {counts} of this project. Excerpts of them can now go to your model; "
        "`conversation_hosts` picks the hosts, and `conversations = false` ends it."
    )
