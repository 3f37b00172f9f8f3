"""What a session must know of a conversation's past, across processes and resumes."""

import os
import re
import stat
import sys
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import AmbientError
from ..history.leftovers import STATE_VERSION, sessions_folder
from ..project import Project
from ..settings.environment import APP_NAME
from ..storage import read_versioned, write_versioned
from .conversation import Conversation

_USER = 0 if sys.platform == "win32" else os.geteuid()


class State(NamedTuple):
    turn: int = -1
    """From 0 at the opening."""
    turn_id: str = ""
    opened_at: float = 0.0
    withheld: bool = False
    briefed: bool = False
    wants_topic: bool = False
    """Whether no prompt has had a topic yet."""
    block: str = ""
    excerpts: Sequence[dict[str, Any]] = ()
    """Those of the block."""
    shown: Mapping[str, int] = {}
    """By path, the turn on which it was recalled."""
    remedied: Sequence[str] = ()
    """The signatures of the errors that got a remedy."""
    findings: Sequence[Sequence[int]] = ()
    """The fingerprint of each finding that was given."""
    opening_ids: Sequence[str] = ()
    """Those of the findings and the recap of its opening, which are looked up again after a compaction."""
    lists_problems: bool = False
    """Whether its opening listed recurring problems."""
    has_suggested: bool = False
    """Whether it has been advised to save a memory."""
    branch: str = ""
    """The one that it opened on."""
    tasks: Sequence[str] = ()
    """The task files whose notes have been recalled."""
    tokens: int = 0
    """How much of its budget is spent."""
    is_fork: bool = False
    lacks_index: bool = False
    """Whether no index could be stored, nor built in memory in time. Each command would wait for that again."""
    compaction_id: str = ""
    faults: Sequence[str] = ()
    """Those that have been reported."""

    @property
    def has_opened(self) -> bool:
        return self.turn >= 0


class StateStore:
    """One conversation's state file, and a spare in the temporary folder for when that cannot be written."""

    def __init__(self, project: Project, conversation: Conversation) -> None:
        name = re.sub(r"[^A-Za-z0-9-]", "_", conversation.id)[:80]
        if name != conversation.id:
            name += f"-{_checksum(conversation.id)}"
        name = f"{conversation.host}-{name}"
        self.file = conversation.state_file or sessions_folder(project) / f"{name}.json"
        temporary = project.environment.get("TMPDIR") or project.environment.get("TEMP")
        folder = Path(temporary if os.path.isabs(temporary) else "/tmp", f"{APP_NAME}-{_USER}")
        self._spare = folder / f"{name}-{_checksum(str(project.root))}.json"
        self.has_failed = False
        """Whether neither file could be written."""

    def read(self) -> State:
        """A state that cannot be read costs the conversation a second briefing, and nothing else."""
        try:
            stored = read_versioned(self._spare if self._has_spare() else self.file, STATE_VERSION)
        except (AmbientError, OSError):
            return State()
        kinds = {name: (list,) if default == () else type(default) for name, default in State._field_defaults.items()}
        usable: dict[str, Any] = {
            name: value for name, value in stored.items() if name in kinds and isinstance(value, kinds[name])
        }
        return State(**usable)

    def write(self, state: State) -> None:
        """Raises if the file itself cannot be written, whether or not the spare can."""
        try:
            write_versioned(self.file, STATE_VERSION, state._asdict(), durable=False)
        except OSError:
            self.has_failed = True
            with suppress(OSError):
                self._make_spare_folder()
                # It quotes nothing, since `forget --erase` does not look here.
                write_versioned(self._spare, STATE_VERSION, state._replace(block="", excerpts=())._asdict())
                self.has_failed = False
            raise
        if self._has_spare():
            self._spare.unlink(missing_ok=True)

    def mark(self, occasion: str) -> None:
        """Note something as an empty file, which even a full disk may take. Raises `FileExistsError` the next time."""
        self._make_spare_folder()
        self._spare.with_suffix(f".{_checksum(occasion)}").touch(0o600, exist_ok=False)

    def _has_spare(self) -> bool:
        return os.path.exists(self._spare) and _is_private(self._spare.parent)

    def _make_spare_folder(self) -> None:
        with suppress(FileExistsError):
            self._spare.parent.mkdir(0o700)
        if not _is_private(self._spare.parent):
            raise PermissionError(f"{self._spare.parent} is not private")


def _is_private(folder: Path) -> bool:
    """Anyone may have made a folder of this name. On Windows each user has a temporary folder of their own."""
    status = folder.lstat()
    return sys.platform == "win32" or (status.st_uid == _USER and status.st_mode & 0o170077 == stat.S_IFDIR)


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
