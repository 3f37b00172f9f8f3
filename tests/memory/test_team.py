"""Memories in the repository: `init --team`, and what real git makes of two teammates' changes."""

import io
import os
import subprocess

import pytest
from keeping import STORM, WORDS, holders, our_folders
from transcripts import write_transcript

TOKEN = "ghp_" + "a1B2c3D4" * 5


def git(*words, check=True):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *map(str, words)]
    return subprocess.run(command, check=check, capture_output=True, text=True)


def commit():
    git("add", "-A"), git("commit", "--allow-empty", "-m", "Work")


@pytest.fixture(autouse=True)
def repository(workspace):
    git("init", "-b", "main"), commit()


@pytest.fixture
def save(cli):
    return lambda name, text, kind="project", *more: cli.json(
        "save", name, "--type", kind, "--description", text, *more
    )


@pytest.fixture
def teammate(workspace, home, monkeypatch):
    """Do something in a clone with a home of its own, and commit it."""

    def act(work):
        (other := home.with_name("teammate")).mkdir()
        git("clone", workspace, other / "shop")
        with monkeypatch.context() as there:
            there.setenv("HOME", str(other)), there.chdir(other / "shop")
            work(), commit()
        return other / "shop"

    return act


def pull(clone):
    commit()
    return git("pull", "--no-rebase", "--no-edit", clone, "main", check=False).returncode


def origins(cli):
    return {memory["name"]: memory["origin"] for memory in cli.json("list")["memories"]}


@pytest.mark.parametrize(("answers", "is_moved"), [("y\ny\ny\n", True), ("y\ny\n\n", False)])
def test_init_offers_it_and_does_it_only_on_a_yes(cli, save, workspace, monkeypatch, answers, is_moved):
    save("staging", "Staging is rebuilt every night")
    assert ("init --team" in cli("init", "--yes").out, (workspace / "memory").exists()) == (True, False)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(answers.encode())))
    assert cli.json("init")["moved"] == ["staging"] * is_moved
    assert (workspace / "memory/staging.md").exists() == is_moved


def test_only_what_the_team_may_read_is_moved(cli, save, workspace, home):
    write_transcript("gptme", home, workspace, STORM)
    save("staging", "Staging is rebuilt every night"), save("kim", "Kim likes marmalade", "user")
    save("token", f"The token is {TOKEN}", "reference", "--allow-secret"), save("deploy", "Deploy with make ship")
    cli("remember", "Answer in Welsh", "--scope", "user")
    private = workspace / cli.json("path")["path"]
    (private / "2026-01-05.md").write_text("Argued with Bo all day.\n")
    index = private / "MEMORY.md"
    index.write_text(index.read_text().replace("make ship", "make ship (Bo keeps breaking it)") + "- Tea at four\n")

    assert cli.json("init", "--yes", "--team")["moved"] == ["deploy", "staging"]
    assert holders([*WORDS, "marmalade", TOKEN, "Welsh", "Bo ", "Tea"], workspace / "memory") == set()
    files = git("status", "--porcelain", "-uall").stdout.split()[1::2]
    assert files == [
        f"memory/{name}" for name in (".gitattributes", ".gitignore", "MEMORY.md", "deploy.md", "staging.md")
    ]
    given = cli("context").out
    assert [given.count(words) for words in ("every night", "marmalade", "breaking", "Tea")] == [1] * 4
    assert (cli.json("review")["findings"], cli.json("init", "--yes", "--team")["changed"]) == ([], [])
    save("queue", "The queue is Redis"), save("shell", "Kim uses fish", "user")
    assert (origins(cli)["queue"], origins(cli)["shell"]) == ("workspace", "ambient")


def test_each_moved_memory_gets_one_line_under_the_heading_for_its_type(cli, save, write):
    save("staging", "Staging is static"), save("brief", "Be brief", "feedback"), save("queue", "It is Redis")
    save("fonts", "Use Noto")
    index = write("memory/MEMORY.md", "# Memory\n\n## Project\n- Tea at four\n- [Type](fonts.md)\n\n## Feedback\n")
    cli.json("init", "--yes", "--team")
    assert index.read_text().splitlines()[3:] == [
        *("- Tea at four", "- [Type](fonts.md)"),
        *("- [queue](queue.md) — It is Redis", "- [staging](staging.md) — Staging is static"),
        *("", "## Feedback", "- [brief](brief.md) — Be brief"),
    ]


