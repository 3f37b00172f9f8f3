"""gptme's hooks as a session's events, and its deliveries as gptme's messages."""

from __future__ import annotations

import time
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gptme.hooks import HookType, register_hook
from gptme.hooks.confirm import ConfirmationResult
from gptme.logmanager import LogManager
from gptme.message import Message

from ...errors import AmbientError
from ...hosts.events import HELD
from ...hosts.gptme.log import LOG_NAME, whole_log
from ...project import Project
from ...session import (
    CommandProposed,
    Compacted,
    Conversation,
    Delivery,
    Ended,
    Event,
    MemoryChanged,
    Opened,
    Prompted,
    Session,
)
from ...store.background import Deadline, Job
from . import host, marks, request
from .internals import Part, working_parts

if TYPE_CHECKING:
    from gptme.config import Config
    from gptme.hooks.types import ToolExecutePostData
    from gptme.tools.base import ToolUse

NO_WORKSPACE_FILE = "ambient-no-workspace"

# This comes after gptme's guardrails, which refuse for good, and before every hook that asks or approves.
_HOLD_PRIORITY = 120

Messages = Generator[Message, None, None]

# A thread subagent's log names a scratch folder as its workspace; only SESSION_START has the real one.
_subagent_workspace: ContextVar[Path | None] = ContextVar("ambient_subagent_workspace", default=None)
_turns_log: ContextVar[LogManager | None] = ContextVar("ambient_turns_log", default=None)
# The log of a turn in which no STEP_PRE has shown a step. The other hooks are not told of it.
_unwatched_log: ContextVar[LogManager | None] = ContextVar("ambient_unwatched_log", default=None)


