"""A scripted writer behind `learn_with`, and conversations for it to read."""

import json
import os
import sys
import time
from datetime import datetime, timedelta
from itertools import count

import pytest
from transcripts import ask, run, say, write_transcript

CORRECTION = "No, always open pull requests as drafts."
DRAFTS = {
    "name": "draft-prs",
    "description": "Open pull requests as drafts.",
    "type": "feedback",
    "weight": 3,
    "when": {"command": ["gh pr create"]},
    "quote": "always open pull requests as drafts",
}
TALK = [ask("Open a pull request"), run("gh pr create --fill"), say("It is open."), ask(CORRECTION), say("Noted.")]

_SCRIPT = """
import pathlib, sys
folder = pathlib.Path(sys.argv[1])
(folder / f"request-{len(list(folder.glob('request-*'))):03}").write_text(sys.stdin.read())
answer = (folder / "answer").read_text()
sys.exit(answer[5:]) if answer.startswith("exit ") else print(answer)
"""
_ids = count()


class Writer:
    def __init__(self, folder, home, workspace):
        self.folder, self.home, self.workspace = folder, home, workspace
        self.command = [sys.executable, "-c", _SCRIPT, str(folder)]
        self.answers(DRAFTS)

    def answers(self, *memories, **more):
        self.says(json.dumps({"memories": memories, **more}))

    def says(self, text):
        (self.folder / "answer").write_text(text)

    @property
    def requests(self):
        return [path.read_text() for path in sorted(self.folder.glob("request-*"))]

    def talk(self, steps=TALK, name="", minutes_ago=60, host="claude"):
        number = next(_ids)
        began = datetime.now() - timedelta(minutes=minutes_ago)
        path = write_transcript(host, self.home, self.workspace, steps, name or f"talk-{number}", began)
        os.utime(path, (modified := time.time() - minutes_ago * 60, modified))
        return path


@pytest.fixture
def writer(tmp_path, home, workspace, configure, monkeypatch):
    configure()
    (tmp_path / "writer").mkdir()
    writer = Writer(tmp_path / "writer", home, workspace)
    monkeypatch.setenv("GPTME_AMBIENT_LEARN_WITH", json.dumps(writer.command))
    return writer


def lessons(cli, *words):
    read = cli.json("learn", *words)["conversations"]
    return [(one["action"], one["name"] or one["text"]) for talk in read for one in talk["lessons"]]
