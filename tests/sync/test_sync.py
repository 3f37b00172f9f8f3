"""`sync FOLDER` as a user with two machines meets it."""

# ruff: noqa: F401, F811
import os
import shlex
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from keeping import ASK, ERROR, FONTS, STORM, WORDS, age, holders, uuid, write_forks
from machines import a, b, contents, machine, settle
from transcripts import HOSTS, append, ask, records, say

from gptme_ambient.sync.syncing import sync, sync_in_background

ID = uuid(1)[-12:]
PUFFIN, GANNET = "The staging host is called puffin", "The staging host is called gannet"


def test_memories_records_and_dismissals_go_both_ways_and_a_second_run_changes_nothing(a, b):
    for one in (a, b):
        (one.workspace / "tasks").mkdir()
        (one.workspace / "tasks/lease.md").write_text("- [ ] Reply to Ana about the lease\n")
    [handoff] = a.json("preflight")["pending"]
    a("dismiss", handoff["id"]), a.save("staging", PUFFIN), a.talk()
    b.save("release", "Releases are on Fridays"), b.talk(2, FONTS)
    assert [a.sync(), b.sync(), a.sync()] == [(4, 0, 0), (3, 4, 0), (0, 3, 0)]
    assert a.memories() == b.memories() == {"staging": PUFFIN, "release": "Releases are on Fridays"}
    assert "puffin" in (b.memory / "MEMORY.md").read_text()
    assert b.json("preflight")["pending"] == []
    [found] = b.json("recall", ASK)["memories"]
    assert (found["id"], Path(found["path"]).is_relative_to(b.folders[0])) == (ID, True)
    assert ("jitter" in b("show", ID).out, "pip install quokkalib" in b("fix", ERROR).out) == (True, True)
    before = contents(a.shared, a.folders[0], b.folders[0])
    assert [a.sync(), b.sync()] == [(0, 0, 0)] * 2
    after = contents(a.shared, a.folders[0], b.folders[0])
    assert {path.name for path in {*before, *after} if before.get(path) != after.get(path)} == {"state.db"}
    b("dismiss", handoff["id"], "--undo"), settle(b, a)
    assert len(a.json("preflight")["pending"]) == 1


def test_only_redacted_text_leaves_and_the_first_run_says_what_will(a, b):
    token = "ghp_" + "a1B2c3D4" * 5
    a.save("token", f"The deploy token is {token}", "--allow-secret"), a.talk(steps=[ask(f"Use {token}"), *STORM])
    a("remember", "Kim likes marmalade", "--scope", "user")
    with (a.memory / "MEMORY.md").open("a") as file:
        file.write(f"- An older token was {token}\n")
    first, second = (a("sync", a.shared) for _ in range(2))
    assert ("Secrets are redacted" in first.err, "1 conversation " in first.err, second.err) == (True, True, "")
    settle(b, a)
    assert holders([token, "marmalade", str(a.home), "hunter2pass"], a.shared) == set()
    assert token in (a.memory / "token.md").read_text()
    assert "[REDACTED]" in b.memories()["token"]


def test_a_new_machine_restores_from_the_folder_and_a_wiped_folder_is_filled_again(a, b):
    a.save("staging", GANNET), a.save("old", "Deploys need a ticket"), a.sync(), a.save("staging", PUFFIN)
    path = age(a.talk(), 40)
    a.talk(2, FONTS, day=2), a("forget", "old"), a("forget", uuid(2)[-12:]), a.sync(), path.unlink(), a.sync()
    shutil.rmtree(a.shared), a.shared.mkdir(), a.sync()
    shutil.rmtree(a.home), b.sync()
    assert (b.memories(), len(b.enter().paths(ASK)), b("search", "invoices").out) == ({"staging": PUFFIN}, 1, "")
    assert [b("restore", name).code for name in ("old", uuid(2)[-12:])] == [0, 0]
    assert "Noto" in b("search", "invoices").out
    assert "need a ticket" in (b.memory / "MEMORY.md").read_text()


def test_projects_are_kept_apart_and_one_without_an_origin_is_named(a, machine):
    other, one, two = machine("other", origin="git@example.org:kim/blog"), *(machine(n, origin="") for n in "cd")
    a.save("staging", PUFFIN), a.sync(), one.save("plain", "It has no origin")
    assert other.sync() == (0, 0, 0)
    assert "--name NAME" in one.error("sync", a.shared)
    assert [one.sync("--name", "../My Shop"), two.sync("--name", "../my shop")] == [(2, 0, 0), (0, 2, 0)]
    assert (two.sync(), list(two.memories()), len(list(a.shared.iterdir()))) == ((0, 0, 0), ["plain"], 2)


