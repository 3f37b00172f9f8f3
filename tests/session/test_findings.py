"""Findings from earlier conversations: when they are given, when they are not, and correcting them."""

import json
import subprocess
from datetime import date, timedelta

import pytest
from conftest import talk
from finding import ASKS, ASKS_FOR_REDIS, CAUSE, DECISION, FAILS, SETTLEMENT, THUMBNAILS, TIMEOUT, held, ids_in
from transcripts import HOSTS, ask, edit, run, say

from gptme_ambient.session import CommandRan, Compacted, Prompted
from gptme_ambient.text.echo import SUGGESTION, without_echo
from gptme_ambient.text.tokens import count_tokens


@pytest.fixture
def earlier(home, workspace):
    return lambda steps=SETTLEMENT, *more, **options: held(home, workspace, steps, *more, **options)


@pytest.fixture
def later(workspace):
    """What a conversation that has opened on another subject gets for an event."""
    opened = set()

    def later(event, name="now", **more):
        if name not in opened:
            opened.add(name)
            assert talk(workspace, name, "Translate the onboarding brochure into Welsh", **more).text == ""
        return talk(workspace, name, event, **more).text

    return later


@pytest.mark.parametrize("host", [*HOSTS, "opencode"])
def test_a_cause_from_the_middle_of_a_conversation_follows_the_failure(earlier, later, host):
    earlier(host=host)
    told = later(FAILS)
    assert f"{date.today() - timedelta(2)}, the agent, on “Add refunds to the settlement report”:\n> {CAUSE}\n" in told
    assert told.endswith(f"show {ids_in(told)[0]}`")
    assert "Refunds now appear" not in told
    assert "similarity" not in told
    assert without_echo(told).strip() == ""


def test_a_failure_behind_a_pipe_counts(earlier, later):
    earlier()
    assert CAUSE in later(CommandRan(f"{FAILS.command} 2>&1 | tail -3", TIMEOUT, 0))


def test_a_later_prompt_gets_a_decision_with_its_reason(earlier, later):
    earlier(), earlier(THUMBNAILS, "gallery")
    told = later(ASKS_FOR_REDIS)
    assert DECISION in told
    assert CAUSE not in told


def test_what_the_user_said_is_given_as_theirs(earlier, later):
    said = "No, never retry the Stripe webhook inside the request handler, because Stripe times out after ten seconds."
    earlier([ask("Handle payment events"), say("I have added a retry loop."), ask(said), say("I have removed it.")])
    told = later("Add a retry to the Stripe webhook request handler")
    assert said in told
    assert ", the user" in told


@pytest.mark.parametrize(
    "event",
    [
        "commit and push",
        "Thanks, that looks good",
        "Draw a logo for the bakery's newsletter",
        CommandRan("git status", "On branch main\nnothing to commit, working tree clean", 0),
        CommandRan("pytest", "41 passed in 2.10s", 0),
        CommandRan("npm run build", "Error: Cannot find module 'left-pad'", 1),
    ],
    ids=str,
)
def test_nothing_is_said_where_nothing_fits(earlier, later, event):
    earlier(), earlier(THUMBNAILS, "gallery")
    assert later(event) == ""


def test_nothing_is_given_twice_even_in_other_words(earlier, later):
    earlier()
    assert CAUSE in later(FAILS)
    earlier([*SETTLEMENT[:2], say(CAUSE.replace("The cause is that", "It fails because"))], "second", days=1)
    assert [later(FAILS), later(ASKS)] == ["", ""]


def test_nothing_is_given_that_the_conversation_holds(earlier, later):
    earlier()
    own = earlier([ask("Something else"), say(CAUSE)], "now", days=0)
    assert later(FAILS, host="claude", transcript=str(own)) == ""
    assert later(FAILS, "instructed", given=f"# Notes\n\n{CAUSE}") == ""


@pytest.mark.parametrize("is_same_conversation", [True, False])
def test_the_later_word_is_preferred(earlier, later, is_same_conversation):
    correction = "I was wrong about the webhook sender. The real cause of the ledger lock timeout is the audit trigger."
    if is_same_conversation:
        earlier([*SETTLEMENT[:3], run(FAILS.command, TIMEOUT, 1), say(correction)])
    else:
        earlier(), earlier([ask("Look at settlement again"), SETTLEMENT[1], say(correction)], "second", days=1)
    told = later(FAILS)
    assert "audit trigger" in told
    assert CAUSE not in told


@pytest.mark.parametrize(
    ("setting", "after_command", "at_prompt"),
    [
        ("", True, True),
        ("on_failure = false", False, True),
        ("per_turn = false", True, False),
        ("conversations = false", False, False),
        ("max_conversation_tokens = 30", False, False),
        ("holdout = 1.0", False, False),
    ],
)
def test_each_moment_has_its_switch(earlier, later, configure, setting, after_command, at_prompt):
    configure(setting), earlier(), earlier(THUMBNAILS, "gallery")
    assert (CAUSE in later(FAILS), DECISION in later(ASKS_FOR_REDIS)) == (after_command, at_prompt)


def test_a_conversation_has_one_budget(earlier, later, configure):
    configure("max_conversation_tokens = 110"), earlier(), earlier(THUMBNAILS, "gallery")
    assert 50 < count_tokens(later(FAILS)) <= 110
    assert later(ASKS_FOR_REDIS) == ""
    assert DECISION in later(ASKS_FOR_REDIS, "another")


