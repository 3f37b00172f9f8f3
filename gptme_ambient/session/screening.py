"""Telling quickly that a command gets nothing, as most do. It loads nothing that filters, words or stores."""

from __future__ import annotations

import sys
from functools import lru_cache
from pathlib import Path

from ..history.asker import Asker
from ..history.outcomes import outcome_of
from ..hosts.events import CommandRan
from ..index.freshness import Upkeep
from ..index.reading import Index, open_index
from ..index.state import STATE_FILE, commit_of
from ..project import Project
from ..recall.moments.choosing import could_be_chosen
from ..recall.moments.cue import command_cue
from ..recall.moments.features import Rarity, candidates_for, scope_of
from ..recall.moments.model import load_finding_model
from ..sources.history_documents import HISTORY_NAME
from .conversation import Conversation
from .state import StateStore
from .tasks import opened_task


def gets_nothing(project: Project, conversation: Conversation, event: CommandRan) -> bool:
    """False wherever there is any doubt, since the dispatcher then decides."""
    settings = project.settings
    if conversation.is_unattended and opened_task(project.workspace, event):
        return False
    state, folder = StateStore(project, conversation).read(), project.shared_cache_folder / HISTORY_NAME
    if not settings.on_failure or state.lacks_index:
        return True
    if outcome_of(event.command, event.output, event.status).error:
        return False
    if settings.conversations is False or not settings.max_results or state.tokens >= settings.conversation_budget:
        return True
    upkeep = Upkeep(project, folder)
    # A command that met no error does not wait for a builder that the opening has left running.
    if not (upkeep.was_begun_since(state.opened_at or None) and (index := _index_in(folder))):
        return False
    asker = Asker.of_transcript(conversation.host, conversation.transcript)
    cue = command_cue(event, asker.latest_steps(), asker.now(), asker.work_branch(project.workspace))
    candidates = candidates_for(cue, Rarity(index), scope_of(cue, asker, settings.max_age_days))
    if could_be_chosen(candidates, load_finding_model(), state.findings):
        return False
    upkeep.refresh_in_background()
    return True


def _index_in(folder: Path) -> Index | None:
    """A process that outlives the command keeps the index open until its files change. Windows would lock them."""
    if sys.platform == "win32":
        return open_index(folder, allows_stale=True)
    status = (folder / STATE_FILE).stat()
    return _opened(folder, (status.st_ino, status.st_ctime_ns, *commit_of(folder)))


@lru_cache(maxsize=1)
def _opened(folder: Path, stamp: tuple[int, ...]) -> Index | None:
    return open_index(folder, allows_stale=True)
