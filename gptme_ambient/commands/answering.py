"""Answering a host's hook, in a process of its own or in the MCP server."""

import json
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from .. import __version__
from ..errors import AmbientError, Fault, describe
from ..hosts.base import CHECK_EVENT, HookHost
from ..hosts.jsonl import Json
from ..hosts.payload import Payload
from ..hosts.registry import host_named
from ..project import Project, find_workspace, open_project
from ..project.settings import Environment, Settings
from ..project.settings.schema import READERS
from ..session import CommandProposed, Compacted, Conversation, Delivery, Event, Prompted, Session
from ..store.background import Deadline, Job
from ..text.quoting import printable

# MEMORY.md must arrive even on a machine so busy that starting up took the whole deadline. So the project is given
# this long to open, and a briefing this much longer to be handed over. All other work still stops at the deadline.
_OPENING_SECONDS, _GRACE_SECONDS = 2.0, 6.0


class HookCall(NamedTuple):
    host: HookHost
    project: Project
    conversation: Conversation
    event_name: str
    events: list[Event]
    fault: Fault | None = None
    """Why the payload, or the host's files, could not be understood."""


def respond(host_name: str, read_payload: Callable[[], Json], began: float) -> str:
    """The JSON for the host, or nothing if that is not ready in time. The work is done on threads."""
    environment, seconds = Environment.current(), Settings().deadline
    with suppress(ValueError):  # Until the project's files are read, only the variable can set it.
        seconds = float(str(READERS["deadline"](environment.get("GPTME_AMBIENT_DEADLINE"))))
    understood_by = Deadline(began + max(seconds, Settings().deadline))
    with suppress(AmbientError):
        fields = Job(read_payload).result(understood_by)
        if fields.get("hook_event_name") == CHECK_EVENT:
            return _self_check()
        if call := Job(understand, host_name, fields, environment).result(understood_by.at_least(_OPENING_SECONDS)):
            grace = _GRACE_SECONDS if _may_brief(call.events) else 0.0
            return Job(answer, call, began).result(Deadline(began + call.project.settings.deadline + grace))
    return ""


def understand(host_name: str, fields: Json, environment: Environment) -> HookCall | None:
    """None if there is nothing to do."""
    host, payload = host_named(host_name), Payload(fields, environment)
    id = payload.text("session_id")
    if not isinstance(host, HookHost) or not id:
        return None
    events: list[Event] = []
    subagent, fault = "", None
    try:
        events = host.events(payload)
        if events and (subagent := host.subagent_of(payload)):  # It is given nothing, but a rule holds its commands.
            events = [event for event in events if isinstance(event, CommandProposed)]
        if not events:
            return None
    except Exception as error:
        fault = Fault.of("hook", error)
    folder = host.launch_folder(payload)
    project = open_project(find_workspace(folder, environment), environment)
    if not project.enabled.value:
        return None
    conversation = Conversation(host.name, id, host.transcript_of(payload), max_bytes=host.max_bytes)
    conversation = conversation._replace(is_unattended=host.is_headless(environment))
    if subagent:
        conversation = conversation._replace(id=f"{id}/{subagent}", is_recorded=False)
    if _may_brief(events):
        try:
            conversation = conversation._replace(loaded=host.loaded_indexes(project, folder))
        except Exception as error:
            fault = Fault.of("hook", error)
    return HookCall(host, project, conversation, payload.event_name, events, fault)


def answer(call: HookCall, began: float) -> str:
    """The JSON for the host, or nothing. It may refuse a command, and never approves one."""
    deliveries: list[Delivery] = [Session(call.project, call.conversation, began).handle(e) for e in call.events]
    if call.fault:
        deliveries.append(Session(call.project, call.conversation, began).report(call.fault))
    fields: dict[str, object] = {}
    if reason := "\n\n".join(delivery.refusal for delivery in deliveries if delivery.refusal):
        fields |= call.host.refusal(reason)
    elif context := "\n\n".join(delivery.text for delivery in deliveries if delivery.text):
        fields["hookSpecificOutput"] = {"hookEventName": call.event_name, "additionalContext": context}
    if lines := [line for delivery in deliveries for line in (delivery.summary, delivery.notice) if line]:
        fields["systemMessage"] = printable("\n".join(lines))
    return json.dumps(fields, ensure_ascii=False).encode(errors="replace").decode() + "\n" if fields else ""


def _may_brief(events: list[Event]) -> bool:
    return any(isinstance(event, Prompted | Compacted) for event in events)


def _self_check() -> str:
    """A hook that lacks a package is silent like any other, so `status` has it load what a briefing needs."""
    try:
        for name in ("tantivy", "filelock", "gptme_ambient.session.briefing"):
            import_module(name)
    except Exception as error:
        return json.dumps({"error": describe(error)})
    return json.dumps({"version": __version__})
