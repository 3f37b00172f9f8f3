"""`log` shows each delivery as the agent saw it."""

import re
import subprocess
from datetime import datetime
from textwrap import indent

import pytest
from conftest import project_at, talk
from transcripts import HOSTS, ask, edit, run, say, write_transcript

from gptme_ambient.evidence import log
from gptme_ambient.hosts.events import CommandProposed, CommandRan, FileRead

ASK = "why do qualified symbol IDs collide in the codegraph?"
NOTE = "journal/2026-05-03/codegraph.md"
INSTALL, ERROR = "npm install", "npm ERR! ERESOLVE unable to resolve dependency tree"
FINDING = (
    "The root cause is that the ledger exporter rounds with banker's rounding, so `export_ledger` totals differ "
    "from the invoices by one cent whenever an amount ends in half a cent."
)


def is_shown(text, cli, *words):
    assert text
    return indent(text, "    ") in cli("log", *words).out


@pytest.fixture
def fixed_before(home, workspace):
    steps = [ask("run the tests"), run(INSTALL, ERROR, 1), run(f"{INSTALL} --omit=peer", "fine"), say("Done.")]
    return lambda name, start: write_transcript("claude", home, workspace, steps, name, start)


@pytest.mark.parametrize("host", HOSTS)
def test_each_delivery_is_shown_with_its_moment_and_cause(host, home, workspace, notes, fixed_before, cli):
    fixed_before("earlier", datetime(2026, 6, 1, 12))
    steps = [ask(ASK), run("ls", "a"), run(f"{INSTALL} --silent", ERROR, 1), say("It failed.")]
    path = write_transcript(host, home, workspace, steps, "now", datetime(2026, 6, 5, 12))
    more = {"host": host, "transcript": str(path)}
    opening = talk(workspace, "now", ASK, **more).text
    remedy = talk(workspace, "now", CommandRan(f"{INSTALL} --silent", ERROR, 1), **more).text
    out = cli("log").out
    assert re.findall(r"(?m)^\d\d:\d\d  (.*)", out) == [
        f"At the opening: {ASK}",
        f"After the failed command: {INSTALL} --silent",
    ]
    assert is_shown(opening, cli) and is_shown(remedy, cli)
    assert "since" not in out and "different" not in out
    [_, [logged]] = (entry["memories"] for entry in cli.json("log")["records"])
    assert (logged["block"], logged["source"], logged["text"] in remedy) == ("remedy", "conversation", True)


def test_a_remedy_is_shown_as_it_was_then_even_without_a_transcript(workspace, fixed_before, cli):
    fixed_before("earlier", datetime(2026, 6, 1, 12))
    remedy = talk(workspace, "a", CommandRan(INSTALL, ERROR, 1)).text
    fixed_before("later", datetime(2999, 6, 1, 12))
    assert "Met in 1 conversation" in remedy and is_shown(remedy, cli)


def test_a_remedy_from_a_memory_is_shown(workspace, cli):
    cli("remember", f"`{ERROR}` means that you must run it with `--omit=peer`.")
    assert is_shown(talk(workspace, "a", CommandRan(INSTALL, ERROR, 1)).text, cli)


def test_recurring_problems_and_handoffs_are_shown(workspace, fixed_before, write, cli):
    for hour in (0, 1):
        fixed_before(f"earlier{hour}", datetime.fromtimestamp(datetime.now().timestamp() - 7200 - hour * 3600))
    write("tasks/lease.md", "---\nstate: active\n---\n- [ ] Reply to Erik about the lease\n")
    opening = talk(workspace, "a", "add a page for the tide tables").text
    assert "## Recurring Problems" in opening and "Erik" in opening and is_shown(opening, cli)


def test_conversations_recaps_and_commits_are_shown(home, workspace, write, cli):
    write("a.txt", "a")
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    message = "Keep harbour tide tables in UTC\n\nLocal time made the harbour tide tables jump twice a year."
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", message], ["checkout", "-qb", "ledger-cents"]):
        subprocess.run([*git, *words], check=True)
    steps = [ask("Why do the ledger export totals differ from the invoices by a cent?"), edit("a.txt"), say(FINDING)]
    path = write_transcript("claude", home, workspace, steps, "ledger", datetime.fromtimestamp(1e9).replace(2026))
    path.write_text(path.read_text().replace('"isSidechain"', '"gitBranch": "ledger-cents", "isSidechain"'))
    prompts = ["ledger export totals differ from the invoices by a cent again", "why are harbour tide tables in UTC?"]
    told = [talk(workspace, number, prompt).text for number, prompt in enumerate(prompts)]
    assert "banker's" in told[0] and "(commit," in told[1] and "left off" in told[1]
    assert all(is_shown(text, cli) for text in told)


