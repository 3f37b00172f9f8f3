"""`replay`, and the example with which `init` ends."""

import pytest
from conftest import talk
from finding import CAUSE, FAILS, SETTLEMENT, THUMBNAILS, TIMEOUT, held
from transcripts import HOSTS, ask, run, say

AGAIN = [ask("Translate the brochure into Welsh"), run(FAILS.command, TIMEOUT, 1), say("I will leave that for now.")]


@pytest.mark.parametrize("host", HOSTS)
def test_each_conversation_is_told_only_of_those_before_it(home, workspace, cli, host):
    held(home, workspace, AGAIN, "before", host, days=3)
    held(home, workspace, SETTLEMENT, "source", host, days=2)
    held(home, workspace, AGAIN, "after", host, days=1)
    sessions = cli.json("replay", "--last", 5)["sessions"]
    assert [CAUSE in str(session["deliveries"]) for session in sessions] == [False, False, True]
    assert cli.json("replay", "--last", 1)["sessions"] == sessions[-1:]
    assert f"After the command: {FAILS.command}" in cli("replay").out
    assert cli.json("log")["records"] == []


def test_it_gives_what_a_session_would_be_given(home, workspace, cli):
    held(home, workspace, SETTLEMENT)
    talk(workspace, "live", AGAIN[0][1])
    live = talk(workspace, "live", FAILS).text
    held(home, workspace, AGAIN, "after", days=0.01)
    assert [one["text"] for one in cli.json("replay")["sessions"][-1]["deliveries"]] == [live]


def test_a_forgotten_conversation_is_neither_replayed_nor_quoted(home, workspace, cli):
    held(home, workspace, SETTLEMENT), held(home, workspace, AGAIN, "after", days=1)
    cli.json("forget", "earlier")
    assert [(session["id"], session["deliveries"]) for session in cli.json("replay")["sessions"]] == [("after", [])]


def test_init_ends_with_a_real_delivery(home, workspace, cli):
    held(home, workspace, SETTLEMENT), held(home, workspace, AGAIN, "after", days=1)
    held(home, workspace, THUMBNAILS, "last", days=0.5)
    done = cli.json("init", "--yes")
    assert (done["prompt"], CAUSE in done["block"]) == (FAILS.command, True)
