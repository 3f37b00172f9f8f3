"""What a prompt asks for: a topic, some days, the current work, or nothing."""

import itertools
import re
from datetime import date

import pytest
from conftest import talk

from gptme_ambient import save_memory
from gptme_ambient.session import Compacted, Prompted
from gptme_ambient.text.periods import periods_named

pytestmark = pytest.mark.usefixtures("notes")

CODEGRAPH, BACKUPS = "journal/2026-05-03/codegraph.md", "journal/2026-04-11-backups.md"
ASK_CODEGRAPH, ASK_BACKUPS = "codegraph qualified symbol IDs", "The nightly backup failed on a locked database"
HOW_TO_WORK = """
Begin with a glance at the working tree and at notifications, and mend only what blocks somebody.
Spend most of the hour on one piece of work, verify it with the suite and the linter, and commit in small steps.
Use absolute paths for journal entries, never push to a foreign trunk, and filter long shell output with grep.
Before the hour ends, write a short journal entry with evidence, refresh the status of whatever you touched,
and leave nothing running in the background. Be brief with people, link to the ticket that you speak of, and
give your reasons once when you disagree with a reviewer. Prefer reversible steps, note each assumption that you
make, and stop at once if credentials are missing. Keep a margin of a fifth of the context for wrapping things up.
"""
RUN = f"You are running autonomously. Select the next task from Planned Next in the work queue.\n{HOW_TO_WORK}"
QUEUE = """## Current Run\nInvoice fonts and Polish letters\n\n## Planned Next\n
1. **Stop the nightly backup failing**\n   - Next Action: look at the locked database\n   - Status: ready
2. **[Task name]** (priority)\n   - Next Action: [action]\n\n## Last Updated\nnever\n"""


@pytest.fixture
def opening(workspace):
    names = itertools.count()
    return lambda prompt: re.findall(r"Path: `(.*)`", talk(workspace, next(names), prompt).text)


@pytest.mark.parametrize(
    "chore", ["commit and push", "Run the tests and fix what fails", "thanks!", "fix lint, then open a PR"]
)
def test_a_chore_gets_nothing_not_even_the_current_work(cli, write, chore):
    write("journal/2026-06-09/run.md", f"# Run\n\nLooking at {ASK_CODEGRAPH} again.")
    write("journal/2026-06-01.md", f"# {chore}\n\nAs asked: {chore}. It took a while on the old laptop.")
    assert cli.paths(chore, "--today", "2026-06-09") == []
    assert cli.paths("carry on", "--today", "2026-06-09") == [CODEGRAPH]


def test_the_first_topic_gets_the_recall_once_and_keeps_it_through_compaction(workspace):
    deliveries = [talk(workspace, "a", prompt) for prompt in ("hi", "run the tests", ASK_CODEGRAPH, ASK_BACKUPS)]
    assert [CODEGRAPH in delivery.addition for delivery in deliveries] == [False, False, True, False]
    assert [delivery.text for delivery in deliveries] == ["", "", deliveries[2].addition, ""]
    assert talk(workspace, "a", Compacted()).briefing == deliveries[2].addition


def test_an_event_that_comes_twice_is_answered_once_and_an_undone_prompt_anew(workspace):
    events = [Prompted(ASK_CODEGRAPH, "1", True)] * 2 + [Compacted("2")] * 2 + [Prompted(ASK_BACKUPS, "3", True)]
    found = [re.findall(r"Path: `(.*)`", talk(workspace, "a", event).text) for event in events]
    assert found == [[CODEGRAPH], [], [CODEGRAPH], [], [BACKUPS]]


def test_a_scheduled_run_gets_the_queued_work_and_never_its_own_instructions(opening, write):
    write("knowledge/how-runs-go.md", f"# Autonomous runs\n\nWhat the run prompt says:\n{HOW_TO_WORK}")
    write("state/queue-manual.md", QUEUE)
    assert [opening(RUN) for _ in range(4)] == [[BACKUPS]] * 4


def test_a_page_that_keeps_coming_gets_the_queued_work_whatever_its_words(opening, write):
    write("knowledge/how-runs-go.md", f"# How runs go\n\n{HOW_TO_WORK}")
    write("state/queue-manual.md", QUEUE)
    assert [opening(f"Morning, Alice. The usual, as always, and take care.{HOW_TO_WORK}") for _ in range(3)] == [
        [],
        [BACKUPS],
        [BACKUPS],
    ]


def test_a_long_task_keeps_its_memories_however_often_it_is_retried(opening, write):
    write("state/queue-manual.md", QUEUE)
    task = (
        f"{ASK_CODEGRAPH} collide again\n\n"
        + "Two functions of one name in different modules get one codegraph symbol. " * 12
    )
    assert [opening(task)[0] for _ in range(5)] == [CODEGRAPH] * 5


