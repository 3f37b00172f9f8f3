"""A record stays until it is erased. A transcript that was deleted on purpose makes its conversation forgotten."""

import os
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from conftest import project_at, talk
from keeping import ASK, ERROR, FONTS, STORM, WORDS, age, holders, our_folders, wait_for_builders, write_forks
from transcripts import HOSTS, append, ask, records, run, say, write_transcript

from gptme_ambient.history.leftovers import INDEX_LOCK
from gptme_ambient.history.record_files import kept_folder, record_files
from gptme_ambient.hosts.registry import host_named
from gptme_ambient.project.places import claim
from gptme_ambient.session import CommandRan, Compacted
from gptme_ambient.store.files import locked


@pytest.fixture(autouse=True)
def switched_on(request, monkeypatch, home):
    if "while_memory_is_off" not in request.node.name:
        monkeypatch.setenv("GPTME_AMBIENT_MEMORY", "true")


@pytest.fixture
def log(home, workspace):
    def log(host="claude", days=0, name="one", steps=STORM, place=workspace):
        """Write a transcript whose last step was about that many days ago."""
        return write_transcript(host, home, place, steps, name, datetime.now() - timedelta(days, hours=1))

    return log


def kept(workspace):
    return dict(record_files(kept_folder(project_at(workspace))))


def id_of(host):
    return {"codex": "rollout-one", "gemini": "session-one"}.get(host, "one")


def is_given(cli, host="claude"):
    """Whether `STORM` is recalled, found, shown and given as a remedy, which must all agree."""
    [answer] = {
        any("jitter" in one["excerpt"] for one in cli.json("recall", ASK)["memories"]),
        "jitter" in cli("search", ASK).out,
        "jitter" in cli("show", id_of(host)).out,
        "pip install quokkalib" in cli("fix", ERROR).out,
    }
    return answer


def remove(host, path):
    shutil.rmtree(path.parent) if host == "gptme" else path.unlink()


@pytest.mark.parametrize("host", HOSTS)
def test_the_oldest_transcript_may_go_at_any_age(cli, log, home, host):
    path = log(host, days=2)
    age(log(host, name="two", steps=FONTS), 90)  # Its file is older, but its last step is not.
    cli("index")
    remove(host, path)
    assert is_given(cli, host)
    shutil.rmtree(our_folders(home)[1])
    assert is_given(cli, host) and all(map(os.path.isfile, cli.paths(ASK)))
    assert cli.json("status")["records"]["deleted"] == []


@pytest.mark.parametrize("host", HOSTS)
def test_a_transcript_that_goes_before_an_older_one_is_forgotten_and_can_be_restored(cli, log, workspace, host):
    path = log(host, days=200)
    log(host, days=300, name="two", steps=FONTS)
    cli("index")
    remove(host, path)
    assert (is_given(cli, host), len(kept(workspace))) == (False, 2)
    cli("index")
    assert (is_given(cli, host), len(kept(workspace))) == (False, 2)
    assert f"`gptme-ambient forget {id_of(host)} --erase` deletes its record" in cli("status").out
    cli("restore", id_of(host)), cli("index")
    assert (is_given(cli, host), cli.json("status")["records"]["deleted"]) == (True, [])


def test_the_command_that_status_names_erases_a_deleted_conversation(cli, log, home):
    path = log()
    log(days=3, name="two", steps=FONTS)
    cli("index"), path.unlink(), cli("index")
    assert cli("forget", "one", "--erase").code == 0
    assert (holders(WORDS, *our_folders(home)), cli.json("status")["records"]["deleted"]) == (set(), [])


def test_a_new_and_empty_host_folder_deletes_and_forgets_nothing(cli, log, home, workspace):
    log(), log(days=3, name="two", steps=FONTS)
    cli("index")
    shutil.rmtree(home / ".claude")
    log(name="three", steps=[ask("Tune the kiln's glaze schedule"), say("The glaze now soaks for an hour.")], days=-1)
    cli("index", "--today", "2020-01-01")
    assert (is_given(cli), len(kept(workspace))) == (True, 3)


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_an_older_transcript_in_another_folder_is_not_beside_it(cli, log, write, host):
    path = log(host, days=40)
    write("gptme.toml", "")
    log(host, days=90, name="two", steps=FONTS, place=write("src/x", "").parent)
    cli("index"), path.unlink(), cli("index")
    assert is_given(cli, host)