def test_an_excerpt_is_shown_as_it_was_given_after_its_note_has_changed(workspace, notes, write, cli):
    opening = talk(workspace, "a", ASK).text
    write(NOTE, "Something else.")
    assert is_shown(opening, cli)


def test_only_the_newest_entries_are_kept(workspace, notes, cli, monkeypatch):
    for name in "abc":
        talk(workspace, name, ASK)
    monkeypatch.setattr(log, "MOST_ENTRIES", 2)
    monkeypatch.setattr(log, "SESSION_DAYS", 0)
    log.drop_old_entries(project := project_at(workspace))
    assert [entry["session"] for entry in cli.json("log")["records"]] == ["b", "c"]
    with project.database() as database:
        assert database.rows("SELECT session FROM items") == [("b",), ("c",)]


def test_what_is_forgotten_is_named_but_not_shown(home, workspace, notes, cli):
    path = write_transcript("claude", home, workspace, [ask(ASK), say("They share a name.")], "now")
    talk(workspace, "now", ASK, host="claude", transcript=str(path))
    cli("forget", NOTE), cli("forget", "now")
    out = cli("log").out
    assert f"It was given {NOTE}, which has been forgotten since." in out
    assert "qualified" not in out.lower()


def test_last_is_the_latest_conversation_with_all_its_deliveries(workspace, notes, fixed_before, cli):
    fixed_before("earlier", datetime(2026, 6, 1, 12))
    cli("remember", "Deploys go to staging first.")
    talk(workspace, "first", ASK)
    talk(workspace, "second", "why did the nightly backup fail on a locked database?")
    talk(workspace, "first", CommandRan(INSTALL, ERROR, 1))
    out = cli("log", "--last").out
    assert "collisions" in out and "busy timeout" not in out
    assert "MEMORY.md came first" in out and "--omit=peer" in out
    assert [entry["event"] for entry in cli.json("log", "--last")["records"]] == ["opening", "failure"]


def test_a_held_out_conversation_is_marked(workspace, notes, configure, cli):
    configure("holdout = 1.0")
    assert talk(workspace, "a", ASK).text == ""
    assert "withheld from the agent" in cli("log").out


def test_an_empty_log_says_so(cli):
    assert cli("log", "--last") == (0, "", "No conversation has been logged yet.\n")


def heads(cli):
    return re.findall(r"(?m)^\d\d:\d\d  (.*)", cli("log").out)


@pytest.fixture
def cued(home, workspace, write, cli):
    """A conversation in which a file, a held command and a command each brought a memory."""
    write("src/db.py", "")
    cli("remember", "The pool must stay at one connection.", "--when", "file=src/*.py")
    cli("remember", "Plain bun test wipes the dev database.", "--when", "before=bun test")
    cli("remember", "Open pull requests as drafts.", "--when", "command=gh pr create")
    steps = [ask("hello <private>falcon</private>"), run("bun test"), run("gh pr create --fill"), say("Done.")]
    more = {"host": "claude", "transcript": str(write_transcript("claude", home, workspace, steps, "now"))}
    talk(workspace, "now", FileRead(("src/db.py",)), **more)
    command = "cd src && KEY=falcon bun test src/db.py --watch -pfalcon --name 'the falcon' | tail"
    assert talk(workspace, "now", CommandProposed(command), **more).refusal
    talk(workspace, "now", CommandRan("gh pr create --fill", "", 0), **more)


def test_a_cued_memory_is_shown_under_its_file_or_command(cued, cli):
    assert heads(cli) == [
        "After reading or editing: src/db.py",
        "Held the command: cd src && … bun test src/db.py --watch … --name … | tail",
        "After the command: gh pr create --fill",
    ]
    assert all(words in cli("log").out for words in ("one connection", "did not run", "as drafts"))
    assert "falcon" not in cli("log", "--json").out


def test_the_files_and_commands_of_a_forgotten_conversation_are_hidden_and_can_be_erased(cued, workspace, cli):
    cli("forget", "now")
    assert heads(cli) == ["After reading or editing", "Held the command", "After the command"]
    assert "db.py" not in cli("log", "--json").out
    cli("forget", "now", "--erase")
    assert ["subject" in entry for entry in log.read_entries(project_at(workspace))] == [False] * 3
