"""The preflight's precision and recall on labelled cases, or its time on generated tasks.

preflight.py CASES.jsonl [--misses]    a line holds a file's "path", its "text" and its "pending_lines"
preflight.py --speed [--tasks N]       whole-process CPU time: with no cache, with no change, and with a few changes
"""

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path
from statistics import median

TODAY = "2026-06-09"
ROUNDS = 5
CHANGED = 10

NAMES = "Ana Bo Chiara Dmitri Erik Farid Greta Hiro".split()
TOPICS = "the lease,the parser,the invoice run,the rollout,the cache,the audit,the schema change".split(",")
PROSE = [
    "The response time of {topic} went up after the last release, and nobody has looked into it.",
    "This is a follow-up to {topic}, which {name} reviewed last month.",
    "Check that {topic} still works once the config is split — see the notes.",
    "We call the API twice for {topic}; one request should do.",
]
STEPS = ["Write tests for {topic}", "Update the docs on {topic}", "Run `make check`", "Measure {topic} again"]
REQUESTS = ["Reply to {name} about {topic}", "Ask {name} about {topic}", "TODO: respond on {topic}"]


def scan(home: Path, folder: Path | None = None) -> tuple[list[dict], float]:
    """What is pending, and the CPU time. `folder` is another checkout whose code is to run."""
    ours = ("XDG_", "GPTME_", "AGENT_", "EMAIL_", "USER")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    words = ["preflight", "--workspace", home / "workspace", "--today", TODAY, "--pending-limit", "0", "--json"]
    began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output(
        [sys.executable, "-m", "gptme_ambient", *words], env=variables | {"HOME": str(home)}, cwd=folder
    )
    return json.loads(output)["pending"], sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - began


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    noon = datetime.fromisoformat(f"{TODAY}T12:00").timestamp()
    os.utime(path, (noon, noon))


def score(home: Path, file: Path, shows_misses: bool) -> None:
    cases = {case["path"]: case for case in map(json.loads, filter(str.strip, file.read_text("utf-8").split("\n")))}
    for name, case in cases.items():
        write(home / "workspace" / name, case["text"])
    listed = {(item["path"], item["line"]) for item in scan(home)[0]}
    owed = {(name, line) for name, case in cases.items() for line in case["pending_lines"]}
    for name, line in sorted(listed ^ owed) if shows_misses else ():
        print(
            "missed" if (name, line) in owed else "false", f"{name}:{line}", cases[name]["text"].split("\n")[line - 1]
        )
    right = len(listed & owed)
    print(f"{len(cases)} files, {len(owed)} lines owed, {len(listed)} listed")
    print(f"precision {right / max(len(listed), 1):.3f} recall {right / max(len(owed), 1):.3f}")


def task(chance: random.Random) -> str:
    """One in five holds a request."""

    def filled(choices: list[str], count: int) -> list[str]:
        lines = chance.choices(choices, k=count)
        return [line.format(name=chance.choice(NAMES), topic=chance.choice(TOPICS)) for line in lines]

    state, priority = chance.choice(["active", "todo", "done", "done"]), chance.choice(["high", "medium", "low"])
    steps = [f"- [ ] {step}" for step in filled(STEPS, 5) + filled(REQUESTS, int(chance.random() < 0.2))]
    header = f"---\nstate: {state}\ncreated: 2026-05-{chance.randint(10, 31)}\npriority: {priority}\n---"
    return "\n\n".join([header, "# A task", *filled(PROSE, 4), "## Steps", "\n".join(steps)]) + "\n"


def time_scans(home: Path, count: int, baseline: Path | None) -> None:
    chance = random.Random(0)
    paths = [home / f"workspace/tasks/task-{number}.md" for number in range(count)]
    for path in paths:
        write(path, task(chance))
    seconds: dict[str, list[float]] = {}
    for _ in range(ROUNDS):
        if baseline:
            seconds.setdefault("baseline", []).append(scan(home, baseline)[1])
        for folder in (".cache", "Library/Caches"):
            shutil.rmtree(home / folder, ignore_errors=True)
        (cold, cold_seconds), (warm, warm_seconds) = scan(home), scan(home)
        assert cold == warm
        for path in chance.sample(paths, min(CHANGED, count)):
            write(path, task(chance))
        for name, taken in {"cold": cold_seconds, "warm": warm_seconds, f"{CHANGED} changed": scan(home)[1]}.items():
            seconds.setdefault(name, []).append(taken)
    print(f"{count:,} tasks, {len(warm):,} items, median of {ROUNDS}")
    for name, taken in seconds.items():
        print(f"{name:12}{median(taken):6.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("cases", type=Path, nargs="?")
    mode.add_argument("--speed", action="store_true")
    parser.add_argument("--misses", action="store_true", help="list each miss and false alarm")
    parser.add_argument("--tasks", type=int, default=5000)
    parser.add_argument("--baseline", type=Path, help="another checkout, to time on the same tasks")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if options.speed:
            time_scans(Path(temporary), options.tasks, options.baseline)
        else:
            score(Path(temporary), options.cases, options.misses)
