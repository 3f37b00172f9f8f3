"""The items that someone has silenced for good."""

from __future__ import annotations

from ..errors import AmbientError
from ..settings import Project
from ..storage import locked, read_versioned, write_versioned

VERSION = 1
FILE_NAME = "dismissed.json"


def read_dismissals(project: Project) -> dict[str, str]:
    """By id, where the item stood."""
    path = project.data_folder / FILE_NAME
    items = read_versioned(path, VERSION).get("items", {})
    if not isinstance(items, dict):
        raise AmbientError(f'"items" in {path} must be an object')
    return items


def set_dismissal(project: Project, identifier: str, place: str | None) -> None:
    """Dismiss the item at `place`, or with None bring it back."""
    with locked(project.data_folder / "dismissed.lock"):
        items = read_dismissals(project)
        if place:
            items[identifier] = place
        elif items.pop(identifier, None) is None:
            raise AmbientError(f"no item with the id {identifier[:20]!r} is dismissed")
        write_versioned(project.data_folder / FILE_NAME, VERSION, {"items": items})
