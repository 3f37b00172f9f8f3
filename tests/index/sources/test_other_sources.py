"""A source answers for itself, and nothing above it goes by its kind's name."""

import subprocess
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import pytest
from conftest import talk
from keeping import ASK, STORM
from transcripts import write_transcript

from gptme_ambient.index.sources.documents import Document, Passage, Reading, Source, Survey, digest
from gptme_ambient.recall import documents
from gptme_ambient.session import CommandRan, Compacted, briefing
from gptme_ambient.text.cleaning import clean

PROMPT = "The nightly backup fails on a locked database again"
ERROR = "sqlite3.OperationalError: database is locked"


class Ticket(NamedTuple):
    id: str
    revision: int
    title: str
    day: date
    text: str


TICKETS: dict[str, Ticket] = {}
newest_first, fetch = TICKETS.values, TICKETS.__getitem__


class TicketSource(Source):
    """The manual's example, word for word."""

    def survey(self) -> Survey:
        stamps = {ticket.id: ticket.revision for ticket in newest_first()}
        return Survey(stamps, {}, digest(list(stamps), list(stamps.values())))

    def read(self, ids: Sequence[str]) -> Iterator[Reading]:
        for ticket in map(fetch, ids):
            yield Reading((Document(clean(ticket.title), ticket.day, (Passage(clean(ticket.text)),)),))

    def path(self, id: str) -> str:
        return f"ticket:{id}"


@pytest.fixture
def tickets(cli, configure, monkeypatch):
    text = f"The nightly backup failed on a locked database:\n\n{ERROR}\n\nA busy timeout of ten seconds ended it."
    TICKETS["7"] = Ticket("7", 1, "Nightly backup fails", date(2026, 5, 1), text)
    TICKETS["8"] = Ticket("8", 1, "Invoice fonts", date(2026, 4, 1), "Polish letters need Noto Sans.")
    monkeypatch.setattr(documents, "note_sources", lambda project: [TicketSource("ticket", "")])
    configure("per_turn = true\ncooldown_turns = 2")
    cli("index")


def test_a_ticket_is_recalled_shown_and_forgotten_by_the_name_that_is_given(cli, tickets):
    assert "More: `gptme-ambient show ticket:7`" in cli("recall", PROMPT).out
    assert "busy timeout" in cli("show", "ticket:7").out
    assert cli.json("search", "backup", "--source", "tickets")["memories"][0]["path"] == "ticket:7"
    assert cli("forget", "ticket:7").code == 0
    assert (cli.paths(PROMPT), cli("fix", ERROR).out) == ([], "")
    assert (cli("restore", "ticket:7").code, cli.paths(PROMPT)) == (0, ["ticket:7"])


def test_a_ticket_that_quotes_an_error_is_its_remedy(cli, tickets, workspace):
    for text in (cli("fix", ERROR).out, talk(workspace, "a", CommandRan("python backup.py", ERROR, 1)).text):
        assert ("busy timeout" in text, "show ticket:7" in text) == (True, True)


def test_a_ticket_cools_down_and_returns_after_a_compaction_while_it_exists(tickets, workspace):
    assert ["busy timeout" in talk(workspace, "a", PROMPT).text for _ in range(4)] == [True, False, False, True]
    assert "busy timeout" in talk(workspace, "a", Compacted("1")).text
    del TICKETS["7"]
    assert talk(workspace, "a", Compacted("2")).text == ""


@pytest.mark.parametrize(
    ("files", "is_code"),
    [
        (["journal/__init__.py", "journal/prompts/a.md", "journal/prompts/b.txt"], True),
        (["knowledge/graph.ts", "knowledge/README.md"], True),
        (["Journal/src/lib.rs"], True),
        (["journal"], True),
        (["journal/2026-05-01.md", "journal/2026-05-02.md", "journal/new_entry.py"], False),
        (["knowledge/.gitkeep"], False),
    ],
)
def test_only_a_folder_of_notes_turns_conversations_off(cli, home, workspace, write, files, is_code):
    for name in files:
        write(name, "Nothing much")
    write_transcript("claude", home, workspace, STORM)
    assert len(cli.paths(ASK)) == is_code


@pytest.mark.parametrize("name", ["conversation", "commit", "memory"])
def test_a_folder_of_notes_may_have_the_name_of_another_kind(cli, home, workspace, write, configure, name):
    write(f"notes/{name}/backup.md", "# Backups\n\nThe nightly backup failed on a locked database. Set a busy timeout.")
    write_transcript("claude", home, workspace, STORM)
    configure(f'sources = ["notes/{name}"]')
    opening = talk(workspace, "a", PROMPT)
    assert (f"Path: `notes/{name}/backup.md`" in opening.text, opening.faults) == (True, ())
    cli("index")
    assert "busy timeout" in talk(workspace, "a", Compacted("1")).text
    assert talk(workspace, "b", "where did we leave off?").faults == ()
    assert "busy timeout" in cli("show", f"notes/{name}/backup.md").out


def test_a_crash_in_a_hook_reaches_status(cli, workspace, monkeypatch):
    monkeypatch.setattr(briefing, "Library", lambda *words: {}["lost"])
    assert talk(workspace, "a", PROMPT).text == ""
    assert "KeyError: 'lost'" in cli("status").out


@pytest.mark.parametrize("fault", ["config", "objects"])
def test_a_git_error_ends_when_its_cause_is_mended(cli, workspace, fault):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    for message in ("Freeze the clock\n\ntest_ledger_rollover read the real date.", "Add the invoice model"):
        subprocess.run([*git, "commit", "--allow-empty", "-qm", message], check=True)
    first = subprocess.run([*git, "rev-parse", "HEAD~"], check=True, capture_output=True, text=True).stdout.strip()
    file = workspace / ".git" / ("config" if fault == "config" else f"objects/{first[:2]}/{first[2:]}")
    whole = file.read_bytes()
    file.unlink(), file.write_bytes(whole + b"[broken" if fault == "config" else b"broken")
    assert "git failed" in cli.json("status")["skipped"][0]["reason"]
    file.write_bytes(whole)
    assert len(cli.paths("test_ledger_rollover is flaky")) == 1
    assert cli.json("status")["skipped"] == []
