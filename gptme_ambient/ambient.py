"""`Ambient`: all that can be done with one project's memory, one typed method a verb.

Each verb imports what it needs, since a hook or a query cannot wait for the rest.
"""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from .errors import AmbientError, Fault
from .index.refreshing import Builder, Corpus, Patience
from .project import Project
from .project.identity import register
from .recall.corpus import CONVERSATION, FailuresOnly, corpus_of

if TYPE_CHECKING:
    from .briefing.assembly import Briefing, Occasion
    from .evidence.evaluation import Score
    from .evidence.log import Record as LogRecord
    from .evidence.report import Report
    from .index.reading import Index
    from .memory.entries import Entry
    from .memory.review import ReviewItem
    from .memory.store import Saved, Store
    from .preflight.block import Handoff
    from .preflight.dismissals import Dismissal
    from .project.merging import Merged
    from .recall.block import Excerpt
    from .recall.explanation import Explanation
    from .recall.prompt_history import History
    from .recall.prompts import Plan
    from .recall.recaller import Recalled, Recaller
    from .recall.records import Record
    from .recall.remedies import Error, Remedy
    from .recall.selection import Request
    from .setup.first_run import SetUp
    from .setup.hosts import Installed
    from .setup.offers import Answer, Offer
    from .setup.status import Status

QUERY_VARIABLE = "GPTME_AMBIENT_QUERY"
TURN_TOKENS = 200
MOST_SEARCH_RESULTS = 100

_SEARCH_TOKENS_A_RESULT = 300


class Indexed(NamedTuple):
    notes: int
    read: int
    skipped: int
    seconds: float
    faults: Sequence[Fault]


