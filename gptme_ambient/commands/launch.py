"""`chat` and `demo`, the verbs that start gptme."""

from __future__ import annotations

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from ..errors import AmbientError
from ..settings.project import AUTO_MEMORY_SWITCH, MASTER_SWITCH
from ..sources.conversations.gptme import read_messages
from .call import Call, Result

DEMO_PROMPT = "The nightly backup job fails with 'database is locked' again. Find out why and fix it."

_EXAMPLE = Path(__file__).parents[1] / "example"
_DEMO_SECONDS = 180


def _gptme() -> str:
    """The one in this environment comes first, since another may lack the plugin."""
    found = shutil.which("gptme", path=sysconfig.get_path("scripts")) or shutil.which("gptme")
    if not found:
        raise AmbientError("cannot find the gptme command")
    return found


def run_chat(call: Call) -> Result:
    options, environment = call.options, {**os.environ, MASTER_SWITCH: "true"}
    if options.enable_auto_memory and options.disable_auto_memory:
        raise AmbientError("give --enable-auto-memory or --disable-auto-memory, not both")
    if options.enable_auto_memory or options.disable_auto_memory:
        environment[AUTO_MEMORY_SWITCH] = str(options.enable_auto_memory).lower()
    command = [_gptme(), *options.arguments]
    if sys.platform != "win32":  # where exec would hand the console back at once
        os.execve(command[0], command, environment)
    return Result("", exit_code=subprocess.call(command, env=environment))


def run_demo(call: Call) -> Result:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        home = Path(temporary).resolve()
        workspace = shutil.copytree(_EXAMPLE, home / "example")
        command = [_gptme(), "-n", "-m", "mock/echo", "-t", "read-only", "--name", "demo", DEMO_PROMPT]
        try:
            done = subprocess.run(
                command,
                cwd=workspace,
                env=_demo_environment(home),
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


def _demo_environment(home: Path) -> dict[str, str]:
    """None of the user's settings, keys or folders."""
    private = ("GPTME_", "XDG_", "AMBIENT_", "AUTO_MEMORY", "ANTE_", "CLAUDE_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(private) and not k.endswith("_API_KEY")}
    return kept | {
        **dict.fromkeys(("HOME", "USERPROFILE"), str(home)),
        "PYTHONUSERBASE": site.getuserbase(),
        "GPTME_LOGS_HOME": str(home / "logs"),
        "GPTME_TIKTOKEN_TIMEOUT": "0",
        "GPTME_NO_LOCAL_DISCOVERY": "1",
        "GPTME_AMBIENT_DEADLINE": "60",
        "HOOK_ALLOWLIST": "markdown_validation",
    }
