"""Step 1: an event, parsed once, with all that the finders need to know about it."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ..errors import Fault
from ..history.current import CurrentConversation
from ..history.outcomes import Outcome, outcome_of
from ..hosts.events import CommandProposed, CommandRan, Compacted, Event, FileEdited, FileRead, Prompted
from ..index.freshness import Freshness
from ..project import Project
from ..text.items import Item
from .conversation import Conversation
from .state import State
from .tasks import opened_task

if TYPE_CHECKING:
    from ..recall.library import Library

MomentKind = Literal["opening", "turn", "compaction", "proposal", "failure", "command", "file", "task", "fault"]

_PROMPT_END_CHARS = 20_000
# Under a host's limit, what is recalled may take this share. MEMORY.md gets what is left.
_RECALLED_SHARE, _BYTES_A_TOKEN = 0.5, 4


class Moment:
    def __init__(
        self, project: Project, conversation: Conversation, current: CurrentConversation, state: State
    ) -> None:
        self.project, self.conversation, self.current, self.state = project, conversation, current, state
        self.kind: MomentKind = "fault"
        self.id = ""
        """This is the same when the host tells of one prompt or compaction twice."""
        self.is_first = False
        """Whether the host knows that nothing came before this prompt."""
        self.began = time.time()
        self.time: float | None = None
        """When the prompt was written, if that may be well before now."""
        self.prompt = self.command = self.output = ""
        self.paths: tuple[str, ...] = ()
        """The files that were read or edited."""
        self.is_edit = False
        self.is_compacted = False
        """Whether the model has lost all that it was given. After a change of memory, only the briefing is replaced."""
        self.outcome = Outcome()
        self.task: Path | None = None
        self.faults: list[Fault] = []
        # The finders set the rest.
        self.library: Library | None = None
        self.covered_by: list[Item] = []
        """The memories, given now or before, that tell of the command's error."""
        self.has_topic = False
        """Whether the prompt asks about something of its own."""
        self.query = ""
        """What the notes were searched for, if that came from the prompt."""
        self.render_index: Callable[[int | None], str] = lambda max_bytes: ""
        """This renders MEMORY.md within some number of bytes."""

    def take(self, event: Event) -> None:
        if isinstance(event, Prompted):
            self.kind = "turn" if self.state.has_opened and not event.is_first else "opening"
            self.prompt, self.id, self.is_first, self.time = (
                _shortened(event.prompt),
                event.id,
                event.is_first,
                event.time,
            )
        elif isinstance(event, CommandProposed):
            self.kind, self.command = "proposal", event.command
        elif isinstance(event, CommandRan):
            self.command, self.output, self.outcome = event.command, event.output, outcome_of(*event)
            self.kind = "failure" if self.outcome.has_failed else "command"
        elif isinstance(event, FileRead | FileEdited):
            self.is_edit = isinstance(event, FileEdited)
            self.kind, self.paths = "file", tuple(os.path.join(self.project.workspace, path) for path in event.paths)
        else:
            self.kind, self.is_compacted = "compaction", isinstance(event, Compacted)
            self.id = event.id if isinstance(event, Compacted) else ""
        if isinstance(event, CommandRan | FileRead) and self.conversation.is_unattended:
            task = opened_task(self.project.workspace, event)
            if task and self.project.shown(task) not in self.state.tasks:
                self.kind, self.task = "task", task

    @property
    def is_briefing(self) -> bool:
        return self.kind in ("opening", "compaction")

    @property
    def freshness(self) -> Freshness:
        """The check for changes that was made at the opening is enough for later, and a builder keeps up behind it."""
        since = self.time if self.kind == "opening" else self.state.opened_at or None
        return Freshness(self.project.deadline, 0.0 if self.current.until else since)

    @property
    def room(self) -> int:
        """The tokens that may be given from the past now."""
        settings, max_bytes = self.project.settings, self.conversation.max_bytes
        room = min(settings.max_tokens, settings.conversation_budget - (0 if self.is_briefing else self.state.tokens))
        return min(room, int(max_bytes * _RECALLED_SHARE / _BYTES_A_TOKEN)) if max_bytes else room

    @property
    def known_items(self) -> list[Item]:
        """The items that the model has and is not given again. A note may come again after a cooldown."""
        oldest_turn = self.state.turn + 1 - self.project.settings.cooldown_turns
        had = self.state.given
        if self.is_briefing:
            had = [given for given in had if not (given.is_lasting or self.is_compacted or self.kind == "opening")]
        return [given.item for given in had if given.item.kind != "notes" or given.turn >= oldest_turn]

    @contextmanager
    def catch_fault(self, part: str) -> Iterator[None]:
        """A fault in one part must not cost the conversation the others."""
        try:
            yield
        except Exception as error:
            self.faults.append(Fault.of(part, error))

    def is_answered(self) -> bool:
        """Whether the state shows that there is nothing left to do, as when a hook is installed twice."""
        state = self.state
        if self.kind == "compaction":
            # If the state could not be read, the conversation may well have had a briefing.
            return not (state.has_opened or self.faults) or (bool(self.id) and self.id == state.compaction_id)
        if self.kind in ("opening", "turn") and state.has_opened:
            return (bool(self.id) and self.id == state.turn_id) or (self.kind == "opening" and not self.is_first)
        return self.task is not None and self.project.shown(self.task) in state.tasks


def _shortened(prompt: str) -> str:
    """Reading all of a pasted log would take the whole deadline, and the request is at one of its ends."""
    if len(prompt) <= 2 * _PROMPT_END_CHARS:
        return prompt
    return f"{prompt[:_PROMPT_END_CHARS]}\n{prompt[-_PROMPT_END_CHARS:]}"