class Adapter:
    """There is one for the process. All that belongs to a conversation is in its log and its folder."""

    def __init__(self) -> None:
        self._skips_workspace = host.skips_workspace()

    def start(self, config: Config) -> None:
        """As gptme loads its plugins, which is the first that a plugin hears of a conversation."""
        chat = config.chat
        if not chat or not chat._logdir or self._skips_workspace or host.is_subagent():
            return
        with suppress(AmbientError, OSError):  # the first turn meets the same fault, and reports it
            project = host.project_at(chat.workspace)
            if project.enabled.value:
                Session(project, _conversation(chat._logdir)).handle(Opened())
                Job(_warm_up, project)

    def register(self) -> None:
        request.install()
        register_hook("ambient.session_start", HookType.SESSION_START, self._session_start)
        # SESSION_START comes before the prompt is known, and the TUI never fires it.
        register_hook("ambient.turn", HookType.TURN_PRE, self._before_turn)
        register_hook("ambient.session_end", HookType.SESSION_END, self._session_end)
        register_hook("ambient.hold", HookType.TOOL_CONFIRM, self._before_command, _HOLD_PRIORITY)
        if host.in_editor.get():  # where STEP_PRE is not shown the turn's own steps
            register_hook("ambient.result", HookType.TOOL_EXECUTE_POST, self._after_tool)
        else:
            register_hook("ambient.step", HookType.STEP_PRE, self._before_step)
            register_hook("ambient.request", HookType.GENERATION_PRE, self._before_request)

    def _session_start(self, logdir: Path, workspace: Path | None, initial_msgs: list[Message], **_: Any) -> Messages:
        _subagent_workspace.set(workspace if host.is_subagent() else None)
        yield from ()

    def _session_end(self, manager: LogManager, **_: Any) -> Messages:
        with host.sparing_the_session(), suppress(AmbientError):
            if not host.is_subagent() and (project := self._project(manager)):
                Session(project, _conversation(manager.logdir)).handle(Ended())
        yield from ()

    def _before_turn(self, manager: LogManager, **_: Any) -> Messages:
        _turns_log.set(manager)
        _unwatched_log.set(manager)
        with host.sparing_the_session():
            if host.in_editor.get() and Part.TOOL in working_parts():  # each prompt there gets its tools anew
                from . import tool

                tool.offer(manager.workspace, is_interactive=True)
            yield from self._turn(manager)

    def _before_step(self, manager: LogManager, **_: Any) -> Messages:
        _unwatched_log.set(None)
        yield from self._step(manager, manager.log.messages)

    def _before_request(self, messages: list[Message], *_: Any, **__: Any) -> Messages:
        """The TUI has no STEP_PRE. What is yielded here joins one request, so it is stored as well."""
        if manager := _unwatched_log.get():
            for message in list(self._step(manager, manager.log.messages)):
                manager.append(message)
                if not message.ui_only and not marks.is_briefing(message):  # which leads from the next request on
                    yield message

    def _before_command(
        self, tool_use: ToolUse, preview: str | None = None, workspace: Path | None = None
    ) -> ConfirmationResult | None:
        """None leaves the decision to gptme. An exception would refuse the command, so none may get out."""
        with host.sparing_the_session(), suppress(AmbientError):  # which the turn has reported
            manager = _turns_log.get() or LogManager.get_current_log()  # The server runs tools on other threads.
            if tool_use.tool != "shell" or not preview or not manager or _is_run_by_the_user(manager.log.messages):
                return None
            if project := self._project(manager, also_subagents=True):
                job = Job(_Talk(project, manager, is_outdated=False).tell, CommandProposed(preview))
                delivery = job.result(Deadline(time.monotonic() + project.settings.deadline))
                for fault in delivery.faults:
                    host.warn(str(fault))
                if delivery.refusal:
                    host.show(delivery.summary)
                    return ConfirmationResult.skip(HELD + delivery.refusal)
        return None

    def _after_tool(self, data: ToolExecutePostData) -> Messages:
        if (manager := _unwatched_log.get()) and data.tool_use and data.result_msgs:
            call = Message("assistant", data.tool_use.to_output("markdown"))
            yield from self._step(manager, [call, *data.result_msgs])

    def _turn(self, manager: LogManager) -> Iterator[Message]:
        messages = manager.log.messages
        spoken = [message for message in messages if message.role != "system"]
        asked = next((m for m in reversed(spoken) if m.role == "user" and not marks.is_prodding(m)), None)
        if not asked or _is_prodded(messages) or not (project := self._project(manager)):
            return
        is_first = len(spoken) == 1 and not _was_compacted(manager)
        changes = [change for change in _changes(manager) if not (is_first and isinstance(change, Compacted))]
        # The server keeps a message's time when its text is edited.
        turn_id = f"{asked.timestamp.isoformat()} {zlib.crc32(asked.content.encode(errors='replace')):x}"
        talk = _Talk(project, manager, is_outdated=bool(changes))
        prompted = Prompted(asked.content, turn_id, is_first, None if changes else asked.timestamp.timestamp())
        if is_first:
            opening = talk.tell(prompted)
            deliveries = [opening] if opening.briefing else [opening, *map(talk.tell, changes)]
        else:
            deliveries = [*map(talk.tell, changes), talk.tell(prompted)]
        briefing = next((delivery.briefing for delivery in reversed(deliveries) if delivery.briefing), "")
        if briefing or changes or marks.newest_briefing(messages) < 0:
            yield talk.leading(briefing)
        for delivery in deliveries:
            yield from _trailing(delivery, {marks.RECALLED: True})

    def _step(self, manager: LogManager, latest: Sequence[Message]) -> Messages:
        """A step that used no tool ends at the first check, which reads no settings."""
        with host.sparing_the_session(), suppress(AmbientError):  # which the turn has reported
            changes, events = _changes(manager), marks.tool_events(latest)
            if not (changes or events) or _is_prodded(latest) or not (project := self._project(manager)):
                return
            talk = _Talk(project, manager, is_outdated=bool(changes))
            for delivery in map(talk.tell, changes):
                yield talk.leading(delivery.briefing)
                yield from _trailing(delivery)
            for event in events:
                yield from _trailing(talk.tell(event), {marks.RECALLED: True})

    def _project(self, manager: LogManager, *, also_subagents: bool = False) -> Project | None:
        """None where the conversation gets nothing."""
        is_subagent = host.is_subagent()
        project = host.project_at((is_subagent and _subagent_workspace.get()) or manager.workspace)
        if not project.enabled.value or (is_subagent and not (also_subagents or project.settings.subagents)):
            return None
        # gptme's own prompt stays without the workspace when the conversation is resumed without the flag.
        note = manager.logdir / NO_WORKSPACE_FILE
        if self._skips_workspace and marks.newest_briefing(manager.log.messages) < 0 and not _was_compacted(manager):
            note.touch()
        return None if self._skips_workspace or note.exists() else project


