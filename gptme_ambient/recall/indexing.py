"""Writing the index: only changed files are read."""

from __future__ import annotations

import errno
import json
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import tantivy

from ..storage import locked, make_private_folder, write_files
from .documents import readings_of
from .index import (
    SEGMENTS_FOLDER,
    STATE_FILE,
    Index,
    State,
    checksummed,
    commit_of,
    is_index_fault,
    make_schema,
    open_index,
    read_checksummed,
    stored_key,
)
from .sources import Source
from .survey import Survey, source_of, take_survey

FILES_FILE = "files.json"
LOCK_WAIT_SECONDS = 120.0

_WRITER_BYTES = 50_000_000
# Past this share of deleted notes, counting what they leave behind costs more than starting again.
_MOST_DELETED = 0.5
_ALWAYS_UPDATED = 2000

Progress = Callable[[Sequence[str]], Iterable[str]]


class _Files:
    """Every file that the index has looked at."""

    def __init__(self, stored: dict[str, Any] | None = None) -> None:
        self.stamps: dict[str, int] = stored["stamps"] if stored else {}
        # By key, why a file is not in the index. No reason means that nothing is wrong with it.
        self.left_out: dict[str, str] = stored["left_out"] if stored else {}
        self.doubts: dict[str, str] = stored["doubts"] if stored else {}

    def outdated(self, survey: Survey) -> list[str]:
        return [key for key, stamp in self.stamps.items() if survey.stamps.get(key) != stamp]


def update_index(folder: Path, sources: Sequence[Source], *, rebuild: bool = False, progress: Progress = iter) -> Index:
    """Bring the stored index up to date. One that cannot be updated is built again."""
    with locked(folder / "index.lock", LOCK_WAIT_SECONDS):
        # Surveyed under the lock, since whoever held it may have done the work.
        survey = take_survey(sources)
        index = None if rebuild else open_index(folder)
        if index and index.state.fingerprint == survey.fingerprint:
            return index
        try:
            if index and (updated := _update(folder, index, sources, survey, progress)):
                return updated
        except BaseException as error:
            if not is_index_fault(error):
                raise
        (folder / STATE_FILE).unlink(missing_ok=True)
        segments = folder / SEGMENTS_FOLDER
        shutil.rmtree(segments, ignore_errors=True)
        make_private_folder(segments)
        try:
            engine, files = tantivy.Index(make_schema(), str(segments), reuse=False), _Files()
            _write(engine, files, sources, survey, progress)
            return _record(folder, engine, files, _summary(files, sources, survey))
        except (OSError, ValueError) as error:
            is_full = shutil.disk_usage(folder).free < 2**20
            shutil.rmtree(segments, ignore_errors=True)  # give a full disk its space back
            if is_full:  # tantivy only says that a thread failed
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
            raise


def index_in_memory(sources: Sequence[Source], progress: Progress = iter) -> Index:
    """For when the cache cannot be written."""
    engine, files, survey = tantivy.Index(make_schema()), _Files(), take_survey(sources)
    _write(engine, files, sources, survey, progress)
    return Index(engine, _summary(files, sources, survey))


def _update(folder: Path, index: Index, sources: Sequence[Source], survey: Survey, progress: Progress) -> Index | None:
    stored = read_checksummed(folder / FILES_FILE)
    files = _Files(stored)
    leaving = [key for key in files.outdated(survey) if key not in files.left_out]
    deleted = index.state.deleted + len(leaving)
    if stored["commit"] != index.state.commit or deleted > max(_ALWAYS_UPDATED, _MOST_DELETED * index.size):
        return None
    surplus = Counter(index.state.surplus)
    for note in filter(None, map(index.get, leaving)):
        surplus.update({*note.heading, *note.labels, *note.body})
    _write(index.engine, files, sources, survey, progress)
    still_counted = commit_of(folder)[1]
    if still_counted != deleted:  # a merge dropped some of them, and only counting tells which
        raw = Index(index.engine, State())
        surplus = Counter({term: raw.frequency(term) - raw.count([term]) for term in surplus if still_counted})
    state = _summary(files, sources, survey)._replace(deleted=still_counted, surplus=+surplus)
    return _record(folder, index.engine, files, state)


def _write(engine: tantivy.Index, files: _Files, sources: Sequence[Source], survey: Survey, progress: Progress) -> None:
    leaving = []
    for key in files.outdated(survey):
        del files.stamps[key]
        files.doubts.pop(key, None)
        if files.left_out.pop(key, None) is None:
            leaving.append(key)
    arriving = sorted(survey.stamps.keys() - files.stamps.keys())
    # The readings come first, so that a second process inherits neither the writer's threads nor its lock.
    with readings_of(arriving, sources) as readings:
        writer = engine.writer(_WRITER_BYTES, 1)
        try:
            for key in leaving:
                writer.delete_documents_by_term("key", stored_key(key))
            for key, reading in zip(progress(arriving), readings, strict=True):
                files.stamps[key] = survey.stamps[key]
                if not reading.terms:
                    files.left_out[key] = reading.remark
                    continue
                writer.add_document(reading.as_document(key))
                if reading.remark:
                    files.doubts[key] = reading.remark
            writer.commit()
        finally:
            writer.wait_merging_threads()


def _summary(files: _Files, sources: Sequence[Source], survey: Survey) -> State:
    counts = Counter(key[: key.index(":") + 1] for key in files.stamps if key not in files.left_out)
    skipped, doubts = {**survey.skipped, **_by_path(files.left_out, sources)}, _by_path(files.doubts, sources)
    return State(fingerprint=survey.fingerprint, updated=time.time(), counts=counts, skipped=skipped, doubts=doubts)


def _by_path(remarks: dict[str, str], sources: Sequence[Source]) -> dict[str, str]:
    located = ((*source_of(key, sources), remark) for key, remark in remarks.items() if remark)
    return {source.path(name): remark for source, name, remark in located}


def _record(folder: Path, engine: tantivy.Index, files: _Files, state: State) -> Index:
    """Both files name their commit, so a builder killed between the three writes leaves no false index."""
    state = state._replace(commit=commit_of(folder)[0])
    stored = {FILES_FILE: {"commit": state.commit, **vars(files)}, STATE_FILE: state._asdict()}
    contents = {folder / name: checksummed(json.dumps(fields).encode()) for name, fields in stored.items()}
    write_files(contents, durable=False)
    return Index(engine, state)
