"""The project's records: kept up with their transcripts, and kept after a host has let those expire."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import UnreadableError
from ..hosts.base import Host
from ..hosts.streaming import READING_VERSION
from ..project import Project
from ..storage import write_files
from ..walk import names_in
from .catalogue import Listed, list_transcripts
from .forgotten import Forgotten, add_forgotten, read_forgotten
from .leftovers import remove_quotations
from .recording import make_record
from .records import SUFFIX, NewerRecordError, Record, conversation_id, read_record, record_bytes

FOLDER_NAME = "records"

_DAY_SECONDS = 86_400


class Stamped(NamedTuple):
    modified: float
    stamp: int


def kept_folder(project: Project) -> Path:
    return project.data_folder / FOLDER_NAME


def records_folder(project: Project) -> Path:
    """With keeping switched off, records are only a cache of their transcripts."""
    return kept_folder(project) if project.settings.keep_conversations else project.shared_cache_folder / FOLDER_NAME


def record_files(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each record in a folder, with its key."""
    for host in names_in(folder):
        yield from _files_of(folder, host)


def _files_of(folder: Path, host: str) -> Iterator[tuple[str, Path]]:
    for name in names_in(folder / host):
        if name.endswith(SUFFIX) and not name.startswith("."):
            yield f"{host}/{name.removesuffix(SUFFIX)}", folder / host / name


class RecordStore:
    """One host's records. Use one instance for each request, since it lists the transcripts once."""

    def __init__(self, project: Project, host: Host) -> None:
        self.project, self.host, self.folder = project, host, records_folder(project)
        self.skipped: dict[str, str] = {}
        """By path, why a transcript or a record cannot be read."""

    @cached_property
    def transcripts(self) -> dict[str, Listed]:
        return list_transcripts(self.project, self.host, self.skipped)

    @cached_property
    def _forgotten(self) -> Forgotten:
        return read_forgotten(self.project)

    def file_of(self, key: str) -> Path:
        return self.folder / f"{key}{SUFFIX}"

    def survey(self) -> dict[str, Stamped]:
        """By key, every conversation that has a transcript or a record. Records that must go are removed."""
        erased = set(self._forgotten.erased)
        found = {
            key: Stamped(listed.transcript.modified, listed.transcript.stamp + READING_VERSION)
            for key, listed in self.transcripts.items()
            if listed.is_ours and conversation_id(key) not in erased
        }
        for folder in _all_folders(self.project):
            for key, file in _files_of(folder, self.host.name):
                with suppress(FileNotFoundError):  # Another process has removed it.
                    if key in found:
                        continue
                    if conversation_id(key) in erased or not self._stays(key, file):
                        remove_record(self.project, key)
                    elif folder == self.folder:
                        status = file.stat()
                        found[key] = Stamped(status.st_mtime, status.st_mtime_ns + status.st_size)
        return found

    def load(self, key: str) -> Record:
        """The record, made anew if its transcript has changed. Raises `UnreadableError` with the reason."""
        listed, file = self.transcripts.get(key), self.file_of(key)
        try:
            if listed is None or not listed.is_ours:
                return read_record(file)
            stamp = listed.transcript.stamp + READING_VERSION
            try:
                if (stored := read_record(file)).stamp == stamp:
                    return stored
            except NewerRecordError:
                raise
            except (UnreadableError, OSError):
                pass
            transcript, checkpoint = listed.transcript._replace(stamp=stamp), _checkpoint(self.project, key)
            record = make_record(self.project, self.host, transcript, listed.start.folder, checkpoint)
        except OSError as error:
            raise UnreadableError(f"cannot be read ({error.strerror})") from None
        forgotten = read_forgotten(self.project)
        whole, record = record, record.without_turns(forgotten.turns_of(forgotten.erased))
        with suppress(OSError):  # It can still be used, and the next reading tries again.
            if len(record.steps) < len(whole.steps):
                checkpoint.unlink(missing_ok=True)
            if record.steps and record.id not in forgotten.erased:
                write_files({file: record_bytes(record)}, durable=False)
            else:
                file.unlink(missing_ok=True)
            if record.id in forgotten.ids and record.id not in forgotten.turns:  # Release 0.2.0 listed no turns.
                add_forgotten(self.project, record.id, [turn.id for turn in record.turns() if turn.id])
        return record

    def is_deleted(self, key: str) -> bool:
        """Whether a conversation that an index still holds has gone. This lists nothing, so that a hook can ask."""
        try:
            return not self._stays(key, self.file_of(key), is_listed=False)
        except OSError:
            listed = self.transcripts.get(key)
            return not (listed and listed.is_ours)

    def _stays(self, key: str, file: Path, *, is_listed: bool = True) -> bool:
        """Whether a record is kept although no transcript of the project's was found for it."""
        try:
            record = read_record(file, with_steps=False)
        except UnreadableError:
            return True
        if not record.transcript or not os.path.isdir(record.host_folder):
            return True
        if self.host.transcript_at(record.transcript):
            return not (is_listed and key in self.transcripts)  # If it is listed, it is another project's.
        if not is_listed and key in self.transcripts:  # The host has moved it.
            return True
        if not (file.is_relative_to(kept_folder(self.project)) and self._has_expired(record)):
            return False
        # From now on it stays, even if the host is told to keep its transcripts for longer.
        with suppress(UnreadableError, OSError):
            write_files({file: record_bytes(read_record(file)._replace(transcript="", host_folder="", stamp=0))})
            os.utime(file, (record.modified, record.modified))
            _checkpoint(self.project, key).unlink(missing_ok=True)
        return True

    def _has_expired(self, record: Record) -> bool:
        retention = self.host.retention(self.project.environment)
        periods = list(filter(None, (record.retention_days, retention.days if retention else 0)))
        days_ahead = (self.project.today - date.today()).days
        return bool(periods) and (time.time() - record.modified) / _DAY_SECONDS + days_ahead >= min(periods)


def remove_record(project: Project, key: str) -> None:
    """Delete a record, and what else was stored of its text. Each index drops it at its next update."""
    remove_quotations(project, conversation_id(key))
    for file in (_checkpoint(project, key), *(folder / f"{key}{SUFFIX}" for folder in _all_folders(project))):
        with suppress(OSError):
            file.unlink()


def erase_turns(project: Project, turns: frozenset[str]) -> None:
    """Take the turns of an erased conversation out of the records of its forks."""
    for folder in _all_folders(project) if turns else ():
        for key, file in record_files(folder):
            data = file.read_bytes()
            if any(turn.encode() in data for turn in turns):
                remove_quotations(project, conversation_id(key))
                _checkpoint(project, key).unlink(missing_ok=True)
                write_files({file: record_bytes(read_record(file).without_turns(turns))})


def _all_folders(project: Project) -> tuple[Path, Path]:
    return kept_folder(project), project.shared_cache_folder / FOLDER_NAME


def _checkpoint(project: Project, key: str) -> Path:
    return project.shared_cache_folder / "transcripts" / f"{key}.json"
