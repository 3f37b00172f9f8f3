"""Earlier conversations and commits, as recall gives them."""

import json
import shutil
import subprocess
from datetime import datetime

import pytest
from conftest import talk
from transcripts import HOSTS, ask, edit, run, say, write_transcript

from gptme_ambient.session import MemoryChanged

ASK = "websocket reconnect storm"
STORM = [
    ask(f"Why the {ASK} after each deploy?"),
    say("My first guess is the load balancer's idle timeout."),
    edit("src/backoff.py"),
    say("The backoff had no jitter, so every client came back in the same second. The mobile client is still open."),
]
TODAY = ("--today", "2026-06-02")


@pytest.fixture
def log(home, workspace):
    def log(name="one", steps=STORM, host="gptme", place=workspace, start=datetime(2026, 6, 1, 12)):
        return write_transcript(host, home, place, steps, name, start)

    return log


@pytest.mark.parametrize("host", HOSTS)
def test_an_excerpt_is_a_title_and_its_outcome(cli, log, host):
    path = log(host=host)
    [memory] = cli.json("recall", ASK)["memories"]
    assert (memory["source"], memory["date"], memory["path"]) == ("conversation", "2026-06-01", str(path))
    assert (memory["title"], memory["excerpt"]) == (STORM[0][1], f"Outcome: {STORM[3][1]}")
    assert ".jsonl" not in cli("recall", ASK).out
    for name in (memory["id"], memory["path"]):
        assert f"Outcome: {STORM[3][1]}" in cli("show", name).out


def test_only_this_projects_conversations_count_until_they_are_deleted(cli, log, write, home):
    write("gptme.toml", "")
    ours = log("ours", place=write("src/a", "").parent)
    log("theirs", place=home)
    log("subagent-1")
    assert cli.paths(ASK) == [str(ours)]
    assert cli.json("status")["sources"] == {"conversation": 1}
    shutil.rmtree(ours.parent)
    assert cli.paths(ASK) == []


def test_the_current_conversation_is_not_recalled(log, workspace):
    path = log()
    assert talk(workspace, "current", ASK, host="gptme", transcript=str(path)).text == ""
    assert "jitter" in talk(workspace, "next", ASK).text


def test_the_settings_pick_the_sources_and_the_hosts(cli, log, notes, configure):
    paths = {
        host: str(log(host=host, steps=[*STORM[:3], say(f"The backoff had no jitter, says {host}.")])) for host in HOSTS
    }
    assert cli.paths(ASK) == []
    configure('conversations = true\nconversation_hosts = ["codex"]')
    assert cli.paths(ASK) == [paths["codex"]]


def test_the_user_is_told_once_of_each_host(log, workspace):
    log(host="claude")
    assert "1 Claude Code conversation of this project" in talk(workspace, "a", ASK).notice
    assert talk(workspace, "b", ASK).notice == ""
    log(host="codex")
    assert "found 1 Codex conversation of" in talk(workspace, "c", ASK).notice


def test_the_user_is_told_also_when_the_first_prompt_is_a_chore(log, workspace):
    log(host="claude")
    first, later = (talk(workspace, "a", prompt) for prompt in ("commit and push", ASK))
    assert ("jitter" in later.addition, (first.notice + later.notice).count("Claude Code")) == (True, 1)


@pytest.mark.parametrize(
    "steps",
    [
        [
            ask("commit and push"),
            run("git push"),
            say(f"Pushed the commit about the {ASK}, with its backoff and jitter."),
        ],
        [ask(f"What caused the {ASK}?"), say(f"I don't have any record of what caused the {ASK} in this repository.")],
    ],
    ids=["chore", "same question"],
)
def test_a_conversation_that_teaches_nothing_is_only_found_by_search(cli, log, steps):
    log(steps=steps)
    assert cli.paths(f"What caused the {ASK}?") == []
    assert len(cli.json("search", ASK)["memories"]) == 1