def test_earlier_versions_of_a_moved_memory_can_be_restored_and_erased(cli, save, workspace, home):
    save("staging", "The host is gannet"), save("staging", "The host is puffin")
    cli.json("init", "--yes", "--team")
    assert holders(["gannet"], workspace / "memory") == set()
    assert cli.json("restore", "staging")["path"] == str(workspace / "memory/staging.md")
    assert "gannet" in (workspace / "memory/MEMORY.md").read_text()
    cli.json("forget", "staging", "--erase")
    assert holders(["gannet", "puffin"], workspace / "memory", *our_folders(home)) == set()


def test_a_teammate_joins_and_nothing_of_the_repositorys_is_overwritten(cli, save, workspace, teammate):
    save("deploy", "Deploy with make ship"), save("queue", "The queue is Redis")
    assert pull(teammate(lambda: (save("deploy", "Deploy with make release"), cli("init", "--yes", "--team")))) == 0
    assert "deploy, since the repository has another" in cli("init", "--yes", "--team").out
    assert "make release" in (workspace / "memory/deploy.md").read_text()
    assert ("make ship" in cli("show", "ambient:deploy").out, origins(cli)["queue"]) == (True, "workspace")


@pytest.mark.parametrize("was_set_up", [True, False])
def test_two_teammates_each_save_a_memory_and_git_merges_them(cli, save, teammate, was_set_up):
    if was_set_up:
        save("staging", "Staging is rebuilt every night"), cli("init", "--yes", "--team"), commit()

    def work(name, text):
        save(name, text), cli("init", "--yes", "--team")

    clone = teammate(lambda: work("fonts", "Invoices use Noto Sans"))
    work("queue", "The queue is Redis")
    assert pull(clone) == 0
    given = cli("context").out
    assert (given.count("Noto"), given.count("Redis"), cli.json("review")["findings"]) == (1, 1, [])


@pytest.mark.parametrize("words", [["forget", "staging"], ["save", "staging", "--description", "Staging is static"]])
def test_a_line_that_the_merge_brings_back_is_not_given(cli, save, workspace, teammate, words):
    save("staging", "Staging is rebuilt every night"), cli("init", "--yes", "--team"), commit()
    clone = teammate(lambda: save("fonts", "Invoices use Noto Sans"))
    cli(*words)
    assert (pull(clone), "every night" in (workspace / "memory/MEMORY.md").read_text()) == (0, True)
    given = cli("context").out
    assert ["every night" in given, "Noto" in given, "static" in given] == [False, True, words[0] == "save"]


def test_two_memories_of_one_name_both_stay_in_the_file_and_are_named(cli, save, workspace, teammate):
    cli("init", "--yes", "--team"), commit()
    clone = teammate(lambda: save("port", "The port is 8081"))
    save("port", "The port is 8080")
    assert pull(clone) == 1
    assert all(port in (workspace / "memory/port.md").read_text() for port in ("8080", "8081"))
    [finding] = cli.json("review")["findings"]
    assert (finding["kind"], finding["command"]) == ("conflict", "gptme-ambient edit port")
    assert finding["summary"] in cli.json("status")["problems"]


def test_from_a_worktree_they_go_to_the_main_checkout(cli, save, workspace, home):
    git("worktree", "add", home / "tree"), os.chdir(home / "tree")
    save("staging", "Staging is rebuilt every night"), cli("init", "--yes", "--team")
    assert (origins(cli), (workspace / "memory/staging.md").exists()) == ({"staging": "workspace"}, True)


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("memory/allocator.c", "", "used for something else"),
        ("memory", "", "used for something else"),
        (".gitignore", "memory/\n", "git ignores"),
        ("gptme.toml", '[plugin.ambient]\nmemory_dir = "claude"\n', "memory_dir"),
    ],
)
def test_a_repository_with_no_place_for_them_is_not_offered_it(cli, save, write, name, text, reason):
    save("staging", "Staging is rebuilt every night"), write(name, text)
    assert reason in cli.error("init", "--yes", "--team")
    assert "team" not in [offer["kind"] for offer in cli.json("init", "--yes")["found"]]
    assert origins(cli) == {"staging": "ambient"}
