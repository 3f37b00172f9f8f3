"""What a project has that could be read, and the settings that follow from a yes or a no to each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..history.store import RecordStore
from ..history.stores import wanted_hosts
from ..hosts.registry import all_hosts, hook_hosts
from ..index.sources.commits import commit_source, recalls_commits
from ..index.sources.conversations import recalls_conversations
from ..index.sources.notes import note_sources
from ..memory.folders import memory_folders, root_index
from ..memory.team import team_folder, to_share
from ..project import Project
from ..project.settings.trust import objection
from ..store.walk import walk_notes
from ..text.quoting import counted
from .discovery import NOTES, NoteFolder, unread_folders
from .host_checks import check_hosts
from .hosts import installed_in


class Offer(NamedTuple):
    kind: Literal["folder", "conversations", "commits", "host", "repair", "team"]
    name: str
    """The folder as `sources` takes it, or the host."""
    number: int
    label: str
    is_suggested: bool = True
    """False for what the user has switched off."""
    fallbacks: tuple[Offer, ...] = ()
    """Parts of it, to be offered if it is declined."""


Answer = tuple[Offer, bool]


def find_offers(project: Project) -> list[Offer]:
    return [*_folders(project), *_conversations(project), *_commits(project), *_hosts(project), *_team(project)]


def answer_each(offers: Sequence[Offer], accepts: Callable[[Offer], bool]) -> Iterator[Answer]:
    for offer in offers:
        yield offer, (is_accepted := accepts(offer))
        if not is_accepted:
            yield from answer_each(offer.fallbacks, accepts)


def read_anyway(project: Project) -> list[str]:
    """The memories that are there. They need no setting."""
    found = [project.shown(path) for path in [root_index(project)] if path]
    for folder in memory_folders(project):
        if folder.path.is_dir() and (files := sum(len(n) for _, n in walk_notes(folder.path, folder.boundary, {}))):
            found.append(f"{project.shown(folder.path)}/ ({counted(files, 'file')})")
    return found


def settings_for(project: Project, answers: Sequence[Answer]) -> dict[str, object]:
    """Only those that must change."""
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


def only_for_the_user(project: Project) -> list[str]:
    """The `sources` that a project's file may not name, and so would drop if it set the list."""
    return [name for name in project.settings.sources if objection("sources", project.locate(name), project.workspace)]


def _folders(project: Project) -> Iterator[Offer]:
    named = {str(project.locate(name)).casefold(): name for name in project.settings.sources}
    unread, inside = unread_folders(project), list[Offer]()
    whole = next((folder for folder in unread if folder.path == "."), None)
    for source in note_sources(project):
        name = named.get(str(source.root).casefold(), project.shown(source.root))
        if notes := sum(len(listing) for _, listing in source.listing({})):
            offer = _of_folder(NoteFolder(project.shown(source.root), NOTES, notes))._replace(name=name)
            if whole and source.root.is_relative_to(project.workspace):
                inside.append(offer)  # a no to it would mean nothing after a yes to the whole
            else:
                yield offer
    if whole:
        notes = whole.notes + sum(offer.number for offer in inside)
        yield _of_folder(whole._replace(notes=notes))._replace(fallbacks=tuple(inside))
    yield from (_of_folder(folder) for folder in unread if folder is not whole)


def _of_folder(folder: NoteFolder) -> Offer:
    label = f"{folder.name} ({folder.kind + ', ' if folder.kind != NOTES else ''}{folder.amount})"
    return Offer("folder", folder.path, folder.notes, label, fallbacks=tuple(map(_of_folder, folder.inner)))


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
    checks = check_hosts(project)
    for name, host in hook_hosts().items():
        if checks[name].scopes_to_mend:
            yield Offer("repair", name, 0, host.title)
        elif host.home(project.environment).is_dir() and not installed_in(project, name):
            yield Offer("host", name, 0, host.title)


def _team(project: Project) -> Iterator[Offer]:
    """It is never suggested, since what is committed cannot be taken back."""
    if (entries := to_share(project)) is not None:
        folder = project.shown(team_folder(project).path)
        yield Offer("team", folder, len(entries), f"{folder}/ in the repository", is_suggested=False)
