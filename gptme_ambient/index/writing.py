"""Writing the index: only what has changed is read."""

import errno
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import tantivy

from ..store.files import locked, make_private_folder, write_files
from .entries import entries_of, make_schema
from .reading import RECALLED, Hit, Index, is_index_fault, open_index
from .sources.documents import Source, Survey
from .state import (
    EVERY,
    SEGMENTS_FOLDER,
    STATE_FILE,
    WRITING_FILE,
    IndexState,
    SourceState,
    checksummed,
    commit_of,
    read_checksummed,
    stored_key,
)

MIN_IDS_FOR_WORKERS = 1000
LOCK_WAIT_SECONDS = 120.0
LOCK_FILE = "index.lock"

_WRITER_BYTES = 50_000_000
# Above this share of deleted documents, correcting the term counts costs more than a rebuild.
_MOST_DELETED = 0.5
_ALWAYS_UPDATED = 2000
_FIRST_BATCH, _BATCH_GROWTH = 200, 6


class Build(NamedTuple):
    """The options of an update."""

    is_anew: bool = False
    in_batches: bool = False
    """Commit the newest first, so that sessions can use the index while the rest is read."""
    uses_workers: bool = False
    """Set this only in our own commands, since each worker imports its parent's main module."""
    progress: Callable[[int, int], None] = lambda read, total: None
    lock_wait: float | None = None
    """The seconds to wait for another builder. None means `LOCK_WAIT_SECONDS`."""


class _Ledger:
    """Tracks which ids of one source the index has read, which it must still read, and which it must drop."""

    def __init__(self, source: Source, survey: Survey, stored: Sequence[dict[str, object]] = ({}, {}, {})) -> None:
        self.source, self.survey = source, survey
        stamps, left_out, unclear = stored
        self.stamps = {
            id: stamp for id, stamp in stamps.items() if stamp is not None and survey.stamps.get(id) == stamp
        }
        self.leaving = [id for id in stamps if id not in self.stamps and id not in left_out]
        self.gone = [id for id in self.leaving if id not in survey.stamps]
        self.is_retried = False
        self.arriving = [id for id in survey.stamps if id not in self.stamps]
        # This says why an id gave no document. An empty reason means that nothing is wrong with it.
        self.left_out = {id: str(reason) for id, reason in left_out.items() if id in self.stamps}
        self.unclear = {id: str(reason) for id, reason in unclear.items() if id in self.stamps}

    def as_stored(self) -> tuple[bytes, SourceState]:
        data, path = checksummed((self.stamps, self.left_out, self.unclear)), self.source.path
        return data, SourceState(
            cursor=None if self.arriving or self.is_retried else self.survey.cursor,
            ledger=int(data[:8], 16),
            ids=len(self.stamps) - len(self.left_out),
            skipped=self.survey.skipped | {path(id): reason for id, reason in self.left_out.items() if reason},
            unclear={path(id): reason for id, reason in self.unclear.items()},
        )


def update_index(folder: Path, sources: Sequence[Source], build: Build) -> Index:
    """Bring the index up to date with these sources, and drop any other. What cannot be updated is built again."""
    import shutil

    with locked(folder / LOCK_FILE, LOCK_WAIT_SECONDS if build.lock_wait is None else build.lock_wait):
        # Open the index under the lock, since the last holder may have updated it already.
        if index := None if build.is_anew else open_index(folder):
            try:
                if updated := _update(folder, index, sources, build):
                    return updated
            except BaseException as error:
                if not is_index_fault(error):
                    raise
        clear_index(folder)
        make_private_folder(segments := folder / SEGMENTS_FOLDER)
        try:
            empty = Index(tantivy.Index(make_schema(), str(segments), reuse=False), IndexState())
            return _Update(folder, empty, [_Ledger(source, source.survey()) for source in sources], build).run()
        except (OSError, ValueError) as error:
            is_full = shutil.disk_usage(folder).free < 2**20
            shutil.rmtree(segments, ignore_errors=True)  # If the disk is full, this frees the space.
            if is_full:  # tantivy says only that a thread failed.
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
            raise


def clear_index(folder: Path) -> None:
    """Delete the index. The caller must hold its lock."""
    import shutil

    for stale in folder.glob("*.json"):
        stale.unlink()
    shutil.rmtree(folder / SEGMENTS_FOLDER, ignore_errors=True)


def index_in_memory(sources: Sequence[Source]) -> Index:
    """Build an index in memory, for when the cache cannot be written."""
    ledgers = [_Ledger(source, source.survey()) for source in sources]
    return _Update(None, Index(tantivy.Index(make_schema()), IndexState()), ledgers, Build()).run()


