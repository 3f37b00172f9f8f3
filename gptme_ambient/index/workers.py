"""The two processes that make the entries of a long build.

`ProcessPoolExecutor` is not used, because it waits for ever if a worker is killed while it sends a result.
"""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait

from .entries import IndexEntries, entries_of
from .sources.documents import Source

_WORKERS = 2
# One worker may be this many ids ahead of the other, which bounds the memory.
_MAX_AHEAD = 200
_IDS_A_MESSAGE = 10


class Workers:
    def __init__(self, pipes: list[Connection]) -> None:
        self._pipes = pipes

    def entries_of(self, source: Source, ids: Sequence[str]) -> Iterator[IndexEntries]:
        """Yield the entries of each id, in order. If a worker fails, this process reads the rest."""
        done = 0
        try:
            for entries in self._from_workers(source, ids) if self._pipes and len(ids) > _MAX_AHEAD else ():
                yield entries
                done += 1
        except (EOFError, OSError):
            self.close()
        yield from entries_of(source, ids[done:])

    def close(self) -> None:
        """Close the pipes, at which the workers exit."""
        while self._pipes:
            self._pipes.pop().close()

    def _from_workers(self, source: Source, ids: Sequence[str]) -> Iterator[IndexEntries]:
        received = {pipe: deque[IndexEntries]() for pipe in self._pipes}
        for number, pipe in enumerate(self._pipes):
            pipe.send((source, ids[number::_WORKERS]))
        for position in range(len(ids)):
            due = received[self._pipes[position % _WORKERS]]
            while not due:
                ready = wait([pipe for pipe, entries in received.items() if len(entries) < _MAX_AHEAD])
                for pipe in (pipe for pipe in self._pipes if pipe in ready):
                    received[pipe].extend(pipe.recv())
            yield due.popleft()


@contextmanager
def worker_processes() -> Iterator[Workers]:
    """Start the workers. Use them only in our own commands, since each imports its parent's main module."""
    context, pipes, processes = get_context("spawn"), list[Connection](), []
    workers = Workers(pipes)
    try:
        try:
            for _ in range(_WORKERS):
                ours, theirs = context.Pipe()
                pipes.append(ours)
                with theirs:  # Once only the worker holds this end, its death ends our wait.
                    process = context.Process(target=_work, args=(theirs,), daemon=True)
                    process.start()
                processes.append(process)
        except OSError:
            workers.close()
        yield workers
    finally:
        workers.close()
        for process in processes:
            process.join()


def _work(pipe: Connection) -> None:
    """Answer until the pipe closes, as it also does when the builder is killed."""
    gc.set_threshold(100_000)
    sources: dict[str, Source] = {}
    with suppress(Exception, KeyboardInterrupt):  # The builder then reads for itself, and reports any error.
        while True:
            source, ids = pipe.recv()
            source = sources.setdefault(source.key, source)  # The first copy keeps what it has looked up.
            entries = entries_of(source, ids)
            while some := list(islice(entries, _IDS_A_MESSAGE)):
                pipe.send(some)
