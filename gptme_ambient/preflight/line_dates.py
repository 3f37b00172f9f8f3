"""When a request's line was written, by git. A clone or an edit elsewhere in the file resets the file's own time."""

import os
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from ..project import Project
from ..project.git import GitError, day_of, find_checkout
from ..text.decoding import read_bytes
from .cache import SummaryCache

# A prompt waits for the scan. Files past this number are dated by their own time, until a later scan reaches them.
_MAX_FILES_A_SCAN = 25
_GIT_SECONDS = 2.0


class LineDates:
    """Use one instance for each scan."""

    def __init__(self, project: Project, summaries: SummaryCache) -> None:
        self._project, self._summaries, self._files_left = project, summaries, _MAX_FILES_A_SCAN

    def of_lines(self, path: str, status: os.stat_result, numbers: Sequence[int]) -> dict[int, date]:
        """Map each of these lines that is committed to the day of its commit. Lines count from 1."""
        try:
            days = self._summaries.get_or_read(
                f"lines {hash(tuple(numbers))}", f"{path}#", status, lambda: self._ask(path, numbers)
            )
        except GitError:  # This is not cached, so the next scan asks again.
            self._files_left = 0
            return {}
        return {number: date.fromordinal(day) for number, day in days or ()}

    def _ask(self, path: str, numbers: Sequence[int]) -> list[tuple[int, int]]:
        real = Path(os.path.realpath(path))
        if not (checkout := find_checkout(real.parent, self._project.environment)):
            return []
        if not self._files_left:
            raise GitError("git has been asked enough for one scan")
        self._files_left -= 1
        name = real.relative_to(checkout.folder).as_posix()
        if not checkout.run("ls-tree", "HEAD", "--", name, seconds=_GIT_SECONDS):
            return []
        # Blaming the working copy would run the filters that a config names, so its lines are matched to HEAD's here.
        words = ("blame", "--line-porcelain", "-w", "--no-textconv", "--ignore-revs-file=", "HEAD", "--", name)
        blamed = re.findall(rb"(?ms)^author-time (\d+)$.*?^\t([^\n]*)", checkout.run(*words, seconds=_GIT_SECONDS))
        lines, times = read_bytes(path).split(b"\n"), dict[bytes, list[bytes]]()
        for time, line in reversed(blamed):
            times.setdefault(line.strip(), []).append(time)
        # Lines that read the same get their commits in order.
        committed = {at: same.pop() for at, line in enumerate(lines, 1) if (same := times.get(line.strip()))}
        days = ((number, day_of(committed[number].decode())) for number in numbers if number in committed)
        return [(number, day.toordinal()) for number, day in days if day]