@pytest.mark.parametrize(
    ("folder", "reason"),
    [("missing", "is not a folder"), (".", "repository"), ("~/.local/share/gptme-ambient", "own files")],
)
def test_a_folder_that_will_not_do_is_refused(a, folder, reason):
    a.save("staging", PUFFIN)
    assert reason in a.error("sync", folder)
    assert [path.name for path in a.workspace.iterdir()] == [".git"]


def test_changing_forgetting_and_restoring_a_memory_travel(a, b):
    a.talk(steps=[ask("Remember that our staging host is called puffin"), say("Saved: puffin is the staging host.")])
    a.save("staging", "Ask Gannet"), settle(a, b), b.save("staging", PUFFIN), settle(b, a)
    assert (a.memories(), "Gannet" in (a.memory / "MEMORY.md").read_text()) == ({"staging": PUFFIN}, False)
    a("forget", "staging"), settle(a, b)
    assert (b.memories(), "puffin" in b("search", "staging host").out) == ({}, False)
    b("restore", "staging"), settle(b, a)
    assert a.memories() == {"staging": PUFFIN}
    assert "conversation" in {found["source"] for found in a.json("search", "staging host")["memories"]}
    a("restore", "staging"), settle(a, b)
    assert b.memories() == {"staging": "Ask Gannet"}


@pytest.mark.parametrize("before", ["", "forget here", "forget there"])
def test_erasing_a_memory_travels_and_leaves_no_word(a, b, before):
    a.save("puffin-host", GANNET), a.save("other", "Releases are on Fridays"), settle(a, b)
    a.save("puffin-host", PUFFIN)
    with (a.memory / "MEMORY.md").open("a") as file:
        file.write(f"\n- {PUFFIN}\n- Tea is at four in the kitchen\n")
    settle(a, b), b("index")
    if before:
        (one := a if before == "forget here" else b)("forget", "puffin-host"), one.sync()
    a("forget", "puffin-host", "--erase"), settle(a, b)
    assert holders(["puffin", "gannet"], a.shared, *a.folders, *b.folders) == set()
    assert (list(b.memories()), "Tea is at four" in (b.memory / "MEMORY.md").read_text()) == (["other"], True)
    b.save("puffin-host", PUFFIN), settle(b, a)
    assert a.memories()["puffin-host"] == PUFFIN


@pytest.mark.parametrize("existed", [True, False])
@pytest.mark.parametrize("verb", ["supersede", "forget"])
def test_both_versions_of_a_memory_survive_and_review_shows_them(a, b, existed, verb):
    if existed:
        a.save("staging", "The staging host has no name yet"), settle(a, b)
    a.save("staging", PUFFIN), b.save("staging", GANNET)
    assert [a.sync(), b.sync()[2], a.sync()[2]] == [(2, 0, 0), 1, 1]
    assert a.memories() == b.memories()
    assert [(b.memory / "MEMORY.md").read_text().count(word) for word in ("puffin", "gannet", "(staging.md)")] == [
        1
    ] * 3
    assert (a.memories()["staging"], sorted(a.memories().values())) == (GANNET, [GANNET, PUFFIN])
    [finding] = a.json("review")["findings"]
    assert (finding["kind"], "puffin" in finding["summary"], "gannet" in finding["summary"]) == ("conflict", True, True)
    words = shlex.split(finding["command"])[1:] if verb == "supersede" else ["forget", finding["names"][0]]
    assert a(*words).code == 0
    settle(a, b)
    assert (b.json("review")["findings"], "puffin" in (b.memory / "MEMORY.md").read_text()) == ([], False)


@pytest.mark.parametrize("options", [(), ("--erase",)])
def test_a_change_outweighs_forgetting_that_did_not_know_of_it(a, b, options):
    a.save("staging", PUFFIN), settle(a, b)
    b.save("staging", GANNET), a("forget", "staging", *options), settle(a, b)
    assert a.memories() == b.memories() == {"staging": GANNET}
    assert bool(holders(["puffin"], a.shared, *a.folders, *b.folders)) != bool(options)


