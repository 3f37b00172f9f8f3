"""What the handling of every event shares: the deadline, the conversation's state, its faults and the log."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

from ..background import Deadline
from ..errors import AmbientError, Fault
from ..evidence.causes import cause_number
from ..evidence.holdout import is_withheld
from ..evidence.log import append_entry
from ..history.asker import Asker
from ..history.records import conversation_id
from ..hosts.events import Event
from ..index.corpus import Corpus
from ..index.freshness import Freshness, start_builder
from ..project import Project
from ..recall.forgetting import Filter
from ..recall.history import history_corpus
from ..storage import BusyError, locked
from ..text.tokens import count_tokens
from .conversation import Conversation
from .state import StateStore

# This share of the deadline, up to a second, is left for storing the state and handing the answer over.
_FINISHING_SHARE, _MOST_FINISHING_SECONDS = 0.2, 1.0
# One lock may take this share of the time that is left.
_LOCKS_SHARE = 0.3


class Exchange:
    def __init__(self, project: Project, conversation: Conversation, began: float | None, asker: Asker | None) -> None:
        self.asker = asker or Asker.of_transcript(conversation.host, conversation.transcript)
        self.project, self.conversation = project, conversation
        self._began, seconds = time.monotonic() if began is None else began, project.settings.deadline
        self._end = Deadline(self._began + seconds)
        self.deadline = Deadline(self._began + seconds - min(seconds * _FINISHING_SHARE, _MOST_FINISHING_SECONDS))
        """When the looking up must be done."""
        self._store = StateStore(project, conversation)
        self.state = self._store.read()
        self.asker.is_fork = self.state.is_fork
        self.faults: list[Fault] = []
        self.corpora: list[Corpus] = []
        """Those that `Briefer` has used for this event."""
        self.event: Event | None = None
        self.log_fields: dict[str, Any] = {}
        """These are added to the next entry in the log."""
        self._is_locked = False

    @cached_property
    def history(self) -> Corpus:
        return history_corpus(self.project, self.freshness, self.asker.key)

    @cached_property
    def filter(self) -> Filter:
        return Filter(self.project, self.asker)

    @cached_property
    def branch(self) -> str:
        return self.asker.work_branch(self.project.workspace)

    @property
    def has_history(self) -> bool:
        """Whether there can be findings to give."""
        is_wanted = self.tokens_left > 0 and not self.state.lacks_index
        return is_wanted and bool(self.project.settings.max_results and self.history.sources)

    @property
    def tokens_left(self) -> int:
        return self.project.settings.conversation_budget - self.state.tokens

    @property
    def has_new_faults(self) -> bool:
        return any(str(fault) not in self.state.faults for fault in self.faults)

    def has_room_for(self, block: str) -> bool:
        return count_tokens(block) <= self.tokens_left

    def count(self, block: str) -> None:
        """Take a block out of the conversation's budget, whether it is given or withheld."""
        self.state = self.state._replace(tokens=self.state.tokens + count_tokens(block))

    @property
    def freshness(self) -> Freshness:
        """After the opening, the check for changes that was made then is enough, and a builder keeps up behind it."""
        return Freshness(self.deadline, 0.0 if self.asker.until else self.state.opened_at or None)

    @property
    def is_withheld(self) -> bool:
        """Whether the conversation is held out, and so goes without all that is recalled."""
        if self.state.has_opened:
            return self.state.withheld
        return self.conversation.is_recorded and is_withheld(self.project, self.conversation.id)

    @property
    def lock_wait(self) -> float:
        return self._end.share(_LOCKS_SHARE).left() or 0.0

    def is_repeating(self, occasion: str) -> bool:
        """After `finish`: whether a conversation whose state can be stored nowhere was briefed for this before."""
        if not self._store.has_failed:
            return False
        try:
            self._store.mark(occasion)
        except FileExistsError:
            return True
        except OSError:
            return any(step.kind == "reply" for step in self.asker.latest_steps())
        return False

    def start_builder(self) -> None:
        start_builder(self.project)

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """A host with no folder for the state runs us as a process, and may run two at once.

        Raises `BusyError` if the other is not done by the deadline.
        """
        with ExitStack() as stack:
            if not (self.conversation.state_file or self._is_locked):
                try:
                    stack.enter_context(locked(self._store.file.with_suffix(".lock"), self.deadline.left() or 0.0))
                except BusyError:
                    raise
                except (AmbientError, OSError):
                    pass  # Writing the state meets the same fault, and reports it.
                self.state, self._is_locked = self._store.read(), True
                stack.callback(setattr, self, "_is_locked", False)
            yield

    @contextmanager
    def sparing(self, part: str) -> Iterator[None]:
        """A fault in one part must not cost the conversation the others."""
        try:
            yield
        except Exception as error:
            self.faults.append(Fault.of(part, error))

    def finish(
        self, event: str, block: str = "", memories: Sequence[dict[str, Any]] | None = None, **more: Any
    ) -> tuple[Fault, ...]:
        """Store the state, and return the faults that this conversation has not been told of.

        The event is logged if there are such faults, or if `memories` is given.
        """
        known = self.state.faults
        self.state = self.state._replace(faults=list(dict.fromkeys([*known, *map(str, self.faults)])))
        used = [*self.corpora, *([self.history] if "history" in vars(self) else [])]
        kinds = {fault.kind for faults in (self.faults, *(corpus.faults for corpus in used)) for fault in faults}
        if kinds >= {"index unwritable", "late"}:
            self.state = self.state._replace(lacks_index=True)
        with self.sparing("conversation state"):
            self._store.write(self.state)
        news = [str(fault) for fault in self.faults if str(fault) not in known]
        if self.conversation.is_recorded and (memories is not None or news):
            entry = {
                "event": event,
                "session": self.conversation.id,
                "host": self.conversation.host,
                "holdout": self.project.settings.holdout,
                "withheld": self.is_withheld,
                "memories": memories or [],
                "tokens": count_tokens(block),
                "seconds": round(time.monotonic() - self._began, 3),
                "faults": news,
                "conversation": conversation_id(self.asker.key),
                "cause": cause_number(self.event),
                **self.log_fields,
                **more,
            }
            self.log_fields = {}
            with self.sparing("log"):
                append_entry(self.project, entry, self.lock_wait)
        return tuple(dict.fromkeys(fault for fault in self.faults if str(fault) not in known))
