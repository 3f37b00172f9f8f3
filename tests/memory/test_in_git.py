"""What may be written into a git tree, and which checkout's memories a worktree has."""

import os
import subprocess
from pathlib import Path

import pytest

TOKEN = "ghp_" + "k3Vq9ZtB7mXw2RcY5nLp8HdF4sJg6TaE1uOi"


def git(*words):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def team(cli):
    git("init", "-b", "main")
    cli.json("save", "staging", "--type", "reference", "--description", "Staging is on gannet", "Ask Bo for access.")
    cli.json("save", "fonts", "--type", "reference", "--description", "Invoices use Noto")
    cli.json("init", "--yes", "--team")
    git("add", "-A"), git("commit", "-m", "Share")


@pytest.mark.parametrize(
    "words",
    [
        ["remember", f"The token is {TOKEN}"],
        ["save", "token", "--type", "reference", "--description", f"It is {TOKEN}", "--scope", "project"],
        ["save", "staging", "--description", f"It takes {TOKEN}"],
        ["save", "staging", f"Log in with {TOKEN}"],
    ],
)
def test_an_allowed_secret_leaves_the_tree_as_it_is(cli, team, workspace, words):
    for is_first in (True, False):
        saved = cli.json(*words, "--allow-secret")
        assert (saved["origin"], saved["created"]) == ("ambient", is_first)
        assert TOKEN in Path(saved["path"]).read_text()
    assert cli.json("show", saved["name"])["path"] == saved["path"]
    assert cli.json("save", saved["name"], "--type", "project")["path"] == saved["path"]
    assert (git("status", "--porcelain"), cli.json("review")["findings"]) == ("", [])


def test_the_private_version_starts_from_the_teams(cli, team):
    saved = cli.json("save", "staging", "--description", f"It takes {TOKEN}", "--allow-secret")
    assert "memory/staging.md is unchanged" in saved["hints"][-1]
    assert cli.json("show", "staging")["body"] == "Ask Bo for access."


def test_no_secret_reaches_the_tree_through_a_link_or_a_successors_name(cli, team, write):
    path = cli.json("save", "me", "--type", "user", "--description", "Has a login")["path"]
    root = write("MEMORY.md", line := f"- [me]({path}) — Has a login\n")
    cli.json("save", "me", "--description", f"Has {TOKEN}", "--allow-secret")
    cli.json("save", TOKEN, "--type", "user", "--description", "d", "--supersedes", "staging", "--allow-secret")
    assert (root.read_text(), TOKEN in git("diff"), cli.json("show", "staging")["superseded"]) == (line, False, True)


def test_a_folder_in_the_tree_that_the_user_chose_gets_no_secret(cli, write, home):
    git("init")
    write(home / ".config/gptme/config.toml", '[plugin.ambient]\nmemory_dir = "docs/memory"\n')
    cli.json("remember", f"The token is {TOKEN}", "--allow-secret")
    assert git("status", "--porcelain") == ""


def test_restore_brings_no_secret_into_the_tree(cli, workspace):
    git("init")
    cli.json("save", "token", "--type", "reference", "--description", f"It is {TOKEN}", "--allow-secret")
    cli.json("save", "token", "--description", "It is in the vault")
    cli.json("init", "--yes", "--team")
    assert "stays out of git" in cli.error("restore", "token")
    assert TOKEN not in (workspace / "memory/token.md").read_text()


@pytest.mark.parametrize("place", ["../tree", ".claude/worktrees/tree"])
def test_a_worktree_has_only_its_own_memories(cli, team, workspace, place):
    git("worktree", "add", place), os.chdir(place)
    cli.json("save", "staging", "--description", "Staging is on puffin"), cli.json("forget", "fonts")
    given = cli("context", "Which fonts do invoices use on staging?").out + cli("list").out + cli("search", "Noto").out
    assert [words in given for words in ("puffin", "gannet", "Noto")] == [True, False, False]
    os.chdir(workspace)
    assert [words in cli("context").out for words in ("puffin", "gannet", "Noto")] == [False, True, True]


def test_each_checkout_restores_its_own_version(cli, team, workspace, home):
    git("worktree", "add", home / "tree")
    for place in (home / "tree", workspace):
        os.chdir(place), cli.json("forget", "fonts")
    for place in (home / "tree", workspace):
        os.chdir(place)
        assert (cli.json("restore", "fonts")["path"], git("status", "--porcelain")) == (f"{place}/memory/fonts.md", "")


def test_a_worktree_with_no_memory_folder_has_the_main_checkouts(cli, team, home):
    git("worktree", "add", home / "tree"), os.chdir(home / "tree"), git("rm", "-r", "memory")
    assert "gannet" in cli("context").out