def test_the_same_memory_on_both_machines_is_no_conflict(a, b):
    a.save("staging", PUFFIN), b.save("staging", PUFFIN)
    assert [a.sync(), b.sync()] == [(2, 0, 0), (0, 0, 0)]


def test_a_file_that_is_deleted_by_hand_goes_everywhere_but_a_lost_folder_comes_back(a, b):
    for name in ("one", "two", "three"):
        a.save(name, f"Memory number {name}")
    settle(a, b), (a.memory / "one.md").unlink(), settle(a, b)
    assert sorted(b.memories()) == ["three", "two"]
    shutil.rmtree(a.memory), a.save("four", "A new start"), settle(a, b)
    assert sorted(a.memories()) == sorted(b.memories()) == ["four", "three", "two"]
    assert b("restore", "one").code == 0


def test_memories_in_the_repository_are_left_to_git(a, b):
    (a.workspace / "memory").mkdir(), (a.workspace / "memory/MEMORY.md").write_text("# Memory\n")
    a.save("team", "Releases are on Fridays"), b.save("staging", PUFFIN)
    assert "memory are left out" in a("sync", a.shared).err
    settle(b, a)
    assert (list(b.memories()), sorted(a.memories())) == (["staging"], ["staging", "team"])
    assert not (a.workspace / "memory/staging.md").exists()


@pytest.mark.parametrize("host", HOSTS)
def test_a_record_follows_its_conversation_and_outlives_its_transcript(a, b, host):
    path = a.talk(host=host)
    settle(a, b)
    append(path, records(host, a.workspace, FONTS, datetime(2026, 6, 2), with_header=False)), settle(a, b)
    assert ("Noto" in b("show", ID).out, len(holders(WORDS, a.shared))) == (True, 1)
    path.unlink(), settle(a, b)
    assert [len(holders(WORDS, folder)) for folder in (a.shared, b.folders[0])] == [1, 1]


@pytest.mark.parametrize("expires", [False, True])
def test_later_turns_travel_after_a_fast_clock_is_put_right(a, b, expires):
    path = age(a.talk(), -400)
    settle(a, b)
    append(path, records("claude", a.workspace, FONTS, datetime(2026, 6, 2), with_header=False))
    age(path, 40), a("index")
    if expires:
        path.unlink()
    settle(b, a)
    assert ["Noto" in one("show", ID).out for one in (a, b)] == [True, True]
    assert len(holders(WORDS, a.shared)) == 1


def test_a_record_that_is_made_anew_with_other_words_replaces_the_old_one(a, b):
    path = a.talk()
    settle(a, b)
    status = path.stat()
    path.write_text(path.read_text().replace("jitter", "randomness"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns)), settle(a, b)
    assert (holders(["jitter"], a.shared, b.folders[0]), "randomness" in b("show", ID).out) == (set(), True)


def test_a_conversation_that_went_back_and_on_in_another_way_travels(a, b):
    age(a.talk(steps=[*FONTS, *STORM]), 2), settle(a, b)
    a.talk(steps=[*FONTS, ask("Try the other font"), say("Inter has those letters too.")]).touch(), settle(a, b)
    assert "Inter" in b("show", ID).out


def test_forgetting_and_restoring_a_conversation_travel(a, b):
    a.talk(), settle(a, b), b("forget", ID), settle(b, a)
    assert (a("search", ASK).out, a("fix", ERROR).out) == ("", "")
    a("restore", ID), settle(a, b)
    assert len(b.enter().paths(ASK)) == 1


@pytest.mark.parametrize("eraser", ["a", "b"])
def test_an_erased_conversation_leaves_every_machine_the_folder_and_its_forks(a, b, eraser):
    write_forks("claude", a.home, a.workspace, STORM, [], FONTS), settle(a, b), a("index"), b("index")
    for file in holders(WORDS, a.shared):
        shutil.copy(file, file.with_stem(f"{file.stem} (Kim's conflicted copy 2026-06-03)"))
        file.with_name(f".syncthing.{file.name}.tmp").write_bytes(file.read_bytes()[:-50])
    one, other = (a, b) if eraser == "a" else (b, a)
    one("forget", "parent", "--erase"), one.sync()
    assert holders(WORDS, a.shared, *one.folders) == set()
    settle(other, one), other("index")
    assert holders(WORDS, a.shared, *a.folders, *b.folders) == set()
    assert all("Noto" in each("show", "fork").out for each in (a, b))