@pytest.mark.parametrize(
    "frame", ["Do you remember anything about {}?", "What do we know about {}", "Remind me about {}", "{}, remember?"]
)
@pytest.mark.parametrize("title", ["heating", "memory leaks"])
def test_asking_words_do_not_count(cli, write, frame, title):
    write("knowledge/it.md", f"# {title}\n\nLindqvist sees to it each October.")
    assert cli.json("recall", frame.format(title)) == cli.json("recall", title) != {"block": "", "memories": []}


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("yesterday", "06-16", "06-16"),
        ("May 20th", "05-20", "05-20"),
        ("20 May 2026", "05-20", "05-20"),
        ("20.05.2026", "05-20", "05-20"),
        ("2026-05-20", "05-20", "05-20"),
        ("last week", "06-08", "06-14"),
        ("last month", "05-01", "05-31"),
        ("in March", "03-01", "03-31"),
        ("on Monday", "06-15", "06-15"),
        ("three days ago", "06-14", "06-14"),
        ("the past 10 days", "06-07", "06-17"),
    ],
)
def test_periods(words, first, last):
    periods, rest = periods_named(f"the kiln {words}", date(2026, 6, 17))
    assert (periods, rest.strip()) == ([tuple(date.fromisoformat(f"2026-{day}") for day in (first, last))], "the kiln")


@pytest.mark.parametrize("text", ["we may march on", "version 2.10.2024b", "the sundae menu", "mark 5 items"])
def test_words_that_name_no_period(text):
    assert periods_named(text, date(2026, 6, 17)) == ([], text)


@pytest.mark.parametrize("prompt", ["What did we do on May 3rd?", "2026-05-03", "what happened last month"])
def test_a_period_alone_selects_by_date(cli, prompt):
    assert cli.paths(prompt, "--today", "2026-06-09") == [CODEGRAPH]
    assert cli.paths(prompt.replace("3", "4"), "--today", "2026-07-09") == []


def test_search_takes_a_window_and_a_source(cli):
    def paths(*words):
        return [memory["path"] for memory in cli.json("search", *words, "--today", "2026-06-09")["memories"]]

    assert paths("--since", "2026-04-11", "--until", "2026-05-03") == [CODEGRAPH, BACKUPS]
    assert paths("--since", "April", "--until", "April") == [BACKUPS]
    assert paths("backup codegraph", "--until", "2026-05-02") == [BACKUPS]
    assert paths("backup staging", "--source", "knowledge") == ["knowledge/releasing.md"]
    assert "journal, knowledge" in cli.error("search", "backup", "--source", "jornal")
    assert "after the last day" in cli.error("search", "--since", "2026-05-02", "--until", "2026-05-01")


@pytest.mark.parametrize("word", ["Versicherung", "kranken", "Verbindungen", "Datenbank"])
def test_search_finds_either_half_of_a_compound(cli, write, word):
    text = "Die Krankenversicherung ist nicht teuer, und wir haben die Datenbankverbindung mit der Kasse geprüft."
    write("knowledge/kasse.md", text)
    assert [memory["path"] for memory in cli.json("search", word)["memories"]] == ["knowledge/kasse.md"]


def test_search_looks_for_the_unknown_part_of_an_identifier_in_compounds(cli, write):
    write("knowledge/probe.md", "The thermocouple was loose.")
    assert "knowledge/probe.md" in [memory["path"] for memory in cli.json("search", "backup_thermo")["memories"]]


def test_explain_agrees_that_asking_to_remember_has_a_topic(cli):
    topics = [cli.json("explain", prompt)["topic"] for prompt in ("tests", "Do you remember anything about tests")]
    assert topics[0] < 0.5 < topics[1]


@pytest.mark.parametrize("prompt", ["quokka tests failing", "The quokka tests are failing in CI again, have a look"])
def test_a_rare_word_in_a_title_is_a_topic(cli, write, prompt):
    text = "The quokka tests fail in CI when the fixture folder is stale."
    write("knowledge/a.md", f"# Monday\n\n{text}")
    assert (cli.paths(prompt), cli.json("explain", prompt)["topic"] < 0.5) == ([], True)
    write("knowledge/a.md", f"# Quokka fixtures\n\n{text}")
    assert (cli.paths(prompt), cli.json("explain", prompt)["topic"] > 0.5) == (["knowledge/a.md"], True)


def test_a_rare_word_anywhere_in_a_memory_is_a_topic(cli, workspace):
    save_memory(
        workspace, "stale-fixtures", type="project", description="Clear the fixtures when the quokka tests fail."
    )
    assert [memory["source"] for memory in cli.json("recall", "quokka tests failing")["memories"]] == ["memory"]


def test_a_chore_with_a_rare_word_uses_up_the_first_recall_only_if_it_finds_a_note(workspace, write):
    write("knowledge/a.md", "# Quokka fixtures\n\nThe quokka tests fail in CI when the fixture folder is stale.")
    for word, is_left in (("wombat", True), ("quokka", False)):
        talk(workspace, word, f"{word} tests failing")
        assert (CODEGRAPH in talk(workspace, word, ASK_CODEGRAPH).text) is is_left
