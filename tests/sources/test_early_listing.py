"""The installed command checks the notes in a second process, and still never answers from a stale index."""

import json
import os

import pytest

from gptme_ambient.sources.early_listing import early_cursor, start_listing


@pytest.fixture
def recalled(spawn):
    def recalled(*words):
        out, err = spawn("recall", "zeppelin mooring mast", "--json", *words).communicate()
        assert err == ""
        return [memory["path"] for memory in json.loads(out)["memories"]]

    return recalled


def test_an_edit_is_seen_at_once(recalled, notes, write):
    assert recalled() == []
    write("knowledge/oncall.md", "# Zeppelin mooring\n\nMoor the zeppelin at the north mast.\n")
    assert recalled() == ["knowledge/oncall.md"]


def test_the_listing_of_another_folder_is_not_used(recalled, notes, write, home):
    write("../other/knowledge/a.md", "# Lunch\n\nThe canteen closes at two.\n")
    assert recalled(f"--workspace={home / 'other'}") == []
    write("../other/knowledge/a.md", "# Zeppelin mooring\n\nMoor the zeppelin at the north mast.\n")
    assert recalled(f"--workspace={home / 'other'}") == ["knowledge/a.md"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_cursor_comes_from_the_child_once_and_a_failed_child_gives_none():
    start_listing({"a": os.getpid})
    assert early_cursor("a") not in (None, os.getpid())
    assert early_cursor("a") is None
    start_listing({"b": lambda: int("no number")})
    assert early_cursor("b") is None
