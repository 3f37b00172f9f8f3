"""Which files the sources hold, and whether any has changed."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import NamedTuple

from .sources import Source


class Survey(NamedTuple):
    stamps: dict[str, int]
    """By key: a number that changes whenever the file does."""
    skipped: dict[str, str]

    @property
    def fingerprint(self) -> str:
        names = "\0".join([*self.stamps, *self.skipped]).encode(errors="surrogatepass")
        return f"{zlib.crc32(names):x}-{hash(tuple(self.stamps.values())):x}"


def source_of(key: str, sources: Sequence[Source]) -> tuple[Source, str]:
    """The source that holds a key, and the note's name there."""
    source = next(source for source in sources if key.startswith(source.key_prefix))
    return source, key.removeprefix(source.key_prefix)


def take_survey(sources: Sequence[Source]) -> Survey:
    survey = Survey({}, {})
    stamps = survey.stamps
    for source in sources:
        for folder, notes in source.listing(survey.skipped):
            prefix = source.key_prefix + folder
            for name, status in notes:
                # The time of last change also moves when a tool restores the modification time.
                stamps[prefix + name] = status.st_ctime_ns + status.st_mtime_ns + status.st_size
    return survey
