"""Exchanging records. Only the machine with the transcript adds to one, so the latest is simply the one to keep."""

from __future__ import annotations

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..history.forgotten import read_forgotten
from ..history.record_files import Summary, kept_folder, summaries
from ..history.records import SUFFIX, Record, conversation_id, parse_record, read_record, record_bytes
from ..history.removal import remove_records, without_erased, write_record
from ..hosts.registry import HOST_NAMES
from ..project import Project
from ..recall.history import read_hosts
from ..sources.documents import digest as cursor_of
from ..sources.documents import stamp_of
from ..storage import read_versioned, write_versioned
from ..text.cleaning import clean
from .folder import Progress, SharedFile, SharedFolder
from .local_ids import LocalIds
from .versions import Version, digest, new_version

KIND = "records"

_STAMP_VERSION = 1
_ID_CHARS = 16
_MAX_NAME_BYTES = 230
_MAX_LABEL_CHARS = 500


class _Local(NamedTuple):
    key: str
    summary: Summary


class RecordExchange:
    """The forgotten list must have been exchanged first."""

    def __init__(self, project: Project, shared: SharedFolder, progress: Progress) -> None:
        self._project, self._shared, self._progress = project, shared, progress
        self._forgotten, self._folder, self._local_ids = (
            read_forgotten(project),
            kept_folder(project),
            LocalIds(project),
        )
        self._erased = {digest(self._forgotten.shared_ids.get(id, id)) for id in self._forgotten.erased}
        self._deleted = {digest(id): modified for id, modified in self._forgotten.deleted.items()}
        hosts = read_hosts(project) if project.settings.keep_conversations else []
        self._unread = {_host_digest(host) for host in HOST_NAMES if host not in hosts}
        self._newer: set[str] = set()
        self.received = 0

    def run(self) -> None:
        """If both sides are as they were when there was last nothing to do, listing them is all that this costs."""
        folders = [self._shared.path / KIND, *(self._folder / host for host in HOST_NAMES)]
        rules = sorted(self._erased), sorted(self._deleted.items()), sorted(self._unread)
        stamp, stamp_file = digest(repr((rules, *map(_listing, folders)))), self._shared.cache_folder / "records-stamp"
        with suppress(AmbientError, OSError):
            if read_versioned(stamp_file, _STAMP_VERSION).get("stamp") == stamp:
                return
        if not (self._exchange_all() or self._shared.failure or self._shared.skipped()):
            with suppress(OSError):
                write_versioned(stamp_file, _STAMP_VERSION, {"stamp": stamp}, durable=False)

    def _exchange_all(self) -> bool:
        """Returns whether there was anything to exchange."""
        files: dict[str, list[SharedFile]] = defaultdict(list)
        for file in self._shared.files(KIND, self._progress):
            files[file.item].append(file)
        local = dict(self._local_records())
        to_do = []
        for item in sorted({*files, *local}):
            left = self._without_removed(item, files[item])
            if item[_ID_CHARS:] not in self._unread and not _is_settled(local.get(item), left):
                to_do.append((local.get(item), left))
        # The newest go first, so that an exchange which is cut short has brought what matters most.
        to_do.sort(key=lambda one: max([_rank(one[0]), *(_rank(file.version) for file in one[1])]), reverse=True)
        for done, (mine, theirs) in enumerate(to_do, 1):
            self._exchange(mine, theirs)
            self._progress(done, len(to_do))
        return bool(to_do)

    def _local_records(self) -> Iterator[tuple[str, _Local]]:
        """Those that may be sent, with the ones that have a transcript last. Those deleted elsewhere are removed."""
        found = [_Local(*one) for host in HOST_NAMES for one in summaries(self._project, self._folder, host).items()]
        self._newer = {one.key for one in found if one.summary.is_newer}
        deleted = []
        for one in sorted(found, key=lambda one: bool(one.summary.transcript)):
            item = _item_of(one.summary.shared_key)
            if self._is_removed(item, one.summary.modified):
                if not one.summary.transcript:
                    deleted.append(one.key)
            elif one.summary.is_whole:
                yield item, one
        if deleted:
            remove_records(self._project, deleted)

    def _is_removed(self, item: str, modified: float) -> bool:
        return item[:_ID_CHARS] in self._erased or modified <= self._deleted.get(item[:_ID_CHARS], -1.0)

    def _without_removed(self, item: str, files: list[SharedFile]) -> list[SharedFile]:
        """Delete the files of a conversation that was erased or deleted, whole or not, and return the rest."""
        gone = [file for file in files if self._is_removed(item, file.version.time if file.version else 0.0)]
        self._shared.delete(KIND, gone)
        return [file for file in files if file not in gone]

    def _exchange(self, mine: _Local | None, files: list[SharedFile]) -> None:
        whole = sorted((file for file in files if file.version), key=lambda file: (_rank(file.version), file.id))
        best = whole[-1] if whole else None
        if best and best.version and _rank(best.version) > _rank(mine):
            try:
                arrived = _checked(parse_record(self._shared.read(KIND, best)), best.version)
                record = without_erased(arrived._replace(name=self._name_for(arrived, mine)), self._forgotten)
                self._receive(record, mine)
            except UnreadableError as reason:
                self._shared.refuse(KIND, best.version, str(reason))
                return
            if len(record.steps) < len(arrived.steps):  # It is a fork of a conversation that has been erased.
                self._send(record._replace(name=arrived.name), files)
                return
        elif mine and (not best or _rank(mine) > _rank(best.version)):
            with suppress(UnreadableError, FileNotFoundError):  # Another process has removed it.
                record = read_record(self._folder / f"{mine.key}{SUFFIX}")
                # A damaged file may be a later version on its way, unless the transcript is here.
                self._send(without_erased(record, self._forgotten), files if mine.summary.transcript else whole)
            return
        is_owner = bool(mine and mine.summary.transcript)
        self._shared.delete(KIND, [f for f in (files if is_owner else whole) if best and f.id != best.id])

    def _name_for(self, record: Record, mine: _Local | None) -> str:
        if mine:
            return mine.key.partition("/")[2]
        shared_id = conversation_id(record.shared_key)
        is_renamed = shared_id != record.id and self._local_ids.of(shared_id, record.id, self._forgotten) != record.id
        return record.shared_key.partition("/")[2] if is_renamed else record.name

    def _receive(self, record: Record, mine: _Local | None) -> None:
        if record.key in self._newer:
            raise UnreadableError(f"is left alone, since the record {record.key} here is of a newer format")
        is_later = (record.modified, len(record.steps)) > _rank(mine)
        if record.steps and is_later and not (mine and mine.summary.transcript):
            write_record(self._project, self._folder / f"{record.key}{SUFFIX}", record)
            if record.key != record.shared_key:
                self._local_ids.add(conversation_id(record.shared_key), record.id)
            self.received += 1

    def _send(self, record: Record, replaced: Sequence[SharedFile]) -> None:
        body = record_bytes(record.detached())
        version = new_version(_item_of(record.shared_key), body, record.modified, steps=len(record.steps))
        is_there = any(file.version == version for file in replaced)
        if not record.steps or is_there or self._shared.write(KIND, version, body, durable=bool(replaced)):
            self._shared.delete(KIND, [file for file in replaced if file.id != version.id])