def test_a_conversation_that_was_resumed_is_as_old_as_its_last_step(cli, log, workspace):
    path, resumed = log(days=40), log(days=90, name="two", steps=FONTS)
    cli("index")
    append(resumed, records("claude", workspace, FONTS, datetime.now(), with_header=False))
    path.unlink(), cli("index")
    assert is_given(cli)


def test_a_transcript_that_comes_back_from_the_trash_is_given_again(cli, log, home):
    path = log()
    log(days=3, name="two", steps=FONTS)
    cli("index"), path.rename(home / "trash"), cli("index")
    assert not is_given(cli)
    (home / "trash").rename(path), cli("index")
    assert is_given(cli)


def test_deleting_a_fork_takes_nothing_from_its_parent(cli, home, workspace):
    _, fork = write_forks("claude", home, workspace, STORM, FONTS, FONTS)
    cli("index"), fork.unlink(), cli("index")
    assert (cli.json("status")["records"]["deleted"], "jitter" in cli("show", "parent").out) == (["fork"], True)


LOOKING = ["status", "list", "path", "log", "review", "preflight", "recall jitter", "search jitter", "context jitter"]


@pytest.mark.parametrize("words", [*LOOKING, "show one", "fix oops", "explain jitter", "replay"])
def test_looking_keeps_nothing_while_memory_is_off(cli, log, home, workspace, words):
    subprocess.run(["git", "init", "-q"], check=True)
    config = (workspace / ".git/config").read_text()
    log()
    assert cli(*words.split()).code == 0
    assert (our_folders(home)[0].exists(), (workspace / ".git/config").read_text()) == (False, config)
    assert words != "status" or not our_folders(home)[1].exists()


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
def test_without_keeping_no_word_stays_in_any_checkouts_cache(cli, log, home, workspace, monkeypatch, verb):
    monkeypatch.setenv("GPTME_AMBIENT_KEEP_CONVERSATIONS", "false")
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
    assert places >= {"records", "state.db", "transcripts", "history", "index", "sklearn.npz"}
    wait_for_builders(home)
    path.unlink()
    cli(*verb)
    assert holders(WORDS, *our_folders(home)) == set()
    assert len(cli.json("search", "invoices")["memories"]) == 1


def test_an_index_that_is_busy_at_a_deletion_is_emptied_later(cli, log, home, workspace, configure):
    configure("keep_conversations = false")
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
    log(days=3, name="two", steps=FONTS)
    cli("index")
    assert "jitter" in talk(workspace, "running", ASK).text
    wait_for_builders(home)
    path.unlink()
    assert talk(workspace, "running", Compacted("1")).text == ""
    assert talk(workspace, "running", CommandRan("python probe.py", ERROR, 1)).text == ""


def test_a_deletion_is_noticed_although_its_host_is_no_longer_read(cli, log, configure):
    path = log()
    log(days=3, name="two", steps=FONTS)
    cli("index")
    configure("conversations = false")
    path.unlink(), cli("index")
    assert cli.json("status")["records"]["deleted"] == ["one"]


@pytest.mark.parametrize("has_older", [True, False])
def test_a_name_that_is_used_again_leaves_the_earlier_record_under_another(cli, log, workspace, has_older):
    path = log("gptme", days=2)
    if has_older:
        log("gptme", days=3, name="two", steps=FONTS)
    cli("index")
    shutil.rmtree(path.parent)
    log("gptme", steps=FONTS)
    cli("index")
    [earlier] = (file.stem for file in kept(workspace).values() if "jitter" in file.read_text())
    assert "Noto" in cli("show", "one").out
    assert ("jitter" in cli("show", earlier).out) != has_older


def test_without_keeping_nothing_outlives_its_transcript(cli, log, home, configure):
    configure("keep_conversations = false")
    path = log(days=40)
    assert cli.paths(ASK) == [str(path)]
    assert "pip install quokkalib" in cli("fix", ERROR).out
    assert "No record outlives its transcript" in cli("status").out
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
    assert f"1 conversation ({file.stat().st_size // 1024 + 1} KB)" in text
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
    cli("index")
    path.unlink()
    assert len(cli.paths(ASK)) == 1


def test_a_home_whose_name_is_not_unicode_still_notices_a_deletion(cli, log, home, monkeypatch):
    log(days=3, name="two", steps=FONTS)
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
