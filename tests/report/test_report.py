"""`report` counts what happened, and shows nothing that may not be shown."""

import re
import shlex
from datetime import date, datetime, timedelta

import pytest
from conftest import project_at, talk
from cueing import RULE, held, learn, ran
from transcripts import ask, edit, run, say, write_transcript

from gptme_ambient.learn.spending import Spent, add_spending
from gptme_ambient.session import CommandRan
from gptme_ambient.text.tokens import count_tokens

INSTALL, ERROR = "npm install", "npm ERR! ERESOLVE unable to resolve dependency tree"
FAILS, PASSES = run(INSTALL, ERROR, 1), run(f"{INSTALL} --omit=peer", "fine")
AGAIN = run(f"{INSTALL} --silent", ERROR, 1)
DRAFTS = "Always open pull requests as drafts."
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def play(home, workspace):
    """Take a conversation through the hooks, and leave its transcript."""

    def play(name, *steps):
        start = datetime.now() - timedelta(hours=1)
        path = write_transcript("claude", home, workspace, [*steps, say("Done.")], name, start)
        for kind, *fields in (step for step in steps if step[0] != "edit"):
            event = fields[0] if kind == "ask" else CommandRan(*fields)
            talk(workspace, name, event, host="claude", transcript=str(path))

    return play


@pytest.fixture
def page(cli, tmp_path):
    def page():
        cli.json("report", "--html", tmp_path / "page.html")
        return (tmp_path / "page.html").read_text("utf-8")

    return page


def test_it_counts_what_was_given_and_what_learning_cost(workspace, cli):
    cli("remember", RULE, "--when", "before=bun test")
    learn(workspace, "drafts", DRAFTS, {"command": ["gh pr create"]})
    learn(workspace, "unused", "The mast is bent.", {"command": ["hoist"]})
    given = [held(workspace, "bun test"), *(ran(workspace, "gh pr create", name=name) for name in "ab")]
    talk(workspace, "c", "hello")
    add_spending(project_at(workspace), Spent(2, 9000, 0.04))
    report, tokens = cli.json("report"), sum(map(count_tokens, given))
    assert report["days"] == [{"day": str(date.today()), "conversations": 3, "deliveries": 3, "tokens": tokens}]
    text = cli("report").out
    for words in (
        "3, of which 2 got something",
        f"3, of about {tokens} tokens",
        "2 model calls and 9,000 tokens, $0.04",
        "2 learned and 1 saved, of which 2 had a delivery",
        "Commands held:  1",
        f"2  {DRAFTS}  gptme-ambient forget drafts\n",
    ):
        assert words in text
    assert "more sessions" not in text
    later = cli.json("report", "--since", date.today() + timedelta(1))
    assert (later["conversations"], later["learning"]["calls"], later["most_given"]) == (0, 0, [])


def test_what_a_holdout_withheld_is_not_counted_and_the_comparison_follows(workspace, configure, cli):
    configure("holdout = 0.999999")
    cli("remember", RULE, "--when", "command=bun test")
    learn(workspace, "drafts", DRAFTS, {"command": ["gh pr create"]})
    assert ran(workspace, "bun test") and not ran(workspace, "gh pr create")
    report = cli.json("report")
    assert (report["deliveries"], [memory["given"] for memory in report["memories"]]) == (1, [1, 0])
    assert re.search(r"(?s)Deliveries:.*Not enough data", cli("report").out)


@pytest.mark.parametrize(
    ("sequel", "passed", "again"),
    [
        ([PASSES], 1, 0),
        ([edit("package.json"), run(f"{INSTALL} && echo ok")], 1, 0),
        ([run("ls", "a")], 0, 0),
        ([AGAIN], 0, 1),
        ([AGAIN, AGAIN], 0, 1),
    ],
)
def test_what_followed_a_remedy(play, cli, sequel, passed, again):
    play("earlier", ask("hello"), FAILS, PASSES)
    play("now", ask("go on"), FAILS, *sequel)
    counts = {"remedies": 1, "remedies_passed": passed, "problems_again": again, "rules_again": 0, "unrecorded": 0}
    assert cli.json("report")["outcomes"] == counts