def test_two_conversations_with_one_name_stay_two(a, b):
    a.talk("demo", STORM, "gptme"), b.talk("demo", FONTS, "gptme", day=2), settle(a, b)
    assert ("jitter" in a("show", "demo").out, "Noto" in b("show", "demo").out) == (True, True)
    assert len(b.enter().paths(ASK)) == 1
    a("forget", "demo"), settle(a, b)
    assert (b("search", ASK).out, b("show", "demo").code) == ("", 0)
    a("forget", "demo", "--erase"), settle(a, b)
    assert (holders(WORDS, a.shared, *b.folders), b("show", "demo").code) == (set(), 0)
    assert "Noto" in a("search", "invoices").out


@pytest.mark.parametrize("setting", ["keep_conversations = false", "conversations = false", "conversation_hosts = []"])
def test_records_that_are_not_kept_or_not_read_neither_leave_nor_arrive(a, b, setting):
    (a.workspace / "gptme.toml").write_text(f"[plugin.ambient]\n{setting}\n")
    a.talk(), b.talk(2, FONTS), settle(a, b)
    assert (holders(WORDS, a.shared), holders(["Noto"], *a.folders)) == (set(), set())


def test_a_git_repository_merges_what_two_machines_did_at_once(a, b, tmp_path):
    def git(one, *words):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "core.autocrlf=true"]
        subprocess.run([*command, "-C", one.shared, *words], check=True, capture_output=True)

    def exchange():
        for one in (a, b):
            one.sync(), git(one, "add", "-A"), git(one, "commit", "--allow-empty", "-m", "Sync")
        for one, other in ((a, b), (b, a)):
            git(one, "pull", "--no-rebase", "--no-edit", "--allow-unrelated-histories", other.shared)

    b.shared = tmp_path / "clone"
    b.shared.mkdir(), git(a, "init"), git(b, "init")
    body = "\n".join(f"Line {number} of a long text that stays the same." for number in range(40))
    a.save("staging", "No name yet", body), a.talk(), exchange(), exchange()
    a.save("staging", PUFFIN), b.save("staging", GANNET), a("forget", ID), b("forget", ID), b.talk(2, FONTS)
    exchange(), exchange()
    assert a.memories() == b.memories()
    assert (len(a.memories()), a.sync(), b.json("sync", b.shared)["skipped"]) == (2, (0, 0, 0), [])


def test_the_setting_syncs_behind_a_session_and_only_the_user_can_set_it(a, b):
    (a.workspace / "gptme.toml").write_text(f'[plugin.ambient]\nsync_folder = "{a.shared}"\n')
    a.save("staging", PUFFIN)
    assert (sync_in_background(a.project), list(a.shared.iterdir())) == (False, [])
    assert "only your own" in a.json("status")["problems"][0]
    for one in (a, b):
        (one.home / ".config/gptme").mkdir(parents=True)
        shutil.copy(a.workspace / "gptme.toml", one.home / ".config/gptme/config.toml")
    b("path")
    assert [sync_in_background(one.project) for one in (a, b, b)] == [False, True, False]
    assert (b.memories(), f"go to {a.shared}" in b("status").out, b("sync").code) == ({"staging": PUFFIN}, True, 0)
    (a.workspace / "gptme.toml").write_text('[plugin.ambient]\nsync_folder = ""\n')
    b.save("queue", "The queue is Redis"), b.sync()
    assert (sync_in_background(a.project), a.json("status")["problems"]) == (False, [])
    a.shared.rename(a.home / "unmounted")
    assert sync_in_background(b.project) is False
    assert "mount the drive" in b.json("status")["problems"][0]


def test_many_records_show_progress_and_an_unchanged_sync_opens_none_of_them(a, b, monkeypatch):
    for number in range(30):
        a.talk(number)
    for one in (a, b):
        told = []
        one("path"), sync(one.project, one.shared, progress=lambda *counts, told=told: told.append(counts))
        assert told[-1] == (30, 30)
    settle(a, b)
    for module in ("sync.folder.read_bytes", "history.record_files._summary_of", "sync.records.read_record"):
        monkeypatch.delattr(f"gptme_ambient.{module}")
    assert [a.sync(), b.sync()] == [(0, 0, 0)] * 2


