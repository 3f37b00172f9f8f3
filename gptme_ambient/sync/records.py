"""Syncing records. The folder holds one version of each: the one in which the conversation has gone furthest."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ..errors import AmbientError, UnreadableError
from ..history.forgotten import read_forgotten
from ..history.record_files import Summary, kept_folder, summaries
from ..history.records import SUFFIX, Record, conversation_id, parse_record, read_record, record_bytes
from ..history.removal import without_erased, write_record
from ..history.stores import read_hosts
from ..hosts.registry import HOST_NAMES
from ..project import Project
from ..store.files import read_versioned, write_versioned
from ..text.cleaning import clean
from .folder import SharedFile, SharedFolder
from .local_ids import LocalIds
from .versions import Version, digest, new_version

Progress = Callable[[int, int], None]

_KIND = "records"
_CACHE_VERSION = 1
_ID_CHARS = 16
_MAX_NAME_BYTES = 230
_MAX_LABEL_CHARS = 500


class RecordSync:
    """The forgotten list must have been synced first."""

    def __init__(self, project: Project, shared: SharedFolder) -> None:
        self._project, self._shared, self._folder = project, shared, kept_folder(project)
        self._forgotten, self._local_ids = read_forgotten(project), LocalIds(project)
        self._newer: set[str] = set()
        self.received = 0

    def run(self, progress: Progress) -> None:
        """A cache notes how both sides were when they last agreed, so an unchanged record is not opened."""
        cache = self._project.shared_cache_folder / "sync" / f"{digest(str(self._shared.path))}.json"
        before: dict[str, Any] = {}
        with suppress(AmbientError, OSError):
            before = read_versioned(cache, _CACHE_VERSION).get("agreed", {})
        hosts = read_hosts(self._project) if self._project.settings.keep_conversations else []
        unread = {_host_digest(host) for host in HOST_NAMES if host not in hosts}
        files, local = self._files_without_erased(), self._local_records(hosts)
        items = sorted(item for item in {*files, *local} if item[_ID_CHARS:] not in unread)
        stamps = {item: _stamps(local[item][1] if item in local else None, files[item]) for item in items}
        agreed = {item: stamps[item] for item in items if stamps[item] == before.get(item)}
        to_do = [item for item in items if item not in agreed]
        for done, item in enumerate(to_do, 1):
            with suppress(UnreadableError, FileNotFoundError):  # Another process has removed the record.
                mine = read_record(self._folder / f"{local[item][0]}{SUFFIX}") if item in local else None
                if result := self._sync(mine, files[item], is_changed=stamps[item][:1] != before.get(item, [])[:1]):
                    agreed[item] = result
            progress(done, len(to_do))
        if agreed != before:
            with suppress(OSError):
                write_versioned(cache, _CACHE_VERSION, {"agreed": agreed}, durable=False)

    def erase(self) -> None:
        """Only remove erased conversations from the folder, and their turns from their forks."""
        for files in self._files_without_erased().values():
            for version, record in self._read(files):
                if len(record.steps) < version.steps:
                    self._send(record, [file for file in files if file.id == version.id])

    def _files_without_erased(self) -> dict[str, list[SharedFile]]:
        """Delete the files of erased conversations, whole or not, and return the others by item."""
        erased = {digest(self._forgotten.shared_id(id)) for id in self._forgotten.erased}
        files = defaultdict(list)
        for file in self._shared.files(_KIND):
            if file.item[:_ID_CHARS] in erased:
                self._shared.read([file])  # A file of a newer format must be named, and left alone.
                self._shared.delete([file])
            else:
                files[file.item].append(file)
        return files

    def _local_records(self, hosts: Sequence[str]) -> dict[str, tuple[str, Summary]]:
        """Map each item to its record's key and summary. If it has two records, the one with a transcript counts."""
        found = [one for host in hosts for one in summaries(self._project, self._folder, host).items()]
        self._newer = {key for key, summary in found if summary.is_newer}
        found.sort(key=lambda one: bool(one[1].transcript))
        return {_item_of(summary.shared_key): (key, summary) for key, summary in found if summary.is_whole}

    def _read(self, files: Sequence[SharedFile]) -> list[tuple[Version, Record]]:
        """Read each version that can be taken, without its erased turns."""
        found = []
        for version, body in self._shared.read(files).values():
            try:
                record = _checked(parse_record(body), version)
                found.append((version, record.without_turns(self._forgotten.turns_of(self._forgotten.erased))))
            except UnreadableError as reason:
                self._shared.refuse(_KIND, version, reason)
        return found

    def _sync(self, mine: Record | None, files: list[SharedFile], *, is_changed: bool) -> list[str] | None:
        """Give both sides the latest version of a record. Return their stamps if nothing is left to do."""
        theirs, mine = self._read(files), mine and without_erased(mine, self._forgotten)
        has_transcript = bool(mine and mine.transcript)
        # A damaged file may be a later version on its way, unless the transcript is here.
        usable = [file for file in files if has_transcript or any(file.id == version.id for version, _ in theirs)]
        version, best = None, None
        for candidate in theirs:
            if not best or _is_later(candidate[1], best):
                version, best = candidate
        # If neither is later, a record that was just made anew wins, since it may be better redacted.
        is_remade = has_transcript and is_changed and not _is_same(mine, best)
        if mine and (not best or _is_later(mine, best) or (is_remade and not _is_later(best, mine))):
            version, best = None, mine
        if not best:
            return None
        if not has_transcript and not _is_same(mine, best):
            mine = self._receive(best, mine)
        if version and version.steps == len(best.steps):
            self._shared.delete(file for file in usable if file.id != version.id)
            left = [file for file in files if file.id == version.id]
        else:
            left = self._send(best, usable)
        return _stamps(mine, left) if mine and left else None

    def _receive(self, record: Record, mine: Record | None) -> Record | None:
        shared_id = conversation_id(record.shared_key)
        if mine:
            record = record._replace(name=mine.name)
        elif shared_id != record.id and self._local_ids.of(shared_id, record.id, self._forgotten) != record.id:
            record = record._replace(name=record.shared_key.partition("/")[2])
        path = self._folder / f"{record.key}{SUFFIX}"
        if record.key in self._newer:
            self._shared.skipped[str(path)] = "is of a newer format; upgrade gptme-ambient to sync it"
            return None
        write_record(self._project, path, record)
        if record.key != record.shared_key:
            self._local_ids.add(shared_id, record.id)
        self.received += bool(record.steps)
        return record

    def _send(self, record: Record, replaced: Sequence[SharedFile]) -> list[SharedFile]:
        """Put the record in the place of these files. Return its own, if it has one now."""
        body = record_bytes(record.detached())
        version = new_version(_item_of(record.shared_key), body, record.modified, steps=len(record.steps))
        own = [file for file in replaced if file.id == version.id and file.path not in self._shared.skipped]
        if record.steps and not own:
            if not (written := self._shared.write(_KIND, version, body, durable=bool(replaced))):
                return []
            own = [written]
        self._shared.delete(file for file in replaced if file.id != version.id)
        return own


def _is_later(record: Record, other: Record) -> bool:
    """The content decides. Only if it cannot, as when a conversation went on in two ways, do the clocks."""
    turns, others = ({turn.id for turn in one.turns()} for one in (record, other))
    if turns == others:
        return (len(record.steps), record.modified) > (len(other.steps), other.modified)
    return turns > others or (not turns < others and record.modified > other.modified)


def _is_same(record: Record | None, other: Record | None) -> bool:
    return bool(record and other and (record.title, list(record.steps)) == (other.title, list(other.steps)))


def _stamps(mine: Record | Summary | None, files: Sequence[SharedFile]) -> list[str]:
    """The first changes whenever the record here does, and the others whenever its files in the folder do."""
    steps = len(mine.steps) if isinstance(mine, Record) else mine and mine.steps
    return [f"{mine.modified} {mine.stamp} {steps}" if mine else "", *(f"{file.id} {file.stamp}" for file in files)]


def _item_of(shared_key: str) -> str:
    """It starts with the digest of the id, which is all that a mark of erasing has."""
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
    if (_item_of(record.shared_key), len(record.steps)) != (version.item, version.steps):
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
