"""Have a model learn from a set of real sessions, the oldest first, and write down its memories as they change.

learning.py SET OUT.jsonl COMMAND...

SET is a folder with `transcripts.tar.xz` (Claude Code's, recorded in /home/user/project) and `labels.jsonl` (each
session's `id` and `ended`). COMMAND is a `learn_with` command. Each session is first played through the pipeline at its
own time, so that the request says which memories it was given. OUT gets a line for each change to a memory.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from datetime import datetime
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from gptme_ambient.history.records import Record
from gptme_ambient.learn.backlog import Backlog
from gptme_ambient.learn.learning import read_conversation
from gptme_ambient.memory.store import Store
from gptme_ambient.project import Project, open_project
from gptme_ambient.project.registering import register
from gptme_ambient.project.settings import Environment
from gptme_ambient.session import CommandRan, Conversation, FileRead, Prompted, Session
from gptme_ambient.text.learned import learned_fields


def play(project: Project, record: Record) -> None:
    conversation = Conversation("claude", record.name, record.transcript)
    for step in record.steps:
        events = {
            "request": Prompted(step.text),
            "command": CommandRan(step.text, f"{step.error}\n{step.output}", step.status),
            **dict.fromkeys(("read", "edit"), FileRead((step.text,))),
        }
        if step.kind in events:
            Session(project, conversation).handle(events[step.kind])


def memories(project: Project) -> dict[str, dict]:
    return {
        entry.name: {"description": entry.description, "type": entry.type, "when": entry.when}
        | {"learned": learned_fields(entry.learned), "meets": []}
        for entry in Store(project).entries()
    }


def benchmark(folder: Path, out: Path, command: list[str], home: Path) -> None:
    workspace = home / "project"
    transcripts = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(workspace))
    transcripts.mkdir(parents=True)
    subprocess.run(["git", "init", "-q", workspace], check=True)
    for name in [name for name in os.environ if name.startswith(("XDG_", "GPTME_", "CLAUDE"))]:
        del os.environ[name]
    settings = {"MEMORY": "true", "LEARN_WITH": json.dumps(command), "LEARN_CALLS_A_DAY": "9999", "DEADLINE": "60"}
    settings |= {"LEARN_TIMEOUT": "3600", "MAX_RESULTS": "0", "ON_FAILURE": "false"}
    os.environ |= {"HOME": str(home)} | {f"GPTME_AMBIENT_{name}": value for name, value in settings.items()}
    with tarfile.open(folder / "transcripts.tar.xz") as tar:
        texts = {Path(entry.name).stem: tar.extractfile(entry).read().decode() for entry in tar}
    held, tokens = {}, []
    sessions = [json.loads(line) for line in (folder / "labels.jsonl").read_text().splitlines()]
    with out.open("w") as changes:
        for session in sessions:
            (transcripts / f"{session['id']}.jsonl").write_text(texts[session["id"]].replace("/home/user", str(home)))
            ended = datetime.fromisoformat(session["ended"].replace("Z", "+00:00")).timestamp()
            with patch("time.time", return_value=ended):
                register(project := open_project(workspace, Environment.current()))
                for unread in Backlog(project).unread():
                    play(project, unread.store.load(unread.key))
                    reading = read_conversation(project, unread, 60)
                    tokens += [reading.tokens] if reading.request else []
                    print(
                        session["id"],
                        reading.tokens,
                        [lesson[:2] if lesson.name else lesson.text for lesson in reading.lessons],
                        flush=True,
                    )
                now = memories(project)
            for name in (name for name in {**held, **now} if held.get(name) != now.get(name)):
                retired = {"learned": held.get(name, {}).get("learned")}
                print(
                    json.dumps({"name": name, **now.get(name, retired), "after": session["id"]}),
                    file=changes,
                    flush=True,
                )
            held = now
    print(f"{len(tokens)} calls for {len(sessions)} sessions, of {mean(tokens):.0f} tokens each; {len(held)} memories")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        benchmark(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:], Path(scratch).resolve())