def _update(folder: Path, index: Index, sources: Sequence[Source], build: Build) -> Index | None:
    known, ledgers = index.state.sources, []
    for source in sources:
        if source.key not in known:
            ledgers.append(_Ledger(source, source.survey()))
        elif known[source.key].cursor is None or source.cursor() != known[source.key].cursor:
            stored = read_checksummed(folder / f"{source.key}.json", known[source.key].ledger)
            ledgers.append(_Ledger(source, source.survey(), stored))
    dropped = [key for key in known if all(key != source.key for source in sources)]
    if not ledgers and not dropped:
        return index
    if any(ledger.source.is_erasable and ledger.gone for ledger in ledgers):
        return None
    leaving = sum(len(ledger.leaving) for ledger in ledgers) + sum(known[key].ids for key in dropped)
    if index.state.deleted + leaving > max(_ALWAYS_UPDATED, _MOST_DELETED * sum(s.ids for s in known.values())):
        return None
    return _Update(folder, index, ledgers, build).run(dropped)


class _Update:
    def __init__(self, folder: Path | None, index: Index, ledgers: list[_Ledger], build: Build) -> None:
        self._folder, self._index, self._ledgers, self._build = folder, index, ledgers, build
        state = index.state
        self._sources, self._deleted = dict(state.sources), state.deleted
        self._days, self._languages, self._surplus = map(Counter, (state.days, state.languages, state.surplus))
        self._read, self._total = 0, sum(len(ledger.arriving) for ledger in ledgers)
        self._is_first_commit = True

    def run(self, dropped: Sequence[str] = ()) -> Index:
        size = _FIRST_BATCH if self._build.in_batches and self._total > 2 * _FIRST_BATCH else self._total
        self._commit(size, dropped)
        while self._read < self._total:
            size *= _BATCH_GROWTH
            self._commit(size, ())
        return self._index

    def _commit(self, size: int, dropped: Sequence[str]) -> None:
        if self._folder:
            (self._folder / WRITING_FILE).touch()
        writer = self._index.engine.writer(_WRITER_BYTES, 1)
        try:
            for key in dropped:
                self._uncount(self._index.of_source(key))
                writer.delete_documents_by_term("source", key)
                del self._sources[key]
            for ledger in self._ledgers:
                while ledger.leaving:
                    self._uncount(self._index.parts_of(ledger.source.key, id := ledger.leaving.pop()))
                    writer.delete_documents_by_term("key", stored_key(ledger.source.key, id))
                self._add(writer, ledger, size)
            writer.commit()
        finally:
            writer.wait_merging_threads()
        self._store_state(dropped)
        self._is_first_commit = False

    def _uncount(self, hits: Iterable[Hit]) -> None:
        """Take documents that are about to be deleted out of the statistics."""
        for hit in hits:
            self._deleted += 1
            if (hit.document.passages or hit.document.labels) and not hit.document.is_search_only:
                self._surplus.update([*hit.counts, EVERY])
                self._days[str(hit.day.toordinal())] -= 1
                self._languages[hit.language] -= 1

    def _add(self, writer: tantivy.IndexWriter, ledger: _Ledger, size: int) -> None:
        is_early = self._build.in_batches and self._is_first_commit
        ids = [id for id in ledger.arriving[:size] if not (is_early and id in ledger.survey.slow)]
        taken = set(ids)
        ledger.arriving = [id for id in ledger.arriving if id not in taken]
        read = entries_of
        if self._build.uses_workers and len(ids) >= MIN_IDS_FOR_WORKERS:
            from .workers import entries_from_workers as read  # It imports multiprocessing.
        for id, (entries, reading) in zip(ids, read(ledger.source, ids), strict=True):
            ledger.stamps[id] = None if reading.is_retried else ledger.survey.stamps[id]
            ledger.is_retried |= reading.is_retried
            if not entries or reading.remark:
                (ledger.unclear if entries else ledger.left_out)[id] = reading.remark
            for part, entry in enumerate(entries):
                writer.add_document(entry.as_document(ledger.source.key, id, part))
                if entry.terms.endswith(EVERY) and entry.field == RECALLED:
                    self._days[str(int(entry.time))] += 1
                    self._languages[entry.language] += 1
            self._read += 1
            self._build.progress(self._read, self._total)

    def _store_state(self, dropped: Sequence[str]) -> None:
        """The state names its commit and its ledgers, so a builder killed between the writes leaves no false index."""
        engine, folder, files = self._index.engine, self._folder, {}
        for ledger in self._ledgers:
            files[f"{ledger.source.key}.json"], self._sources[ledger.source.key] = ledger.as_stored()
        commit, still_counted = commit_of(folder) if folder else (0, 0)
        if still_counted != self._deleted:  # A merge dropped some deleted documents, so count again.
            raw = Index(engine, IndexState())
            self._surplus = Counter({t: raw.frequency(t) - raw.count([t]) for t in self._surplus if still_counted})
        self._deleted = still_counted
        state = IndexState(commit=commit, updated=time.time(), sources=dict(self._sources), deleted=still_counted)
        state = state._replace(days=+self._days, languages=+self._languages, surplus=+self._surplus)
        if folder:
            files[STATE_FILE] = checksummed(state._asdict())
            write_files({folder / name: data for name, data in files.items()}, durable=False)
            for name in (WRITING_FILE, *(f"{key}.json" for key in dropped)):
                (folder / name).unlink(missing_ok=True)
        self._index = Index(engine, state)
