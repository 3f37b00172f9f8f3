"""The wait that hooks add around a tool call, as a multiple of `python -c "import json, re, tantivy"`. Linux only.

command_wait.py [--conversations 1000] [--memories 1000] [--commands 200] [--home DIR] [--clients [HOST ...]]

It times the MCP server and a hook process as Claude Code calls them, and the plugin in real gptme. With --clients it
also times the real clients of `make test-hosts`, from one request to the next, less the same run without our hooks.
The figures are of events that get nothing or a cued memory. `failure_median` is of failed commands, for which the
index is searched. --home keeps the history.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles

sys.path += [str(Path(__file__).parents[1] / "tests"), str(Path(__file__).parents[1] / "tests/clients")]
from fake_model import FakeModel
from make_history import WORDS, chance, prose, write_commits, write_transcripts
from real_clients import CLIENTS
from transcripts import append, ask, records, run, say, write_transcript

AMBIENT = str(Path(sys.executable).with_name("gptme-ambient"))
BARE_IMPORTS = [sys.executable, "-c", "import json, re, tantivy"]
COMMANDS_A_CONVERSATION = 20
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}

Command = tuple[str, str, int]
"""A command, its output and its exit status."""


def commands(count: int) -> list[Command]:
    """One in ten fails, and one more fails behind a pipe, with errors that the history has too."""
    found = []
    for number in range(count):
        file = f"src/{chance.choice(WORDS[:2000])}/{chance.choice(WORDS[:2000])}.py"
        error = (
            f"Traceback (most recent call last):\nModuleNotFoundError: No module named '{chance.choice(WORDS[:200])}'"
        )
        listing = "\n".join(prose(8) for _ in range(chance.randint(5, 100)))
        kinds = {3: (f"python {file}", error, 1), 7: (f"python {file} 2>&1 | tail", error, 0)}
        found.append(kinds.get(number % 10, (f"grep -vw {chance.choice(WORDS[:2000])} {file}", listing, 0)))
    return found


def write_memories(project: Path, count: int) -> None:
    """Each has four cues. About one command or file in ten fires one."""
    folder = Path(subprocess.check_output([AMBIENT, "path"], cwd=project, text=True).strip(), "learned")
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        word = WORDS[number * 10 % 2000] if number < 200 else f"{chance.choice(WORDS)}{number}"
        when = {"command": [f"tool{number} run"], "output": [f"{prose(4)} {number}"], "file": [f"src/{word}/*"]}
        learned = {
            "conversation": f"{number:012x}",
            "last_met": datetime.now().isoformat(),
            "times_met": 4,
            "weight": 3,
        }
        fields = {
            "description": prose(25),
            "type": "project",
            "when": when | {"prompt": [prose(2)]},
            "learned": learned,
        }
        header = "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items())
        (folder / f"memory-{number}.md").write_text(f"---\n{header}---\n")


def as_shell(command: Command) -> str:
    """Write the file that it names into the working folder, so that really running it gives that output."""
    text, output, _ = command
    file, missing = Path(re.search(r"src/\S+", text)[0]), re.search(r"No module named '(\w+)'", output)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"import {missing[1]}" if missing else output)
    return text


def bare_seconds() -> float:
    began = time.perf_counter()
    subprocess.run(BARE_IMPORTS, check=True)
    return time.perf_counter() - began


def figures(waits: list[float], bare: list[float]) -> dict[str, float]:
    middle, tail, unit = median(waits), quantiles(waits, n=20)[-1], median(bare)
    return {"median": middle / unit, "p95": tail / unit, "median_ms": middle * 1000, "bare_ms": unit * 1000}


def by_process(payload: dict) -> str:
    command = [sys.executable, "-I", "-m", "gptme_ambient", "hook", "claude"]
    return subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True, check=True).stdout


@contextmanager
def by_server(peak: dict[str, float]) -> Iterator[Callable[[dict], str]]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([AMBIENT, "mcp", "--host", "claude"], **pipes) as server:

        def request(method: str, params: dict) -> dict:
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(message), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        def call(payload: dict) -> str:
            given = {name: value if isinstance(value, str) else json.dumps(value) for name, value in payload.items()}
            return request("tools/call", {"name": "hook", "arguments": given | {"host": "claude"}})["content"][0][
                "text"
            ]

        request("initialize", HELLO)
        yield call
        request("tools/call", {"name": "ambient_memory", "arguments": {"action": "search", "query": prose(8)}})
        peak["peak_mb"] = int(Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def time_hooks(home: Path, project: Path, script: list[Command], answer: Callable[[dict], str]) -> dict[str, float]:
    """Each hook takes turns with the bare imports, so that a busy spell slows both."""
    waits, failures, bare, given = [], [], [], 0
    for first in range(0, len(script), COMMANDS_A_CONVERSATION):
        id, prompt = f"live-{time.time_ns()}", prose(30)
        transcript = write_transcript("claude", home, project, [ask(prompt)], id, datetime.now())
        common = {"session_id": id, "transcript_path": str(transcript), "cwd": str(project)}
        by_process(common | {"hook_event_name": "UserPromptSubmit", "prompt": prompt})
        subprocess.run([AMBIENT, "index"], check=True, capture_output=True)  # It waits for the builder.
        for command, output, status in script[first : first + COMMANDS_A_CONVERSATION]:
            steps = [say(prose(20)), run(command, output, status)]
            append(transcript, records("claude", project, steps, datetime.now(), with_header=False))
            result = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": output, "stderr": ""}}
            if status:
                result = {"hook_event_name": "PostToolUseFailure", "error": f"Exit code {status}\n{output}"}
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            read = {"tool_name": "Read", "tool_input": {"file_path": str(project / re.search(r"src/\S+", command)[0])}}
            events = (
                call | {"hook_event_name": "PreToolUse"},
                call | result,
                read | {"hook_event_name": "PostToolUse"},
            )
            for at, event in enumerate(events):
                began = time.perf_counter()
                given += "additionalContext" in answer(common | event)
                (failures if at == 1 and "Error" in output else waits).append(time.perf_counter() - began)
            bare.append(bare_seconds())
    if not given:
        raise SystemExit("no hook gave anything, so the figures would mean nothing")
    return figures(waits, bare) | {"failure_median": figures(failures, bare)["median"], "deliveries": given}


def time_client(name: str, home: Path, project: Path, script: list[Command]) -> dict[str, float]:
    """The client's own spread is in the 95th percentile too, so that of a run without hooks is given beside it."""
    agent, gaps, bare = CLIENTS[name](home, project), {"install": [], "uninstall": []}, []
    for first in range(0, len(script), COMMANDS_A_CONVERSATION):
        calls = [agent.shell(as_shell(command)) for command in script[first : first + COMMANDS_A_CONVERSATION]]
        for verb in gaps:
            subprocess.run([AMBIENT, verb, agent.name], check=True, capture_output=True)
            # The first command gives the server and the builder time to start, as a real model's first answer would.
            times = agent.run(prose(30), agent.shell("sleep 5"), *calls).times[1:]
            gaps[verb] += [after - before for before, after in pairwise(times)]
            bare += [bare_seconds() for _ in range(5)]
    usual = median(gaps["uninstall"])
    with_hooks, without = (figures([gap - usual for gap in gaps[verb]], bare) for verb in gaps)
    return with_hooks | {"p95_without_hooks": without["p95"]}


