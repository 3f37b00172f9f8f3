"""A record outlives a transcript that expired, and goes with one that was deleted on purpose."""

import json
import os
import shutil
import subprocess
from datetime import date, timedelta
from pathlib import Path

import pytest
from conftest import project_at, talk
from keeping import ASK, ERROR, FONTS, STORM, WORDS, age, holders, our_folders, wait_for_builders
from transcripts import HOSTS, append, ask, records, run, say, write_transcript

from gptme_ambient.history.leftovers import INDEX_LOCK
from gptme_ambient.history.record_files import kept_folder, record_files
from gptme_ambient.hosts.registry import host_named
from gptme_ambient.project.claims import claim
from gptme_ambient.session import CommandRan, Compacted
from gptme_ambient.storage import locked

CLAUDE_365 = (".claude/settings.json", {"cleanupPeriodDays": 365})


@pytest.fixture
def log(home, workspace):
    def log(host="claude", days=0, name="one", steps=STORM, place=workspace):
        return age(write_transcript(host, home, place, steps, name), days)

    return log


def kept(workspace):
    return dict(record_files(kept_folder(project_at(workspace))))


def set_host(home, file, settings):
    (home / file).write_text(json.dumps(settings))


@pytest.mark.parametrize(
    ("host", "settings", "days", "stays"),
    [
        *((host, None, 31, host in ("claude", "gemini")) for host in HOSTS),
        *((host, None, 29, False) for host in HOSTS),
        ("claude", CLAUDE_365, 31, False),
        ("claude", (".claude/settings.json", {"cleanupPeriodDays": 7}), 8, True),
        ("gemini", (".gemini/settings.json", {"general": {"sessionRetention": {"maxAge": "1w"}}}), 8, True),
        ("gemini", (".gemini/settings.json", {"general": {"sessionRetention": {"enabled": False}}}), 99, False),
    ],
)
def test_only_a_transcript_that_its_host_expired_leaves_its_record(cli, log, home, host, settings, days, stays):
    path = log(host, days)
    if settings:
        set_host(home, *settings)
    cli("index")
    [before] = cli.json("recall", ASK)["memories"]
    path.unlink()
    assert len(cli.paths(ASK)) == stays
    assert bool(holders(WORDS, *our_folders(home))) == stays
    shutil.rmtree(our_folders(home)[1])
    assert [("jitter" in cli(*words).out) for words in (("show", before["id"]), ("search", ASK))] == [stays] * 2
    assert ("pip install quokkalib" in cli("fix", ERROR).out) == stays
    assert all(map(os.path.isfile, cli.paths(ASK)))


def test_the_clock_can_be_set_to_expire_a_transcript(cli, log):
    path = log()
    cli("index")
    path.unlink()
    assert len(cli.paths(ASK, "--today", date.today() + timedelta(days=31))) == 1


def test_a_deletion_that_is_noticed_late_is_no_expiry(cli, log, workspace):
    path = log(days=40)
    cli("index")
    path.unlink()
    age(path.parent, 38)
    assert (cli.paths(ASK), kept(workspace)) == ([], {})


def test_a_longer_retention_counts_for_transcripts_that_are_there_but_not_for_those_that_expired(cli, log, home):
    expired, deleted = log(days=40), log(days=40, name="two", steps=FONTS)
    cli("index")
    expired.unlink()
    set_host(home, *CLAUDE_365)
    cli("index")
    deleted.unlink()
    assert (len(cli.paths(ASK)), cli.json("search", "invoices")["memories"]) == (1, [])


@pytest.mark.parametrize("part", [".claude", ".claude/projects"])
def test_a_disk_that_is_not_mounted_deletes_nothing(cli, log, home, part):
    log()
    (home / part).rename(home / "disk")
    (home / part).symlink_to(home / "disk")
    cli("index")
    (home / "disk").rename(home / "unmounted")
    [path] = cli.paths(ASK)
    assert "jitter" in Path(path).read_text()


