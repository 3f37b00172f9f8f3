"""Which matches get a slot, and which stay quiet."""

import subprocess
from datetime import datetime, timedelta

import fit
import pytest
from conftest import talk
from transcripts import ask, say, write_transcript

from gptme_ambient.index import freshness
from gptme_ambient.recall import notes as finding
from gptme_ambient.recall.model import load_model
from gptme_ambient.session import Compacted

PROMPT = "Why does the kiln controller overshoot its firing schedule?"
KILN = {
    "probe": "# Kiln controller overshoot\n\nThe kiln controller overshot the firing schedule: its probe was loose.",
    "relay": "# Firing schedule\n\nA welded relay made the kiln overshoot, until Dana replaced the contactor board.",
    "tuning": "# Controller tuning\n\nHalving the integral gain ended the overshoot of the kiln during glaze firing.",
}


@pytest.fixture
def kiln(write, notes):
    for name, text in KILN.items():
        write(f"knowledge/{name}.md", text)


def test_each_slot_has_its_own_bar(kiln, cli, monkeypatch):
    first, second, third = (candidate["probability"] for candidate in cli.json("explain", PROMPT)["candidates"][:3])
    for bars, slots in (
        ((first * 1.1, first * 1.1, first * 1.1), 0),
        ((third * 0.9, second * 1.1, second * 1.1), 1),
        ((third * 0.9, third * 0.9, third * 1.1), 2),
        ((third * 0.9, third * 0.9, third * 0.9), 3),
    ):
        monkeypatch.setattr(finding, "load_model", lambda bars=bars: load_model()._replace(bars=bars))
        assert len(cli.paths(PROMPT)) == slots


def test_the_shipped_bars_are_those_that_were_measured():
    assert tuple(load_model().bars) == fit.BARS


@pytest.mark.parametrize("opening", ["hi", "Polish letters show as boxes in invoices"])
def test_a_holdout_withholds_notes_on_later_turns_too(kiln, configure, workspace, opening):
    for holdout, is_told in ((0.0, True), (1.0, False)):
        configure(f"holdout = {holdout}\nper_turn = true")
        talk(workspace, holdout, opening)
        assert ("kiln" in talk(workspace, holdout, PROMPT).text) == is_told


def test_a_forgotten_fact_comes_back_only_if_a_later_conversation_says_it_anew(cli, home, workspace):
    fact = "The kiln controller overshoots its firing schedule because the thermocouple probe is loose."
    steps = [ask(PROMPT), say(fact)]
    write_transcript("claude", home, workspace, steps, "before", datetime.now() - timedelta(2))
    cli.json("forget", cli.json("remember", fact)["name"])
    assert cli.paths(PROMPT) == []
    later = write_transcript("claude", home, workspace, steps, "after", datetime.now() + timedelta(1))
    assert cli.paths(PROMPT) == [str(later)]


def test_earlier_runs_of_a_template_are_left_out(cli, home, workspace):
    outcomes = ["Tightened the loose thermocouple probe.", "Replaced the welded relay on the contactor board."]
    for number, outcome in enumerate(outcomes):
        write_transcript("claude", home, workspace, [ask(PROMPT), say(outcome)], f"run{number}")
        assert len(cli.paths(PROMPT)) == 1 - number


def test_a_commit_that_only_repeats_its_title_is_found_but_not_given(cli, workspace):
    def commit(message):
        author = ["-c", "user.name=Kim", "-c", "user.email=kim@example.org"]
        subprocess.run(["git", *author, "commit", "-q", "--allow-empty", "-m", message], cwd=workspace, check=True)

    subprocess.run(["git", "init", "-q"], cwd=workspace, check=True)
    commit("Stop the kiln controller overshooting its firing schedule")
    assert (cli.paths(PROMPT), len(cli.json("search", PROMPT)["memories"])) == ([], 1)
    commit("Mend the kiln controller's overshoot of the firing schedule\n\nThe thermocouple probe had come loose.")
    assert len(cli.paths(PROMPT)) == 1


def test_a_note_that_is_written_in_mid_conversation_is_indexed_behind_a_later_prompt(
    notes, write, configure, workspace, monkeypatch
):
    configure("per_turn = true\nconversations = false")
    talk(workspace, "a", "Polish letters show as boxes in invoices")
    write("knowledge/probe.md", KILN["probe"])
    builders, start = [], freshness.start_builder
    monkeypatch.setattr(freshness, "_REFRESH_SECONDS", 0)
    monkeypatch.setattr(freshness, "start_builder", lambda *words: builders.append(start(*words)))
    talk(workspace, "a", "Why did the nightly backup fail?")
    assert builders[0].result(freshness.Deadline())
    assert "probe was loose" in talk(workspace, "a", PROMPT).text


def test_a_deleted_note_or_conversation_does_not_return_after_a_compaction(write, configure, home, workspace):
    configure("conversations = true")
    note = write("knowledge/probe.md", KILN["probe"])
    steps = [ask("Make the kiln controller keep to its firing schedule"), say(KILN["relay"].partition("\n\n")[2])]
    transcript = write_transcript("claude", home, workspace, steps, start=datetime.now() - timedelta(1))
    # A host expires its oldest transcripts first, so an older one that stays shows that this one was deleted.
    write_transcript("claude", home, workspace, [ask("hi"), say("Hello.")], "older", datetime.now() - timedelta(9))
    opening = talk(workspace, "a", PROMPT).text
    assert ("probe was loose" in opening, "welded relay" in opening) == (True, True)
    note.unlink(), transcript.unlink()
    assert talk(workspace, "a", Compacted("1")).text == ""
