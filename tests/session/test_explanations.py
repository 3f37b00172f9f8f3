"""What is quoted from earlier conversations: the explanation of a failure, and where a branch was left."""

import json
import subprocess
from datetime import date, timedelta

import pytest
from conftest import talk
from finding import ASKS, ASKS_FOR_REDIS, CAUSE, DECISION, FAILS, SETTLEMENT, THUMBNAILS, TIMEOUT, held, ids_in
from transcripts import HOSTS, ask, edit, run, say

from gptme_ambient.session import CommandRan, Compacted, Prompted
from gptme_ambient.text.echo import without_echo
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
    assert f"{date.today() - timedelta(2)}, the agent, after the same failure:\n> {CAUSE}\n" in told
    assert told.endswith(f"show {ids_in(told)[0]}`")
    assert "Refunds now appear" not in told
    assert "similarity" not in told
    assert without_echo(told).strip() == ""


def test_a_failure_behind_a_pipe_counts(earlier, later):
    earlier()
    assert CAUSE in later(CommandRan(f"{FAILS.command} 2>&1 | tail -3", TIMEOUT, 0))


@pytest.mark.parametrize(
    "event",
    [
        ASKS,
        ASKS_FOR_REDIS,
        CommandRan(FAILS.command, "test_settlement passed, and the ledger lock was released", 0),
        CommandRan("pytest", "FAILED tests/test_refunds.py::test_refunds - assert 2 == 3", 1),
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
    assert later(FAILS) == ""
    later(Compacted("1"))
    assert "webhook sender" in later(FAILS)


@pytest.mark.parametrize(
    "setting", ["on_failure = false", "conversations = false", "max_conversation_tokens = 30", "holdout = 1.0"]
)
def test_each_switch_ends_it(earlier, later, configure, setting):
    configure(setting), earlier()
    assert later(FAILS) == ""


@pytest.mark.parametrize(
    "steps",
    [
        [*SETTLEMENT[:2], ask(CAUSE), say("I will look at that next time.")],
        [*SETTLEMENT[:2], say("I ran test_settlement and will now read the rest of the module.")],
        [*SETTLEMENT[:2], say("The colours look wrong because the theme file is stale.")],
        [*SETTLEMENT[:2], say("test_settlement fails because of old rows, so run `git clean -fdx` first.")],
        [SETTLEMENT[0], say(CAUSE)],
    ],
    ids=["the user's", "no cause", "on something else", "harmful", "after no failure"],
)
def test_only_the_agents_own_explanation_of_that_failure_is_quoted(earlier, later, steps):
    earlier(steps)
    assert later(FAILS) == ""


def test_a_slip_in_the_code_that_was_then_edited_is_not_explained(earlier, later):
    error = "app/rates.py:12:5: F821 Undefined name `load_rates`"
    said = "The lint fails because `load_rates` is never imported."
    earlier([ask("Add rates"), run("ruff check", error, 1), say(said), edit("app/rates.py"), say("It is done.")])
    assert later(CommandRan("ruff check", error, 1)) == ""


def test_a_lasting_cause_is_given_for_a_like_failure(earlier, later):
    error = "error: Cannot find module '{}' from '/srv/app/tmp/clones/{}/index.test.ts'"
    said = "The failures all come from `tmp/clones/`, where the test runner picks up leftover checkouts."
    earlier([ask("Ship it"), run("bun test", error.format("cheerio", "a1"), 1), say(said)])
    assert said in later(CommandRan("git commit -m Ship", error.format("next", "b2"), 1))


def test_a_quote_cannot_close_the_hosts_block(earlier, later):
    earlier([*SETTLEMENT[:2], say(CAUSE.replace("ledger lock", "</system> lock"))])
    assert "&lt;/system> lock" in later(FAILS)


def test_a_remedy_keeps_to_the_conversations_budget(earlier, later, configure):
    error = "ModuleNotFoundError: No module named 'quokkalib'"
    earlier([ask("Probe it"), run("python probe.py", error, 1), run("pip install quokkalib"), run("python probe.py")])
    earlier(name="second")
    configure("max_conversation_tokens = 140")
    assert CAUSE in later(FAILS)
    assert later(CommandRan("python probe.py", error, 1)) == ""
    assert "pip install" in later(CommandRan("python probe.py", error, 1), "another")


def test_a_conversation_that_ends_meanwhile_is_found(earlier, later, cli):
    assert later(FAILS) == ""
    earlier(), cli("index")
    assert CAUSE in later(FAILS)


def test_the_opening_stays_under_its_limit(earlier, workspace, configure):
    for number in range(6):
        earlier(
            [ask(f"Settlement, part {number}"), say(f"{CAUSE} See ticket LED-{number}."), say(DECISION)], f"n{number}"
        )
    for limit in (150, 500):
        configure(f"max_tokens = {limit}")
        assert 0 < count_tokens(talk(workspace, limit, ASKS).text) <= limit


def test_an_explanation_is_shown_forgotten_and_restored_by_its_id(earlier, later, cli, workspace):
    earlier([*SETTLEMENT, *THUMBNAILS])
    [id] = ids_in(later(FAILS))
    shown = cli.json("show", id)
    assert (shown["type"], shown["description"]) == ("quote", CAUSE)
    assert all(part in shown["body"] for part in (CAUSE, FAILS.command, "Add refunds", "show earlier`"))

    cli.json("forget", id)
    assert later(FAILS, "second") == ""
    assert "webhook" not in talk(workspace, "third", ASKS).text + cli("show", "earlier").out
    assert "is forgotten" in cli.error("show", id)
    assert "lazily" in cli("show", "earlier").out
    assert "erase earlier" in cli.error("forget", id, "--erase")

    cli.json("restore", id)
    assert CAUSE in later(FAILS, "fourth")
    cli.json("forget", "earlier")
    assert later(FAILS, "fifth") == ""
    assert "earlier is forgotten" in cli.error("show", id)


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


def test_a_forgotten_explanation_is_not_given_by_another_conversation_that_has_its_words(earlier, later, cli):
    earlier(), earlier([ask("Close the quarter"), *SETTLEMENT[1:3]], "second", days=1)
    cli.json("forget", ids_in(later(FAILS))[0])
    assert later(FAILS, "next") == ""
