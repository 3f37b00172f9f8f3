"""What `sync` costs with many records, beside a listing of the same files, and with 600 memories beside 60.

sync.py [RECORDS]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from make_history import prose

from gptme_ambient.history.record_files import kept_folder
from gptme_ambient.history.records import SUFFIX, Record, record_bytes
from gptme_ambient.hosts.steps import Step
from gptme_ambient.memory.folders import private_folder
from gptme_ambient.memory.team import share
from gptme_ambient.project import Project, open_project
from gptme_ambient.project.registering import register
from gptme_ambient.project.settings import Environment
from gptme_ambient.store.files import write_files
from gptme_ambient.sync.syncing import sync

# With these, a record has about 20 KB.
TURNS = 20


def machine(home: Path) -> Project:
    """The commands that follow run in its home."""
    os.environ.update(HOME=str(home), XDG_DATA_HOME=f"{home}/data", XDG_CACHE_HOME=f"{home}/cache")
    subprocess.run(["git", "init", "-q", home / "shop"], check=True)
    subprocess.run(["git", "-C", home / "shop", "remote", "add", "origin", "git@example.org:kim/shop"], check=True)
    register(project := open_project(home / "shop", Environment.current()))
    return project


def write_records(project: Project, count: int) -> None:
    texts = [prose(60) for _ in range(997)]
    for number in range(count):
        name, when = f"00000000-0000-4000-8000-{number:012x}", 1_750_000_000.0 + 3600 * number
        steps = [
            Step(("request", "reply")[at % 2], texts[(number + at) % len(texts)], id=f"{number}-{at}", time=when)
            for at in range(2 * TURNS)
        ]
        record = Record("claude", name, steps, family=name, modified=when)
        write_files({kept_folder(project) / f"{record.key}{SUFFIX}": record_bytes(record)}, durable=False)


def write_memories(project: Project, count: int, edition: str) -> None:
    facts = {f"fact-{number}": f"{edition} {' '.join(prose(10).split())}" for number in range(count)}
    files = {
        f"{name}.md": f'---\nname: {name}\ndescription: "{fact}"\ntype: project\n---\n' for name, fact in facts.items()
    }
    files["MEMORY.md"] = "# Memory\n\n" + "".join(f"- [{name}]({name}.md) — {fact}\n" for name, fact in facts.items())
    write_files({private_folder(project).path / name: text.encode() for name, text in files.items()}, durable=False)


def cost_of_memories(count: int) -> dict[str, float]:
    """The seconds of CPU that each step takes."""
    seconds = {}

    def timed(step: str, work: Callable[[], object]) -> None:
        began = time.process_time()
        work()
        seconds[step] = time.process_time() - began

    with tempfile.TemporaryDirectory() as name:
        (shared := Path(name, "shared")).mkdir()
        first, second = machine(Path(name, "first")), machine(Path(name, "second"))
        for edition in ("new", "changed"):
            write_memories(first, count, edition)
            sync(first, shared)
            timed(f"Receiving {edition} memories", lambda: sync(second, shared))
        timed("An unchanged sync", lambda: sync(second, shared))
        timed("init --team", lambda: share(first))
    return seconds


def compare_memories() -> None:
    few, many = ([cost_of_memories(count) for _ in range(3)] for count in (60, 600))
    for step in few[0]:
        small, large = (min(run[step] for run in runs) for runs in (few, many))
        print(f"{step}: {large:.2f} s of CPU with 600, {large / small:.1f} times as long as with 60 ({small:.3f} s)")


def first_sync(title: str, project: Project, shared: Path) -> None:
    moments = [time.perf_counter()]
    done = sync(project, shared, progress=lambda *_: moments.append(time.perf_counter()))
    moments.append(time.perf_counter())
    pause = max(later - earlier for earlier, later in pairwise(moments))
    print(
        f"{title}: {done.sent + done.received:,} records in {moments[-1] - moments[0]:.1f} s, "
        f"and at most {pause:.1f} s without progress"
    )


def fastest(work: Callable[[], object]) -> float:
    """In CPU time, with that of child processes."""

    def used() -> float:
        return time.process_time() + sum(os.times()[2:4])

    def once() -> float:
        began = used()
        work()
        return used() - began

    return min(once() for _ in range(7))


def command(*words: object) -> float:
    return fastest(lambda: subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True))


if __name__ == "__main__":
    compare_memories()
    with tempfile.TemporaryDirectory() as name:
        (shared := Path(name, "shared")).mkdir()
        write_records(project := machine(Path(name, "first")), int(sys.argv[1]) if sys.argv[1:] else 5000)
        first_sync("Sending", project, shared)
        first_sync("Restoring", project := machine(Path(name, "second")), shared)
        folders = [kept_folder(project) / "claude", *shared.glob("*/records")]
        listing = fastest(lambda: [entry.stat() for folder in folders for entry in os.scandir(folder)])
        unchanged = fastest(lambda: sync(project, shared))
        print(f"Unchanged: {unchanged:.3f} s of CPU, {unchanged / listing:.1f} times a listing ({listing:.3f} s)")
        ours = ("-m", "gptme_ambient")
        whole = command(*ours, "sync", shared, "--workspace", project.workspace)
        start = command(*ours, "path", "--workspace", project.workspace)
        print(f"As a command: {whole:.2f} s, {whole / start:.1f} times a command that does nothing ({start:.2f} s)")
