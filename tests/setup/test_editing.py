"""`install` beside a running host, on protected files, as root, and when it is killed."""

import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from gptme_ambient.setup import editing
from gptme_ambient.setup.host_entries import JsonEntries

USER = 4321


@pytest.fixture
def state(home):
    (path := home / ".claude.json").write_text('{"numStartups": 0}\n')
    return path


def files_in(home):
    return sorted(
        str(path.relative_to(home)) for path in home.rglob("*") if path.is_file() and ".local" not in path.parts
    )


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_what_the_host_writes_meanwhile_is_kept(verb, state, cli, monkeypatch):
    if verb == "uninstall":
        cli.json("install", "claude")
    commands, writes = JsonEntries.commands, [1, 2, 3]

    def interrupted(entries, text):
        if entries.server and writes:
            state.write_text(json.dumps(json.loads(state.read_text()) | {"numStartups": writes.pop(0)}))
        return commands(entries, text)

    monkeypatch.setattr(JsonEntries, "commands", interrupted)
    cli.json(verb, "claude")
    after = json.loads(state.read_text())
    assert (after["numStartups"], "mcpServers" in after) == (3, verb == "install")


def test_it_waits_for_claudes_lock_and_takes_over_a_dead_one(state, cli, home, monkeypatch):
    (lock := home / ".claude.json.lock").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(editing, "WAIT_SECONDS", 0.2)
        assert f"holds {lock}" in cli.error("install", "claude")
    assert files_in(home) == [".claude.json"]

    def finish():
        state.write_text('{"numStartups": 1}')
        lock.rmdir()

    threading.Timer(0.3, finish).start()
    cli.json("install", "claude")
    assert set(json.loads(state.read_text())) == {"numStartups", "mcpServers"}
    lock.mkdir()
    os.utime(lock, (1, 1))
    cli.json("uninstall", "claude")
    assert (state.read_text(), lock.exists()) == ('{"numStartups": 1}', False)


def test_a_read_only_file_is_refused_and_nothing_changes(state, cli, home):
    state.chmod(0o444)
    assert f"{state} is read-only" in cli.error("install", "claude")
    assert (files_in(home), state.read_text()) == ([".claude.json"], '{"numStartups": 0}\n')
    assert not (home / ".claude").exists()
    state.chmod(0o644)
    cli.json("install", "claude")
    state.chmod(0o444)
    assert cli.json("install", "claude")["changed"] == []
    assert "read-only" in cli.error("uninstall", "claude")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_root_leaves_everything_in_a_users_home_to_that_user(state, cli, home):
    for path in (home, *home.rglob("*")):
        os.chown(path, USER, USER)
    cli.json("install", "claude")
    assert [path for path in home.rglob("*") if (path.stat().st_uid, path.stat().st_gid) != (USER, USER)] == []


@pytest.mark.parametrize("replaced", [0, 1])
def test_an_install_that_was_killed_can_be_undone(replaced, state, home, workspace, cli):
    code = f"""
import os
from gptme_ambient.commands.shell import main
real, calls = os.replace, []
def dying(source, target):
    if ".claude" in str(target):
        if len(calls) == {replaced}:
            os.kill(os.getpid(), 9)
        calls.append(target)
    return real(source, target)
os.replace = dying
main(["install", "claude"])
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    os.utime(home / ".claude.json.lock", (1, 1))  # It is taken over once it is stale.
    cli.json("uninstall", "claude")
    assert [name for name in files_in(home) if not name.endswith(".tmp")] == [".claude.json"]
    assert state.read_text() == '{"numStartups": 0}\n'
