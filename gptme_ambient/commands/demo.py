"""`demo`: real gptme on an example, with a model that only echoes and a scripted writer for learning."""

from __future__ import annotations

import json
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from datetime import date, timedelta
from pathlib import Path
from textwrap import indent

from ..errors import AmbientError
from ..hosts.gptme.log import LOG_NAME, read_messages
from ..hosts.registry import all_hosts
from ..text.echo import REMEDY_HEADING, RULES_HEADING
from .launch import gptme_command
from .results import Result
from .verb import Call, verb

DEMO_PROMPT = "The nightly backup job fails with 'database is locked' again. Find out why and fix it."
DEMO_COMMAND = "sh scripts/backup.sh"

_EXAMPLE = Path(__file__).parents[1] / "example"
_DEMO_SECONDS = 180
_CORRECTION = "You left out the team again. Always post the size of a backup in #ops."
_WRITTEN = {
    "name": "post-backup-size",
    "description": "After a backup, post its size in #ops.",
    "type": "feedback",
    "weight": 3,
    "when": {"command": ["scripts/backup.sh"]},
    "quote": "Always post the size of a backup in #ops",
}


@verb(in_chat=False)
def demo(call: Call) -> Result:
    """Run gptme offline on an example, and show what is learned and what its model is given."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        home = Path(temporary).resolve()
        workspace = shutil.copytree(_EXAMPLE, home / "example")
        variables = _demo_environment(call.environment.variables, home)
        _write_earlier_conversation(home / "logs/earlier", workspace, call.environment.today - timedelta(9))
        writer = json.dumps(
            [sys.executable, "-c", f"print({json.dumps({'memories': [_WRITTEN]})!r})"], ensure_ascii=False
        )
        learn = [sys.executable, "-m", "gptme_ambient", "learn"]
        learned = _run("learn", learn, workspace, variables | {"GPTME_AMBIENT_LEARN_WITH": writer})
        # The model echoes each prompt, so the second makes it issue the command.
        prompts = [DEMO_PROMPT, "-", f"Run this:\n{_shell_block(DEMO_COMMAND)}"]
        _run(
            "gptme",
            [gptme_command(), "-n", "-m", "mock/echo", "-t", "shell", "--name", "demo", *prompts],
            workspace,
            variables,
        )
        messages = list(read_messages(home / "logs/demo"))
    first_reply = next((at for at, m in enumerate(messages) if m.get("role") == "assistant"), 0)
    opening, later = messages[:first_reply], messages[first_reply:]
    given = [m["content"] for m in opening if m.get("metadata", {}).get("resume_key", "").startswith("ambient")]
    told = [m["content"] for m in later if m.get("role") == "system"]
    failure = next((content.strip() for content in told if "Return code: " in content), "")
    rule, heading, remedy = next((text for text in told if text.startswith(RULES_HEADING)), "").partition(
        REMEDY_HEADING
    )
    if not (given and rule and remedy):
        raise AmbientError(f"gptme ran, but its model got no {'rule and remedy' if given else 'briefing'}")
    text = "\n\n".join(given).replace(str(home), "~")
    story = (
        "1. Nine days ago, in an example workspace, the user corrected the agent:",
        indent(_CORRECTION, "    "),
        "2. `gptme-ambient learn` read that conversation. A script stands in for your model here:",
        indent(learned, "    "),
        "3. Now gptme runs offline, with the prompt:",
        indent(DEMO_PROMPT, "    "),
        "Ahead of that prompt, its model was given:",
        indent(text, "    "),
        "4. Later the model ran a command, which failed:",
        indent(failure, "    "),
        "At that command it was given the rule, and what had fixed the error before:",
        indent(rule + heading + remedy, "    "),
    )
    return Result(
        "\n\n".join(story), {"prompt": DEMO_PROMPT, "text": text, "rule": rule.strip(), "remedy": heading + remedy}
    )


def _run(name: str, command: list[str], workspace: Path, variables: Mapping[str, str]) -> str:
    try:
        done = subprocess.run(
            command, cwd=workspace, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=_DEMO_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise AmbientError(f"{name} did not finish in {_DEMO_SECONDS} s") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()[-300:]
        raise AmbientError(f"{name} exited with status {done.returncode}: {said}")
    return done.stdout.decode(errors="replace").strip()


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
        ("user", _CORRECTION),
        ("assistant", "I have posted it."),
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