@pytest.mark.parametrize("holdout", [0.0, 1.0])
def test_each_delivery_is_logged_without_its_text(earlier, later, configure, workspace, home, holdout):
    configure(f"holdout = {holdout}"), earlier(), earlier(THUMBNAILS, "gallery")
    later(FAILS), later(ASKS_FOR_REDIS)
    stored = "".join(path.read_text() for path in home.glob(".local/share/gptme-ambient/**/log*.jsonl"))
    entries = [entry for entry in map(json.loads, stored.splitlines()) if entry["memories"]]
    assert [(entry["event"], entry["withheld"]) for entry in entries] == [("failure", holdout), ("turn", holdout)]
    assert all(word not in stored for word in ("ledger", "kiosk"))


def test_a_conversation_that_ends_meanwhile_is_found(earlier, later, cli):
    assert later(FAILS) == ""
    earlier(), cli("index")
    assert CAUSE in later(FAILS)


def test_the_opening_stays_under_its_limit(earlier, workspace, configure):
    for number in range(6):
        earlier(
            [ask(f"Settlement, part {number}"), say(f"{CAUSE} See ticket LED-{number}."), say(DECISION)], f"n{number}"
        )
    for limit in (120, 500):
        configure(f"max_tokens = {limit}")
        assert 0 < count_tokens(talk(workspace, limit, ASKS).text) <= limit


def test_a_finding_is_shown_forgotten_and_restored_by_its_id(earlier, later, cli, workspace):
    earlier([*SETTLEMENT, *THUMBNAILS])
    [id] = ids_in(later(FAILS))
    shown = cli.json("show", id)
    assert (shown["type"], shown["description"]) == ("finding", CAUSE)
    assert all(part in shown["body"] for part in (CAUSE, FAILS.command, "Add refunds", "show earlier`"))

    cli.json("forget", id)
    assert later(FAILS, "second") == ""
    assert "webhook" not in talk(workspace, "third", ASKS).text + cli("show", "earlier").out
    assert "is forgotten" in cli.error("show", id)
    assert DECISION in later(ASKS_FOR_REDIS, "second")
    assert "erase earlier" in cli.error("forget", id, "--erase")

    cli.json("restore", id)
    assert CAUSE in later(FAILS, "fourth")
    cli.json("forget", "earlier")
    assert later(FAILS, "fifth") == ""
    assert "earlier is forgotten" in cli.error("show", id)


def test_a_finding_that_two_conversations_arrived_at_is_suggested_as_a_memory_once(earlier, later, configure):
    configure(), earlier()
    assert SUGGESTION not in later(FAILS)
    earlier([ask("Close the quarter"), *SETTLEMENT[1:3]], "second", days=1)
    assert SUGGESTION not in later(FAILS, "unattended", is_unattended=True)
    assert [SUGGESTION in later(FAILS, name) for name in ("third", "fourth")] == [True, False]


def test_a_question_does_not_count_as_arriving_at_a_finding(earlier, later, configure):
    configure(), earlier()
    earlier([ask("Why does test_settlement time out on the ledger lock?"), say("I do not know.")], "second", days=1)
    told = later("Why does test_settlement time out while the webhook sender retries?")
    assert (CAUSE in told, SUGGESTION in told) == (True, False)


class TestBranch:
    LEFT = "The importer handles Latin-1 files now. Still open: the date columns of the Danish export."

    @pytest.fixture
    def on_branch(self, earlier, workspace):
        subprocess.run(["git", "init", "-qb", "csv-import"], cwd=workspace, check=True)

        def on_branch(steps, name, branch="csv-import", days=2):
            path = earlier(steps, name, days=days)
            lines = (json.loads(line) | {"gitBranch": branch} for line in path.read_text().splitlines())
            path.write_text("".join(json.dumps(line) + "\n" for line in lines))

        on_branch([ask("Write a CSV importer for suppliers"), edit("importer.py"), say(self.LEFT)], "work")
        return on_branch

    def test_its_opening_says_where_the_last_real_conversation_left_off(self, on_branch, workspace):
        on_branch([ask("Set up the importer's folder"), edit("a.py"), say("The folder is there.")], "older", days=3)
        on_branch([ask("What time is it in Tokyo?"), say("It is nine in the evening.")], "aside", days=1)
        on_branch([ask("Restyle the footer"), edit("b.css"), say("The footer is blue.")], "other", "footer", 1)
        told = talk(workspace, "now", "look at the PR comments").text
        assert self.LEFT in told
        assert ids_in(told) == ["work"]

    def test_it_returns_after_a_compaction_unless_it_is_forgotten(self, on_branch, workspace, cli):
        told = talk(workspace, "now", Prompted("look at the PR comments")).text
        assert talk(workspace, "now", Compacted("1")).text == told != ""
        cli.json("forget", "work")
        assert talk(workspace, "now", Compacted("2")).text == ""

    def test_the_main_branch_has_no_past(self, on_branch, workspace):
        on_branch([ask("Restyle the footer"), edit("b.css"), say("The footer is blue.")], "other", "main")
        subprocess.run(["git", "checkout", "-qb", "main"], cwd=workspace, check=True)
        assert talk(workspace, "now", "look at the PR comments").text == ""


def test_a_pasted_plan_gets_one_finding(earlier, later):
    earlier(), earlier(THUMBNAILS, "gallery")
    both = f"{ASKS} {ASKS_FOR_REDIS}"
    assert len(ids_in(later(both))) == 2
    assert len(ids_in(later(f"Implement the following plan:\n\n{both}\n" + "- [ ] and so on\n" * 100, "plan"))) == 1


def test_a_forgotten_finding_is_not_given_by_another_conversation_that_has_its_words(earlier, later, cli):
    earlier(), earlier([ask("Close the quarter"), *SETTLEMENT[1:3]], "second", days=1)
    cli.json("forget", ids_in(later(FAILS))[0])
    assert later(FAILS, "next") == ""
