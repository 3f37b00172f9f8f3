"""The agent's tool, as gptme and the MCP server both call it."""

import re

import pytest
from conftest import project_at

from gptme_ambient.commands.tool import INSTRUCTIONS, SUMMARY, read_call, run_call
from gptme_ambient.errors import AmbientError


@pytest.fixture
def tool(workspace):
    def tool(content="", *arguments, **named):
        return run_call(project_at(workspace), read_call(content, arguments, named)).for_chat()

    return tool


@pytest.fixture
def months(write):
    for month, word in enumerate(["rope", "drum", "brake", "motor", "pawl", "gear", "clutch"], 1):
        write(f"journal/2026-{month:02}-10.md", f"# The {word}\n\nThe winch needed a new {word}.\n")


def found(text):
    return sorted(map(int, re.findall(r"journal/2026-(\d\d)", text)))


def test_search_takes_a_window_and_a_limit(tool, months):
    assert len(found(tool(action="search", query="winch"))) == 5
    assert len(found(tool(action="search", query="winch", limit=2))) == 2
    assert found(tool(action="search", query="winch", since="2026-06-01")) == [6, 7]
    assert found(tool(action="search", since="2026-02-01", until="2026-03-31")) == [2, 3]
    assert found(tool("since: 2026-06-01\nlimit: 9\nwinch", "search")) == [6, 7]


def test_list_gives_the_newest_memories_first(tool, cli):
    assert tool(action="list") == "There are no memories yet."
    for day, name in enumerate(["mast", "keel", "boom"], 1):
        cli("save", name, "--type", "project", "--description", f"About the {name}", "--today", f"2026-06-0{day}")
    assert re.findall("About the (.*)", tool("", "list")) == ["boom", "keel", "mast"]
    assert re.findall("About the (.*)", tool(action="list", since="2026-06-02")) == ["boom", "keel"]
    assert tool(action="list", limit="1").endswith("About the boom\n2 more not shown.")
    assert not read_call("", ["list"], {}).changes_something


@pytest.mark.parametrize(("named", "said"), [({"limit": -1}, "whole number"), ({"since": "soonish"}, "soonish")])
def test_a_bad_filter_is_an_error(tool, named, said):
    with pytest.raises(AmbientError, match=said):
        tool(action="search", query="winch", **named)


def test_an_argument_is_never_ignored_in_silence(tool):
    assert "`colour` was ignored" in tool(action="search", query="winch", colour="red")
    assert "`since` was ignored" in tool(action="review", since="yesterday", until="")


def test_a_body_that_starts_like_a_filter_is_saved_whole(tool, cli):
    tool("name: rate\ntype: project\ndescription: The API's rate\nlimit: 5 a minute", "save")
    assert cli.json("show", "rate")["body"].strip() == "limit: 5 a minute"


def test_the_description_fits_what_providers_allow():
    assert len(f"{SUMMARY}\n\n{INSTRUCTIONS}") <= 1024
