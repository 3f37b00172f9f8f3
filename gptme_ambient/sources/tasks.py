"""Tasks in gptodo's layout."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from ..text.dates import parse_date
from ..text.values import Fields, text_of, truth_of
from ..walk import find_any_case, walk_notes

_CLOSED = ("done", "complete", "completed", "closed", "cancelled", "canceled", "expired", "archived")
_PRIORITIES = {"urgent": 0, "high": 1, "low": 3}
USUAL_PRIORITY = 2


def task_files(workspace: Path) -> list[Path]:
    """Subfolders hold templates and archives, so only the top level has tasks."""
    return sorted(
        folder / name
        for folder in find_any_case(workspace, "tasks")
        for _, notes in walk_notes(folder, workspace, {}, enters=lambda inner: False)
        for name, _ in notes
        if not name.lower().startswith("readme.")
    )


def state_of(fields: Fields) -> str:
    return text_of(fields.get("state") or fields.get("status")).lower()


def is_dormant(fields: Fields, today: date) -> bool:
    """Whether the task is over, or waits for a later date."""
    wakes = parse_date(text_of(fields.get("wait")))
    return state_of(fields) in _CLOSED or bool(truth_of(fields.get("archived"))) or bool(wakes and wakes > today)


def priority_of(fields: Fields) -> int:
    """Lower is more pressing."""
    if state_of(fields) in ("someday", "draft"):
        return max(_PRIORITIES.values()) + 1
    return _PRIORITIES.get(text_of(fields.get("priority")).lower(), USUAL_PRIORITY)
