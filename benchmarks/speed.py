"""Time and memory of whole processes, beside the baseline in the same run. POSIX only.

speed.py WORKSPACE... [--today 2026-06-09] [--runs 9]

Our query and our build use two cores, so the ratios need a machine with two that are idle. `load` shows whether it was.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from transcripts import ask, run, say, write_transcript

SCRIPTS = Path(sys.executable).parent
RECIPE = [sys.executable, str(Path(__file__).with_name("recipe.py"))]
QUERY = "Autonomous sessions write down their intent before they start, and score themselves against that plan"
LATER_QUERY = "Why does the lesson matcher fire on the wrong keywords?"
ERROR = "psql: error: connection to server at 127.0.0.1, port 5432 failed: Connection refused"
BARE_IMPORTS = [sys.executable, "-c", "import json, re, tantivy"]
SCAN = """
import sys, time, datetime, gptme_ambient
scan = gptme_ambient.pending_handoffs
began = time.perf_counter()
scan(sys.argv[1], today=datetime.date.fromisoformat(sys.argv[2]))
print(time.perf_counter() - began)
"""


def measure(
    command: list[str], environment: dict[str, str], folder: Path | None = None, given: bytes = b""
) -> tuple[float, float, float]:
    """Seconds, the peak megabytes of the largest process, and the CPU seconds of all its processes."""
    began = time.perf_counter()
    silent = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen(command, env=environment, cwd=folder, stdin=subprocess.PIPE, **silent)
    with process.stdin:
        process.stdin.write(given)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - began, megabytes, usage.ru_utime + usage.ru_stime


def hook_ratios(workspace: Path, environment: dict[str, str], runs: int) -> dict[str, float]:
    """Claude Code's hook in mid-conversation, each as a multiple of the bare imports beside it."""
    hook = [str(SCRIPTS / "gptme-ambient"), "hook", "claude"]
    environment = environment | {"GPTME_AMBIENT_MEMORY": "1"}
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": QUERY}
    failure = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": {"command": "make seed"}}
    cases = {
        "later_prompt": (prompt, {}),
        "new_failure": (failure | {"error": "Exit code 1\nModuleNotFoundError: No module named 'zeppelin'"}, {}),
        "remedy": (failure | {"error": f"Exit code 2\n{ERROR}"}, {}),
        "per_turn": (prompt | {"prompt": LATER_QUERY}, {"GPTME_AMBIENT_PER_TURN": "1"}),
    }
    taken: dict[str, list[float]] = {}
    for number in range(runs):
        session = {"session_id": f"run-{number}", "cwd": str(workspace)}
        measure(hook, environment, workspace, json.dumps(session | prompt | {"prompt_id": "0"}).encode())
        time.sleep(1)  # for the refresh behind the opening
        for name, (event, settings) in cases.items():
            given = json.dumps(session | event | {"prompt_id": name}).encode()
            taken.setdefault("bare_imports", []).append(measure(BARE_IMPORTS, environment)[0])
            taken.setdefault(name, []).append(measure(hook, environment | settings, workspace, given)[0])
    bare = median(taken.pop("bare_imports"))
    return {"bare_imports_s": bare} | {f"hook_{name}_ratio": median(times) / bare for name, times in taken.items()}


def lay_out_remedy(workspace: Path, home: str) -> None:
    steps = [ask("Seed the database"), run("make seed", ERROR, 2), run("docker compose up -d db"), run("make seed")]
    write_transcript("claude", Path(home), workspace, [*steps, say("The database is seeded now.")])


def benchmark(workspace: Path, today: str, runs: int, home: str) -> dict[str, float]:
    inherited = {
        k: v
        for k, v in os.environ.items()
        if not k.startswith(("XDG_", "GPTME_", "CLAUDE_", "CODEX_", "PYTHONDONTWRITE"))
    }
    environment = inherited | {"HOME": home, "GPTME_TIKTOKEN_TIMEOUT": "0", "GPTME_NO_LOCAL_DISCOVERY": "1"}
    pickled = f"{home}/recipe.pickle"

    def ambient(*words: str) -> list[str]:
        return [str(SCRIPTS / "gptme-ambient"), *words, "--workspace", str(workspace), "--today", today]

    def output(command: list[str]) -> bytes:
        return subprocess.check_output(command, env=environment)

    files = sum(1 for path in workspace.rglob("*.md") if path.read_bytes())  # which also warms the page cache
    taken: dict[str, list[tuple[float, float, float]]] = {}

    def take(name: str, command: list[str]) -> None:
        taken.setdefault(name, []).append(measure(command, environment))

    # The two sides take turns, so that a busy spell slows both.
    for _ in range(max(1, runs // 3)):
        take("recipe_build", [*RECIPE, "build", str(workspace), pickled])
        take("build", ambient("index", "--rebuild"))
    scans = []
    for _ in range(runs):
        take("recipe_query", [*RECIPE, "query", pickled, QUERY])
        take("recall", ambient("recall", QUERY))
        scans.append(float(output([sys.executable, "-c", SCAN, str(workspace), today])))
    for _ in range(runs):
        session = [str(SCRIPTS / "gptme"), "-n", "-m", "mock/echo", "-t", "read-only", QUERY]
        measure(
            session, environment | {"GPTME_AMBIENT_MEMORY": "1", "HOOK_ALLOWLIST": "markdown_validation"}, workspace
        )
    records = json.loads(output(ambient("log", "--json", "--limit", "0")))["records"]
    figures = {"files": files, "first_prompt_s": median(r["seconds"] for r in records), "preflight_s": median(scans)}
    lay_out_remedy(workspace, home)
    figures |= hook_ratios(workspace, environment, runs)
    remedies = [
        r for r in json.loads(output(ambient("log", "--json", "--limit", "0")))["records"] if r["event"] == "failure"
    ]
    assert len(remedies) == runs, "a hook that gives nothing would be timed"
    for name, measured in taken.items():
        seconds, megabytes, cpu_seconds = zip(*measured, strict=True)
        figures |= {f"{name}_s": median(seconds), f"{name}_mb": max(megabytes), f"{name}_cpu_s": median(cpu_seconds)}
    figures["load"] = os.getloadavg()[1]
    return figures | {
        "recall_times_faster": figures["recipe_query_s"] / figures["recall_s"],
        "build_times_faster": figures["recipe_build_s"] / figures["build_s"],
        "first_prompt_share": figures["first_prompt_s"] / figures["recipe_query_s"],
        "preflight_share": figures["preflight_s"] / figures["recipe_query_s"],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspaces", type=Path, nargs="+")
    parser.add_argument("--today", default="2026-06-09")
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    for folder in options.workspaces:
        with tempfile.TemporaryDirectory() as scratch:
            result = benchmark(folder.resolve(), options.today, options.runs, scratch)
        print(json.dumps({name: round(value, 3) for name, value in result.items()}), flush=True)
