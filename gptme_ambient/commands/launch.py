"""`chat`, which starts gptme."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import sysconfig

import click

from ..errors import AmbientError
from ..project.project import AUTO_MEMORY_SWITCH, MASTER_SWITCH
from .results import Result
from .verb import Call, verb


def gptme_command() -> str:
    """Find gptme. The one in this environment comes first, since another may lack the plugin."""
    found = shutil.which("gptme", path=sysconfig.get_path("scripts")) or shutil.which("gptme")
    if not found:
        raise AmbientError("cannot find the gptme command")
    return found


@verb(is_launcher=True)
@click.option("--enable-auto-memory", is_flag=True, help="Give the agent the memory tool.")
@click.option("--disable-auto-memory", is_flag=True, help="Keep the memory tool from the agent.")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def chat(call: Call, enable_auto_memory: bool, disable_auto_memory: bool, arguments: tuple[str, ...]) -> Result:
    """Start gptme with ambient memory on.

    The arguments are passed on to gptme.
    """
    environment = {**call.environment.variables, MASTER_SWITCH: "true"}
    if enable_auto_memory and disable_auto_memory:
        raise AmbientError("give --enable-auto-memory or --disable-auto-memory, not both")
    if enable_auto_memory or disable_auto_memory:
        environment[AUTO_MEMORY_SWITCH] = str(enable_auto_memory).lower()
    command = [gptme_command(), *arguments]
    if sys.platform != "win32":  # where exec would hand the console back at once
        os.execve(command[0], command, environment)
    return Result("", exit_code=subprocess.call(command, env=environment))
