"""Dating files by their last commit, since a checkout resets their times."""

import os
from contextlib import suppress
from datetime import date
from pathlib import Path

from ...errors import UnreadableError
from ...project import Project
from ...project.git import GitError, day_of, find_checkout
from ...text.decoding import read_bytes


def last_changed(project: Project, folder: Path) -> dict[str, date]:
    """Map the absolute path of each tracked, unmodified file under a folder to the day of its last commit.

    A file that a shallow clone has not seen change is left out.
    """
    real = Path(os.path.realpath(folder))
    checkout = find_checkout(real, project.environment)
    if checkout is None:
        return {}
    within = real.relative_to(checkout.folder).as_posix()
    days: dict[str, date] = {}
    with suppress(GitError):
        entries = (
            entry.partition(b"\t") for entry in checkout.run("ls-tree", "-rz", "HEAD", "--", within).split(b"\0")
        )
        blobs = {os.fsdecode(name): about.split()[-1].decode() for about, _, name in entries if name}
        cut_off = checkout.cut_off()
        for (commit, seconds), files in (
            checkout.log(("%H", "%at"), "--name-only", "-c", "HEAD", "--", within) if blobs else ()
        ):
            for name in files:
                blob, day = blobs.pop(name, ""), day_of(seconds)
                if blob and day and commit not in cut_off and _holds(checkout.folder / name, blob):
                    days[os.path.abspath(folder / Path(name).relative_to(within))] = day
    return days


def _holds(path: Path, blob: str) -> bool:
    """Whether the file equals the blob. `git status` and `git diff` would run any filter that a config names."""
    import hashlib

    try:
        data = read_bytes(path)
    except UnreadableError:
        return False
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return any(
        hashlib.new(algorithm, b"blob %d\0%b" % (len(form), form), usedforsecurity=False).hexdigest() == blob
        for form in (data, data.replace(b"\r\n", b"\n"))
    )