def test_a_problem_that_the_opening_told_of_is_counted_once_when_it_comes_again(play, cli):
    for name in ("first", "second"):
        play(name, ask(f"hello {name}"), FAILS, PASSES)
    assert cli.json("report")["outcomes"]["problems_again"] == 0
    play("third", ask("go on"), FAILS, PASSES)
    play("fourth", ask("and again"), FAILS, AGAIN)
    assert cli.json("report")["outcomes"]["problems_again"] == 2
    [most] = cli.json("report")["most_given"]
    assert most["given"] == 3 and cli("forget", most["name"]).code == 0
    assert cli.json("report")["most_given"] == []


def test_a_memory_of_an_error_counts_as_its_remedy(workspace, play, cli):
    learn(workspace, "peers", "Install with --omit=peer.", {"output": ["ERESOLVE"]})
    play("now", ask("hello"), FAILS, run("npm ci", ERROR, 1))
    outcomes = cli.json("report")["outcomes"]
    assert (outcomes["remedies"], outcomes["problems_again"]) == (1, 1)


@pytest.mark.parametrize(
    ("before", "after", "again"),
    [("hello", "No! I told you to open pull requests as drafts.", 1), (DRAFTS, "Now merge the pull request.", 0)],
)
def test_a_rule_comes_up_again_when_the_user_states_it_after_it_was_given(workspace, play, cli, before, after, again):
    learn(workspace, "drafts", DRAFTS, {"command": ["gh pr create"]}, "feedback")
    play("now", ask(before), run("gh pr create"), ask(after))
    assert cli.json("report")["outcomes"]["rules_again"] == again


def test_it_says_when_it_cannot_know_what_followed(workspace, cli):
    learn(workspace, "drafts", DRAFTS, {"command": ["gh pr create"]})
    ran(workspace, "gh pr create")
    assert "what followed in 1 conversation with no record" in cli("report").out


@pytest.mark.parametrize("name", ["drafts", "it's $(a) draft", "--draft"])
def test_its_forget_command_works_and_then_nothing_of_the_memory_is_shown(workspace, cli, page, name):
    cli("save", "--type", "feedback", "--description", DRAFTS, "--when", "command=gh pr", "--", name)
    assert all(ran(workspace, "gh pr create", name=conversation) for conversation in "ab")
    assert DRAFTS in page()
    assert cli(*shlex.split(re.search(r"gptme-ambient (forget .*)", cli("report").out)[1])).code == 0
    assert "draft" not in cli("report").out + cli("report", "--json").out + page()
    assert cli.json("report")["deliveries"] == 2


def test_what_was_learned_from_a_forgotten_conversation_is_not_shown(workspace, play, cli, page):
    play("source", ask("always as drafts, please"))
    learn(workspace, "drafts", DRAFTS, {"command": ["gh pr"]}, conversation="source", quote="as drafts, please")
    assert all(ran(workspace, "gh pr create", name=name) for name in "ab")
    assert all(words in page() for words in ("command=gh pr", "“as drafts, please”", "Learned from source"))
    cli("forget", "source")
    assert "draft" not in cli("report", "--json").out + page()


def test_the_page_keeps_text_as_text_and_has_no_secret(workspace, cli, page):
    markup = '</td><script>alert(1)</script><img src="x">'
    text = f"{markup} with {TOKEN} <private>falcon</private>"
    learn(workspace, "markup", text, {"command": ["make", markup, TOKEN]}, quote=text)
    assert all(ran(workspace, "make", name=name) for name in "ab")
    assert page().count("&lt;script&gt;alert(1)") == 4
    assert "<script" not in page() and "<img" not in page()
    assert not re.search(f"{TOKEN}|falcon", page() + cli("report").out + cli("report", "--json").out)


def test_an_empty_log_gives_an_empty_report(cli, page):
    assert cli("report").out.startswith("No conversation was logged.")
    assert "<svg" not in page()