class Ambient:
    """One serves one request: it checks the sources for changes once."""

    def __init__(self, project: Project, patience: Patience | None = None) -> None:
        self.project, self._patience = project, patience or Patience()
        self._indexes: dict[bool, tuple[Index, list[Fault]]] = {}
        self._recaller: Recaller | None = None
        register(project)

    # What a conversation is given

    def briefing(self, prompt: str, occasion: Occasion | None = None) -> Briefing:
        """All that an opening gets, in a session or a preview."""
        from .background import Job
        from .briefing.assembly import Occasion, assemble
        from .recall.prompt_history import History

        occasion, task = occasion or Occasion(), self.project.environment.get(QUERY_VARIABLE)
        recall = Job(self.recall, task or prompt, History() if task else None, occasion)
        return assemble(self.project, occasion, recall, self._patience.deadline)

    def briefing_again(self, block: str, excerpts: Sequence[Excerpt], occasion: Occasion) -> Briefing:
        from .background import Job
        from .briefing.assembly import assemble
        from .recall.recaller import still_standing

        recall = Job(still_standing, self.project, block, excerpts)
        return assemble(self.project, occasion, recall, self._patience.deadline)

    def recall(self, prompt: str, history: History | None = None, occasion: Occasion | None = None) -> Recalled:
        """What a conversation that opened with this prompt would recall. Nothing is recorded."""
        if not (self._indexes or self._patience.builder):
            self._corpus.look_ahead()  # ahead of the imports, which it then overlaps
        from .recall.model import load_model
        from .recall.prompt_history import History
        from .recall.prompts import opening_plan

        history = history or History.load(self.project.data_folder)
        plan = opening_plan(self.project, prompt, history, load_model().topic)
        return self._answer(plan, self._request(occasion)._replace(is_overexposed=history.is_overexposed))

    def recall_later(self, prompt: str, occasion: Occasion, *, is_first_topic: bool) -> Recalled:
        from .recall.model import load_model
        from .recall.prompts import later_plan

        request = self._request(occasion)
        if not is_first_topic:
            request = request._replace(results=min(1, request.results), tokens=TURN_TOKENS)
        return self._answer(later_plan(self.project, prompt, load_model().topic), request)

    def recall_each(self, lines: Iterable[Mapping[str, Any]]) -> Iterator[Recalled | Remedy]:
        """Prompts as the openings of consecutive sessions, and failed commands."""
        from .recall.prompt_history import History
        from .recall.prompts import opening_text
        from .recall.remedies import Remedy, error_in

        history = History()
        for line in lines:
            if isinstance(prompt := line.get("query"), str):
                yield self.recall(prompt, history)
                history.learn_prompt(opening_text(prompt))
            else:
                error = error_in(line.get("command") or "", line["output"])
                yield self.remedy(error) if error.signature and self.project.settings.on_failure else Remedy()

    def learn(self, prompt: str, recalled: Recalled, wait: float) -> None:
        """Note a real session's opening, from which standing instructions and bursts are told."""
        from .recall.prompt_history import record_session
        from .recall.prompts import MAX_PROMPT_CHARS, opening_text

        query = recalled.queries[0].text if recalled.is_from_prompt else ""
        opening = opening_text(prompt) if len(prompt) <= MAX_PROMPT_CHARS else ""
        record_session(self.project.data_folder, opening, query, [e.path for e in recalled.excerpts], wait)

    def remedy(self, error: Error, transcript: str = "") -> Remedy:
        from .recall.remedies import Remedy, find_remedy

        if not self._corpus.everything:
            return Remedy()
        index, faults = self._index(with_failures=True)
        return find_remedy(self._corpus, index, error, frozenset([transcript]))._replace(faults=tuple(faults))

    # Asking by hand

    def fix(self, output: str, command: str = "") -> Remedy:
        from .recall.remedies import error_in

        if not output.strip():
            raise AmbientError("fix needs the error's text")
        return self.remedy(error_in(command, output, is_by_hand=True))

    def search(
        self, query: str, limit: int = 5, since: date | None = None, until: date | None = None, source: str = ""
    ) -> Recalled:
        from .index.reading import Scope
        from .recall.prompts import search_plan
        from .recall.selection import Request

        kinds = sorted(
            {"journal", "knowledge", "memory", CONVERSATION, "commit", *(s.kind for s in self._corpus.recalled)}
        )
        kind = next((kind for kind in kinds if source.lower() in (kind, f"{kind}s", f"{kind[:-1]}ies")), "")
        if source and not kind:
            raise AmbientError(f"there is no source {source[:40]!r}; use one of {', '.join(kinds)}")
        if since and until and since > until:
            raise AmbientError(f"the window begins on {since}, after its end on {until}")
        scope = Scope([s.key for s in self._corpus.recalled if s.kind == kind] if kind else None, since, until, True)
        limit = min(limit or MOST_SEARCH_RESULTS, MOST_SEARCH_RESULTS)
        plan = search_plan(self.project, query, has_window=bool(since or until))
        return self._answer(plan, Request(limit, limit * _SEARCH_TOKENS_A_RESULT, scope))

    def explain(self, prompt: str) -> tuple[Explanation, Sequence[Fault]]:
        from .recall.explanation import explain
        from .recall.prompt_history import History

        history = History.load(self.project.data_folder)
        recalled = self.recall(prompt, history)
        return explain(self._ready_recaller(), prompt, recalled, history), recalled.faults

    # The index

    def index(self, *, rebuild: bool = False, progress: Callable[[int, int], None] | None = None) -> Indexed:
        from .index.writing import Build
        from .recall.model import load_model
        from .recall.rankers import ranker_of

        began, counts = time.monotonic(), [0]

        def advance(read: int, total: int) -> None:
            counts[0] = read
            if progress:
                progress(read, total)

        build = Build(rebuild, shares_work=self._patience.shares_work, progress=advance)
        index = self._corpus.update(self._corpus.everything, build)
        ranker = ranker_of(self.project, load_model())
        ranker.prepare(index, downloads=True)
        states = [index.state.sources[source.key] for source in self._corpus.recalled]
        notes, skipped = sum(state.ids for state in states), sum(len(state.skipped) for state in states)
        return Indexed(notes, counts[0], skipped, time.monotonic() - began, ranker.faults)

    def refresh_behind(self, *, fetches_model: bool = False) -> None:
        if self._corpus.everything:
            Builder(self.project, fetches_model=fetches_model)

    def conversations_found(self) -> Counter[str]:
        """By host, those in the index that has been used so far."""
        found: Counter[str] = Counter()
        for index, _ in list(self._indexes.values())[-1:]:
            for source in self._corpus.everything:
                if source.kind == CONVERSATION and source.key in index.state.sources:
                    inner = source.inner if isinstance(source, FailuresOnly) else source
                    found[getattr(inner, "host", "")] += index.state.sources[source.key].ids
        return found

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
        from .memory.folders import own_folder

        return own_folder(self.project).path

    def show(self, name: str) -> Entry | Record:
        from .memory.store import UnknownMemoryError
        from .recall.records import find_record

        try:
            return self._store().find(name)
        except UnknownMemoryError:
            if record := find_record(self._corpus, name):
                return record
            if record := find_record(self._corpus, name, with_forgotten=True):
                raise AmbientError(
                    f"the conversation {record.id} is forgotten, or tells a memory that is; `restore` brings either "
                    "back"
                ) from None
            raise

    def edit(self, name: str, editor: Callable[[Path], None]) -> Path:
        """Have a memory edited, and carry a new description over. No name, or its path, stands for a MEMORY.md."""
        from .memory.folders import index_holders
        from .memory.index_file import index_target
        from .storage import make_private_folder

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
        from .memory.forgotten import forget

        return forget(self._store(), name)

    def restore_memory(self, name: str) -> Entry:
        from .memory.forgotten import restore

        return restore(self._store(), name)

    def forget(self, name: str) -> Entry | Record:
        return self._on_memory_or_conversation(self.forget_memory, name, is_forgotten=True)

    def restore(self, name: str) -> Entry | Record:
        return self._on_memory_or_conversation(self.restore_memory, name, is_forgotten=False)

    def forgotten_names(self) -> list[str]:
        from .memory.forgotten import forgotten_records
        from .recall.forgetting import forgotten_conversations

        names = [record["name"] for record in forgotten_records(self._store()).values()]
        return list(dict.fromkeys(names + forgotten_conversations(self.project)))

    def review(self) -> list[ReviewItem]:
        from .memory.review import review_memories
        from .recall.lessons import recurring_failures

        findings = review_memories(self._store())
        if any(source.kind == CONVERSATION for source in self._corpus.everything):
            findings += recurring_failures(self._corpus, self._index(with_failures=True)[0])
        return findings

    # Handoffs and subscriptions

    def handoffs(self, since: date | None = None) -> list[Handoff]:
        from .evidence.log import last_session_day
        from .preflight.scan import pending_handoffs

        return pending_handoffs(self.project, since, last_session_day(self.project))

    def dismiss(self, id: str) -> Handoff:
        from .preflight.scan import dismiss

        return dismiss(self.project, id.strip("[] ").lower())

    def undo_dismissal(self, id: str) -> str:
        from .preflight.dismissals import undo_dismissal

        undo_dismissal(self.project, id := id.strip("[] ").lower())
        return id

    def dismissals(self) -> dict[str, Dismissal]:
        from .preflight.dismissals import read_dismissals

        return read_dismissals(self.project)

    def subscribe(self, topic: str, *, subscribed: bool = True) -> str:
        from .recall.subscriptions import set_subscription

        return set_subscription(self.project, topic, subscribed=subscribed)

    def topics(self) -> list[str]:
        from .recall.subscriptions import read_topics

        return read_topics(self.project)

    def subscriptions(self) -> dict[str, int]:
        """By topic, how many notes match it."""
        from .index.terms import terms_of

        return {topic: self._index()[0].count(terms_of(topic)) for topic in self.topics()}

    # Evidence and upkeep

    def log(self, since: date | None = None) -> list[LogRecord]:
        from .evidence.log import read_records

        return read_records(self.project, since)

    def report(self, since: date | None = None, grades: Path | None = None) -> Report:
        from .evidence.grades import read_grades
        from .evidence.report import make_report

        sessions = {record["session"] for record in self.log(since)}
        return make_report(self.project, since, read_grades(grades, sessions) if grades else None)

    def evaluate(self, queries: Path | None = None) -> dict[str, Score]:
        """By ranker. With no file, the queries are made from the links between the notes."""
        from .recall.evaluation import evaluate

        return evaluate(self._corpus, self._index()[0], queries)

    def status(self) -> Status:
        from .setup.status import read_status

        return read_status(self.project, self._corpus, self._index)

    def offers(self) -> list[Offer]:
        """What `init` can offer: folders of notes, transcripts, commits and other hosts."""
        from .setup.offers import find_offers

        return find_offers(self.project)

    def set_up(self, answers: list[Answer], *, everywhere: bool = False) -> SetUp:
        from .setup.first_run import set_up

        return set_up(self.project, answers, everywhere=everywhere)

    def install(self, host: str, *, in_project: bool = False) -> Installed:
        from .setup.hosts import install

        return install(self.project, host, in_project=in_project)

    def uninstall(self, host: str, *, in_project: bool = False) -> Installed:
        from .setup.hosts import uninstall

        return uninstall(self.project, host, in_project=in_project)

    def adopt(self, name_or_former_path: str) -> Merged:
        from .project.identity import adopt

        return adopt(self.project, name_or_former_path)

    @cached_property
    def _corpus(self) -> Corpus:
        return corpus_of(self.project)

    def _store(self) -> Store:
        from .memory.store import Store

        return Store(self.project)

    def _index(self, *, with_failures: bool = False) -> tuple[Index, list[Fault]]:
        """Brought up to date, as far as patience allows."""
        sources = self._corpus.everything if with_failures else self._corpus.recalled
        is_whole = len(sources) == len(self._corpus.everything)
        if is_whole not in self._indexes:
            self._indexes[is_whole] = self._corpus.fresh(sources, self._patience)
        return self._indexes[is_whole]

    def _ready_recaller(self) -> Recaller:
        from .recall.model import load_model
        from .recall.rankers import ranker_of
        from .recall.recaller import Recaller

        if self._recaller is None:
            ranker = ranker_of(self.project, load_model(), self._patience.deadline)
            index, faults = self._index()
            self._recaller = Recaller(self._corpus, index, load_model(), ranker, faults)
        return self._recaller

    def _request(self, occasion: Occasion | None) -> Request:
        from .recall.selection import request_of

        request = request_of(self.project)
        if occasion is None:
            return request
        shown = (
            path if path.startswith("commit:") else os.path.join(self.project.workspace, path)
            for path in occasion.shown
        )
        paths = frozenset(filter(None, [occasion.transcript, *shown]))
        return request._replace(
            tokens=occasion.recall_tokens(request.tokens), excluded_paths=paths, known_text=occasion.given
        )

    def _answer(self, plan: Plan, request: Request) -> Recalled:
        from .recall.model import load_model
        from .recall.rankers import FittedRanker, ranker_of
        from .recall.recaller import Recalled, Recaller

        if not (self._corpus.recalled and plan.attempts and request.results):
            return Recalled(has_topic=plan.has_topic)
        stored = None if self._indexes else self._corpus.being_checked(self._patience)
        if stored and type(ranker := ranker_of(self.project, load_model())) is FittedRanker:
            # The wait for the check is spent on the answer, which stands if nothing has changed.
            early = Recaller(self._corpus, stored, load_model(), ranker).recall(plan, request)
            index, faults = self._index()
            if index.state == stored.state and not faults:
                return early
        return self._ready_recaller().recall(plan, request)

    def _on_memory_or_conversation(
        self, change: Callable[[str], Entry], name: str, *, is_forgotten: bool
    ) -> Entry | Record:
        from .memory.store import UnknownMemoryError
        from .recall.forgetting import set_forgotten
        from .recall.records import find_record

        try:
            return change(name)
        except UnknownMemoryError:
            record = find_record(self._corpus, name, with_forgotten=True)
            if record is None:
                raise
        if record.kind != CONVERSATION:
            raise AmbientError("a commit cannot be forgotten; `commits = false` keeps them all out of recall")
        set_forgotten(self.project, record.id, is_forgotten=is_forgotten)
        return record
