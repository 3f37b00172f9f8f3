"""What a project has that could be read, and the settings that follow from a yes or a no to each."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from ..errors import AmbientError
from ..history.store import RecordStore
from ..history.stores import wanted_hosts
from ..hosts.registry import all_hosts, hook_hosts
from ..index.sources.commits import commit_source, recalls_commits
from ..index.sources.conversations import recalls_conversations
from ..index.sources.notes import note_sources
from ..memory.folders import memory_folders, root_index
from ..memory.team import team_folder, to_share
from ..project import Project
from ..store.walk import walk_notes
from ..text.quoting import counted
from .discovery import note_folder, unread_folders
from .hosts import installations


class Offer(NamedTuple):
    kind: Literal["folder", "conversations", "commits", "host", "repair", "team"]
    name: str
    """This is the folder as `sources` takes it, or the host."""
    number: int
    label: str
    is_suggested: bool = True
    """This is false for what the user has switched off."""


Answer = tuple[Offer, bool]


def find_offers(project: Project) -> list[Offer]:
    return [*_folders(project), *_conversations(project), *_commits(project), *_hosts(project), *_team(project)]


def answer_each(offers: Sequence[Offer], accepts: Callable[[Offer], bool]) -> Iterator[Answer]:
    """Once the whole workspace is accepted, a no to a folder in it would mean nothing, so that is not asked."""
    is_whole_read = False
    for offer in offers:
        is_inside = offer.kind == "folder" and not re.search(r"^[/~]|(^|/)\.", offer.name)
        if not (is_whole_read and is_inside):
            yield offer, (is_accepted := accepts(offer))
            is_whole_read |= is_accepted and offer.name == "."


def read_anyway(project: Project) -> list[str]:
    """List the memories that are there. They need no setting."""
    found = [project.shown(path) for path in [root_index(project)] if path]
    for folder in memory_folders(project):
        if folder.path.is_dir() and (files := sum(len(n) for _, n in walk_notes(folder.path, folder.boundary, {}))):
            found.append(f"{project.shown(folder.path)}/ ({counted(files, 'file')})")
    return found


def settings_for(project: Project, answers: Sequence[Answer]) -> dict[str, object]:
    """Return the settings that the answers change."""
    now, changes = project.settings, dict[str, object]()

    def named(kind: str, answer: bool) -> list[str]:
        return [offer.name for offer, is_accepted in answers if offer.kind == kind and is_accepted == answer]

    def amend(setting: str, old: Sequence[str], kind: str) -> None:
        new = [item for item in dict.fromkeys([*old, *named(kind, True)]) if item not in named(kind, False)]
        if set(new) != set(old):
            changes[setting] = new

    amend("sources", now.sources, "folder")
    if named("conversations", True) or now.conversations is not False:
        amend("conversation_hosts", wanted_hosts(project), "conversations")
    if named("conversations", True) and not recalls_conversations(project):
        changes["conversations"] = True
    if named("commits", not recalls_commits(project)):
        changes["commits"] = not recalls_commits(project)
    return changes


def _folders(project: Project) -> Iterator[Offer]:
    """The whole workspace comes first, since a yes to it covers the folders in it."""
    spellings = {project.shown(project.locate(name)).casefold(): name for name in project.settings.sources}
    folders = [*(note_folder(project, source.root) for source in note_sources(project)), *unread_folders(project)]
    for folder in sorted(folders, key=lambda folder: folder.path != "."):
        if folder.notes:
            label = f"{folder.name} ({counted(folder.notes, 'note')})"
            yield Offer("folder", spellings.get(folder.path.casefold(), folder.path), folder.notes, label)


def _conversations(project: Project) -> Iterator[Offer]:
    for host in all_hosts():
        if number := len(RecordStore(project, host).survey()):
            is_wanted = project.settings.conversations is not False and host.name in wanted_hosts(project)
            label = f"{counted(number, f'{host.title} conversation')} of this project"
            yield Offer("conversations", host.name, number, label, is_wanted)


def _commits(project: Project) -> Iterator[Offer]:
    source = commit_source(project)
    if source and (number := len(source.survey().stamps)):
        yield Offer("commits", "commits", number, counted(number, "commit"), project.settings.commits is not False)


def _hosts(project: Project) -> Iterator[Offer]:
    for name, host in hook_hosts().items():
        with suppress(AmbientError):  # `status` names a file that cannot be read.
            installed = installations(project, name)
            if not all(one.is_current for one in installed):
                yield Offer("repair", name, 0, host.title)
            elif not installed and host.home(project.environment).is_dir():
                yield Offer("host", name, 0, host.title)


def _team(project: Project) -> Iterator[Offer]:
    """It is never suggested, since what is committed cannot be taken back."""
    if (entries := to_share(project)) is not None:
        folder = project.shown(team_folder(project).path)
        yield Offer("team", folder, len(entries), f"{folder}/ in the repository", is_suggested=False)
