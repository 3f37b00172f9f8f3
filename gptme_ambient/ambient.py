"""`Ambient`: all that can be done with one project's memory, one typed method a verb.

What a conversation is given comes from `Briefer`. Set-up and sync are not here, so that no query has to import
them.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple

from .briefing.assembly import BriefingContext, scan_handoffs
from .briefing.briefer import Briefer
from .errors import AmbientError, Fault
from .evidence.evaluation import Score
from .evidence.grades import read_grades
from .evidence.log import LogEntry, read_entries
from .evidence.report import Report, make_report
from .history.forgotten import read_forgotten
from .index.reading import Scope
from .index.writing import Build
from .language.terms import terms_of
from .memory.entries import Entry
from .memory.folders import index_holders, own_folder
from .memory.forgotten import forget, kept_versions, restore
from .memory.index_file import index_target
from .memory.review import ReviewItem, review_memories
from .memory.store import Saved, Store, UnknownMemoryError
from .preflight.block import Handoff
from .preflight.dismissals import Dismissal, read_dismissals, undo_dismissal
from .preflight.scan import dismiss
from .recall.choice_of_ranker import ranker_of
from .recall.deliveries import DeliveryLookup, PastDelivery
from .recall.erasing import erase_memory
from .recall.evaluation import evaluate
from .recall.explanation import Explanation, explain
from .recall.history import remove_deleted_records
from .recall.lookup import Item, Lookup
from .recall.model import load_model
from .recall.other_projects import ProjectHits, search_all_projects
from .recall.prompt_history import PromptHistory
from .recall.prompts import Plan, search_plan
from .recall.proposals import Proposal, Proposals
from .recall.recaller import Recalled
from .recall.remedies import Advice, typed_error
from .recall.selection import Request
from .recall.subscriptions import read_topics, set_subscription
from .storage import make_private_folder
from .sync.conflicts import with_conflicts

USUAL_SEARCH_RESULTS, MOST_SEARCH_RESULTS = 5, 100

_SEARCH_TOKENS_A_RESULT = 300


class Indexed(NamedTuple):
    notes: int
    read: int
    skipped: int
    seconds: float
    faults: Sequence[Fault]


class Ambient(Briefer):
    """Use one instance for each request, since it checks the sources for changes once."""

    # Asking by hand

    def fix(self, output: str, command: str = "") -> Advice:
        if not output.strip():
            raise AmbientError("fix needs the error's text")
        return self._remedies.advise(typed_error(command, output))

    def search(
        self,
        query: str,
        limit: int = USUAL_SEARCH_RESULTS,
        since: date | None = None,
        until: date | None = None,
        source: str = "",
    ) -> Recalled:
        return self._answer(*self._search_for(query, limit, since, until, self._kind_of(source)))

    def search_all_projects(
        self, query: str, limit: int = 5, since: date | None = None, until: date | None = None, source: str = ""
    ) -> ProjectHits:
        """Through their memories and records. It is for a person who asks, and never for a session."""
        if (kind := self._kind_of(source)) not in ("", "memory", "conversation"):
            raise AmbientError("only the memories and the conversations of other projects are searched")
        return search_all_projects(self.project, *self._search_for(query, limit, since, until, kind), kind)

    def _kind_of(self, source: str) -> str:
        kinds = sorted(
            {"journal", "knowledge", "memory", "conversation", "commit", *(s.kind for s in self.documents.sources)}
        )
        kind = next((kind for kind in kinds if source.lower() in (kind, f"{kind}s", f"{kind[:-1]}ies")), "")
        if source and not kind:
            raise AmbientError(f"there is no source {source[:40]!r}; use one of {', '.join(kinds)}")
        return kind

    def _search_for(
        self, query: str, limit: int, since: date | None, until: date | None, kind: str
    ) -> tuple[Plan, Request]:
        if since and until and since > until:
            raise AmbientError(f"the first day, {since}, is after the last day, {until}")
        scope = Scope([s.key for s in self.documents.sources if s.kind == kind] if kind else None, since, until, True)
        limit = min(limit or MOST_SEARCH_RESULTS, MOST_SEARCH_RESULTS)
        plan = search_plan(self.project, query, has_window=bool(since or until))
        return plan, Request(limit, limit * _SEARCH_TOKENS_A_RESULT, scope)

    def explain(self, prompt: str) -> tuple[Explanation, Sequence[Fault]]:
        history = PromptHistory.load(self.project.data_folder)
        recalled = self.recall(prompt, history)
        return explain(self._recaller, prompt, recalled, history), recalled.faults

    # The index

    def index(self, *, rebuild: bool = False, progress: Callable[[int, int], None] | None = None) -> Indexed:
        began, counts = time.monotonic(), [0]

        def advance(read: int, total: int) -> None:
            counts[0] = read
            if progress:
                progress(read, total)

        build = Build(rebuild, uses_workers=self._freshness.uses_workers, progress=advance)
        index = self.documents.update(build)
        read = counts[0]
        if self.history.sources or self.history.folder.exists():
            self.history.update(build)
        remove_deleted_records(self.project)
        ranker = ranker_of(self.project, load_model())
        ranker.prepare(index, downloads=True)
        states = index.state.sources.values()
        notes, skipped = sum(state.ids for state in states), sum(len(state.skipped) for state in states)
        return Indexed(notes, read, skipped, time.monotonic() - began, ranker.faults)

    # Memories

    def save(
        self,
        name: str,
        type: str | None = None,
        description: str | None = None,
        body: str | None = None,
        *,
        scope: str | None = None,
        mode: Literal["either", "create", "update"] = "either",
        supersedes: str | None = None,
        allows_secrets: bool = False,
    ) -> Saved:
        return self._store().save(
            name, type, description, body, scope=scope, mode=mode, supersedes=supersedes, allows_secrets=allows_secrets
        )

    def remember(
        self, text: str, *, scope: str | None = None, supersedes: str | None = None, allows_secrets: bool = False
    ) -> Saved:
        return self._store().remember(text, scope=scope, supersedes=supersedes, allows_secrets=allows_secrets)

    def supersede(self, old_name: str, new_name: str) -> Entry:
        return self._store().supersede(old_name, new_name)

    def memories(self) -> list[Entry]:
        return self._store().entries()

    def memory_folder(self) -> Path:
        return own_folder(self.project).path

    def show(self, name: str) -> Entry | Item:
        return _memory_or_item(name, self._store().find, Lookup(self.documents).show)

    def edit(self, name: str, editor: Callable[[Path], None]) -> Path:
        """Have a memory edited, and carry a new description over. No name, or its path, stands for a MEMORY.md."""
        store = self._store()
        holders = {str(folder.index_file): folder for folder in index_holders(self.project)} | {"": store.folders[0]}
        entry = None if name in holders else store.find(name)
        path = entry.path if entry else index_target(holders[name], to_write=True)
        make_private_folder(path.parent)
        editor(path)
        if entry:
            store.relink(entry)
        return path

    def forget_memory(self, name: str) -> Entry:
        return forget(self._store(), name)

    def restore_memory(self, name: str) -> Entry:
        return restore(self._store(), name)

    def forget(self, name: str, *, erase: bool = False) -> Entry | Item:
        as_memory = partial(erase_memory, self._store()) if erase else self.forget_memory
        return _memory_or_item(name, as_memory, lambda id: Lookup(self.documents).forget(id, erase=erase))

    def restore(self, name: str) -> Entry | Item:
        return _memory_or_item(name, self.restore_memory, Lookup(self.documents).restore)

    def forgotten_names(self) -> list[str]:
        names, others = (
            [copy["name"] for copy in kept_versions(self._store()).values()],
            read_forgotten(self.project),
        )
        return list(dict.fromkeys([*names, *(id for id in others.ids if id not in others.erased)]))

    def review(self) -> list[ReviewItem]:
        proposed = [proposal.as_review_item() for proposal in self.proposals()]
        return with_conflicts(review_memories(self._store()), self.memories()) + proposed

    def proposals(self) -> list[Proposal]:
        """The recurring problems and the repeated rules that could be saved as memories."""
        return self._proposals.pending()

    def accept(self, id: str) -> Saved:
        return self._proposals.accept(id)

    def decline(self, id: str) -> Proposal:
        return self._proposals.decline(id)

    # Handoffs and subscriptions

    def handoffs(self, since: date | None = None) -> list[Handoff]:
        return scan_handoffs(self.project, since)

    def dismiss(self, id: str) -> Handoff:
        return dismiss(self.project, id.strip("[] ").lower())

    def undo_dismissal(self, id: str) -> str:
        undo_dismissal(self.project, id := id.strip("[] ").lower())
        return id

    def dismissals(self) -> dict[str, Dismissal]:
        return read_dismissals(self.project)

    def subscribe(self, topic: str, *, subscribed: bool = True) -> str:
        return set_subscription(self.project, topic, subscribed=subscribed)

    def topics(self) -> list[str]:
        return read_topics(self.project)

    def subscriptions(self) -> dict[str, int]:
        """By topic, how many notes match it."""
        return {topic: self.documents.index.count(terms_of(topic)) for topic in self.topics()}

    # Evidence and upkeep

    def log(self, since: date | None = None) -> list[LogEntry]:
        return read_entries(self.project, since)

    def deliveries(self, entries: Iterable[LogEntry]) -> list[PastDelivery]:
        """What the agent was told at each of these entries of the log."""
        return list(map(DeliveryLookup(self.documents, self.history).look_up, entries))

    def report(self, since: date | None = None, grades: Path | None = None) -> Report:
        sessions = {record["session"] for record in self.log(since)}
        return make_report(self.project, since, read_grades(grades, sessions) if grades else None)

    def evaluate(self, queries: Path | None = None) -> dict[str, Score]:
        """By ranker. With no file, the queries are made from the links between the notes."""
        return evaluate(self.documents, queries)

    def _store(self) -> Store:
        return Store(self.project)

    @cached_property
    def _proposals(self) -> Proposals:
        return Proposals(self._remedies, self._written_down(BriefingContext()))


def _memory_or_item(
    name: str, as_memory: Callable[[str], Entry], as_item: Callable[[str], Item | None]
) -> Entry | Item:
    """A memory of that name comes first."""
    try:
        return as_memory(name)
    except UnknownMemoryError:
        if item := as_item(name):
            return item
        raise
