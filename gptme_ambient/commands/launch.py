"""`chat` and `demo`, the verbs that start gptme."""

from __future__ import annotations

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Mapping
from pathlib import Path

import click

from ..errors import AmbientError
from ..settings.project import AUTO_MEMORY_SWITCH, MASTER_SWITCH
from ..sources.conversations.gptme import read_messages
from .results import Result
from .verb import Call, verb

DEMO_PROMPT = "The nightly backup job fails with 'database is locked' again. Find out why and fix it."

_EXAMPLE = Path(__file__).parents[1] / "example"
_DEMO_SECONDS = 180


def _gptme() -> str:
    """The one in this environment comes first, since another may lack the plugin."""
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
    command = [_gptme(), *arguments]
    if sys.platform != "win32":  # where exec would hand the console back at once
        os.execve(command[0], command, environment)
    return Result("", exit_code=subprocess.call(command, env=environment))


@verb(in_chat=False)
def demo(call: Call) -> Result:
    """Run gptme offline on an example, and show what its model is given."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        home = Path(temporary).resolve()
        workspace = shutil.copytree(_EXAMPLE, home / "example")
        command = [_gptme(), "-n", "-m", "mock/echo", "-t", "read-only", "--name", "demo", DEMO_PROMPT]
        try:
            done = subprocess.run(
                command,
                cwd=workspace,
                env=_demo_environment(call.environment.variables, home),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_DEMO_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise AmbientError(f"gptme did not finish in {_DEMO_SECONDS} s") from None
        messages = list(read_messages(home / "logs/demo")) if done.returncode == 0 else []
    given = [m["content"] for m in messages if m.get("metadata", {}).get("resume_key", "").startswith("ambient")]
    if not given:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()[-300:]
        raise AmbientError(f"gptme exited with status {done.returncode} and its model got no briefing: {said}")
    text = "\n\n".join(given).replace(str(home), "~")
    lead = f"gptme ran offline in an example workspace, with the prompt:\n\n    {DEMO_PROMPT}\n\n"
    return Result(f"{lead}Ahead of that prompt, its model was given:\n\n{text}", {"prompt": DEMO_PROMPT, "text": text})


def _demo_environment(variables: Mapping[str, str], home: Path) -> dict[str, str]:
    """None of the user's settings, keys or folders."""
    private = ("GPTME_", "XDG_", "AMBIENT_", "AUTO_MEMORY", "ANTE_", "CLAUDE_")
    kept = {k: v for k, v in variables.items() if not k.startswith(private) and not k.endswith("_API_KEY")}
    return kept | {
        **dict.fromkeys(("HOME", "USERPROFILE"), str(home)),
        "PYTHONUSERBASE": site.getuserbase(),
        "GPTME_LOGS_HOME": str(home / "logs"),
        "GPTME_TIKTOKEN_TIMEOUT": "0",
        "GPTME_NO_LOCAL_DISCOVERY": "1",
        "GPTME_AMBIENT_DEADLINE": "60",
        "HOOK_ALLOWLIST": "markdown_validation",
    }
