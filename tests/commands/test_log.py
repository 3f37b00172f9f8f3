"""`log` shows each delivery as the agent saw it, although the log holds no text."""

import re
import subprocess
from datetime import date, datetime
from textwrap import indent

import pytest
from conftest import project_at, talk
from gptme_ambient.evidence.spans import checksum, find_excerpt, spans_of
from hypothesis import given
from hypothesis import strategies as st
from transcripts import HOSTS, ask, edit, run, say, write_transcript

from gptme_ambient.evidence.log import FILE_NAME, append_entry
from gptme_ambient.hosts.events import CommandRan
from gptme_ambient.index.sources.documents import Document, Passage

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


def stored(workspace):
    return (project_at(workspace).data_folder / FILE_NAME).read_text()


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
    remedy = talk(workspace, "now", CommandRan(f"{INSTALL} --silent", ERROR), **more).text
    out = cli("log").out
    assert re.findall(r"(?m)^\d\d:\d\d  (.*)", out) == [
        f"At the opening: {ASK}",
        f"After the failed command: {INSTALL} --silent",
    ]
    assert is_shown(opening, cli) and is_shown(remedy, cli)
    assert "since" not in out and "different" not in out
    for text in (stored(workspace), cli("log", "--json").out):
        assert not re.search("(?i)qualified|collid|npm|omit|ERESOLVE", text)


def test_a_remedy_is_shown_as_it_was_then_even_without_a_transcript(workspace, fixed_before, cli):
    fixed_before("earlier", datetime(2026, 6, 1, 12))
    remedy = talk(workspace, "a", CommandRan(INSTALL, ERROR)).text
    fixed_before("later", datetime(2999, 6, 1, 12))
    assert "Met in 1 conversation" in remedy and is_shown(remedy, cli)


def test_a_remedy_from_a_memory_is_shown(workspace, cli):
    cli("remember", f"`{ERROR}` means that you must run it with `--omit=peer`.")
    assert is_shown(talk(workspace, "a", CommandRan(INSTALL, ERROR)).text, cli)


def test_recurring_problems_and_handoffs_are_shown(workspace, fixed_before, write, cli):
    for hour in (0, 1):
        fixed_before(f"earlier{hour}", datetime.fromtimestamp(datetime.now().timestamp() - 7200 - hour * 3600))
    write("tasks/lease.md", "---\nstate: active\n---\n- [ ] Reply to Erik about the lease\n")
    opening = talk(workspace, "a", "add a page for the tide tables").text
    assert "## Recurring Problems" in opening and "Erik" in opening and is_shown(opening, cli)
    cli("dismiss", cli.json("preflight")["pending"][0]["id"])
    assert "1 handoff, settled or dismissed since" in cli("log").out


def test_conversations_findings_recaps_and_commits_are_shown(home, workspace, write, cli):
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


def test_an_excerpt_survives_edits_around_it_but_not_in_it(workspace, notes, write, cli):
    opening, note = talk(workspace, "a", ASK).text, (workspace / NOTE).read_text()
    write(NOTE, note.replace("\n\n", "\n\nA new first line.\n\n") + "\nA new last line.\n")
    assert is_shown(opening, cli)
    write(NOTE, note.replace("module prefix", "package prefix"))
    out = cli("log").out
    assert f"It was given {NOTE}, which has been changed or removed since." in out
    assert "prefix" not in out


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
    talk(workspace, "first", CommandRan(INSTALL, ERROR))
    out = cli("log", "--last").out
    assert "collisions" in out and "busy timeout" not in out
    assert "MEMORY.md came first" in out and "--omit=peer" in out
    assert [entry["event"] for entry in cli.json("log", "--last")["records"]] == ["opening", "failure"]


def test_a_held_out_conversation_is_marked(workspace, notes, configure, cli):
    configure("holdout = 1.0")
    assert talk(workspace, "a", ASK).text == ""
    assert "withheld from the agent" in cli("log").out


def test_an_entry_of_an_earlier_release_is_named(workspace, cli):
    entry = {"session": "a", "event": "opening", "withheld": False, "tokens": 9, "seconds": 0.1, "faults": []}
    append_entry(project_at(workspace), entry | {"memories": [{"path": "a.md", "similarity": 0.5}]}, 5)
    assert "It was given a.md (similarity: 0.50)" in cli("log").out


def test_an_empty_log_says_so(cli):
    assert cli("log", "--last") == (0, "", "No conversation has been logged yet.\n")


@given(st.text("ab \né", min_size=1), st.data())
def test_any_two_pieces_of_a_document_are_found_again(text, data):
    text = "\n".join(line.rstrip() for line in text.strip().split("\n"))
    first, second = (text[data.draw(st.slices(len(text)))] for _ in range(2))
    excerpt, document = f"{first}\n[…]\n{second}", Document("Title", date(2026, 1, 1), (Passage(text),))
    assert find_excerpt(spans_of(excerpt, document), checksum(excerpt), [document]) == (excerpt, document)
