"""Which of a host's transcripts are this project's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..errors import AmbientError
from ..hosts.base import Host, Start, Transcript
from ..project import Project
from ..project.places import Ownership
from ..store.files import read_versioned, write_versioned
from ..store.walk import is_under, names_in
from .record_files import kept_folder
from .records import SUFFIX, record_key

_VERSION = 2


class Listed(NamedTuple):
    transcript: Transcript
    start: Start
    is_ours: bool


def list_transcripts(project: Project, host: Host, skipped: dict[str, str]) -> dict[str, Listed]:
    """List by record key the transcripts that might be the project's. An unreadable one goes in `skipped`.

    Where each began is cached, so a transcript is opened only after it has changed.
    """
    cache = project.shared_cache_folder / "transcripts" / f"{host.name}.json"
    known: dict[str, Any] = {}
    with suppress(AmbientError, OSError):
        known = read_versioned(cache, _VERSION).get("starts", {})
    starts: dict[str, Any] = {}
    listed: dict[str, Listed] = {}
    owner, recorded = Ownership(project, host.name), set(names_in(kept_folder(project) / host.name))
    for transcript in _candidates(project, host, owner.claimed):
        try:
            start = _known_start(known, transcript) or _read_start(project, host, transcript)
        except OSError as error:
            skipped[transcript.path] = f"cannot be read ({error.strerror})"
            continue
        starts[transcript.path] = [transcript.stamp, *start]
        key = record_key(host.name, transcript.name)
        # A conversation stays with the project that has its record, until a hook runs in it for another.
        has_record = f"{key.partition('/')[2]}{SUFFIX}" in recorded
        is_ours = transcript.name in owner.claimed or (
            transcript.name not in owner.claimed_elsewhere and (has_record or _began_here(project, owner, start))
        )
        found = Listed(transcript, start, is_ours and os.path.isabs(start.folder))
        # A host that converts or moves a transcript may leave the old file behind.
        listed[key] = max(found, listed.get(key, found), key=lambda one: (one.is_ours, one.transcript.modified))
    if starts != known:
        with suppress(OSError):
            write_versioned(cache, _VERSION, {"starts": starts}, durable=False)
    return listed


def _candidates(project: Project, host: Host, claimed: dict[str, str]) -> Iterator[Transcript]:
    """List the transcripts that may have begun in one of the project's folders, and those in which its hook ran."""
    elsewhere = dict(claimed)
    for transcript in host.transcripts(project.environment, [str(place) for place in project.places()]):
        elsewhere.pop(transcript.name, None)
        yield transcript
    home = host.home(project.environment).absolute()
    homes = [str(home), os.path.realpath(home)]
    paths = (os.path.normpath(path) for path in elsewhere.values())
    yield from filter(None, (host.transcript_at(path) for path in paths if is_under(path, homes)))


def _known_start(known: Any, transcript: Transcript) -> Start | None:
    with suppress(KeyError, TypeError, ValueError):
        stamp, folder, time, origin = known[transcript.path]
        return Start(str(folder), float(time), str(origin)) if stamp == transcript.stamp else None
    return None


def _read_start(project: Project, host: Host, transcript: Transcript) -> Start:
    folder, time, origin = host.start(transcript)
    if folder.startswith("~"):
        folder = str(project.environment.expand(folder))
    # A URL may hold a password, which must not get into the cache.
    return Start(folder, time or transcript.modified, re.sub(r"(?<=//)[^/@]*@", "", origin))


def _began_here(project: Project, owner: Ownership, start: Start) -> bool:
    """A folder that is gone, such as a worktree that the host made, is known by the repository's address."""
    try:
        if owner.owns(start.folder, start.time):
            return True
        return bool(start.origin) and project.has_origin(start.origin) and not os.path.exists(start.folder)
    except (OSError, ValueError):
        return False