class _Talk:
    """One hook's exchange with the session."""

    def __init__(self, project: Project, manager: LogManager, *, is_outdated: bool) -> None:
        prompt = marks.system_prompt(manager.log.messages)
        self._project, self._withdrawn = project, _withdrawn(prompt, manager.workspace) if is_outdated else []
        given = "\n\n".join(marks.without_withdrawn(message.content, self._withdrawn) for message in prompt)
        self._conversation = _conversation(manager.logdir)._replace(
            given=given,
            is_recorded=not host.is_subagent(),
            is_unattended=not (host.is_interactive() or host.in_editor.get()),
        )

    def tell(self, event: Event) -> Delivery:
        return Session(self._project, self._conversation).handle(event)

    def leading(self, briefing: str) -> Message:
        """Stored even when empty: it displaces an earlier one, and its absence is what tells of a compaction."""
        withdrawn = {marks.WITHDRAWN: self._withdrawn} if self._withdrawn else {}
        return host.message(briefing, {"resume_key": marks.BRIEFING_KEY, **withdrawn}, hide=True, pinned=True)


def _warm_up(project: Project) -> None:
    from ...session.briefing import warm_up  # gptme is still starting, so the first prompt need not wait for this.

    warm_up(project)


def _conversation(folder: Path) -> Conversation:
    return Conversation("gptme", folder.name, str(folder / LOG_NAME))


def _changes(manager: LogManager) -> list[Event]:
    """What has happened to the briefing since it was given."""
    messages = manager.log.messages
    newest = marks.newest_briefing(messages)
    if any(marks.mark(message, marks.CHANGED) for message in messages[newest + 1 :]):
        return [MemoryChanged()]
    return [Compacted()] if newest < 0 else []


def _is_prodded(messages: Sequence[Message]) -> bool:
    """Any system message after a nudge resets gptme's count of them, and a headless run never ends."""
    last = next((message for message in reversed(messages) if message.role != "system"), None)
    return bool(last and marks.is_prodding(last))


def _is_run_by_the_user(messages: Sequence[Message]) -> bool:
    return bool(messages) and messages[-1].role == "user" and messages[-1].content.startswith("/shell")


def _was_compacted(manager: LogManager) -> bool:
    return bool(getattr(manager, "current_view", None)) or Path(whole_log(manager.logdir)).name != LOG_NAME


def _withdrawn(prompt: Sequence[Message], workspace: Path) -> list[str]:
    """gptme reads its own memory folders once, when the conversation begins."""
    if not (then := marks.own_memory_lines(prompt)):
        return []
    from gptme.prompts import prompt_workspace

    now = marks.own_memory_lines(prompt_workspace(workspace, include_context_cmd=False, include_runtime_context=False))
    return sorted(set(then).difference(now))


def _trailing(delivery: Delivery, addition_marks: dict[str, Any] | None = None) -> Iterator[Message]:
    for fault in delivery.faults:
        host.warn(str(fault))
    if delivery.addition:
        yield host.message(delivery.addition, addition_marks, hide=True)
    for line in filter(None, (delivery.notice, delivery.summary if host.is_interactive() else "")):
        host.show_in_tui(line)
        yield host.message(line, ui_only=True)
