"""`install`, `uninstall` and `hook`, the verbs for the hosts other than gptme."""

from __future__ import annotations

import click

from ..errors import AmbientError
from ..hosts.registry import hook_hosts
from ..setup import hosts as setup
from ..setup.hosts import Installed, known_host
from .results import Result
from .verb import Call, verb


class _HostName(click.Choice[str]):
    """Help and completion list the hosts. Any other name gets a better answer than click's."""

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return known_host(value).name


_HOST_NAME = _HostName(list(hook_hosts()))
_host = click.argument("host", type=_HOST_NAME)


@verb(in_chat=False)
@_host
@click.option("--project", "in_project", is_flag=True, help="Use this project's files instead of your own.")
def install(call: Call, host: str, in_project: bool) -> Result:
    """Add the hooks and the MCP server to Claude Code, Codex, Gemini CLI or OpenCode."""
    done = setup.install(call.project, host, in_project=in_project)
    return _result(host, done, "Installed in", f"{known_host(host).title} has the hooks and the MCP server already.")


@verb(in_chat=False)
@click.argument("host", type=_HOST_NAME, required=False)
@click.option("--project", "in_project", is_flag=True, help="Leave your own files as they are.")
def uninstall(call: Call, host: str | None, in_project: bool) -> Result:
    """Take the hooks and the MCP server out of a host's files, yours and this project's.

    With no host, it takes them out of all hosts.
    """
    if host:
        done = setup.uninstall(call.project, host, in_project=in_project)
        unchanged = f"{known_host(host).title} has no hooks of ours, so nothing was removed."
    else:
        done = setup.uninstall_all(call.project, in_project=in_project)
        unchanged = "No hooks of ours were found, so nothing was removed."
    return _result(host, done, "Removed from", unchanged)._replace(exit_code=1 if done.to_do else 0)


@verb(is_launcher=True)
@_host
def hook(call: Call, host: str) -> Result:
    """Answer a host's hook, whose JSON is on standard input.

    `install` makes the host run this. It always exits with status 0.
    """
    # The entry point takes every such call before any verb is loaded.
    raise AmbientError(f"the hook needs a process of its own: gptme-ambient hook {host}")


def _result(host: str | None, done: Installed, lead: str, when_unchanged: str) -> Result:
    lines = [f"{lead} {path}" for path in done.changed] or [when_unchanged]
    if done.to_do:
        lines += ["", "Left to do:", *(f"- {step}" for step in done.to_do)]
    return Result("\n".join(lines), {"host": host, "changed": list(map(str, done.changed)), "to_do": list(done.to_do)})
