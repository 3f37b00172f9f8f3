"""`mcp` and `acp`, the verbs that speak a protocol on standard input and output."""

from __future__ import annotations

import os
import sys
from datetime import date

import click

from ..errors import AmbientError
from ..hosts.registry import hook_hosts
from ..project import Project, find_workspace, open_project
from ..project.settings import Environment
from .results import Result
from .verb import Call, verb

_MCP_PACKAGE, _MCP_VERSIONS = "mcp", ">=1.28,<2"
# With a later one gptme starts, and then fails on every prompt.
_ACP_PACKAGE, _ACP_VERSIONS = "agent-client-protocol", ">=0.11,<1"
# `python -m` would import from the working folder, which may be a cloned repository. `-c` names that folder "".
_RUN_ACP = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "import runpy; runpy.run_module('gptme_ambient.hooks.gptme.acp', run_name='__main__')"
)


@verb(in_chat=False)
@click.option("--host", type=click.Choice(list(hook_hosts())), help="The client that starts it.")
def mcp(call: Call, host: str | None) -> Result:
    """Serve the agent's memory tool over MCP, on standard input and output."""
    _require(_MCP_PACKAGE, _MCP_VERSIONS, "the MCP server", f"'{_MCP_PACKAGE}{_MCP_VERSIONS}'")
    from .mcp_server import serve

    set_day = call.environment.today if call.environment.today != date.today() else None

    def find_project() -> Project:
        environment = Environment.current(set_day)
        return open_project(call.workspace or find_workspace(os.getcwd(), environment), environment)

    serve(find_project, host)
    return Result("")


@verb(is_launcher=True)
def acp(call: Call) -> Result:
    """Start gptme's ACP server for an editor, with ambient memory working."""
    _require(_ACP_PACKAGE, _ACP_VERSIONS, "gptme's ACP server", "'gptme-ambient[acp]'")
    command, environment = [sys.executable, "-c", _RUN_ACP], call.environment.variables
    if sys.platform != "win32":  # where exec would leave the editor with a process that has ended
        os.execve(command[0], command, environment)
    import subprocess

    return Result("", exit_code=subprocess.call(command, env=environment))


def _require(package: str, versions: str, user: str, to_install: str) -> None:
    from importlib.metadata import PackageNotFoundError, version

    from packaging.specifiers import SpecifierSet

    try:
        found = version(package)
    except PackageNotFoundError:
        found = ""
    if not found or not SpecifierSet(versions).contains(found, prereleases=True):
        raise AmbientError(
            f"{user} needs {package}{versions}, and {found or 'none'} is installed; install {to_install}"
        )
