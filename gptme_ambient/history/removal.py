"""Removing a conversation's text from everything that we store, and keeping it from coming back."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..errors import UnreadableError
from ..project import Project
from ..store.files import write_files
from .forgotten import Forgotten, editing_forgotten, read_forgotten
from .leftovers import (
    empty_indexes_holding,
    remove_cached_text,
    remove_quotations,
    remove_temporary_files,
)
from .record_files import cached_folder, checkpoint_file, kept_folder, record_files
from .records import SUFFIX, NewerRecordError, Record, conversation_id, read_record, record_bytes


def without_erased(record: Record, forgotten: Forgotten) -> Record:
    """Leave out the erased turns. No step is left if the conversation itself was erased."""
    if record.id in forgotten.erased:
        return record._replace(title="", steps=())
    return record.without_turns(forgotten.turns_of(forgotten.erased))


def write_record(project: Project, file: Path, record: Record, *, durable: bool = False) -> None:
    """Store a record less what is erased, even if that is erased at this very moment.

    No lock is needed: an erasure is listed before its files are removed, and the list is read again after the write.
    """
    written = None
    while (left := without_erased(record, read_forgotten(project))) != written:
        if left != record:
            checkpoint_file(project, record.key).unlink(missing_ok=True)
        if left.steps:
            write_files({file: record_bytes(left)}, durable=durable)
        else:
            file.unlink(missing_ok=True)
        written = left


def remove_records(project: Project, keys: Collection[str]) -> None:
    """Delete some records, and what else was stored of their text, as far as that can be done without waiting."""
    remove_quotations(project, set(map(conversation_id, keys)))
    empty_indexes_holding(project, keys)
    for key in keys:
        copies = (folder / f"{key}{SUFFIX}" for folder in (cached_folder(project), kept_folder(project)))
        for file in (checkpoint_file(project, key), *copies):
            with suppress(OSError):
                file.unlink()


def finish_erasing(project: Project) -> None:
    """Remove the text of the conversations that are listed as being erased. Raises if any of it stays."""
    forgotten = read_forgotten(project)
    if not (pending := {id for id, mark in forgotten.items() if mark.is_being_erased}):
        return
    turns, ids, erased = forgotten.turns_of(pending), set(pending), forgotten.erased
    for folder in (kept_folder(project), cached_folder(project)):
        remove_temporary_files(folder)
        for key, file in record_files(folder):
            with suppress(FileNotFoundError):  # Another process has removed it.
                if conversation_id(key) in erased:
                    file.unlink()
                elif _take_out_turns(project, file, turns):
                    ids.add(conversation_id(key))
    remove_quotations(project, ids)
    remove_cached_text(project.shared_cache_folder)
    # A checkpoint only saves time, and one may belong to a fork that has no record yet.
    for file in list((project.shared_cache_folder / "transcripts").glob("*/*.json")):
        file.unlink(missing_ok=True)
    with editing_forgotten(project) as listed:
        listed.update({id: listed[id]._replace(is_being_erased=False) for id in pending if listed[id] == forgotten[id]})


def _take_out_turns(project: Project, file: Path, turns: frozenset[str]) -> bool:
    """Returns whether the record held one of the turns, as a fork's does."""
    data = file.read_bytes()
    if not any(turn.encode(errors="replace") in data for turn in turns):
        return False
    try:
        record = read_record(file)
    except NewerRecordError as reason:
        raise UnreadableError(f"{file} shares erased turns, but {reason}") from None
    except UnreadableError:  # It is of no use, and is made again if it has a transcript.
        os.unlink(file)
    else:
        write_record(project, file, record, durable=not record.transcript)
    return True