def _listing(folder: Path) -> int:
    """A number that changes whenever a file in the folder does."""
    try:
        with os.scandir(folder) as entries:
            stamps = {entry.name: stamp_of(entry.stat(follow_symlinks=False)) for entry in entries}
    except OSError:  # If it is there all the same, no later listing may match this one.
        return time.time_ns() if os.path.lexists(folder) else 0
    return cursor_of(list(stamps), list(stamps.values()))


def _is_settled(mine: _Local | None, files: Sequence[SharedFile]) -> bool:
    if not files:
        return mine is None
    return all(file.id == files[0].id for file in files) and _rank(mine) == max(_rank(f.version) for f in files)


def _rank(record: _Local | Version | None) -> tuple[float, int]:
    if isinstance(record, _Local):
        return record.summary.modified, record.summary.steps
    return (record.time, record.steps) if record else (-1.0, 0)


def _item_of(shared_key: str) -> str:
    """It starts with the digest of the id, which is all that a mark of erasing or deleting has."""
    return digest(conversation_id(shared_key)) + _host_digest(shared_key.partition("/")[0])


@lru_cache
def _host_digest(host: str) -> str:
    return digest(host)[:4]


def _checked(record: Record, version: Version) -> Record:
    """A record from elsewhere has no transcript, and its text is cleaned as a transcript's would be."""
    if record.host not in HOST_NAMES:
        raise UnreadableError(f"is from the host {record.host[:40]!r}; upgrade gptme-ambient to read it")
    is_named = re.fullmatch(r"(?!\.)[\w.%;-]+", record.name) and len(record.name.encode()) <= _MAX_NAME_BYTES
    labels = [record.family, *(step.id for step in record.steps)]
    if not (is_named and record.family and all(len(one) <= _MAX_LABEL_CHARS and one.isprintable() for one in labels)):
        raise UnreadableError("has a name that a record cannot have")
    if (_item_of(record.shared_key), (record.modified, len(record.steps))) != (version.item, _rank(version)):
        raise UnreadableError("holds another record than its name says")
    if any(step.kind in ("read", "edit") and _leads_out(step.text) for step in record.steps):
        raise UnreadableError("names a file outside the project")
    branches = {branch: clean(branch) for branch in {step.branch for step in record.steps}}
    steps = [
        step._replace(
            text=clean(step.text),
            about=clean(step.about),
            output=clean(step.output),
            error=clean(step.error),
            branch=branches[step.branch],
        )
        for step in record.steps
    ]
    return record.detached()._replace(title=clean(record.title), steps=steps)


def _leads_out(path: str) -> bool:
    return os.path.isabs(path) or ".." in path.split("/")