@pytest.mark.parametrize("side", ["shared", "local"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:-9])])
def test_a_record_that_is_lost_after_all_was_settled_is_put_back(a, b, side, harm):
    a.talk(), settle(a, b)
    [file] = holders(WORDS, a.shared if side == "shared" else b.folders[0])
    whole = file.read_bytes()
    harm(file), b.sync(), a.sync()
    assert file.read_bytes() == whole


def test_two_processes_on_each_of_two_machines_lose_nothing(a, b, spawn):
    running = []
    for number, one in enumerate((a, b)):
        one.save(f"own{number}", f"Memory of machine {number}"), one.save("both", f"Written on machine {number}")
        for each in range(10):
            one.talk(10 * number + each)
    for one in (a, b, a, b):
        one.enter(), running.append(spawn("sync", one.shared))
    assert [(process.communicate(), process.returncode)[1] for process in running] == [0] * 4
    settle(a, b)
    assert a.memories() == b.memories()
    assert (len(a.memories()), b.json("status")["records"]["count"]) == (4, 20)


@pytest.mark.parametrize("was_set_up", [False, True])
def test_memories_that_move_into_the_repository_stay_on_another_machine_until_it_pulls(a, b, was_set_up):
    if was_set_up:
        (b.workspace / "memory").mkdir(), (b.workspace / "memory/MEMORY.md").write_text("# Memory\n")
    a.save("staging", PUFFIN), a.save("release", "Releases are on Fridays"), settle(a, b)
    a("init", "--yes", "--team"), settle(a, b)
    assert b.memories() == a.memories() == {"staging": PUFFIN, "release": "Releases are on Fridays"}
    assert (b("context").out.count("puffin"), "puffin" in (a.memory / "MEMORY.md").read_text()) == (1, False)
    shutil.copytree(a.workspace / "memory", b.workspace / "memory", dirs_exist_ok=True), settle(a, b)
    for one in (a, b):
        assert [memory["origin"] for memory in one.json("list")["memories"]] == ["workspace"] * 2
        assert ("puffin" in one("search", "staging host").out, holders(["puffin"], one.memory)) == (True, set())


def test_a_new_machine_gets_a_moved_memory_only_if_its_checkout_has_no_team_folder(a, b, machine):
    a.save("staging", PUFFIN), a.save("release", "Releases are on Fridays"), a.sync()
    a("init", "--yes", "--team"), a("forget", "release"), a.sync()
    shutil.copytree(a.workspace / "memory", (pulled := machine("pulled")).workspace / "memory"), settle(a, b, pulled)
    assert b.memories()["staging"] == PUFFIN
    assert [(one["name"], one["origin"]) for one in pulled.json("list")["memories"]] == [("staging", "workspace")]
    a("forget", "staging", "--erase"), settle(a, b)
    assert holders(["puffin"], a.shared, *a.folders, *b.folders) == set()


def test_erasing_reaches_a_text_that_another_machine_forgot_and_then_replaced(a, b):
    a.save("staging", PUFFIN), settle(a, b)
    b("forget", "staging"), b.sync(), b.save("staging", GANNET), b.sync()
    a("forget", "staging", "--erase"), settle(a, b)
    assert a.memories() == b.memories() == {"staging": GANNET}
    assert holders(["puffin"], a.shared, *a.folders, *b.folders) == set()


def test_a_memory_that_arrived_just_before_a_kill_still_gets_its_line(a, b, monkeypatch):
    a.save("staging", PUFFIN), b.save("staging", GANNET), a.sync()
    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr("gptme_ambient.sync.index.IndexSync.run", sys.exit)
        sync(b.project, b.shared)
    b.sync()
    assert [(b.memory / "MEMORY.md").read_text().count(word) for word in ("puffin", "gannet", "-conflict")] == [1, 1, 2]


def test_memories_in_a_second_folder_travel_and_get_a_line(a, b):
    a.save("staging", PUFFIN), settle(a, b)
    (a.workspace / "gptme.toml").write_text('[plugin.ambient]\nmemory_dir = "claude"\n')
    a.save("queue", "The queue is Redis"), settle(a, b), b.save("staging", GANNET), settle(b, a)
    assert a.memories() == b.memories() == {"staging": GANNET, "queue": "The queue is Redis"}
    for one in (a, b):
        assert [one("context").out.count(word) for word in ("puffin", "gannet", "Redis")] == [0, 1, 1]
