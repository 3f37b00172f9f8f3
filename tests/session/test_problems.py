"""Recurring problems as a conversation and its user meet them."""

import pytest
from conftest import talk
from failing import PEERS, REFUSED
from finding import held, ids_in
from transcripts import ask, run, say

from gptme_ambient.session import CommandRan, Compacted
from gptme_ambient.text.echo import without_echo

FLAG = [run("npm install", PEERS, 1), run("npm install --legacy-peer-deps")]
SERVICE = [run("make seed", REFUSED, 1), run("docker compose up -d db"), run("make seed")]
FAILS = CommandRan("npm install", PEERS, 1)
REMEDY = "add `--legacy-peer-deps`"
PROMPT = "Draw a logo for the bakery"


@pytest.fixture(autouse=True)
def met_twice(home, workspace, configure):
    configure()
    for days in (3, 2):
        held(home, workspace, [ask(f"Do job {days}"), *FLAG, *SERVICE, say("That is done.")], f"job{days}", days=days)


def test_the_opening_lists_them_and_a_compaction_keeps_them(workspace):
    told = talk(workspace, "a", PROMPT).text
    assert told.startswith("## Recurring Problems")
    assert REMEDY in told
    assert without_echo(told).strip() == ""
    assert talk(workspace, "a", Compacted("1")).text == told


@pytest.mark.parametrize("setting", ["holdout = 1.0", "on_failure = false", "max_tokens = 50", "conversations = false"])
def test_the_list_is_withheld_like_any_remedy(workspace, configure, setting):
    configure(setting)
    assert talk(workspace, "a", PROMPT).text == ""


@pytest.mark.parametrize(
    ("host", "files", "is_covered"),
    [
        ("claude", ["CLAUDE.md"], True),
        ("claude", ["AGENTS.md"], True),
        ("claude", ["docs/setup.md"], True),
        ("codex", ["AGENTS.md"], True),
        ("codex", ["CLAUDE.md"], False),
        ("gemini", ["GEMINI.md"], True),
    ],
)
def test_one_that_the_hosts_instructions_cover_drops_off(workspace, write, host, files, is_covered):
    if "docs/setup.md" in files:
        write("CLAUDE.md", "See @docs/setup.md")
    write(files[0], "Install with `npm install --legacy-peer-deps`.\n".encode("utf-16"))
    told = talk(workspace, "a", PROMPT, host=host).text
    assert (REMEDY not in told, "docker compose up" in told) == (is_covered, True)


def test_one_that_a_memory_covers_drops_off(workspace, cli):
    cli("remember", "With npm install, add `--legacy-peer-deps`.")
    told = talk(workspace, "a", PROMPT).text
    memory, listed = told.split("## Recurring Problems")
    assert (REMEDY in memory, REMEDY in listed, "docker compose up" in listed) == (True, False, True)


def test_a_remedy_is_shown_forgotten_and_restored_by_its_id(workspace, cli):
    [id] = ids_in(talk(workspace, "a", FAILS).text)
    assert REMEDY in cli.json("show", id)["body"]
    cli.json("forget", id)
    told = talk(workspace, "b", PROMPT).text + talk(workspace, "b", FAILS).text + cli("review").out
    assert ("legacy" in told, "docker compose up" in told) == (False, True)
    cli.json("restore", id)
    assert REMEDY in talk(workspace, "c", FAILS).text
