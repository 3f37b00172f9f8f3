"""The project's records: kept up with their transcripts, and kept after a host has let those expire."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from ..errors import AmbientError, UnreadableError
from ..hosts.base import Host
from ..hosts.streaming import READING_VERSION
from ..project import Project
from .catalogue import Listed, list_transcripts
from .forgotten import editing_forgotten, read_forgotten
from .record_files import Summary, cached_folder, checkpoint_file, kept_folder, records_folder, summaries
from .recording import make_record
from .records import SUFFIX, NewerRecordError, Record, conversation_id, read_record
from .removal import remove_records, without_erased, write_record

_DAY_SECONDS = 86_400


class Stamped(NamedTuple):
    modified: float
    stamp: int


class RecordStore:
    """One host's records. Use one instance for each request, since it lists the transcripts once."""

    def __init__(self, project: Project, host: Host) -> None:
        self.project, self.host, self.folder = project, host, records_folder(project)
        self.skipped: dict[str, str] = {}
        """By path, why a transcript cannot be read."""
        self._surveyed: dict[Path, dict[str, Summary]] = {}

    @cached_property
    def transcripts(self) -> dict[str, Listed]:
        return list_transcripts(self.project, self.host, self.skipped)

    def file_of(self, key: str) -> Path:
        return self.folder / f"{key}{SUFFIX}"

    def survey(self) -> dict[str, Stamped]:
        """By key, every conversation that has a transcript or a record. Records that must go are removed."""
        erased = set(read_forgotten(self.project).erased)
        found = {
            key: Stamped(listed.transcript.modified, _stamp(listed))
            for key, listed in self.transcripts.items()
            if listed.is_ours and not (erased and conversation_id(key) in erased)
        }
        folders = kept_folder(self.project), cached_folder(self.project)
        self._surveyed = {folder: summaries(self.project, folder, self.host.name) for folder in folders}
        kept, cached = ({key: one for key, one in self._surveyed[at].items() if key not in found} for at in folders)
        deleted: dict[str, Summary] = {}
        unkept: list[str] = []
        for key, summary in (kept | cached).items():
            fate = self._fate(key, summary)
            if erased and conversation_id(key) in erased:
                unkept.append(key)
            elif fate == "deleted":
                deleted[key] = summary
            elif fate == "expired" and key not in kept:
                unkept.append(key)
            else:
                if fate == "expired":
                    self._detach(key)
                if (self._keeps and key in kept) or (not self._keeps and key in cached and fate == "stays"):
                    found[key] = Stamped(summary.modified, (kept if self._keeps else cached)[key].file_stamp)
        if deleted:
            self._remove_deleted(deleted)
        if unkept:
            remove_records(self.project, unkept)
        return found

    def load(self, key: str) -> Record:
        """The record, made anew if its transcript has changed. Raises `UnreadableError` with the reason."""
        listed, stored, may_write = self.transcripts.get(key), None, True
        try:
            try:
                stored = read_record(self.file_of(key))
            except (UnreadableError, OSError) as error:
                if not (listed and listed.is_ours):
                    raise
                may_write = not isinstance(error, NewerRecordError)
            if listed and listed.is_ours and not (stored and stored.stamp == _stamp(listed)):
                made = self._make(key, listed)
                if may_write:
                    with suppress(AmbientError, OSError):  # It can still be used, and `keep_up` tries again.
                        self._store(made, stored)
                stored = made
        except OSError as error:
            raise UnreadableError(f"cannot be read ({error.strerror})") from None
        assert stored is not None
        return without_erased(stored, read_forgotten(self.project))

    def keep_up(self, progress: Callable[[int, int], None]) -> None:
        """Give each transcript a whole and current record, even if no index has to read it.

        Raises `OSError` if a record cannot be written.
        """
        known = self._surveyed.pop(self.folder, None) or summaries(self.project, self.folder, self.host.name)
        forgotten = read_forgotten(self.project)
        for done, (key, listed) in enumerate(self.transcripts.items(), 1):
            summary = known.get(key, Summary(0))
            if not listed.is_ours or summary.is_newer or conversation_id(key) in forgotten.erased:
                continue
            ties = listed.transcript.path, _stamp(listed), self._retention_days
            if not summary.is_whole or (summary.transcript, summary.stamp, summary.retention_days) != ties:
                try:
                    record = self._make(key, listed)
                except OSError:  # The index names a transcript that cannot be read.
                    continue
                self._store(record, summary)
                progress(done, len(self.transcripts))

    def is_deleted(self, key: str) -> bool:
        """Whether a conversation that an index still holds has gone. It seldom lists anything, so a hook can ask."""
        try:
            header = read_record(self.file_of(key), with_steps=False)
        except (UnreadableError, OSError):
            header = None
        if header and (not header.transcript or self.host.transcript_at(header.transcript)):
            return False
        if listed := self.transcripts.get(key):
            return not listed.is_ours
        fate = self._fate(key, header) if header else "deleted"
        return fate == "deleted" or (fate == "expired" and not self._keeps)

    @property
    def _keeps(self) -> bool:
        return self.project.settings.keep_conversations

    @cached_property
    def _retention_days(self) -> float:
        retention = self.host.retention(self.project.environment)
        return retention.days if retention else 0

    def _make(self, key: str, listed: Listed) -> Record:
        transcript, checkpoint = listed.transcript._replace(stamp=_stamp(listed)), checkpoint_file(self.project, key)
        return make_record(self.project, self.host, transcript, listed.start.folder, checkpoint)

    def _store(self, record: Record, old: Record | Summary | None) -> None:
        shared_id, is_new = conversation_id(record.shared_key), not (old and old.shared_key == record.shared_key)
        if old and old.transcript and is_new:  # It was deleted, and another conversation has been given its name.
            self._remove_deleted({record.key: old})
        write_record(self.project, self.file_of(record.key), record)
        forgotten = read_forgotten(self.project)
        # A forgotten conversation may have gone on, and a transcript may have come back from the trash.
        is_back = is_new and shared_id in forgotten.deleted
        if is_back or record.id in forgotten.ids:
            with editing_forgotten(self.project) as listed:
                if is_back:
                    listed.deleted.pop(shared_id, None)
                if record.id in listed.ids:
                    listed.add_conversation(record)

    def _fate(self, key: str, record: Record | Summary) -> Literal["stays", "expired", "deleted"]:
        """What becomes of a record for which no transcript of the project's was found."""
        if not record.transcript or not os.path.isdir(record.host_folder):
            return "stays"
        if self.host.transcript_at(record.transcript):
            # If it is listed all the same, it has been emptied, or has turned out to be another project's.
            return "deleted" if key in self.transcripts else "stays"
        folder = next(up for up in Path(record.transcript).absolute().parents if os.path.lexists(up))
        try:
            changed = folder.stat().st_mtime
        except OSError:  # It is a link to a disk that is not mounted.
            return "stays"
        # Deleting a file changes its folder, so the transcript was gone by then, however late we come to look.
        gone_by = min(changed, time.time()) if changed > record.modified else time.time()
        age = (gone_by - record.modified) / _DAY_SECONDS + (self.project.today - date.today()).days
        periods = [days for days in (record.retention_days, self._retention_days) if days]
        return "expired" if periods and age >= min(periods) else "deleted"

    def _detach(self, key: str) -> None:
        """From now on it stays, even if the host is told to keep its transcripts for longer."""
        file = kept_folder(self.project) / f"{key}{SUFFIX}"
        with suppress(UnreadableError, OSError):
            for copy in (checkpoint_file(self.project, key), cached_folder(self.project) / f"{key}{SUFFIX}"):
                copy.unlink(missing_ok=True)
            write_record(self.project, file, read_record(file).detached(), durable=True)

    def _remove_deleted(self, records: Mapping[str, Record | Summary]) -> None:
        """The deletion is listed first, so that `sync` carries it and does not bring the record back."""
        with suppress(OSError), editing_forgotten(self.project) as listed:
            listed.deleted.update({conversation_id(one.shared_key): one.modified for one in records.values()})
        remove_records(self.project, records)


class KeptRecords(RecordStore):
    """Another project's records as they are. None is made or removed, and no transcript is read."""

    def __init__(self, project: Project, host: Host) -> None:
        super().__init__(project, host)
        self.transcripts = {}

    def survey(self) -> dict[str, Stamped]:
        """The stamps are those that the project's own survey gives, so that its index can be copied."""
        found = summaries(self.project, self.folder, self.host.name)
        return {key: Stamped(one.modified, one.stamp or one.file_stamp) for key, one in found.items()}


def _stamp(listed: Listed) -> int:
    return listed.transcript.stamp + READING_VERSION
