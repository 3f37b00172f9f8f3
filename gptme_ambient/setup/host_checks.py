"""Whether what `install` wrote still works. The host's own commands are run, as the host would run them."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, describe
from ..hosts.base import CHECK_EVENT, HookHost, Launch
from ..hosts.jsonl import Json, fields, parse_line, string
from ..hosts.registry import hook_hosts
from ..project import Project
from ..project.project import MASTER_SWITCH
from ..store.background import Deadline, DeadlineError, Job
from ..text.quoting import one_line
from .host_entries import Found
from .host_files import read_file, refusing
from .hosts import Installed, entries_of, install, known_host, passed_variables, scopes_of
from .launcher import hook_command, program, without_silencing

RUN_SECONDS = 30.0

_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "status", "version": "1"}}


class HostCheck(NamedTuple):
    """Each list holds sentences that say what is wrong and what to do."""

    hook_problems: Sequence[str] = ()
    """A hook command that does not run, or an install that is half finished."""
    server_problems: Sequence[str] = ()
    """The MCP server is down or switched off."""
    upgrades: Sequence[str] = ()
    """The entries work, and installing again adds more."""
    scopes_to_mend: Sequence[bool] = ()
    """The values of `in_project` with which `install` would mend a problem."""

    @property
    def problems(self) -> list[str]:
        return [*self.hook_problems, *self.server_problems, *self.upgrades]


def check_host(project: Project, name: str) -> HostCheck:
    """It finds nothing, at no cost, for a host without our entries. Otherwise it takes as long as a server's start."""
    host, hooks, servers, upgrades, scopes = known_host(name), [], [], [], []
    for in_project in scopes_of(project, name):
        remedy = f"run `gptme-ambient install {name}{' --project' if in_project else ''}`"
        try:
            hook_fault, server_fault, is_old = _check_scope(project, host, in_project)
        except AmbientError as error:
            hooks.append(f"{host.title}'s settings cannot be checked: {error}")
            continue
        if hook_fault:
            hooks.append(f"{host.title} {hook_fault}; {remedy}")
        if server_fault:
            servers.append(f"{_server_is_down(project, host)}: {server_fault}; {remedy}")
        if is_old and not (hook_fault or server_fault):
            upgrades.append(
                f"{host.title} has an earlier release's hooks. They work, but installing again adds more: {remedy}"
            )
        if hook_fault or server_fault:
            scopes.append(in_project)
    if scopes_of(project, name) and (reason := host.why_server_is_off(project)):
        servers.append(f"{_server_is_down(project, host)}: {reason}")
    return HostCheck(hooks, servers, upgrades, scopes)


def check_hosts(project: Project) -> dict[str, HostCheck]:
    """By name, all the hosts that take hooks. They are tried side by side."""
    jobs = {name: Job(check_host, project, name) for name in hook_hosts()}
    return {name: job.result(Deadline()) for name, job in jobs.items()}


def mend_host(project: Project, name: str) -> Installed:
    """Install again wherever the entries do not work, or for the user if the host has none of our entries."""
    scopes = check_host(project, name).scopes_to_mend if scopes_of(project, name) else [False]
    done = [install(project, name, in_project=in_project) for in_project in scopes]
    to_do = dict.fromkeys(step for one in done for step in one.to_do)
    return Installed(tuple(path for one in done for path in one.changed), tuple(to_do))


def _server_is_down(project: Project, host: HookHost) -> str:
    is_served = False
    for in_project in scopes_of(project, host.name):
        with suppress(AmbientError):
            is_served |= any("server" in one for one in _found(project, host, in_project)[1].hooks.values())
    lost = "no memory tool and is told nothing after a command" if is_served else "no memory tool"
    return f"The MCP server is down in {host.title}, so the agent has {lost}"


def _found(project: Project, host: HookHost, in_project: bool) -> tuple[dict[Path, str], Found]:
    """The text of each of the host's files, and our entries in them."""
    texts, found = {}, Found()
    for path, entries in entries_of(project, host.name, in_project).items():
        texts[path] = read_file(path) or ""
        with refusing(path):
            more = entries.found(texts[path])
        found = Found({**found.hooks, **more.hooks}, found.server or more.server)
    return texts, found


