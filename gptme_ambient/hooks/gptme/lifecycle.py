"""The hooks that brief a conversation."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import suppress
from contextvars import ContextVar
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gptme.config import Config
from gptme.hooks import HookType, register_hook
from gptme.logmanager import LogManager
from gptme.message import Message

from ...errors import AmbientError
from ...sources.conversations.gptme import is_nudge
from . import host, tool

if TYPE_CHECKING:
    from ...briefing.head_start import HeadStart
    from ...session import Delivery

# gptme lifts the newest message with a given resume key into the leading system block.
BRIEFING_KEY, GUIDANCE_KEY = "ambient_briefing", "ambient_guidance"

_head_starts: list[HeadStart] = []
# A thread subagent's log names a scratch folder as its workspace; only SESSION_START has the real one.
_subagent_workspace: ContextVar[Path | None] = ContextVar("ambient_subagent_workspace", default=None)

Messages = Generator[Message, None, None]


def register() -> None:
    register_hook("ambient.session_start", HookType.SESSION_START, _session_start)
    # SESSION_START comes before the prompt is known, and the TUI never fires it.
    register_hook("ambient.turn", HookType.TURN_PRE, _before_turn)
    # A compaction in mid-turn takes the briefing out, and TURN_PRE does not fire again.
    register_hook("ambient.step", HookType.STEP_PRE, _before_step)


def get_head_start(config: Config) -> None:
    with suppress(AmbientError, OSError):  # the first turn meets the same fault, and reports it
        project = host.project_at(config.chat.workspace) if config.chat and not host.is_subagent() else None
        if project and project.enabled.value:
            from ...briefing.head_start import HeadStart

            _head_starts[:] = [HeadStart(project)]


def _session_start(logdir: Path, workspace: Path | None, initial_msgs: list[Message], **_: Any) -> Messages:
    _subagent_workspace.set(workspace if host.is_subagent() else None)
    yield from ()


def _before_turn(manager: LogManager, **_: Any) -> Messages:
    with host.sparing_the_session():
        yield from _brief(manager, is_new_turn=True)


def _before_step(manager: LogManager, **_: Any) -> Messages:
    with host.sparing_the_session(), suppress(AmbientError):  # which the turn has reported
        yield from _brief(manager, is_new_turn=False)


def _brief(manager: LogManager, *, is_new_turn: bool) -> Iterator[Message]:
    messages = manager.log.messages
    spoken = [message for message in messages if message.role != "system"]
    # Any system message after a nudge resets gptme's count of them, and a headless run never ends.
    if spoken and spoken[-1].role == "user" and is_nudge(spoken[-1].content):
        return
    is_subagent = host.is_subagent()
    project = host.project_at((is_subagent and _subagent_workspace.get()) or manager.workspace)
    if not project.enabled.value or (is_subagent and not project.settings.subagents):
        return
    from ...session import Compacted, Conversation, Prompted, Session

    keys = {(message.metadata or {}).get("resume_key") for message in messages}
    if GUIDANCE_KEY not in keys and tool.is_loaded():
        yield _leading(tool.introduce(manager), GUIDANCE_KEY)
    asked = [message for message in spoken if message.role == "user" and not is_nudge(message.content)]
    prompt, turn_id = (asked[-1].content, asked[-1].timestamp.isoformat()) if asked else ("", "")
    given = "\n\n".join(message.content for message in takewhile(lambda m: m.role == "system", messages))
    folder = manager.logdir
    conversation = Conversation(
        "gptme",
        folder.name,
        str(folder / "conversation.jsonl"),
        folder / "ambient.json",
        given,
        is_recorded=not is_subagent,
    )
    if BRIEFING_KEY not in keys:
        yield from _deliver(Session(project, conversation).handle(Compacted()))
    if is_new_turn:
        head_start = _head_starts.pop() if _head_starts else None
        # Notes may have changed between the launch and a prompt that was typed after it.
        is_current = head_start and asked and asked[-1].timestamp.timestamp() <= head_start.builder.began
        if head_start and not (is_current and head_start.workspace == project.workspace):
            head_start = None
        yield from _deliver(Session(project, conversation).handle(Prompted(prompt, turn_id, head_start=head_start)))


def _deliver(delivery: Delivery) -> Iterator[Message]:
    for fault in delivery.faults:
        host.warn(str(fault))
    if delivery.briefing:
        yield _leading(delivery.briefing, BRIEFING_KEY)
    if delivery.addition:
        yield Message("system", delivery.addition, hide=True)
    if delivery.summary and host.is_interactive():
        yield Message("system", delivery.summary, ui_only=True)


def _leading(text: str, key: str) -> Message:
    return Message("system", text, hide=True, pinned=True, metadata={"resume_key": key})
