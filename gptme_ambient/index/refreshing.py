"""Getting an index that is fresh enough, in the time that there is."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import AmbientError, Fault, StillBuildingError, describe
from ..project import Project
from ..sources.documents import Source
from .reading import Index, open_index
from .watch import WORTH_A_PROCESS, Watch, set_time

if TYPE_CHECKING:
    from subprocess import Popen

    from .writing import Build

# Their times say when the last whole check for changes began, and when a builder was last started.
_CHECKED_FILE, _STARTED_FILE = "checked", "started"
_BEHIND_SECONDS = 30
# The share of the time left that is kept back, to answer from the index as it stands.
_KEPT_BACK = 0.4


class Builder:
    """A process that updates the index. A thread would die with the session, and would hold up its start."""

    def __init__(self, project: Project, *, fetches_model: bool = False, after: Corpus | None = None) -> None:
        """A process is slow to start, so the corpus `after` may first find that nothing recalled has changed."""
        from ..background import Job

        self.began = time.time()
        if after and after.look_ahead()[2]:
            look = Job(after.current, after.recalled, is_quick=True)

            def start() -> Builder:
                with suppress(AmbientError):  # the builder meets the same fault
                    look.result(None)
                return Builder(project, fetches_model=fetches_model)

            later = Job(start)
            self.recalled: Job[bool] = Job(lambda: bool(look.result(None)) or later.result(None).recalled.result(None))
            self.everything: Job[bool] = Job(lambda: later.result(None).everything.result(None))
            return
        process = _start_builder(project, fetches_model)
        set_time(index_folder(project) / _STARTED_FILE, self.began)
        # It writes one line when what is recalled is up to date, and then goes on with the rest.
        self.recalled = Job(lambda: bool(process.stdout and process.stdout.readline()))
        self.everything = Job(lambda: (self.recalled.result(None), process.communicate())[0])


def _start_builder(project: Project, fetches_model: bool) -> Popen[bytes]:
    import subprocess

    flags = getattr(subprocess, "DETACHED_PROCESS", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    return subprocess.Popen(
        [sys.executable, "-m", "gptme_ambient.builder", str(project.workspace), *["fetch"] * fetches_model],
        # `-m` imports from the working folder, which must not be a cloned repository.
        cwd=Path(__file__).parents[2],
        env=project.environment.variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )


class Patience(NamedTuple):
    """How fresh an answer must be, and how long it may take."""

    deadline: float | None = None
    """A reading of `time.monotonic()`. With none, the index is updated in this process, however long that takes."""
    checked_since: float | None = None
    """In mid-conversation: an index that has been checked since this time is taken as it stands."""
    builder: Builder | None = None
    """One that began after the prompt was written, so that its check stands for ours."""
    shares_work: bool = False


class Corpus:
    """A project's sources with their index."""

    def __init__(self, project: Project, recalled: Sequence[Source], others: Sequence[Source]) -> None:
        """The `others` are only read for their failures, so a prompt does not wait for them."""
        self.project, self.folder = project, index_folder(project)
        self.recalled, self.everything = list(recalled), [*recalled, *others]
        self.by_key = {source.key: source for source in self.everything}
        self._looking: tuple[float, Index | None, dict[str, Watch]] | None = None

    def update(self, sources: Sequence[Source], build: Build) -> Index:
        from .writing import update_index

        began = time.time()
        try:
            index = update_index(self.folder, sources, self.by_key, build)
        except (OSError, ValueError) as error:
            raise AmbientError(f"cannot write the index in {self.folder}: {describe(error)}") from error
        if len(sources) == len(self.everything):
            self.mark_checked(began)
        return index

    def mark_checked(self, began: float) -> None:
        set_time(self.folder / _CHECKED_FILE, began)

    def look_ahead(self) -> tuple[float, Index | None, dict[str, Watch]]:
        """Begin the check for changes that `current` will finish: when, the stored index, and its large folders."""
        if self._looking is None:
            began, index = time.time(), open_index(self.folder)
            states = index.state.sources if index else {}
            watches = {
                source.key: Watch(source.tree, self.folder, source.key)
                for source in self.recalled
                if source.tree and source.key in states and states[source.key].ids >= WORTH_A_PROCESS
            }
            self._looking = began, index, watches
        return self._looking

    def being_checked(self, patience: Patience) -> Index | None:
        """The stored index, if another process is looking for changes to it meanwhile."""
        if patience.builder:
            index = None if patience.builder.recalled.is_done() else open_index(self.folder)
        else:
            index = self._looking[1] if self._looking and self._looking[2] else None
        return index if index and self._is_ours(index, self.recalled) else None

    def current(self, sources: Sequence[Source], *, is_quick: bool = False) -> Index | None:
        """The stored index, if none of these sources has changed. `is_quick` gives up where a watch cannot tell."""
        (began, index, watches), self._looking = self.look_ahead(), None
        if index is None or not self._is_ours(index, sources):
            return None
        for source in sorted(sources, key=lambda source: source.key in watches):
            cursor, watch = index.state.sources[source.key].cursor, watches.get(source.key)
            if watch and cursor is not None and watch.is_unchanged():
                continue
            if (watch and is_quick) or source.cursor() != cursor:
                return None
            if watch:
                watch.note_unchanged(began)
        if len(sources) == len(self.everything):
            self.mark_checked(began)
        return index

    def fresh(self, sources: Sequence[Source], patience: Patience) -> tuple[Index, list[Fault]]:
        """An index that has these sources, and how it falls short."""
        if patience.deadline is None:
            index = self.current(sources)
            return (index, []) if index else self.updated_here(sources, is_anew=False, shares=patience.shares_work)
        if patience.checked_since is not None and _time_of(self.folder / _CHECKED_FILE) >= patience.checked_since:
            index = open_index(self.folder, as_it_stands=True)
            if index and self._is_ours(index, sources):
                self.refresh_behind()
                return index, []
        if not patience.builder and (index := self.current(sources)):
            if len(sources) < len(self.everything):
                Builder(self.project)
            return index, []
        return self._from_builder(patience.builder or Builder(self.project), sources, patience.deadline)

    def updated_here(self, sources: Sequence[Source], *, is_anew: bool, shares: bool) -> tuple[Index, list[Fault]]:
        from .writing import Build, index_in_memory

        try:
            return self.update(sources, Build(is_anew, shares_work=shares)), []
        except AmbientError as error:
            return index_in_memory(sources), [Fault("recall", f"{error}; searched without it")]

    def refresh_behind(self) -> None:
        latest = max(_time_of(self.folder / name) for name in (_CHECKED_FILE, _STARTED_FILE))
        if not 0 <= time.time() - latest < _BEHIND_SECONDS:
            Builder(self.project)

    def _from_builder(self, builder: Builder, sources: Sequence[Source], deadline: float) -> tuple[Index, list[Fault]]:
        from ..background import DeadlineError

        work = builder.everything if len(sources) > len(self.recalled) else builder.recalled
        try:
            has_succeeded = work.result(deadline - _KEPT_BACK * (deadline - time.monotonic()))
        except DeadlineError:
            index = open_index(self.folder, as_it_stands=True)
            if index is None:
                raise StillBuildingError from None
            message = "the index is being updated in the background, so some notes may be missing"
            return index, [Fault("recall", message, "building")]
        index = open_index(self.folder, as_it_stands=True) if has_succeeded else None
        if index and self._is_ours(index, sources):
            return index, []
        return self.updated_here(sources, is_anew=False, shares=False)  # which names the cause

    def _is_ours(self, index: Index, sources: Sequence[Source]) -> bool:
        return {source.key for source in sources} <= index.state.sources.keys() <= self.by_key.keys()


def index_folder(project: Project) -> Path:
    return project.cache_folder / "index"


def _time_of(path: Path) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0
