"""`search --all-projects`, and that nothing else looks beyond the project."""

import shlex
import shutil
import subprocess
from datetime import datetime

import pytest
from conftest import project_at, talk
from keeping import ASK, STORM, WORDS, age, holders, our_folders, uuid
from transcripts import ask, say, write_transcript

ID = uuid(1)[-12:]


@pytest.fixture
def shop(cli, home):
    """Another project, with a memory and a conversation."""
    folder = home / "my shop"
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", "git@example.org:kim/shop"], check=True)
    write_transcript("claude", home, folder, STORM, uuid(1))
    cli("remember", "The staging host is called puffin", "--workspace", folder), cli("index", "--workspace", folder)
    return folder


def found(cli, *words):
    return [(hit["project"], hit["source"]) for hit in cli.json("search", "--all-projects", *words)["memories"]]


def test_each_hit_names_its_project_and_the_best_comes_first(cli, shop, workspace):
    cli("remember", "Staging needs a VPN, a token and a ticket"), cli("remember", "I avoid staging", "--scope", "user")
    assert found(cli, "staging host puffin") == [("example.org/kim/shop", "memory"), *[(str(workspace), "memory")] * 2]
    assert len(found(cli, "staging", "--limit", "1")) == 1
    assert found(cli, "puffin quokkalib", "--source", "conversation") == [("example.org/kim/shop", "conversation")]
    assert found(cli, "puffin", "--until", "2020-01-01") == []
    assert "only the memories and" in cli.error("search", "--all-projects", "x", "--source", "commit")


def test_the_command_under_a_conversation_shows_it(cli, shop):
    text = cli("search", "--all-projects", ASK).out
    assert "Project: example.org/kim/shop" in text
    assert "jitter" in cli(*shlex.split(text.rpartition("`gptme-ambient ")[2].partition("`")[0])).out


def test_nothing_of_another_project_comes_unasked(cli, shop, workspace, configure):
    configure()
    assert len(found(cli, f"puffin {ASK}")) == 2
    assert [cli(verb, f"staging host puffin {ASK}").out for verb in ("search", "recall", "context")] == [""] * 3
    assert talk(workspace, "a", f"Is the staging host puffin? Why the {ASK}?").text == ""


def test_a_project_whose_checkout_is_gone_or_replaced_is_searched_and_left_as_it_is(cli, shop, home):
    data = project_at(shop).data_folder
    age(next(home.glob(".claude/projects/*/*.jsonl")), 40), cli("index", "--workspace", shop)
    shutil.rmtree(shop), shutil.rmtree(home / ".claude/projects")
    subprocess.run(["git", "init", "-q", shop], check=True)
    (shop / "MEMORY.md").write_text("- The puffin colony is elsewhere\n")
    before = {path: path.read_bytes() for path in data.rglob("*") if path.is_file()}
    hits = cli.json("search", "--all-projects", f"puffin {ASK}")["memories"]
    assert [(hit["workspace"], hit["path"].startswith(str(data))) for hit in hits] == [(None, True)] * 2
    assert {path: path.read_bytes() for path in data.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("how", ["forget", "erase", "delete", "switch off"])
def test_what_its_own_project_would_not_give_is_not_found(cli, shop, home, how):
    assert len(found(cli, ASK)) == 1
    if how == "delete":
        next(home.glob(".claude/projects/*/*.jsonl")).unlink()
        # A host expires its oldest transcripts first, so an older one that stays shows that this one was deleted.
        write_transcript("claude", home, shop, [ask("hi"), say("Hello.")], uuid(2), datetime(2020, 1, 1))
    elif how == "switch off":
        (shop / "gptme.toml").write_text("[plugin.ambient]\nconversations = false\n")
    else:
        cli.json("forget", ID, *["--erase"] * (how == "erase"), "--workspace", shop)
    assert found(cli, ASK) == []
    if how == "erase":
        cli("index", "--workspace", shop)
        assert holders(WORDS, *our_folders(home)) == set()


def test_a_project_that_cannot_be_read_is_named_and_spares_the_others(cli, shop):
    cli("remember", "The puffin is our mascot")
    (shop / "gptme.toml").write_text("[broken")
    done = cli("search", "--all-projects", "puffin")
    assert (done.code, "mascot" in done.out, "example.org/kim/shop was not searched" in done.err) == (0, True, True)
