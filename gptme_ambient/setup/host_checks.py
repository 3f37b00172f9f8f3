"""Whether each host still works with us. The host's own commands are run, as the host would run them."""

from __future__ import annotations

import json
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..errors import AmbientError
from ..history.condensing import condense
from ..history.store import RecordStore
from ..history.stores import record_stores
from ..hosts.base import CHECK_EVENT, HookHost
from ..hosts.jsonl import parse_line, string
from ..hosts.registry import hook_hosts
from ..project import Project
from ..project.project import MASTER_SWITCH
from ..store.background import Deadline, Job
from ..text.quoting import one_line
from .host_entries import SERVER
from .hosts import Installation, installations
from .launcher import without_silencing

RUN_SECONDS = 30.0

_WITHOUT_TOOL_HOOKS = ", so no command is held and no memory is given after a read or an edit"
# A subagent's transcript names no folder, and a conversation can be closed before its first prompt. So only a run of
# such transcripts shows that a format has changed.
_NEWEST_WITHOUT_FOLDER, _NEWEST_WITHOUT_STEPS, _FEWEST_WITHOUT_STEPS = 20, 5, 3


class HostCheck(NamedTuple):
    """Each list holds sentences that say what is wrong and what to do."""

    hook_problems: Sequence[str] = ()
    server_problems: Sequence[str] = ()
    other_problems: Sequence[str] = ()

    @property
    def problems(self) -> list[str]:
        return [*self.hook_problems, *self.server_problems, *self.other_problems]


def check_hosts(project: Project) -> dict[str, HostCheck]:
    """Check all the hosts that take hooks, side by side."""
    jobs = {name: Job(check_host, project, host) for name, host in hook_hosts().items()}
    return {name: job.result(Deadline()) for name, job in jobs.items()}


def check_host(project: Project, host: HookHost) -> HostCheck:
    """It costs nothing for a host without our entries. Otherwise it takes as long as a server's start."""
    try:
        installed = installations(project, host.name)
    except AmbientError as error:
        return HostCheck([f"{host.title}'s settings cannot be checked: {error}"])
    hooks, servers, others = [], [], []
    for one in installed:
        remedy = f"run `gptme-ambient install {host.name}{' --project' if one.in_project else ''}`"
        if hook_fault := _fault_of(project, one, host.prompt_event):
            hooks.append(f"{host.title} is not briefed, because its hook does not run: {hook_fault}; {remedy}")
        if server_fault := _fault_of(project, one, SERVER):
            servers.append(f"The MCP server is down in {host.title}: {server_fault}; {remedy}")
        if not (one.is_current or hook_fault or server_fault):
            lack = "" if host.before_event in one.commands else _WITHOUT_TOOL_HOOKS
            others.append(f"Our entries in {host.title}'s settings are out of date{lack}; {remedy}")
    if installed and (reason := host.why_server_is_off(project)):
        servers.append(f"The MCP server is down in {host.title}: {reason}")
    return HostCheck(hooks, servers, others)


def transcript_problems(project: Project) -> Iterator[str]:
    """Name each host that has transcripts of which the latest cannot be read, as after a change of its format."""
    for store in record_stores(project):
        if not _can_read(store):
            yield (
                f"{store.host.title} has transcripts in {store.host.home(project.environment)}, but none of the latest "
                "can be read, so nothing is recalled from them; if its format has changed, upgrade gptme-ambient"
            )


def _can_read(store: RecordStore) -> bool:
    newest = sorted(store.transcripts.values(), key=lambda listed: listed.transcript.modified, reverse=True)
    if not any(listed.start.folder for listed in newest[:_NEWEST_WITHOUT_FOLDER]):
        return not (newest or store.skipped)
    ours = [listed.transcript for listed in newest if listed.is_ours][:_NEWEST_WITHOUT_STEPS]
    return len(ours) < _FEWEST_WITHOUT_STEPS or any(store.host.opening(one.path, condense).steps for one in ours)


def _fault_of(project: Project, installation: Installation, part: str) -> str:
    """Say why a command does not work, or nothing. A hook answers the check, and a server stops when its input ends."""
    if not (command := without_silencing(installation.commands.get(part, ""))):
        return "the install is half finished"
    if installation.in_project and not installation.is_current:
        # It may have come with a clone, so it is only looked for.
        program = shlex.split(command)[0]
        return "" if shutil.which(program) else f"{one_line(program, 300)} does not exist"
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", f"exec {command}"],
            input=b"" if part == SERVER else json.dumps({"hook_event_name": CHECK_EVENT}).encode(),
            capture_output=True,
            cwd="/",
            env={**project.environment.variables, MASTER_SWITCH: "false"},
            timeout=RUN_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"it gave no answer in {RUN_SECONDS:g} seconds"
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return one_line(last_line, 300) or f"it ended with status {done.returncode}"
    return string(parse_line(done.stdout).get("error"))
