"""`chat` and `demo`, the verbs that start gptme."""

from __future__ import annotations

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Mapping
from datetime import date, timedelta
from pathlib import Path
from textwrap import indent

import click

from ..errors import AmbientError
from ..hosts.gptme.log import LOG_NAME, read_messages
from ..hosts.registry import all_hosts
from ..project.project import AUTO_MEMORY_SWITCH, MASTER_SWITCH
from ..text.echo import REMEDY_HEADING
from .results import Result
from .verb import Call, verb

DEMO_PROMPT = "The nightly backup job fails with 'database is locked' again. Find out why and fix it."
DEMO_COMMAND = "sh scripts/backup.sh"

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
        _write_earlier_conversation(home / "logs/earlier", workspace, call.environment.today - timedelta(9))
        # The model echoes each prompt, so the second makes it issue the command.
        prompts = [DEMO_PROMPT, "-", f"Run this:\n{_shell_block(DEMO_COMMAND)}"]
        try:
            done = subprocess.run(
                [_gptme(), "-n", "-m", "mock/echo", "-t", "shell", "--name", "demo", *prompts],
                cwd=workspace,
                env=_demo_environment(call.environment.variables, home),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_DEMO_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise AmbientError(f"gptme did not finish in {_DEMO_SECONDS} s") from None
        messages = list(read_messages(home / "logs/demo")) if done.returncode == 0 else []
    first_reply = next((at for at, m in enumerate(messages) if m.get("role") == "assistant"), 0)
    opening, later = messages[:first_reply], messages[first_reply:]
    given = [m["content"] for m in opening if m.get("metadata", {}).get("resume_key", "").startswith("ambient")]
    told = [m["content"] for m in later if m.get("role") == "system"]
    failure = next((content.strip() for content in told if "Return code: " in content), "")
    remedy = next((content for content in told if content.startswith(REMEDY_HEADING)), "")
    if not (given and remedy):
        said = (done.stderr or done.stdout).decode(errors="replace").strip()[-300:]
        lack = "remedy" if given else "briefing"
        raise AmbientError(f"gptme exited with status {done.returncode} and its model got no {lack}: {said}")
    text = "\n\n".join(given).replace(str(home), "~")
    story = (
        "gptme ran offline in an example workspace, with the prompt:",
        indent(DEMO_PROMPT, "    "),
        "Ahead of that prompt, its model was given:",
        text,
        "Later the model ran a command, which failed:",
        indent(failure, "    "),
        "From an earlier conversation, it was then given:",
        remedy,
    )
    return Result("\n\n".join(story), {"prompt": DEMO_PROMPT, "text": text, "remedy": remedy})


def _shell_block(command: str) -> str:
    return f"```shell\n{command}\n```"


def _write_earlier_conversation(folder: Path, workspace: Path, day: date) -> None:
    """As gptme logs one: the same command failed, and another got past it."""
    mended = f"BACKUP_PROFILE=local {DEMO_COMMAND}"
    error = "backup.sh: cannot resolve the storage bucket for this backup"
    turns = (
        ("user", "Take a backup before the migration."),
        ("assistant", _shell_block(DEMO_COMMAND)),
        ("system", f"Ran command: `{DEMO_COMMAND}`\n\n```stderr\n{error}\n```\n\nReturn code: 1\n"),
        ("assistant", _shell_block(mended)),
        ("system", f"Ran command: `{mended}`\n\n```stdout\nBacked up with the local profile.\n```\n"),
        ("assistant", "The backup is done. The script needs a profile to find its bucket."),
    )
    records = (
        {"role": role, "content": content, "timestamp": f"{day}T10:00:{second:02}"}
        for second, (role, content) in enumerate(turns)
    )
    folder.mkdir(parents=True)
    (folder / LOG_NAME).write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    config = f"[chat]\nworkspace = {json.dumps(str(workspace), ensure_ascii=False)}\n"
    (folder / "config.toml").write_text(config, "utf-8")


def _demo_environment(variables: Mapping[str, str], home: Path) -> dict[str, str]:
    """None of the user's settings, keys or folders."""
    private = (
        "GPTME_",
        "XDG_",
        "AMBIENT_",
        "AUTO_MEMORY",
        "ANTE_",
        "BACKUP_",
        *(name for host in all_hosts() for name in host.variables),
    )
    kept = {k: v for k, v in variables.items() if not k.startswith(private) and not k.endswith("_API_KEY")}
    return kept | {
        **dict.fromkeys(("HOME", "USERPROFILE"), str(home)),
        "PYTHONUSERBASE": site.getuserbase(),
        "GPTME_LOGS_HOME": str(home / "logs"),
        "GPTME_TIKTOKEN_TIMEOUT": "0",
        "GPTME_NO_LOCAL_DISCOVERY": "1",
        "GPTME_AMBIENT_DEADLINE": "60",
        # The echo would issue the command for ever. The second step is the one that is given the remedy.
        "GPTME_MAX_STEPS": "2",
        "HOOK_ALLOWLIST": "markdown_validation",
    }
