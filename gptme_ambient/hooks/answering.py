"""From a host's payload to a session, and from its deliveries to the host's JSON."""

from __future__ import annotations

import json
from typing import NamedTuple

from ..errors import Fault
from ..hosts.base import HookHost
from ..hosts.jsonl import Json
from ..hosts.payload import Payload
from ..hosts.registry import host_named
from ..project import Project, find_workspace, open_project
from ..session import Compacted, Conversation, Delivery, Event, Prompted, Session
from ..settings import Environment
from ..text.quoting import printable


class HookCall(NamedTuple):
    project: Project
    conversation: Conversation
    event_name: str
    events: list[Event]
    fault: Fault | None = None
    """Why the payload could not be understood."""


def understand(host_name: str, fields: Json, environment: Environment) -> HookCall | None:
    """None if there is nothing to do."""
    host, payload = host_named(host_name), Payload(fields, environment)
    id = payload.text("session_id")
    if not isinstance(host, HookHost) or not id or payload.text("agent_id"):
        return None
    events: list[Event] = []
    fault = None
    try:
        if not (events := host.events(payload)):
            return None
    except Exception as error:
        fault = Fault.of("hook", error)
    folder = host.launch_folder(payload)
    project = open_project(find_workspace(folder, environment), environment)
    if not project.enabled.value:
        return None
    is_briefed = any(isinstance(event, Prompted | Compacted) for event in events)
    loaded = host.loaded_indexes(project, folder) if is_briefed else ()
    conversation = Conversation(host.name, id, payload.transcript, loaded=loaded, max_bytes=host.max_bytes)
    return HookCall(project, conversation, payload.event_name, events, fault)


def answer(call: HookCall, began: float) -> str:
    """The JSON for the host, or nothing. It never approves or blocks anything."""
    deliveries: list[Delivery] = [Session(call.project, call.conversation, began).handle(e) for e in call.events]
    if call.fault:
        deliveries.append(Session(call.project, call.conversation, began).report(call.fault))
    fields: dict[str, object] = {}
    if context := "\n\n".join(delivery.text for delivery in deliveries if delivery.text):
        fields["hookSpecificOutput"] = {"hookEventName": call.event_name, "additionalContext": context}
    if lines := [line for delivery in deliveries for line in (delivery.summary, delivery.notice) if line]:
        fields["systemMessage"] = printable("\n".join(lines))
    return json.dumps(fields, ensure_ascii=False) + "\n" if fields else ""