def _check_scope(project: Project, host: HookHost, in_project: bool) -> tuple[str, str, bool]:
    """What is wrong with the hooks, what with the server, and whether the entries are an earlier release's."""
    texts, found = _found(project, host, in_project)
    commands = list(dict.fromkeys(filter(None, (string(one.get("command")) for one in found.hooks.values()))))
    server, variables = _words_of(found.server), {**project.environment.variables, MASTER_SWITCH: "false"}
    trial = Job(_try_server, server, variables | _variables_of(found.server, in_project), in_project, host.name)
    faults = (_try_hook(command, variables, in_project, host.name) for command in commands)
    if fault := next(filter(None, faults), ""):
        fault = f"is not briefed, because its hook command does not run: {fault}"
    elif host.prompt_event not in found.hooks:
        fault = f"is not briefed, because the install is half finished: the {host.prompt_event} hook is missing"
    server_fault = trial.result(Deadline()) if server else "the install is half finished, and lacks the server"
    if fault or server_fault:
        return fault, server_fault, False
    launch = Launch("".join(commands[:1]), server[: server.index("mcp") if "mcp" in server else 1], passed_variables())
    for path, entries in entries_of(project, host.name, in_project, launch).items():
        with refusing(path):
            if entries.added(texts[path]) != texts[path]:
                return "", "", True
    return "", "", False


def _words_of(server: Json | None) -> list[str]:
    arguments = fields(server).get("args")
    words = [string(fields(server).get("command")), *map(string, arguments if isinstance(arguments, list) else ())]
    return words if words[0] else []


def _variables_of(server: Json | None, in_project: bool) -> dict[str, str]:
    return {} if in_project else {name: string(value) for name, value in fields(fields(server).get("env")).items()}


def _try_hook(command: str, variables: Mapping[str, str], in_project: bool, host: str) -> str:
    """Why it does not work, or nothing. Release 0.2.0 answers the check with silence."""
    words = shlex.split(without_silencing(command))
    if in_project and without_silencing(command) != without_silencing(hook_command(host)):
        return _missing(words[0], variables)
    request = json.dumps({"hook_event_name": CHECK_EVENT})
    output, fault = _run(["/bin/sh", "-c", without_silencing(command)], request, variables)
    return (fault and (_missing(words[0], variables) or fault)) or string(parse_line(output).get("error"))


def _try_server(words: list[str], variables: Mapping[str, str], in_project: bool, host: str) -> str:
    if not words:
        return ""
    if (missing := _missing(words[0], variables)) or (in_project and words != [*program(), "mcp", "--host", host]):
        return missing
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO})
    output, fault = _run(words, f"{request}\n", variables, is_server=True)
    return "" if "result" in parse_line(output) else fault or "it gave no answer"


def _missing(name: str, variables: Mapping[str, str]) -> str:
    """A project's files may come with a clone, so a command there that is not this package's own is only looked for."""
    return "" if shutil.which(name, path=variables.get("PATH")) else f"{one_line(name, 300)} does not exist"


def _run(words: list[str], given: str, variables: Mapping[str, str], *, is_server: bool = False) -> tuple[str, str]:
    """The first line that it prints, and why it failed if it did. It runs outside any project."""
    import subprocess
    from tempfile import TemporaryFile

    def converse(process: subprocess.Popen[bytes]) -> bytes:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(given.encode())
            process.stdin.flush()
            if is_server and (answer := process.stdout.readline()):  # A server stops at the end of its input.
                return answer
        answer = process.stdout.readline()
        process.wait()
        return answer

    pipe = subprocess.PIPE
    try:
        with (
            TemporaryFile() as errors,
            subprocess.Popen(
                words, stdin=pipe, stdout=pipe, stderr=errors, env=variables, cwd="/", start_new_session=True
            ) as process,
        ):
            try:
                output = Job(converse, process).result(Deadline(time.monotonic() + RUN_SECONDS))
            finally:
                if (status := process.poll()) is None:
                    os.killpg(process.pid, signal.SIGKILL)
            errors.seek(0)
            last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
    except DeadlineError:
        return "", f"it gave no answer in {RUN_SECONDS:g} seconds"
    except (AmbientError, OSError, ValueError) as error:
        return "", describe(error)
    fault = one_line(last_line, 300) or f"it ended with status {status}"
    return output.decode(errors="replace"), fault if status else ""
