"""One host's conversations in this project."""

from __future__ import annotations

import os
import stat
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import AmbientError
from ...project import Project
from ...storage import read_versioned, write_versioned
from ..documents import Reading, Source, Survey, digest, stamp_of
from .locations import Start, candidates, file_to_read, is_under, start_of, transcript_folder

_OWNERS_VERSION = 1
# A query looks into this many new transcripts again and again before it takes the time to store whose they are.
_UNSAVED = 8

Owners = dict[str, list[Any]]
"""By id: the stamp, the folder and time of the start, and whether it is this project's."""


class ConversationSource(Source):
    """An id is a transcript's path under the host's folder."""

    def __init__(self, project: Project, host: str) -> None:
        self.project = project
        self.host = host
        self.root = os.path.abspath(transcript_folder(host, project.environment))
        super().__init__("conversation", f"{host} {self.root}")

    def path(self, id: str) -> str:
        return os.path.normpath(f"{self.root}/{id}")

    def cursor(self) -> int:
        return self._look(is_thorough=False).cursor

    def survey(self) -> Survey:
        return self._look(is_thorough=True)

    def read(self, ids: Sequence[str]) -> Iterator[Reading]:
        from .episodes import documents_of
        from .reading import read_events

        places = [str(place) for place in self.project.places()]
        for id in ids:
            try:
                path = file_to_read(self.host, self.path(id))
                modified = os.stat(path).st_mtime
                start = self._start(id, modified)
                events = read_events(self.host, path, self._checkpoint(id)) if self._owns(start) else []
            except OSError as error:
                yield Reading(remark=f"cannot be read ({error.strerror})")
            else:
                yield Reading(documents_of(events, start.folder, places, modified))

    def discard(self, ids: Sequence[str]) -> None:
        for id in ids:
            with suppress(OSError):
                self._checkpoint(id).unlink()

    @property
    def _cache(self) -> Path:
        return self.project.cache_folder / "transcripts" / self.key

    def _checkpoint(self, id: str) -> Path:
        return self._cache / f"{zlib.crc32(os.fsencode(id)):08x}{zlib.adler32(os.fsencode(id)):08x}.json"

    def _start(self, id: str, modified: float) -> Start:
        folder, time = start_of(self.host, self.root, id)
        return Start(str(self.project.environment.expand(folder)) if folder[:1] == "~" else folder, time or modified)

    def _owns(self, start: Start) -> bool:
        try:
            return os.path.isabs(start.folder) and self.project.owns(*start)
        except (OSError, ValueError):
            return False

    def _look(self, is_thorough: bool) -> Survey:
        """A transcript is opened only if it has changed since its owner was stored."""
        places = [str(place) for place in self.project.places()]
        basis = [str(self.project.data_folder), *places]
        stored = self._stored_owners(basis)
        doubted = self._doubted(stored, places if is_thorough else None)
        owners: Owners = {}
        skipped: dict[str, str] = {}
        ours: list[tuple[int, str, int]] = []
        changes = 0
        for id in candidates(self.host, self.root, places):
            try:
                status = os.stat(f"{self.root}/{id}")
                stamp, owner = stamp_of(status), stored.get(id)
                if owner is None or owner[0] != stamp or owner[1] in doubted:
                    start = self._start(id, status.st_mtime) if stat.S_ISREG(status.st_mode) else Start()
                    owner, changes = [stamp, *start, self._owns(start)], changes + 1
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                skipped[self.path(id)] = f"cannot be read ({error.strerror})"
                continue
            owners[id] = owner
            if owner[3]:
                ours.append((status.st_mtime_ns, id, stamp))
        if changes > _UNSAVED or (is_thorough and (changes or len(owners) != len(stored))):
            with suppress(OSError):
                fields = {"basis": basis, "owners": owners}
                write_versioned(self._cache / "owners.json", _OWNERS_VERSION, fields, durable=False)
        stamps = {id: stamp for _, id, stamp in sorted(ours, reverse=True)}
        return Survey(stamps, skipped, digest(list(stamps), list(stamps.values())))

    def _stored_owners(self, basis: list[str]) -> Owners:
        with suppress(AmbientError, OSError, AttributeError, KeyError, TypeError):
            stored = read_versioned(self._cache / "owners.json", _OWNERS_VERSION)
            owners: Owners = stored["owners"]
            if stored["basis"] == basis and all(len(owner) == 4 for owner in owners.values()):
                return owners
        return {}

    def _doubted(self, stored: Owners, places: list[str] | None) -> set[str]:
        """The folders that have changed hands, told from one transcript of each owner. A query tries the workspace."""
        samples = {(folder, is_ours): time for _, folder, time, is_ours in stored.values()}
        return {
            folder
            for (folder, is_ours), time in samples.items()
            if (folder == str(self.project.workspace) if places is None else is_ours or is_under(folder, places))
            and self._owns(Start(folder, time)) != is_ours
        }


def conversation_sources(project: Project) -> list[ConversationSource]:
    """One for each wanted host that has kept transcripts on this machine."""
    sources = (ConversationSource(project, host) for host in dict.fromkeys(project.settings.conversation_hosts))
    return [source for source in sources if os.path.isdir(source.root)]
