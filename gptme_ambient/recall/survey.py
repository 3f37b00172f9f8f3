"""Which files the sources hold, and whether any has changed."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .forked import can_fork, in_second_process
from .sources import Source


class Survey(NamedTuple):
    stamps: dict[str, int]
    """By key: a number that changes whenever the file does."""
    skipped: dict[str, str]
    fingerprint: int


def source_of(key: str, sources: Sequence[Source]) -> tuple[Source, str]:
    """The source that holds a key, and the note's name there."""
    source = next(source for source in sources if key.startswith(source.key_prefix))
    return source, key.removeprefix(source.key_prefix)


def take_survey(sources: Sequence[Source]) -> Survey:
    stamps: dict[str, int] = {}
    skipped: dict[str, str] = {}
    total = 0
    for prefix, names, numbers in _folders(sources, skipped, lambda folder: True):
        stamps.update(zip([prefix + name for name in names], numbers, strict=True))
        total += _digest(prefix, names, numbers)
    return Survey(stamps, skipped, total + _digest("", sorted(skipped), []))


def take_fingerprint(sources: Sequence[Source], *, in_two: bool) -> int:
    """A survey's fingerprint alone. Asking for each file's times is most of a large query's work."""
    if in_two and can_fork():
        with in_second_process(lambda: [_share(sources, 1, 2)]) as answers:
            total, skipped = _share(sources, 0, 2)
            theirs, more = next(answers, None) or _share(sources, 1, 2)
        total, skipped = total + theirs, skipped | more
    else:
        total, skipped = _share(sources, 0, 1)
    return total + _digest("", sorted(skipped), [])


def _share(sources: Sequence[Source], part: int, parts: int) -> tuple[int, dict[str, str]]:
    def is_ours(folder: str) -> bool:
        return sum(os.fsencode(folder.partition("/")[0])) % parts == part

    skipped: dict[str, str] = {}
    return sum(_digest(*folder) for folder in _folders(sources, skipped, is_ours)), skipped


def _folders(
    sources: Sequence[Source], skipped: dict[str, str], is_wanted: Callable[[str], bool]
) -> Iterator[tuple[str, list[str], list[int]]]:
    for source in sources:
        for folder, notes in source.listing(skipped, is_wanted):
            if notes and is_wanted(folder):
                # The time of last change also moves when a tool restores the modification time.
                stamps = [status.st_ctime_ns + status.st_mtime_ns + status.st_size for _, status in notes]
                yield source.key_prefix + folder, [name for name, _ in notes], stamps


def _digest(prefix: str, names: list[str], stamps: list[int]) -> int:
    """Unlike that of text, the hash of numbers is the same in every process."""
    return hash((zlib.crc32("\0".join([prefix, *names]).encode(errors="surrogatepass")), *stamps))
