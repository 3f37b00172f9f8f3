"""Several machines in one test: each has a home of its own, and a checkout at a path of its own."""

import os
import subprocess
from datetime import datetime

import pytest
from conftest import project_at
from keeping import STORM, our_folders, uuid
from transcripts import write_transcript

ORIGIN = "git@example.org:kim/shop.git"


class Machine:
    def __init__(self, name, top, cli, monkeypatch, origin=ORIGIN):
        self.home, self.shared, self._cli, self._monkeypatch = top / name, top / "shared", cli, monkeypatch
        self.workspace = self.home / f"work-{name}" / "shop"
        self.workspace.mkdir(parents=True)
        self.shared.mkdir(exist_ok=True)
        subprocess.run(["git", "init", "-q", self.workspace], check=True)
        if origin:
            subprocess.run(["git", "-C", self.workspace, "remote", "add", "origin", origin], check=True)

    def enter(self):
        self._monkeypatch.setenv("HOME", str(self.home))
        os.chdir(self.workspace)
        return self._cli

    def __call__(self, *words):
        return self.enter()(*words)

    def json(self, *words):
        return self.enter().json(*words)

    def error(self, *words):
        return self.enter().error(*words)

    @property
    def project(self):
        self.enter()
        return project_at(self.workspace)

    @property
    def folders(self):
        return our_folders(self.home)

    @property
    def memory(self):
        return self.project.data_folder / "memory"

    def sync(self, *words):
        """How many changes were sent and received, and how many conflicts arose."""
        done = self.json("sync", self.shared, *words)
        return done["sent"], done["received"], done["conflicts"]

    def save(self, name, text, *words):
        return self.json("save", name, "--type", "project", "--description", text, *words)

    def memories(self):
        return {memory["name"]: memory["description"] for memory in self.json("list")["memories"]}

    def talk(self, number=1, steps=STORM, host="claude", day=1):
        name = uuid(number) if isinstance(number, int) else number
        return write_transcript(host, self.home, self.workspace, steps, name, datetime(2026, 6, day, 12))


@pytest.fixture
def machine(tmp_path, cli, monkeypatch):
    return lambda name, **options: Machine(name, tmp_path.resolve(), cli, monkeypatch, **options)


@pytest.fixture
def a(machine):
    return machine("a")


@pytest.fixture
def b(machine):
    return machine("b", origin="https://kim:hunter2pass@Example.org/kim/shop")


def settle(*machines):
    for one in (*machines, *machines):
        one.sync()
    assert [one.sync() for one in machines] == [(0, 0, 0)] * len(machines)


def contents(*folders):
    """Each file's bytes and time, locks aside."""
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}