def time_gptme(script: list[Command]) -> dict[str, float]:
    """Real gptme, in this process. Its own steps vary by more than the wait, so the plugin's hook itself is timed."""
    # gptme reads these when it is imported. Without them it tries to download a tokenizer at every count.
    os.environ.update(GPTME_TIKTOKEN_TIMEOUT="0", GPTME_NO_LOCAL_DISCOVERY="1", HOOK_ALLOWLIST="markdown_validation")
    from gptme.cli.main import main

    from gptme_ambient.hooks.gptme.lifecycle import Adapter

    waits, bare, given, step = [], [], [], Adapter._step

    def timed(*arguments: object) -> Iterator[object]:
        began = time.perf_counter()
        messages = list(step(*arguments))
        if arguments[-1][-1].content.startswith("Ran ") and "Error" not in arguments[-1][-1].content:
            waits.append(time.perf_counter() - began)
            bare.append(bare_seconds())
            given.append(bool(messages))
        yield from messages

    Adapter._step = timed
    with FakeModel() as model, open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        os.environ["OPENAI_BASE_URL"] = f"{model.url}/v1"
        for first in range(0, len(script), COMMANDS_A_CONVERSATION):
            calls = map(as_shell, script[first : first + COMMANDS_A_CONVERSATION])
            model.script = [f"{prose(20)}\n\n```shell\n{call}\n```" for call in calls]
            with suppress(SystemExit):
                main(["-n", "-m", "local/fake", "-t", "shell", prose(30)])
    return figures(waits, bare) | {"deliveries": sum(given)}


def benchmark(home: Path, options: argparse.Namespace) -> Iterator[tuple[str, dict[str, float]]]:
    for name in [name for name in os.environ if name.startswith(("XDG_", "GPTME_", "CLAUDE", "CODEX_", "GEMINI_"))]:
        del os.environ[name]
    os.environ["HOME"], project, count = str(home), home / "project", options.commands
    if not project.exists():
        write_commits(project, 100)
        write_transcripts(home, project, options.conversations)
        (project / "gptme.toml").write_text("[env]\nGPTME_AMBIENT_MEMORY = true\nGPTME_AUTO_MEMORY = true\n")
        write_memories(project, options.memories)
    os.chdir(project)
    (home / "bin").mkdir(exist_ok=True)
    with suppress(FileExistsError):  # The commands need a Python of this name.
        (home / "bin/python").symlink_to(os.path.realpath(sys.executable))
    os.environ["PATH"] = f"{home}/bin:{os.environ['PATH']}"
    # No conversation repeats an earlier one, even in a kept home. Deleting them would have the index built anew.
    chance.seed(len(list(home.rglob("*.jsonl"))))
    subprocess.run([AMBIENT, "index"], check=True, capture_output=True)
    peak: dict[str, float] = {}
    with by_server(peak) as answer:
        served = time_hooks(home, project, commands(count), answer)
    yield "server", served | peak
    yield "process", time_hooks(home, project, commands(count), by_process)
    yield "gptme", time_gptme(commands(count))
    for name in () if options.clients is None else options.clients or CLIENTS:
        yield name, time_client(name, home, project, commands(count))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--conversations", type=int, default=1_000)
    parser.add_argument("--memories", type=int, default=1_000)
    parser.add_argument("--commands", type=int, default=200)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--clients", nargs="*", choices=list(CLIENTS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for way, result in benchmark(Path(options.home or scratch).resolve(), options):
            print(json.dumps({"way": way} | {name: round(value, 2) for name, value in result.items()}), flush=True)
