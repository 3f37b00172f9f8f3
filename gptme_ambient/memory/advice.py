"""What to tell whoever saves or reads a memory."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from .entries import Entry

_SIMILAR = 0.5
_MOST_FOLDERS_SEARCHED = 2000
_FILE_KINDS = "py|rs|go|ts|tsx|jsx|rb|java|cpp|sh|sql|toml|yaml|yml|json|ini|cfg|md|txt|csv|tf|lock"
_FILE_NAME = (
    r"(?<![\w/.~$:@<{*\\-])(?:(?:/?(?:\.?[\w-]{1,80}|\.)/(?:[\w.-]{1,80}/){0,20}[\w.-]{1,80}\.[A-Za-z]\w{0,5})"
    rf"|[\w-]{{1,80}}\.(?:{_FILE_KINDS})|(?<=`)[\w-]{{1,80}}\.(?:js|c|h|css|html)(?=`))(?![\w/*(]|\.\w)"
)


def structure_hint(kind: str, body: str) -> str:
    missing = [f"**{part}:**" for part in ("Why", "How to apply") if f"{part.lower()}:" not in body.lower()]
    if kind not in ("feedback", "project") or not missing:
        return ""
    return f"Add {' and '.join(missing)} after the rule, so that a later session can judge when it holds."


def similar_hint(saved: Entry, others: Iterable[Entry]) -> str:
    def overlap(one: str, other: str) -> float:
        first, second = _stems(one), _stems(other)
        return len(first & second) / max(len(first | second), 3)

    def likeness(other: Entry) -> float:
        return max(
            overlap(saved.description, other.description),
            overlap(f"{saved.name} {saved.description}", f"{other.name} {other.description}"),
            overlap(f"{saved.description} {saved.body}", f"{other.description} {other.body}"),
        )

    closest = max((other for other in others if other.path != saved.path), key=likeness, default=None)
    if closest is None or likeness(closest) < _SIMILAR:
        return ""
    return f"This is similar to the memory {closest.name!r}. If they say the same, update that one and forget this."


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W_]{3,}", text[:5000].casefold())} - {
        "the",
        "and",
        "for",
        "why",
        "how",
        "apply",
    }


def missing_files(text: str, workspace: Path, beside: Path) -> list[str]:
    """The workspace files that a memory names and that are not there."""
    named = [
        name for name in dict.fromkeys(re.findall(_FILE_NAME, text)) if (workspace / name).is_relative_to(workspace)
    ]
    missing = [name for name in named[:50] if not any(os.path.exists(place / name) for place in (workspace, beside))]
    # People name a file by the end of its path, so look for it further down.
    folders = os.walk(workspace)
    for folder, subfolders, _ in islice(folders, _MOST_FOLDERS_SEARCHED if missing else 0):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "node_modules"))]
        missing = [name for name in missing if not os.path.exists(os.path.join(folder, name))]
    is_exhausted = not missing or next(folders, None) is None
    return missing if is_exhausted else [name for name in missing if "/" in name]
