"""Problems and rules that keep coming back: the opening's list, suggestions, and what `review` proposes."""

import json
from datetime import date, datetime

import pytest
from conftest import project_at
from failing import PEERS, REFUSED
from gptme_ambient.recall.proposals import Proposals
from gptme_ambient.recall.suggestions import SETTLED_FILE, SUGGESTED_FILE, claim_suggestion
from transcripts import ask, run, say, write_transcript

from gptme_ambient.errors import AmbientError
from gptme_ambient.history.current import CurrentConversation
from gptme_ambient.history.outcomes import error_in
from gptme_ambient.history.stores import history_corpus
from gptme_ambient.memory.visibility import Filter
from gptme_ambient.recall.documents import documents_corpus
from gptme_ambient.remedies.finder import RemedyFinder
from gptme_ambient.remedies.recurring import opening_problems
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


def test_a_problem_is_listed_once_two_conversations_have_met_it(held, finder):
    held(1, *FLAG, *FLAG)
    assert opening_problems(finder(), "") == ("", ())
    held(2, FLAG[0])
    listed = opening_problems(finder(), "")
    assert "\nError: npm ERR! ERESOLVE unable to resolve dependency tree (from `npm install`)\n" in listed.block
    assert "add `--omit=peer`" in listed.block
    [excerpt] = listed.excerpts
    assert excerpt.id.startswith("day-1:")
    assert listed.block.endswith(f"`gptme-ambient show {excerpt.id}`")


def test_the_list_keeps_to_its_budget_and_claims_only_what_it_shows(held, finder):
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
    listed = opening_problems(finder(), "")
    assert count_tokens(listed.block) <= 150
    assert 0 < listed.block.count("pip install") == len(listed.excerpts) < len(names)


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
    assert bool(opening_problems(finder(), "").block) == stays
    held(4, *problem)
    assert opening_problems(finder(), "").block


def test_it_drops_off_when_it_is_old_forgotten_or_not_yet_known(held, finder, cli):
    held(1, *FLAG), held(2, *FLAG)
    assert not opening_problems(finder(date(2026, 7, 2)), "").block
    earlier = CurrentConversation()
    earlier.until = datetime(2026, 6, 2).timestamp()
    assert not opening_problems(finder(current=earlier), "").block
    cli.json("forget", "day-2")
    assert not opening_problems(finder(), "").block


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
    assert bool(opening_problems(finder(), instructions).block) == stays
    assert bool(Proposals(finder(), instructions).pending()) == stays


def test_instructions_that_cause_the_problem_do_not_cover_it(held, finder):
    steps = [run("fast bun run test", "error: unrecognized subcommand 'bun'", 2), run("bun run test")]
    held(1, *steps), held(2, *steps)
    assert opening_problems(finder(), "Put `fast` before each command, as in `fast bun run test`.").block
    assert not opening_problems(finder(), "Do not put `fast` before `bun`.").block


def test_a_way_round_a_check_is_never_made_a_habit(held, finder):
    error = "husky - pre-commit script failed (code 1)"
    steps = [run("git commit -m A", error, 1), run("git commit -m A --no-verify")]
    held(1, *steps), held(2, *steps)
    advice = finder().advise(error_in("git commit -m B", error))
    assert "skips a check" in advice.block
    assert not (advice.has_recurred or opening_problems(finder(), "").block or Proposals(finder()).pending())


def test_an_accepted_remedy_is_a_memory_that_outlives_the_transcripts(held, finder, cli):
    paths = [held(1, *FLAG), held(2, *FLAG)]
    error = error_in("npm install", PEERS)
    assert finder().advise(error).has_recurred
    [proposal] = Proposals(finder()).pending()
    assert [(quote.day.day, quote.text) for quote in proposal.quotes] == [(2, "npm install"), (1, "npm install")]
    assert Proposals(finder()).accept(proposal.id).entry.type == "feedback"
    assert Proposals(finder()).pending() == []
    assert not opening_problems(finder(), proposal.description).block
    for path in paths:
        path.unlink()
    advice = finder().advise(error)
    assert "--omit=peer" in advice.block
    assert not advice.has_recurred


@pytest.mark.parametrize(
    "said",
    [
        ["commit, push and open a draft PR", "Looks good. Create a draft PR please"],
        ["Never edit the generated client by hand.", "no, don't edit the generated client, regenerate it"],
        ["Always use pnpm for installing packages", "Use pnpm, not npm, for packages."],
    ],
)
def test_a_rule_that_was_given_twice_is_proposed_with_its_quotes_and_never_listed(held, finder, said):
    held(1, request=said[0])
    assert Proposals(finder()).pending() == []
    held(2, request=said[1])
    [proposal] = Proposals(finder()).pending()
    assert [quote["date"] for quote in proposal.as_json()["quotes"]] == ["2026-06-02", "2026-06-01"]
    assert all(quote.text in text for quote, text in zip(proposal.quotes, said[::-1], strict=True))
    assert opening_problems(finder(), "").block == ""
    assert said[0] in Proposals(finder()).accept(proposal.id).entry.body
    assert Proposals(finder()).pending() == []


@pytest.mark.parametrize(
    "said",
    [
        "commit and push",
        "we don't have a user entity here",
        "Don't change the schema yet.",
        "why do we never close the pool?",
        "> Always rebase before merging.",
    ],
)
def test_chores_questions_and_pasted_lines_are_no_rules(held, finder, said):
    for day in (1, 5, 9):
        held(day, request=said)
    assert Proposals(finder()).pending() == []


def test_a_declined_proposal_stays_away_however_often_it_is_said_again(held, finder, cli):
    held(1, request="open a draft PR"), held(2, request="push and create a draft PR")
    [proposal] = Proposals(finder()).pending()
    held(3, request="commit, then raise a draft PR")
    assert Proposals(finder()).decline(proposal.id).id == proposal.id
    cli.json("forget", "day-1")
    held(4, request="now open a draft pull request")
    assert Proposals(finder()).pending() == cli.json("list")["memories"] == []
    with pytest.raises(AmbientError, match="declined already"):
        Proposals(finder()).accept(proposal.id)
    with pytest.raises(AmbientError, match="no proposal 'nope'"):
        Proposals(finder()).decline("nope")


def test_a_forgotten_conversation_is_not_quoted(held, finder, cli):
    held(1, request="open a draft PR"), held(2, request="push and create a draft PR")
    cli.json("forget", "day-1")
    assert Proposals(finder()).pending() == []


def test_each_suggestion_is_made_once_and_its_words_are_not_stored(workspace):
    project = project_at(workspace)
    assert [claim_suggestion(project, key) for key in ("the kiln", "the lease", "the kiln")] == [True, True, False]
    assert "kiln" not in (project.data_folder / SUGGESTED_FILE).read_text()


def test_a_newer_list_of_settled_proposals_is_left_alone(held, finder, workspace):
    held(1, *FLAG), held(2, *FLAG)
    [proposal] = Proposals(finder()).pending()
    file = project_at(workspace).data_folder / SETTLED_FILE
    file.write_text(json.dumps({"version": 2}))
    with pytest.raises(AmbientError, match="upgrade"):
        Proposals(finder()).decline(proposal.id)
    assert json.loads(file.read_text()) == {"version": 2}
