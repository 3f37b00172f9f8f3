"""gptme's index policy, which chooses the entries that a folder's MEMORY.md lists."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..text.decoding import read_utf8

FILE_NAME = ".memory-index.json"


class Policy(NamedTuple):
    budget: int
    """MEMORY.md may take at most this many bytes."""
    selected: list[str]

    def as_bytes(self) -> bytes:
        return (json.dumps({"version": 1, **self._asdict()}, indent=2, ensure_ascii=False) + "\n").encode()


def read_policy(folder: Path) -> Policy | None:
    path = folder / FILE_NAME
    if not os.path.lexists(path):
        return None
    try:
        fields = json.loads(read_utf8(path))
        policy = Policy(fields.pop("budget"), fields.pop("selected"))
        is_valid = fields == {"version": 1} and isinstance(policy.budget, int) and isinstance(policy.selected, list)
    except (UnreadableError, ValueError, KeyError, TypeError, AttributeError):
        is_valid = False
    if not is_valid or path.is_symlink():
        raise AmbientError(f"{path} is not a valid index policy; nothing was changed")
    return policy