@pytest.mark.parametrize("verb", [("index",), ("status",), ("recall", "invoices"), ("fix", ERROR), ("show", "one")])
def test_a_deleted_conversation_leaves_no_word_in_any_checkouts_cache(cli, log, home, workspace, monkeypatch, verb):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for words in (["init"], ["commit", "--allow-empty", "-m", "Start"], ["worktree", "add", home / "tree"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    filler = [say(f"Step {number}: " + "nothing new here. " * 300) for number in range(60)]
    path = log(steps=[STORM[0], *filler, *STORM[1:]])
    log(name="two", steps=FONTS)
    for folder in (workspace, home / "tree"):
        cli("index", "--workspace", folder)
    assert "jitter" in talk(workspace, "running", ASK).text
    with monkeypatch.context() as patch:
        patch.setenv("GPTME_AMBIENT_RANKER", "sklearn")
        cli("search", ASK)
    places = {part for place in holders(WORDS, *our_folders(home)) for part in place.parts}
    assert places >= {"records", "sessions", "transcripts", "history", "index", "sklearn.npz"}
    wait_for_builders(home)
    path.unlink()
    cli(*verb)
    assert holders(WORDS, *our_folders(home)) == set()
    assert len(cli.json("search", "invoices")["memories"]) == 1


def test_an_index_that_is_busy_at_a_deletion_is_emptied_later(cli, log, home, workspace):
    path = log()
    cli("index")
    path.unlink()
    with locked(project_at(workspace).shared_cache_folder / "history" / INDEX_LOCK):
        assert cli.paths(ASK) == []
    assert holders(WORDS, *our_folders(home))
    cli("status")
    assert holders(WORDS, *our_folders(home)) == set()


def test_a_deleted_conversation_does_not_return_in_a_session_that_was_told_of_it(cli, log, home, workspace):
    path = log()
    cli("index")
    assert "jitter" in talk(workspace, "running", ASK).text
    wait_for_builders(home)
    path.unlink()
    assert talk(workspace, "running", Compacted("1")).text == ""
    assert talk(workspace, "running", CommandRan("python probe.py", ERROR, 1)).text == ""
    cli("index")
    assert holders(WORDS, *our_folders(home)) == set()


def test_a_record_goes_with_its_transcript_although_its_host_is_no_longer_read(cli, log, home, configure):
    path = log()
    cli("index")
    configure("conversations = false")
    log(name="two", steps=FONTS)
    path.unlink()
    cli("index")
    assert holders([*WORDS, "Noto"], our_folders(home)[0]) == set()


def test_a_name_that_is_used_again_does_not_keep_the_deleted_conversation(cli, log, home):
    path = log("gptme")
    cli("index")
    shutil.rmtree(path.parent)
    log("gptme", steps=FONTS)
    cli("index")
    assert holders(WORDS, *our_folders(home)) == set()
    assert "Noto" in cli("show", "one").out


def test_without_keeping_nothing_outlives_its_transcript(cli, log, home, configure):
    configure("keep_conversations = false")
    path = log(days=40)
    assert cli.paths(ASK) == [str(path)]
    assert "pip install quokkalib" in cli("fix", ERROR).out
    assert "lost to recall" in cli("status").out
    assert holders(WORDS, our_folders(home)[0]) == set()
    path.unlink()
    assert cli.paths(ASK) == []
    assert holders(WORDS, *our_folders(home)) == set()


def test_keeping_can_be_switched_on_late_and_off_without_a_loss(cli, log, configure):
    configure("keep_conversations = false")
    path = log(days=40)
    cli("index")
    configure()
    cli("index")
    configure("keep_conversations = false")
    path.unlink()
    assert cli.paths(ASK) == []
    assert "are still in" in cli.json("status")["problems"][0]
    configure()
    assert len(cli.paths(ASK)) == 1


@pytest.mark.parametrize("verb", [("status",), ("init", "--yes")])
def test_the_user_is_told_what_is_kept_and_how_large_it_is(cli, log, workspace, verb):
    log()
    text, [file] = cli(*verb).out, kept(workspace).values()
    assert f"records of 1 conversation ({file.stat().st_size // 1024 + 1} KB)" in text
    assert "Claude Code deletes a transcript after 30 days. Its record stays." in text
    assert cli.json(*verb)["records"]["bytes"] == file.stat().st_size


def test_a_record_holds_no_file_contents_and_no_secret(cli, log, home, workspace):
    token = "ghp_" + "a1B2c3D4" * 5
    steps = [
        ask(f"Deploy with {token}"),
        run("cat notes.txt", "marmalade recipe"),
        run("cat > app.py <<'EOF'\nmarmalade = 1\nEOF"),
        run(f"curl -H 'Authorization: Bearer {token}' x", "marmalade\n" + "progress\n" * 99 + f"error: bad {token}", 1),
        say(f"The token {token} was refused."),
    ]
    for host in HOSTS:
        path = log(host, steps=steps)
        append(path, [{"type": "custom-title", "customTitle": token, "gitBranch": token}])
        append(path, records(host, workspace, FONTS, with_header=False))
    cli("index")
    assert len(kept(workspace)) == 4
    assert holders(["marmalade", "a1B2c3D4", "a1b2c3d4"], *our_folders(home)) == set()
    assert all(file.stat().st_mode & 0o077 == 0 for file in kept(workspace).values())


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[: data.rindex(b"\n", 0, -1) + 1],
    "noise": lambda data: b"\xff\x00" + data,
    "a list": lambda data: b"[1]\n",
    "wrong type": lambda data: data.replace(b'"kind":"reply"', b'"kind":7'),
    "wrong time": lambda data: data.replace(b'"time":', b'"time":-'),
    "newer": lambda data: data.replace(b'"version":1', b'"version":9'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_record_is_made_again_and_a_newer_one_is_left(cli, log, home, workspace, damage):
    path = log(days=40)
    cli("index")
    [file] = kept(workspace).values()
    whole = file.read_bytes()
    file.write_bytes(damaged := DAMAGE[damage](whole))
    assert damaged != whole
    cli("index")
    assert file.read_bytes() == (damaged if damage == "newer" else whole)
    shutil.rmtree(our_folders(home)[1])
    assert cli.paths(ASK) == [str(path)]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_record_that_cannot_be_read_or_made_again_is_named_and_can_be_erased(cli, log, workspace, damage):
    path = log(days=40)
    log(name="two", steps=FONTS)
    cli("index")
    path.unlink()
    file = kept(workspace)["claude/one"]
    file.write_bytes(damaged := DAMAGE[damage](file.read_bytes()))
    (file.parent / "folder.jsonl").mkdir()
    reason = "upgrade gptme-ambient" if damage == "newer" else "damaged record"
    [skipped] = cli.json("status")["skipped"]
    assert (skipped["path"], reason in skipped["reason"], file.read_bytes()) == (str(file), True, damaged)
    assert reason in cli.error("show", "one")
    assert len(cli.json("search", "invoices")["memories"]) == 1
    assert (cli("forget", "one", "--erase").code, file.exists()) == (0, False)


@pytest.mark.parametrize("number", [30, 28], ids=["read-only", "full"])
def test_a_data_folder_that_cannot_be_written_costs_only_the_keeping(cli, log, home, monkeypatch, number):
    path, replace = log(days=40), os.replace

    def failing(source, target):
        if str(target).startswith(str(our_folders(home)[0])):
            raise OSError(number, os.strerror(number))
        replace(source, target)

    cli("path")
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", failing)
        assert cli.paths(ASK) == [str(path)]
        assert "pip install quokkalib" in cli("fix", ERROR).out
        assert any("records cannot be kept" in problem for problem in cli.json("status")["problems"])
        assert os.strerror(number) in cli.error("forget", "one", "--erase")
    cli("index")
    path.unlink()
    assert len(cli.paths(ASK)) == 1


def test_a_home_whose_name_is_not_unicode_still_notices_a_deletion(cli, log, home, monkeypatch):
    path, odd = log(), home / os.fsdecode(b"caf\xe9")
    (home / ".claude").rename(odd)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(odd))
    assert len(cli.paths(ASK)) == 1
    (odd / path.relative_to(home / ".claude")).unlink()
    assert cli.paths(ASK) == []


@pytest.mark.parametrize("host", HOSTS)
def test_a_conversation_belongs_to_the_project_that_its_hook_ran_in(cli, log, home, workspace, host):
    (other := home / "other").mkdir()
    cli("path"), cli("path", "--workspace", other)
    path = log(host, place=other)
    assert (cli.paths(ASK), cli.paths(ASK, "--workspace", other)) == ([], [str(path)])
    claim(project_at(workspace), host, host_named(host).name_of(str(path)), str(path))
    assert (cli.paths(ASK), cli.paths(ASK, "--workspace", other)) == ([str(path)], [])
    assert (len(kept(workspace)), kept(other)) == (1, {})
