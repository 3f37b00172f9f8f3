"""Whatever state the database is in, MEMORY.md arrives, `status` names the cause, and nothing is lost."""

import json
import os
import random
import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest
from checkouts import git, names, put, repository, save, visit
from conftest import project_at, talk
from keeping import our_folders, wait_for_builders
from killing import run_until_killed

from gptme_ambient.commands.shell import main
from gptme_ambient.project import project as project_module
from gptme_ambient.store.database import VERSION

PROMPT = "The nightly backup fails on a locked database again"


@pytest.fixture
def file(home, workspace, notes, monkeypatch):
    """The database of a repository that has moved, so that its path does not lead to its data."""
    put(home / ".config/gptme/config.toml", "[env]\nGPTME_AMBIENT_MEMORY = true\n")
    save(repository(workspace.rename(home / "first"), "x")).rename(workspace)
    visit(workspace)
    return our_folders(home)[0] / "state.db"


@pytest.fixture
def start_hook(spawn, workspace, home):
    def start(session="now", folder=workspace, **options):
        payload = {"session_id": session, "cwd": str(folder), "hook_event_name": "UserPromptSubmit", "prompt": PROMPT}
        with put(home / f"{session}.json", json.dumps(payload)).open() as stdin:
            return spawn("hook", "claude", stdin=stdin, **options)

    yield start
    wait_for_builders(home)


def make_newer(file):
    with closing(sqlite3.connect(file)) as connection:
        connection.execute(f"PRAGMA user_version = {VERSION + 1}")


DAMAGE = {
    "newer": (make_newer, "upgrade gptme-ambient"),
    "no database": (lambda file: file.write_bytes(b"not a database " * 500), "is damaged"),
    "cut short": (lambda file: os.truncate(file, 6000), "is damaged"),
    "bad pages": (
        lambda file: file.write_bytes(file.read_bytes()[:8192].ljust(file.stat().st_size, b"x")),
        "is damaged",
    ),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_newer_or_damaged_database_is_named_and_left_alone(file, cli, start_hook, home, workspace, kind):
    harm, cause = DAMAGE[kind]
    harm(file)
    before = file.read_bytes()
    git(workspace, "worktree", "add", home / "tree")
    for folder in (workspace, home / "tree", repository(home / "clone", "x")):
        assert "Tekla" in start_hook(folder.name, folder).communicate()[0]
    assert any(str(file) in problem and cause in problem for problem in cli.json("status")["problems"])
    assert cause in cli.error("subscribe", "kiln")
    assert cli("remember", "Deploys need a ticket").code == 0
    wait_for_builders(home)
    assert file.read_bytes() == before
    file.unlink()
    assert (len(names(workspace)), cli.json("status")["problems"]) == (2, [])


def test_damage_to_any_one_page_spares_the_index(file, cli, workspace):
    talk(workspace, "first", PROMPT)
    wait_for_builders(workspace.parent)
    whole = file.read_bytes()
    for start in range(0, len(whole), 4096):
        file.write_bytes(whole[:start] + b"x" * 4096 + whole[start + 4096 :])
        assert "Tekla" in talk(workspace, "now", PROMPT).text, start
        assert any("is damaged" in problem for problem in cli.json("status")["problems"]), start


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_database(file, cli, start_hook, monkeypatch, lock):
    monkeypatch.delenv("GPTME_AMBIENT_DEADLINE")
    monkeypatch.setattr(project_module, "_MOST_WAIT_SECONDS", 0.2)
    with closing(sqlite3.connect(file, isolation_level=None)) as other:
        other.execute(f"BEGIN {lock}")
        assert "Tekla" in start_hook().communicate()[0]
        assert f"{file} is locked by another process" in cli.json("status")["problems"]
    assert cli.json("status")["problems"] == []


def test_a_full_disk(file, cli, spawn, start_hook):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    before = file.read_bytes()
    assert "Tekla" in start_hook(preexec_fn=full).communicate()[0]
    assert "whether its disk is full" in spawn("status", preexec_fn=full).communicate()[0]
    assert "whether its disk is full" in spawn("subscribe", "kiln", preexec_fn=full).communicate()[1]
    assert (file.read_bytes(), cli.json("status")["problems"]) == (before, [])


def test_twenty_sessions_at_once_lose_nothing(file, cli, spawn, start_hook):
    cli("index")
    hooks = [start_hook(f"s{number}") for number in range(20)]
    commands = [spawn(verb, f"topic{number}") for number in range(3) for verb in ("subscribe", "remember")]
    assert all("Tekla" in (given := hook.communicate()[0]) and "busy timeout" in given for hook in hooks)
    assert [command.wait() for command in commands] == [0] * 6
    logged = cli.json("log", "--limit", "0")["records"]
    assert sorted(entry["session"] for entry in logged) == sorted(f"s{number}" for number in range(20))
    assert [entry["faults"] for entry in logged] == [[]] * 20
    assert (len(cli.json("subscriptions")["subscriptions"]), len(cli.json("list")["memories"])) == (3, 4)


@pytest.mark.parametrize("seed", range(3))
def test_kills_at_random_points_lose_nothing(file, cli, workspace, monkeypatch, seed):
    """What ended well stays, and what was killed is either whole or absent."""
    monkeypatch.setattr("gptme_ambient.index.freshness.start_builder", lambda *_: None)
    cli("index")
    chance, finished, kills = random.Random(seed), set(), 0
    works = {
        "subscribe": lambda word: main(["subscribe", word]),
        "remember": lambda word: main(["remember", word]),
        "forget": lambda word: main(["remember", word]) or main(["forget", word]),
        "talk": lambda word: talk(workspace, word, PROMPT),
    }
    for number in range(16):
        kind, word = chance.choice(sorted(works)), f"word{number}x"
        is_killed = run_until_killed(lambda: works[kind](word), chance.randint(1, 8))  # noqa: B023
        kills += is_killed
        finished |= set() if is_killed else {(kind, word)}
        if is_killed and kind == "forget" and cli("show", word).code and word in str(list(file.parent.rglob("*.md"))):
            finished.add((kind, word))
    logged = cli.json("log", "--limit", "0")["records"]
    found = {
        *(("subscribe", each["topic"]) for each in cli.json("subscriptions")["subscriptions"]),
        *(("remember", memory["name"]) for memory in cli.json("list")["memories"]),
        *(("forget", word) for kind, word in finished if kind == "forget" and not cli("restore", word).code),
        *(("talk", entry["session"]) for entry in logged),
    }
    assert kills and finished and finished <= found
    assert all(len(entry["memories"]) == entry["items"] == 1 for entry in logged)
    with project_at(workspace).database() as database:
        database.check(write=False)
        assert len(database.rows("SELECT * FROM sessions")) == len(logged)


@pytest.mark.parametrize("step", range(1, 40, 3))
def test_adopt_can_be_run_again_after_a_kill(file, cli, home, workspace, step):
    save(save(gone := repository(home / "gone"), "van"), "kiln", "Theirs.")
    cli("subscribe", "mast", "--workspace", gone)
    subprocess.run(["rm", "-r", gone], check=True)
    if run_until_killed(lambda: main(["adopt", str(gone)]), step):
        cli("adopt", gone)
    assert (names(workspace), cli.json("status")["problems"]) == (["kiln", "kiln-2", "van"], [])
    assert len(cli.json("subscriptions")["subscriptions"]) == 1
