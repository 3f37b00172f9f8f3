"""Which project's hook ran in each conversation. That says whose it is better than the folder in which it began.

Claims lie in the project's data folder, one JSON object a line, so that they go wherever its data goes.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..storage import make_private_folder, open_private
from ..walk import names_in
from .folders import CLAIMS, data_folders, readable
from .project import Project

VERSION = 1


def claim(project: Project, host: str, conversation_id: str, transcript: str = "") -> None:
    """Note that a hook ran in this conversation. Of two projects that claim one, the later has it.

    The transcript's path, if it is known, lets a survey find it outside the project's places.
    """
    fields = {"version": VERSION, "time": time.time(), "id": conversation_id, "transcript": transcript}
    path = project.data_folder / _file_name(host)
    make_private_folder(path.parent)
    with open(path, "a+b", buffering=0, opener=open_private) as file:
        # One write needs no lock. A line that a full disk cut short must not swallow this one.
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        start = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(start + json.dumps(fields).encode() + b"\n")


class Claims:
    """Every project's claims to one host's conversations. Make one for each survey: it reads one file a project."""

    def __init__(self, project: Project, host: str) -> None:
        self._theirs: dict[str, float] = {}
        folders, file_name, own = data_folders(project.environment), _file_name(host), project.data_folder.name
        for name in names_in(folders):
            for id, when, _ in _read(f"{folders}/{name}/{file_name}") if name != own else ():
                self._theirs[id] = max(when, self._theirs.get(id, when))
        self.ours: dict[str, str] = {}
        """By id, the transcript of each conversation that is this project's, or "" where the claim named none."""
        for id, when, transcript in sorted(_read(project.data_folder / file_name)):
            if when >= self._theirs.get(id, when):
                self.ours[id] = transcript or self.ours.get(id, "")

    def is_ours(self, conversation_id: str) -> bool | None:
        """False if it is another project's, and None if nobody has claimed it."""
        if conversation_id in self.ours:
            return True
        return False if conversation_id in self._theirs else None


def _file_name(host: str) -> str:
    return f"{CLAIMS}/{readable(host)}.jsonl"


def _read(path: str | Path) -> Iterator[tuple[str, float, str]]:
    """The id, time and transcript of each claim. A line that is damaged or of a newer format is passed over."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            lines = file.read().splitlines()
    except OSError:
        return
    try:
        claims = json.loads(f"[{','.join(lines)}]")  # several times as fast as a line at a time
    except (ValueError, RecursionError):
        claims = []
        for line in lines:
            with suppress(ValueError, RecursionError):
                claims.append(json.loads(line))
    for fields in claims:
        try:
            if fields["version"] == VERSION:
                yield str(fields["id"]), float(fields["time"]), str(fields["transcript"])
        except (KeyError, TypeError, ValueError):
            continue
