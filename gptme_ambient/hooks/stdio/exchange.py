"""From a host's payload to a session, and from its deliveries to the host's JSON."""

from __future__ import annotations

import json
import os
from importlib import import_module
from typing import NamedTuple

from ...project import Project, find_workspace, open_project
from ...session import CommandFailed, Conversation, Event, Session
from ...settings import Environment
from ...sources.conversations.locations import transcript_folder
from ...sources.conversations.records import record_of
from .adapter import Adapter, Payload

_HOSTS = ("claude", "codex", "gemini")
# The session stops waiting this much before the deadline, to store and hand over what it has.
_KEPT_BACK_SHARE, _MOST_KEPT_BACK = 0.2, 1.0


class Request(NamedTuple):
    project: Project
    conversation: Conversation
    events: list[Event]
    event_name: str


def understand(host: str, data: bytes, environment: Environment) -> Request | None:
    """None if there is nothing to do."""
    payload = Payload(record_of(data), environment)
    id = payload.text("session_id")
    if host not in _HOSTS or not id or payload.text("agent_id"):
        return None
    adapter: Adapter = import_module(f"{__package__}.{host}")
    if not (events := adapter.events(payload)):
        return None
    folder = adapter.launch_folder(payload)
    project = open_project(find_workspace(folder, environment), environment)
    if not project.enabled.value:
        return None
    conversation = Conversation(
        host,
        id,
        _as_indexed(payload.transcript, os.path.abspath(transcript_folder(host, project.environment))),
        loaded=() if isinstance(events[0], CommandFailed) else adapter.loaded(project, folder),
        max_bytes=adapter.MAX_BYTES,
    )
    return Request(project, conversation, events, payload.event_name)


def reply(request: Request, began: float) -> bytes:
    settings = request.project.settings
    deadline = settings.deadline - min(settings.deadline * _KEPT_BACK_SHARE, _MOST_KEPT_BACK)
    project = request.project._replace(settings=settings._replace(deadline=deadline))
    deliveries = [Session(project, request.conversation, began).handle(event) for event in request.events]
    answer: dict[str, object] = {}
    if context := "\n\n".join(delivery.text for delivery in deliveries if delivery.text):
        answer["hookSpecificOutput"] = {"hookEventName": request.event_name, "additionalContext": context}
    if lines := [line for delivery in deliveries for line in (delivery.summary, delivery.notice) if line]:
        from ...text.quoting import printable

        answer["systemMessage"] = printable("\n".join(lines))
    return json.dumps(answer, ensure_ascii=False).encode(errors="replace") + b"\n" if answer else b""


def _as_indexed(transcript: str, root: str) -> str:
    """A host may resolve the links on the way to its folder, which the sources do not."""
    if not transcript or transcript.startswith(root + os.sep):
        return transcript and os.path.normpath(transcript)
    real, real_root = os.path.realpath(transcript), os.path.realpath(root)
    return root + real[len(real_root) :] if real.startswith(real_root + os.sep) else transcript
