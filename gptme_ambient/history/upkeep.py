"""Keeping the records up where no index asks for it, and finishing what a kill or a race left undone."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from ..errors import AmbientError, describe
from ..project import Project
from .forgotten import read_forgotten
from .leftovers import empty_indexes_holding, quoted_conversation, remove_quotations
from .records import conversation_id
from .removal import finish_erasing
from .store import RecordStore


def keep_up_records(
    project: Project,
    stores: Sequence[RecordStore],
    read_hosts: Collection[str],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[str]:
    """A host that is not read gets no new records, but the deletion of one of its transcripts is still noticed.

    Returns what could not be done, a line each.
    """
    if project.only_looks:
        return []
    problems = []
    try:
        finish_erasing(project)
    except (AmbientError, OSError) as error:
        problems.append(f"the text of an erased conversation is not all gone yet ({describe(error)})")
    present = {conversation_id(key) for store in stores for key in store.survey()} - {*read_forgotten(project).ids}
    # A session that was running at the time of a removal may have stored its state again.
    remove_quotations(
        project, lambda excerpt: _is_conversation(excerpt) and quoted_conversation(excerpt) not in present
    )
    empty_indexes_holding(project)
    try:
        for store in stores:
            if store.host.name in read_hosts and project.settings.keep_conversations:
                store.keep_up(progress)
    except OSError as error:
        problems.append(f"records cannot be kept, so conversations are lost with their transcripts ({describe(error)})")
    return problems


def _is_conversation(excerpt: dict[str, object]) -> bool:
    """A note in a folder named `conversation` has no id."""
    return excerpt.get("source") == "conversation" and bool(excerpt.get("id"))
