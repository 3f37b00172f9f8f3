"""Making the entries of a long build in two worker processes.

`ProcessPoolExecutor` is not used, because it waits for ever if a worker is killed while it sends a result.
"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain, islice
from multiprocessing import get_context
from multiprocessing.connection import Connection

from .entries import IndexEntries, entries_of
from .sources.documents import Source

_WORKERS = 2
_IDS_A_MESSAGE = 100


def entries_from_workers(source: Source, ids: Sequence[str]) -> Iterator[IndexEntries]:
    """Yield the entries of each id, in order. If a worker fails, this process reads the rest."""
    context, received, done = get_context("spawn"), [], 0
    with suppress(EOFError, OSError), ExitStack() as stack:
        for number in range(_WORKERS):
            ours, theirs = context.Pipe()
            with theirs:  # Once only the worker holds this end, its death ends our wait.
                worker = context.Process(target=_work, args=(theirs, source, ids[number::_WORKERS]), daemon=True)
                worker.start()
            stack.callback(worker.join)
            received.append(chain.from_iterable(iter(stack.enter_context(ours).recv, None)))
        while done < len(ids):
            yield next(received[done % _WORKERS])
            done += 1
    yield from entries_of(source, ids[done:])


def _work(pipe: Connection, source: Source, ids: Sequence[str]) -> None:
    """Send the entries, and stop if the pipe closes, as it does when the builder is killed."""
    gc.set_threshold(100_000)
    with suppress(Exception, KeyboardInterrupt):  # The builder then reads for itself, and reports any error.
        entries = entries_of(source, ids)
        while some := list(islice(entries, _IDS_A_MESSAGE)):
            pipe.send(some)
