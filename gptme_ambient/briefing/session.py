"""One conversation's memory: its opening, its later turns, and what it needs after compaction."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..background import Job
from ..errors import AmbientError, describe
from ..evidence.holdout import is_withheld
from ..evidence.log import append_record
from ..recall.engine import Engine, Recalled, Request
from ..recall.history import History, record_session
from ..recall.query import MAX_PROMPT_CHARS, Attempt, opening_attempts, opening_text, own_attempts
from ..recall.semantic import MODEL_MISSING
from ..settings import Project
from ..settings.host_folders import gptme_logs
from ..sources.conversations.gptme import LOG_NAME
from ..storage import read_versioned, write_versioned
from ..text.quoting import counted, one_line
from ..text.tokens import count_tokens
from .builder import start_builder
from .parts import Briefing, Loaded, assemble, handoffs
from .refresh import STILL_BUILDING, load_rankers, recall_fresh
from .sources import launcher_query, opening_request

VERSION = 1
STATE_NAME = "ambient.json"
TURN_TOKENS = 200

_LOCK_WAIT_SECONDS = 1.0


class HeadStart:
    """The work that needs no prompt, begun while gptme is still starting."""

    def __init__(self, project: Project, builder: Job[int]) -> None:
        self.workspace, self.builder, self.began = project.workspace, builder, time.time()
        self.scan = Job(lambda: handoffs(project))
        Job(lambda: load_rankers(project))


class Delivery(NamedTuple):
    text: str = ""
    """For the model."""
    summary: str = ""
    """One line for the user."""
    faults: tuple[str, ...] = ()


class Session:
    """Its state lies beside the conversation's log, so that it holds across resume and goes with it."""

    def __init__(self, project: Project, folder: Path, loaded: Loaded, *, is_recorded: bool = True) -> None:
        self._project, self._folder, self._loaded, self._is_recorded = project, folder, loaded, is_recorded
        self._began = time.monotonic()
        self._deadline = self._began + project.settings.deadline
        try:
            self._state: dict[str, Any] = read_versioned(folder / STATE_NAME, VERSION)
        except AmbientError:
            self._state = {}

    @property
    def has_opened(self) -> bool:
        return bool(self._state)

    @property
    def was_briefed(self) -> bool:
        return bool(self._state.get("briefed"))

    def open(self, prompt: str, turn_id: str, head_start: HeadStart | None) -> Delivery:
        project, task = self._project, launcher_query()
        history = History.load(project.data_folder)

        def recall(faults: list[str]) -> Recalled:
            attempts = list(opening_attempts(project, task or prompt, History() if task else history))
            return self._recall(attempts, opening_request(project, history), faults, head_start)

        briefing = assemble(project, self._loaded, recall, self._deadline, head_start.scan if head_start else None)
        briefing.faults[:0] = [f"settings: {problem}" for problem in project.problems]
        recalled, withheld = briefing.recalled, self._is_recorded and is_withheld(project, self._folder.name)
        if withheld:
            briefing = briefing._replace(recalled=Recalled())
        shown = {memory.path: 0 for memory in recalled.memories}
        self._state = {"withheld": withheld, "briefed": bool(briefing.text), "block": briefing.recalled.block}
        self._state |= {"turn": 0, "turn_id": turn_id, "shown": shown, "faults": list(briefing.faults)}
        self._keep("conversation state", self._save, briefing.faults)
        if self._is_recorded:
            self._keep("history", lambda: self._learn(prompt, briefing.recalled), briefing.faults)
            self._log("opening", recalled, briefing.faults, handoffs=briefing.pending)
        return Delivery(briefing.text, _summary(briefing), tuple(briefing.faults))

    def brief_again(self) -> Delivery:
        """The recalled block as it was, with MEMORY.md and the handoffs as they are now."""
        block = self._state.get("block", "")
        briefing = assemble(self._project, self._loaded, lambda _: Recalled(block), self._deadline)
        self._state["briefed"] = bool(briefing.text)
        self._keep("conversation state", self._save, briefing.faults)
        return Delivery(briefing.text, faults=tuple(briefing.faults))

    def later_turn(self, prompt: str, turn_id: str) -> Delivery:
        state, faults = self._state, list[str]()
        if state.get("turn_id") == turn_id:  # the server fires again when a step is retried
            return Delivery()
        turn, shown = state.get("turn", 0) + 1, state.get("shown", {})
        shown = {path: at for path, at in shown.items() if turn - at <= self._project.settings.cooldown_turns}
        cooling = frozenset(str(self._project.workspace / path) for path in shown)
        request = Request(min(1, self._project.settings.max_results), TURN_TOKENS, excluded_paths=cooling)
        try:
            job = Job(lambda: self._recall(own_attempts(prompt, History()), request, faults, None))
            recalled = job.result(self._deadline)
        except AmbientError as error:
            recalled = Recalled()
            faults.append(f"recall: {error}")
        news = [fault for fault in faults if fault not in state.get("faults", [])]
        shown |= {memory.path: turn for memory in recalled.memories}
        state |= {"turn": turn, "turn_id": turn_id, "shown": shown, "faults": state.get("faults", []) + news}
        self._keep("conversation state", self._save, news)
        if self._is_recorded and (recalled.memories or news):
            self._log("turn", recalled, news)
        given = Recalled() if state.get("withheld") else recalled
        return Delivery(given.block, _summary(Briefing("", 0, "", given, news)), tuple(news))

    def _recall(
        self, attempts: list[Attempt], request: Request, faults: list[str], head_start: HeadStart | None
    ) -> Recalled:
        if not any(attempt.queries for attempt in attempts):
            return Recalled()
        this_log = str(gptme_logs(self._project.environment) / self._folder.name / LOG_NAME)
        request = request._replace(
            excluded_paths=request.excluded_paths | {this_log},
            known_text=self._loaded.text,
            deadline=self._deadline,
        )
        builder = head_start.builder if head_start else None
        recalled, notices = recall_fresh(
            self._project, lambda library: Engine(library).recall(attempts, request), self._deadline, builder
        )
        faults += [f"recall: {notice}" for notice in notices]
        if not self.has_opened and any(MODEL_MISSING in notice for notice in notices):
            start_builder(self._project, fetch_model=True)
        return recalled

    def _save(self) -> None:
        write_versioned(self._folder / STATE_NAME, VERSION, self._state, durable=False)

    def _learn(self, prompt: str, recalled: Recalled) -> None:
        query = recalled.queries[0].text if recalled.is_from_prompt else ""
        shown = [memory.path for memory in recalled.memories]
        opening = opening_text(prompt) if len(prompt) <= MAX_PROMPT_CHARS else ""
        record_session(self._project.data_folder, opening, query, shown, _LOCK_WAIT_SECONDS)

    def _log(self, event: str, recalled: Recalled, faults: list[str], **more: int) -> None:
        record = {
            "event": event,
            "session": self._folder.name,
            "holdout": self._project.settings.holdout,
            "withheld": bool(self._state.get("withheld")),
            # No titles: a conversation's title is its prompt.
            "memories": [
                {
                    "path": m.path,
                    "source": m.source,
                    "similarity": round(m.similarity, 3),
                    "boosted": m.boosted,
                }
                for m in recalled.memories
            ],
            "tokens": count_tokens(recalled.block),
            "seconds": round(time.monotonic() - self._began, 3),
            "faults": list(faults),
            **more,
        }
        self._keep("log", lambda: append_record(self._project, record, _LOCK_WAIT_SECONDS), faults)

    @staticmethod
    def _keep(name: str, write: Callable[[], None], faults: list[str]) -> None:
        """A record that cannot be written must not cost the session its briefing."""
        try:
            write()
        except (AmbientError, OSError) as error:
            faults.append(f"{name}: {describe(error)}")


def _summary(briefing: Briefing) -> str:
    titles = "; ".join(one_line(memory.title, 40) for memory in briefing.recalled.memories)
    is_building = any(STILL_BUILDING in fault for fault in briefing.faults)
    problems = len(briefing.faults) - is_building
    pieces = (
        titles and f"recalled {counted(len(briefing.recalled.memories), 'note')} ({titles})",
        briefing.pending and counted(briefing.pending, "pending handoff"),
        briefing.memory and "MEMORY.md",
        is_building and "index still building",
        problems and f"{counted(problems, 'problem')} (see /memory status)",
    )
    said = [piece for piece in pieces if isinstance(piece, str) and piece]
    return f"Memory: {', '.join(said)}" if said else ""
