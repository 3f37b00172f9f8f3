"""The states of sessions, which may quote a conversation after its record has gone."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from ..errors import AmbientError
from ..project import Project
from ..storage import read_versioned, write_versioned
from ..walk import names_in

STATE_VERSION = 1

# A conversation that is resumed after longer than this is briefed again.
_KEPT_SECONDS = 90 * 86_400


def sessions_folder(project: Project) -> Path:
    return project.data_folder / "sessions"


def remove_quotations(project: Project, conversation_id: str) -> None:
    """Take a conversation's excerpts out of every state. The block that held them is rendered again from the rest."""
    for file in (sessions_folder(project) / name for name in names_in(sessions_folder(project))):
        with suppress(AmbientError, OSError, AttributeError, TypeError):
            state = read_versioned(file, STATE_VERSION) if file.suffix == ".json" else {}
            kept = [excerpt for excerpt in state.get("excerpts", ()) if excerpt.get("id") != conversation_id]
            if len(kept) < len(state.get("excerpts", ())):
                write_versioned(file, STATE_VERSION, state | {"excerpts": kept, "block": ""}, durable=False)


def remove_old_states(project: Project) -> None:
    for file in (sessions_folder(project) / name for name in names_in(sessions_folder(project))):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()
