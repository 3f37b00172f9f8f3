"""`index`, and the progress bar of any long verb."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import click

from ..errors import Fault
from ..history.stores import keep_up_records
from ..index.writing import Build
from ..memory.caching import keep_up_cache
from ..recall.notes import NoteFinder
from ..text.quoting import counted
from .results import Result, notices
from .verb import Call, verb

_WORTH_A_BAR = 20


class Indexed(NamedTuple):
    notes: int
    read: int
    skipped: int
    seconds: float
    faults: Sequence[Fault]


@verb()
@click.option("--rebuild", is_flag=True, help="Start from nothing.")
def index(call: Call, rebuild: bool) -> Result:
    """Bring the index up to date."""
    done = update_indexes(call, rebuild=rebuild)
    text = f"Indexed {counted(done.notes, 'note')}; read {counted(done.read, 'file')} in {done.seconds:.1f} s."
    if done.skipped:
        text += f" Skipped {counted(done.skipped, 'file')}: `status` says why."
    fields = {"notes": done.notes, "read": done.read, "skipped": done.skipped, "seconds": round(done.seconds, 3)}
    return Result(text, fields, notices(done.faults))


def update_indexes(call: Call, *, rebuild: bool = False) -> Indexed:
    library, began, counts = call.library, time.monotonic(), [0]
    with progress_bar(call) as progress:

        def advance(read: int, total: int) -> None:
            counts.append(read)
            if progress:
                progress(read, total)

        build = Build(rebuild, uses_workers=library.freshness.uses_workers, progress=advance)
        documents, read = library.documents.update(build), counts[-1]
        if library.history.sources or library.history.folder.exists():
            library.history.update(build)
    keep_up_records(call.project)
    if not call.project.only_looks:
        keep_up_cache(call.project)
    (ranker := NoteFinder(library).ranker).prepare(documents, downloads=True)
    states = documents.state.sources.values()
    notes, skipped = sum(state.ids for state in states), sum(len(state.skipped) for state in states)
    return Indexed(notes, read, skipped, time.monotonic() - began, ranker.faults)


@contextmanager
def progress_bar(
    call: Call, title: str = "Indexing", least: int = _WORTH_A_BAR
) -> Iterator[Callable[[int, int], None] | None]:
    if not (call.has_terminal and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, visible=False)
        yield lambda read, total: bar.update(
            task, completed=read, total=total, visible=total >= least, refresh=read <= 1
        )
