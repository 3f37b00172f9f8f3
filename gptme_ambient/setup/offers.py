"""What a project has that could be read, and the settings that follow from a yes or a no to each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..memory.folders import memory_folders, root_index
from ..project import Project
from ..recall.corpus import COMMIT, corpus_of
from ..settings.schema import HOST_NAMES, HOSTS
from ..settings.trust import objection
from ..sources.commits import commit_source
from ..sources.conversations import ConversationSource
from ..sources.notes import note_sources
from ..text.quoting import counted
from ..walk import find_any_case, walk_notes
from .discovery import NOTES, NoteFolder, unread_folders
from .hosts import OTHER_HOSTS, installed_in, is_present


class Offer(NamedTuple):
    kind: Literal["folder", "conversations", "commits", "host"]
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
    return [*_folders(project), *_conversations(project), *_commits(project), *_hosts(project)]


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
        amend("conversation_hosts", now.conversation_hosts, "conversations")
    has_notes = any(find_any_case(project.workspace, name) for name in ("journal", "knowledge"))
    if named("conversations", True) and (has_notes if now.conversations is None else not now.conversations):
        changes["conversations"] = True
    recalls_commits = any(source.kind == COMMIT for source in corpus_of(project).recalled)
    if named("commits", not recalls_commits):
        changes["commits"] = not recalls_commits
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
    settings = project.settings
    for host in HOSTS:
        if number := len(ConversationSource(project, host).survey().stamps):
            is_wanted = settings.conversations is not False and host in settings.conversation_hosts
            label = f"{counted(number, f'{HOST_NAMES[host]} conversation')} of this project"
            yield Offer("conversations", host, number, label, is_wanted)


def _commits(project: Project) -> Iterator[Offer]:
    source = commit_source(project)
    if source and (number := len(source.survey().stamps)):
        yield Offer("commits", "commits", number, counted(number, "commit"), project.settings.commits is not False)


def _hosts(project: Project) -> Iterator[Offer]:
    for host in OTHER_HOSTS:
        if is_present(project.environment, host) and not installed_in(project, host):
            yield Offer("host", host, 0, HOST_NAMES[host])
