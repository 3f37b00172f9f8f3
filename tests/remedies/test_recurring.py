"""Problems and rules that keep coming back: the opening's list, suggestions, and what `review` proposes."""

from datetime import date, datetime

import pytest
from conftest import project_at
from failing import PEERS, REFUSED
from transcripts import ask, run, say, write_transcript

from gptme_ambient.history.current import CurrentConversation
from gptme_ambient.memory.visibility import Filter
from gptme_ambient.recall.documents import documents_corpus
from gptme_ambient.remedies.documents import history_corpus
from gptme_ambient.remedies.errors import error_in
from gptme_ambient.remedies.finder import RemedyFinder
from gptme_ambient.remedies.recurring import problem_items
from gptme_ambient.session.pipeline import preview
from gptme_ambient.session.rendering import render
from gptme_ambient.text.tokens import count_tokens

TODAY = date(2026, 6, 20)
FLAG = [run("npm install", PEERS, 1), run("npm install --omit=peer")]
SERVICE = [run("make seed", REFUSED, 1), run("docker compose up -d db"), run("make seed")]


@pytest.fixture
def held(home, workspace):
    def held(day, *steps, request="Get on with it"):
        talk = [ask(request), *steps, say("That is done.")]
        return write_transcript("claude", home, workspace, talk, f"day-{day}", datetime(2026, 6, day, 12))

    return held


@pytest.fixture
def finder(workspace):
    def finder(today=TODAY, current=None):
        project = project_at(workspace, today)
        return RemedyFinder(documents_corpus(project), history_corpus(project), Filter(project, current))

    return finder


def listed(finder, instructions=""):
    return render(list(problem_items(finder, instructions)))


def test_a_problem_is_listed_once_two_conversations_have_met_it(held, finder):
    held(1, *FLAG, *FLAG)
    assert listed(finder()) == ""
    held(2, FLAG[0])
    text, [item] = listed(finder()), problem_items(finder(), "")
    assert "\nError: npm ERR! ERESOLVE unable to resolve dependency tree (from `npm install`)\n" in text
    assert "add `--omit=peer`" in text
    assert item.id.startswith("day-1:") and text.endswith(f"`gptme-ambient show {item.id}`")


def test_the_list_keeps_to_its_budget_and_claims_only_what_it_shows(held, workspace):
    names = ["yaml", "toml", "numpy", "lxml", "redis", "flask"]
    steps = [
        step
        for name in names
        for step in (
            run(f"python {name}_job.py", f"ModuleNotFoundError: No module named '{name}'", 1),
            run(f"pip install {name}"),
            run(f"python {name}_job.py"),
        )
    ]
    held(1, *steps), held(2, *steps)
    told = preview(project_at(workspace, TODAY), "Draw a logo")
    assert count_tokens(told.text) <= 150
    assert 0 < told.text.count("pip install") == len(told.items) < len(names)


@pytest.mark.parametrize(
    ("problem", "later", "stays"),
    [
        (FLAG, [run("npm install")], False),
        (FLAG, [FLAG[1]], True),
        (FLAG, [run("npm install 2>/dev/null || true")], True),
        (SERVICE, [SERVICE[2]], False),
        (SERVICE, SERVICE[1:], True),
    ],
)
def test_it_drops_off_when_the_failing_form_passes_unaided(held, finder, problem, later, stays):
    held(1, *problem), held(2, *problem), held(3, *later)
    assert bool(listed(finder(), "")) == stays
    held(4, *problem)
    assert listed(finder(), "")


def test_it_drops_off_when_it_is_old_forgotten_or_not_yet_known(held, finder, cli):
    held(1, *FLAG), held(2, *FLAG)
    assert not listed(finder(date(2026, 7, 2)), "")
    earlier = CurrentConversation()
    earlier.until = datetime(2026, 6, 2).timestamp()
    assert not listed(finder(current=earlier), "")
    cli.json("forget", "day-2")
    assert not listed(finder(), "")


@pytest.mark.parametrize(
    ("instructions", "stays"),
    [
        ("# Setup\n\nInstall with `npm install --omit=peer`.", False),
        ("If you see ERESOLVE unable to resolve dependency tree, ask Kim.", False),
        ("Run `npm install` first.", True),
    ],
)
def test_it_drops_off_when_it_is_written_down(held, finder, instructions, stays):
    held(1, *FLAG), held(2, *FLAG)
    assert bool(listed(finder(), instructions)) == stays


def test_instructions_that_cause_the_problem_do_not_cover_it(held, finder):
    steps = [run("fast bun run test", "error: unrecognized subcommand 'bun'", 2), run("bun run test")]
    held(1, *steps), held(2, *steps)
    assert listed(finder(), "Put `fast` before each command, as in `fast bun run test`.")
    assert not listed(finder(), "Do not put `fast` before `bun`.")


def test_a_way_round_a_check_is_never_made_a_habit(held, finder):
    error = "husky - pre-commit script failed (code 1)"
    steps = [run("git commit -m A", error, 1), run("git commit -m A --no-verify")]
    held(1, *steps), held(2, *steps)
    advice = finder().advise(error_in("git commit -m B", error))
    assert "skips a check" in advice.text
    assert not listed(finder())
