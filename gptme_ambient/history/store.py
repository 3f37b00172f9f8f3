"""The project's records, which are kept up with their transcripts and stay until the user erases them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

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


class Stamped(NamedTuple):
    modified: float
    stamp: int


class RecordStore:
    """One host's records. Use one instance for each request, since it lists the transcripts once."""

    def __init__(self, project: Project, host: Host) -> None:
        self.project, self.host, self.folder = project, host, records_folder(project)
        self.skipped: dict[str, str] = {}
        """This maps the path of each transcript that cannot be read to the reason."""

    @cached_property
    def transcripts(self) -> dict[str, Listed]:
        return list_transcripts(self.project, self.host, self.skipped)

    def file_of(self, key: str) -> Path:
        return self.folder / f"{key}{SUFFIX}"

    def survey(self) -> dict[str, Stamped]:
        """List by key every conversation that has a transcript or a record, and notice transcripts that have gone."""
        project, erased = self.project, read_forgotten(self.project).erased
        found = {
            key: Stamped(listed.transcript.modified, _stamp(listed))
            for key, listed in self.transcripts.items()
            if listed.is_ours and not (erased and conversation_id(key) in erased)
        }
        kept = summaries(project, kept_folder(project), self.host.name)
        cached = summaries(project, cached_folder(project), self.host.name)
        unwanted = []
        for key in (kept.keys() | cached.keys()) - found.keys():
            if key not in kept or conversation_id(key) in erased or self._is_another_projects(key):
                unwanted.append(key)
                continue
            if self._has_gone(kept[key]) and not project.only_looks:
                with suppress(AmbientError, OSError):  # The next survey tries again.
                    self._detach(read_record(kept_folder(project) / f"{key}{SUFFIX}"))
            if project.settings.keep_conversations:
                found[key] = Stamped(kept[key].modified, kept[key].file_stamp)
        if unwanted and not project.only_looks:
            remove_records(project, unwanted)
        return found

    def load(self, key: str) -> Record:
        """Return the record, made anew if its transcript has changed. Raises `UnreadableError` with the reason."""
        listed, stored, may_write = self.transcripts.get(key), None, not self.project.only_looks
        try:
            try:
                stored = read_record(self.file_of(key))
            except (UnreadableError, OSError) as error:
                if not (listed and listed.is_ours):
                    raise
                may_write = may_write and not isinstance(error, NewerRecordError)
            if listed and listed.is_ours and not (stored and stored.stamp == _stamp(listed)):
                stored = self._make(key, listed)
                if may_write:
                    with suppress(AmbientError, OSError):  # It can still be used, and `keep_up` tries again.
                        self._store(stored)
        except OSError as error:
            raise UnreadableError(f"cannot be read ({error.strerror})") from None
        assert stored is not None
        return without_erased(stored, read_forgotten(self.project))

    def keep_up(self, progress: Callable[[int, int], None]) -> None:
        """Give each transcript a whole and current record, even if no index has to read it.

        Raises `OSError` if a record cannot be written.
        """
        known, erased = summaries(self.project, self.folder, self.host.name), read_forgotten(self.project).erased
        for done, (key, listed) in enumerate(self.transcripts.items(), 1):
            summary = known.get(key, Summary(0))
            if not listed.is_ours or summary.is_newer or conversation_id(key) in erased:
                continue
            if not summary.is_whole or (summary.transcript, summary.stamp) != (listed.transcript.path, _stamp(listed)):
                try:
                    record = self._make(key, listed)
                except OSError:  # The index names a transcript that cannot be read.
                    continue
                self._store(record)
                progress(done, len(self.transcripts))

    def is_deleted(self, key: str) -> bool:
        """Whether a conversation that an index still holds may no longer be given. It is quick enough for a hook."""
        with suppress(UnreadableError, OSError):
            if not self._has_gone(read_record(self.file_of(key), with_steps=False)):
                return False
            if key not in self.transcripts:
                keeps = self.project.settings.keep_conversations
                return not keeps or self._was_deleted_on_purpose(read_record(self.file_of(key)))
        return not (key in self.transcripts and self.transcripts[key].is_ours)

    def _make(self, key: str, listed: Listed) -> Record:
        transcript = listed.transcript._replace(stamp=_stamp(listed))
        checkpoint = None if self.project.only_looks else checkpoint_file(self.project, key)
        return make_record(self.project, self.host, transcript, listed.start.folder, checkpoint)

    def _store(self, record: Record) -> None:
        with suppress(UnreadableError, FileNotFoundError):
            old = read_record(self.file_of(record.key), with_steps=False)
            if old.shared_key != record.shared_key and self.project.settings.keep_conversations:
                self._move_aside(read_record(self.file_of(record.key)))
        write_record(self.project, self.file_of(record.key), record)
        if record.id in read_forgotten(self.project):
            with editing_forgotten(self.project) as forgotten:
                if record.id in forgotten.deleted:
                    forgotten.remove(record.id)  # Its transcript has come back, as from the trash.
                elif record.id in forgotten:
                    forgotten.add_conversation(record)  # It may have gone on since it was forgotten.

    def _move_aside(self, old: Record) -> None:
        """Give a record a name of its own, because a new conversation has been given its transcript's name."""
        moved = old._replace(name=old.shared_key.partition("/")[2])
        with editing_forgotten(self.project) as forgotten:
            if old.id in forgotten.deleted:
                forgotten.add_deleted(moved)
            elif old.id in forgotten:
                forgotten.add_conversation(moved)
        self._detach(moved)

    def _is_another_projects(self, key: str) -> bool:
        listed = self.transcripts.get(key)
        return bool(listed and listed.start.folder and not listed.is_ours)

    def _has_gone(self, record: Record | Summary) -> bool:
        return bool(record.transcript) and not self.host.transcript_at(record.transcript)

    def _was_deleted_on_purpose(self, record: Record) -> bool:
        """A host expires its oldest transcripts first, so it did not take one that is newer than one that stays."""
        if not (record.transcript and record.steps):
            return False
        store, ended = self.host.store_of(record.transcript), record.steps[-1].time
        for key, listed in self.transcripts.items():
            if key != record.key and listed.start.time < ended and self.host.store_of(listed.transcript.path) == store:
                steps = self.host.latest_steps(listed.transcript.path)
                if steps and (steps[-1].time or listed.transcript.modified) < ended:
                    return True
        return False

    def _detach(self, record: Record) -> None:
        """Decide once what the loss of a transcript means, so that `restore` and later losses do not change it."""
        if self._was_deleted_on_purpose(record):
            with editing_forgotten(self.project) as forgotten:
                forgotten.add_deleted(record)
        for copy in (checkpoint_file(self.project, record.key), cached_folder(self.project) / f"{record.key}{SUFFIX}"):
            copy.unlink(missing_ok=True)
        write_record(self.project, kept_folder(self.project) / f"{record.key}{SUFFIX}", record.detached(), durable=True)


class KeptRecords(RecordStore):
    """Another project's records as they are. None is made or removed."""

    def __init__(self, project: Project, host: Host) -> None:
        super().__init__(project, host)
        self.transcripts = {}

    def is_deleted(self, key: str) -> bool:
        """Its project may not have noticed yet that a transcript was deleted, so the transcripts are listed."""
        return RecordStore(self.project._replace(only_looks=True), self.host).is_deleted(key)

    def survey(self) -> dict[str, Stamped]:
        """The stamps are those that the project's own survey gives, so that its index can be copied."""
        found = summaries(self.project, self.folder, self.host.name)
        return {key: Stamped(one.modified, one.stamp or one.file_stamp) for key, one in found.items()}


def _stamp(listed: Listed) -> int:
    return listed.transcript.stamp + READING_VERSION
