"""What the first prompt costs in a new worktree, beside the same in its main checkout.

worktree.py TRANSCRIPTS.tar.xz

The archive holds Claude Code transcripts of sessions that began in /home/user/project.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from gptme_ambient.hosts.claude.folders import claude_id

PROMPTS = 5


def run(folder: Path, *words: str, given: str = "") -> str:
    return subprocess.run(words, cwd=folder, input=given, text=True, check=True, capture_output=True).stdout


def ours(folder: Path, *words: str, given: str = "") -> str:
    return run(folder, sys.executable, "-m", "gptme_ambient", *words, given=given)


def lay_out(archive: Path, home: Path) -> Path:
    main = home / "project"
    (transcripts := home / ".claude/projects" / claude_id(main)).mkdir(parents=True)
    with tarfile.open(archive) as tar:
        for entry in tar:
            text = re.sub(r'("(?:cwd|file_path)": ?")/home/user', rf"\1{home}", tar.extractfile(entry).read().decode())
            (transcripts / Path(entry.name).name).write_text(text, "utf-8")
    run(home, "git", "init", "-q", str(main))
    run(main, "git", "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "--allow-empty", "-m", "Start")
    (main / "gptme.local.toml").write_text("[env]\nGPTME_AMBIENT_MEMORY = true\n")
    return main


def new_worktree(main: Path) -> Path:
    run(main, "git", "worktree", "add", str(tree := main.with_name(f"tree-{time.time_ns()}")))
    return tree


def index_seconds(folder: Path) -> float:
    """The CPU time of bringing its indexes up to date, which is what a session's builder does."""
    before = os.times()
    ours(folder, "index")
    return sum(os.times()[2:4]) - sum(before[2:4])


def first_prompt(folder: Path, prompt: str) -> tuple[float, bool]:
    """How long the hook took with no start event before it, and whether it gave anything."""
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": str(time.time_ns()), "cwd": str(folder)}
    began = time.perf_counter()
    answer = ours(folder, "hook", "claude", given=json.dumps({**payload, "prompt": prompt}))
    return time.perf_counter() - began, "additionalContext" in answer


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        os.environ.update(HOME=name, XDG_DATA_HOME=f"{name}/data", XDG_CACHE_HOME=f"{name}/cache")
        main = lay_out(Path(sys.argv[1]), Path(name))
        print(f"CPU time of the first build: {index_seconds(main):.1f} s")
        newest = json.loads(ours(main, "search", "--since", "2000-01-01", "--limit", "30", "--json"))["memories"]
        prompts = [hit["title"] for hit in newest if hit["source"] == "conversation" and len(hit["title"]) > 50]
        for title, place in (("Main checkout", lambda: main), ("New worktree", lambda: new_worktree(main))):
            cpu = min(index_seconds(place()) for _ in range(3))
            seconds, answers = zip(*(first_prompt(place(), prompt) for prompt in prompts[:PROMPTS]), strict=True)
            print(
                f"{title}: {cpu:.2f} s of CPU for the indexes; a first prompt takes "
                f"{sorted(seconds)[len(seconds) // 2]:.2f} s, and {sum(answers)} of {len(answers)} were answered"
            )
