"""Starting an index from a copy of another, which saves reading all that the two have in common."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import AmbientError
from ..store.files import locked, make_private_folder
from .reading import open_index
from .state import SEGMENTS_FOLDER, STATE_FILE
from .writing import LOCK_FILE, clear_index


def start_from_another(folder: Path, others: Iterable[Path]) -> None:
    """If there is no index in the folder, copy the latest of the others that is whole. This waits for nobody."""
    if os.path.exists(folder / STATE_FILE):
        return
    found = sorted(((time, other) for other in others if (time := _last_written(other))), reverse=True)
    if not found:
        return
    with suppress(AmbientError, OSError), locked(folder / LOCK_FILE, 0):
        for _, other in found if not os.path.exists(folder / STATE_FILE) else ():
            clear_index(folder)
            with suppress(OSError):
                _copy(other, folder)
                # The other may have been written meanwhile.
                if open_index(folder):
                    return
            clear_index(folder)


def _last_written(folder: Path) -> float:
    try:
        return (folder / STATE_FILE).stat().st_mtime
    except OSError:
        return 0.0


def _copy(source: Path, target: Path) -> None:
    """The state comes last, so that a reader finds all of the index or none."""
    from shutil import copy2

    make_private_folder(target / SEGMENTS_FOLDER)
    segments = [file for file in (source / SEGMENTS_FOLDER).iterdir() if file.suffix != ".lock"]
    for file in [*segments, *sorted(source.glob("*.json"), key=lambda file: file.name == STATE_FILE)]:
        try:  # These files are replaced but never changed, so the two indexes can share them.
            os.link(file, target / file.relative_to(source))
        except OSError:
            copy2(file, target / file.relative_to(source))
