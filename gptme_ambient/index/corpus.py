"""A set of sources with its index, and the rule for how fresh that index must be."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock

from ..errors import AmbientError, Fault, StillBuildingError, describe
from ..project import Project
from ..store.background import Deadline, DeadlineError
from .copying import start_from_another
from .freshness import Freshness, Upkeep
from .reading import Hit, Index, open_index
from .sources.documents import Source
from .state import read_checksummed
from .writing import Build, index_in_memory, update_index

# A builder is given this share of the time that is left. The rest is for answering from the last commit.
_BUILDERS_SHARE = 0.6


class Corpus:
    """Use one instance for each request, since it checks for changes once."""

    def __init__(self, project: Project, folder: Path, sources: Sequence[Source], freshness: Freshness) -> None:
        """The folder's name also identifies the corpus on a builder's command line."""
        self.project, self.folder, self.sources, self.freshness = project, folder, list(sources), freshness
        self.by_key = {source.key: source for source in sources}
        self._upkeep, self._opening = Upkeep(project, folder), Lock()
        self._index: Index | None = None
        self.faults: list[Fault] = []
        """These say why `index` is incomplete or could not be stored."""

    @property
    def index(self) -> Index:
        with self._opening:  # Finders that run side by side share it.
            self._index = self._index or self._open()
            return self._index

    def _open(self) -> Index:
        deadline, since = self.freshness.deadline, self.freshness.since
        if self._upkeep.was_checked_since(since) and (index := self._last_committed()):
            self.refresh_in_background()
            return index
        if index := self.current():
            return index
        if deadline.at is not None and (index := self._from_builder(deadline)):
            return index
        try:
            return self.update(Build(uses_workers=self.freshness.uses_workers, lock_wait=deadline.left()))
        except AmbientError as error:
            self.faults.append(Fault("recall", f"{error}; searched without it", "index unwritable"))
            return index_in_memory(self.sources)

    def counts(self) -> list[tuple[Source, int]]:
        """Count the ids of each source that gave a document. The list is empty until `index` has been used."""
        states = self._index.state.sources if self._index else {}
        return [(source, states[source.key].ids) for source in self.sources if source.key in states]

    def source_of(self, hit: Hit) -> Source:
        return self.by_key[hit.source_key]

    def path_of(self, hit: Hit) -> str:
        """Return the path as it is shown in results."""
        return self.project.shown(self.source_of(hit).path(hit.id))

    def name_of(self, source: Source, id: str) -> str:
        """Return the name that `show` and `forget` take."""
        return source.short_name(id) or self.project.shown(source.path(id))

    def current(self) -> Index | None:
        """Return the stored index, or None if a source has a change that a query must wait for."""
        self._copy_from_another_checkout()
        began, index = time.time(), open_index(self.folder)
        if index is None or index.state.sources.keys() != self.by_key.keys():
            return None
        for source in self.sources:
            state, cursor = index.state.sources[source.key], source.cursor()
            if state.cursor is None or (cursor != state.cursor and self._has_changes(source, state.ledger)):
                return None
        self._upkeep.note_check(began)
        return index

    def update(self, build: Build) -> Index:
        if not build.is_anew:
            self._copy_from_another_checkout()
        began = time.time()
        try:
            index = update_index(self.folder, self.sources, build)
        except (OSError, ValueError) as error:
            raise AmbientError(f"cannot write the index in {self.folder}: {describe(error)}") from error
        self._upkeep.note_check(began)
        return index

    def refresh_in_background(self) -> None:
        if self.sources:
            self._upkeep.refresh_in_background()

    def _copy_from_another_checkout(self) -> None:
        """A project's worktrees and clones have the same conversations, and most of the same commits."""
        own = self.project.cache_folder
        if self.folder.parent == own:
            start_from_another(self.folder, own.parent.glob(f"*/{self.folder.name}"))

    def _has_changes(self, source: Source, ledger: int) -> bool:
        if source.unawaited:
            with suppress(OSError, ValueError):
                known = read_checksummed(self.folder / f"{source.key}.json", ledger)[0]
                return any(id not in source.unawaited for id, _ in known.items() ^ source.survey().stamps.items())
        return True

    def _last_committed(self) -> Index | None:
        index = open_index(self.folder, allows_stale=True)
        return index if index and index.state.sources.keys() <= self.by_key.keys() else None

    def _from_builder(self, deadline: Deadline) -> Index | None:
        """Have a builder update the index. If it fails, return None, so that an update here can report why."""
        try:
            has_succeeded = self._upkeep.start_builder().result(deadline.share(_BUILDERS_SHARE))
        except DeadlineError:
            if not (index := self._last_committed()):
                raise StillBuildingError from None
            message = "the index is being updated in the background, so some notes may be missing"
            self.faults.append(Fault("recall", message, "building"))
            return index
        return self._last_committed() if has_succeeded else None
