"""Starting an index from a copy of another, which saves reading all that the two have in common."""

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
    """If there is no index in the folder, copy the latest of the others that is whole. This never waits for a lock."""
    if os.path.exists(folder / STATE_FILE):
        return
    with suppress(AmbientError, OSError):
        states = [other / STATE_FILE for other in others if os.path.exists(other / STATE_FILE)]
        for state in sorted(states, key=os.path.getmtime, reverse=True):
            with locked(folder / LOCK_FILE, 0):
                if open_index(folder):  # A copy is not whole if its original was written meanwhile.
                    return
                clear_index(folder)
                _copy(state.parent, folder)


def _copy(source: Path, target: Path) -> None:
    from shutil import copy2

    make_private_folder(target / SEGMENTS_FOLDER)
    segments = [file for file in (source / SEGMENTS_FOLDER).iterdir() if file.suffix != ".lock"]
    for file in [*segments, *source.glob("*.json")]:
        try:  # These files are replaced but never changed, so the two indexes can share them.
            os.link(file, target / file.relative_to(source))
        except OSError:
            copy2(file, target / file.relative_to(source))