@pytest.mark.parametrize("prompt", ["continue", "", "Where did we leave off?", "what did we do yesterday?"])
def test_where_we_left_off_is_the_last_real_session_of_any_host(cli, log, prompt):
    log(
        "old",
        [ask("Add invoice numbering"), say("Invoices now count up within each year.")],
        start=datetime(2026, 5, 1),
    )
    closing = (
        "The backoff had no jitter.\n\n"
        + "It is explained at length here.\n" * 300
        + "\nStill open: the mobile client."
    )
    last = log("last", [*STORM[:3], say(closing)], "codex")
    log(
        "chore",
        [ask("commit and push"), say("Committed as 3 files and pushed to origin.")],
        "claude",
        start=datetime(2026, 6, 1, 15),
    )
    log(
        "asked",
        [ask("where did we leave off?"), say("We were at the reconnect storm.")],
        "gemini",
        start=datetime(2026, 6, 1, 16),
    )
    [memory] = cli.json("recall", prompt, *TODAY)["memories"]
    assert memory["path"] == str(last)
    assert ASK in memory["title"]
    for part in ("no jitter", "Still open: the mobile client."):
        assert part in memory["excerpt"]
    assert cli.paths("commit and push", *TODAY) == []


def test_a_conversation_is_forgotten_and_restored_without_touching_its_log(cli, log, workspace):
    path = log(host="claude")
    before, [memory] = path.read_bytes(), cli.json("recall", ASK)["memories"]
    assert "jitter" in talk(workspace, "running", ASK).text
    assert cli("forget", memory["id"]).code == 0
    assert [cli.json(verb, ASK)["memories"] for verb in ("recall", "search")] == [[], []]
    assert cli.paths("continue") == []
    assert talk(workspace, "running", MemoryChanged()).text == ""
    assert cli("restore", memory["id"]).code == 0
    assert (cli.paths(ASK), path.read_bytes()) == ([str(path)], before)
    assert "not forgotten" in cli.error("restore", memory["id"])


def test_a_forgotten_fact_does_not_come_back_from_the_conversation_that_saved_it(cli, log):
    fact = "The staging host is called puffin"
    log(
        "saved",
        [ask("Please remember that our staging host is called puffin"), say("Saved: puffin is the staging host.")],
    )
    log("aside", [*STORM[:3], say(f"{STORM[3][1]}\nI also noted that the staging host is puffin.")])
    name = cli.json("remember", fact)["name"]
    assert cli("forget", name).code == 0
    assert "puffin" not in cli("context", "What is the staging host called?").out + cli("search", "staging host").out
    assert "puffin" not in cli("show", "aside").out
    assert "jitter" in cli("recall", ASK).out


def test_the_commit_that_names_a_test_is_found_and_shown(cli, workspace, write, configure):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    for number, message in enumerate(
        ["Add the invoice model", "Freeze the clock\n\ntest_ledger_rollover read the real date."]
    ):
        write(f"src/{number}.py", "")
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", message], check=True)
    [memory] = cli.json("recall", "test_ledger_rollover is flaky")["memories"]
    assert (memory["source"], memory["title"]) == ("commit", "Freeze the clock")
    assert memory["excerpt"] == "test_ledger_rollover read the real date.\nFiles: src/1.py"
    assert all("real date" in cli("show", name).out for name in (memory["id"], memory["id"][-12:-5]))
    assert "not a copy of ours" in cli.error("forget", memory["id"], "--erase")
    assert cli("forget", memory["id"][-12:-5]).code == 0
    assert cli.json("search", "test_ledger_rollover")["memories"] == []
    assert "is forgotten" in cli.error("show", memory["id"])
    assert cli("restore", memory["id"]).code == 0
    write("journal/a.md", "Nothing much")
    assert cli.paths("test_ledger_rollover is flaky") == []
    configure("commits = true")
    assert json.dumps(cli.paths("test_ledger_rollover is flaky")) == f'["{memory["path"]}"]'


@pytest.mark.parametrize("closing", ["commit and push", "thanks!"])
def test_the_reply_to_a_closing_chore_is_not_the_outcome(cli, log, closing):
    log(steps=[*STORM, ask(closing), say("Committed as 3 files and pushed to origin.")])
    [memory] = cli.json("recall", "where did we leave off?", *TODAY)["memories"]
    assert f"Outcome: {STORM[3][1]}" in memory["excerpt"]


def test_forgetting_a_memory_leaves_a_conversation_that_only_shares_a_few_words(cli, log):
    path = log()
    cli("forget", cli.json("remember", "The mobile client is deployed on Fridays")["name"])
    assert cli.paths(ASK) == [str(path)]
    assert "The mobile client is still open." in cli("recall", ASK).out
