"""The fitted models: equal to scikit-learn's, and each part of them needed."""

import numpy as np
import pytest
from conftest import index_of, project_at, talk
from fitting import examples
from fitting.models import Relevance
from fitting.topics import fit_topics

from gptme_ambient.index.reading import Scope
from gptme_ambient.language.terms import terms_of
from gptme_ambient.language.topics import features_of
from gptme_ambient.recall.features import Features, measure
from gptme_ambient.recall.model import load_model
from gptme_ambient.recall.query import make_query

NOTES = {
    "2026-01-05": "# Mooring line chafe\n\nThe mooring line chafed at the mast head. See MAST-412 and splice_line.py.",
    "2026-03-20": "# Ballast\n\nWater ballast froze overnight. The mast crew fixed the valve and the line heater.",
    "2026-06-01": "# Canteen\n\nSoup is on Mondays.",
}
PROMPT = "Fix mooring line chafe on 20 March 2026\nMAST-412 says the splice_line.py and rope_age.py checks miss kevlar?"
# Worked out by hand for the first two notes, where that can be done.
EXPECTED = {
    "serial": (1, 0),
    "dated": (0, 2),
    "title_asked": (1, 0),
    "newer_share": (2 / 3, 1 / 3),
    "days_behind": (np.log1p(147), np.log1p(73)),
    "is_question": (1, 1),
    "documents": (np.log(4), np.log(4)),
    "topic": (3, 3),
    "crowd": (0, 0),
}
NO_ORDER = ("length", "commonness", "query_terms", "unknown", "rarest")


def test_the_json_gives_what_scikit_learn_gives():
    chance = np.random.default_rng(0)
    rows = chance.random((3000, len(Features._fields))) * 5
    labels = (
        rows[:, 0] + rows[:, 5] * (rows[:, Features._fields.index("query_terms")] > 3) + chance.normal(0, 1, 3000) > 4
    )
    fitted = Relevance(rows[:2500], labels[:2500], np.ones(2500))
    exported = fitted.exported()
    assert [exported.log_odds(row) for row in rows[2500:]] == pytest.approx(fitted.log_odds(rows[2500:]), abs=2e-3)
    assert next(iter(exported.drivers([5, *rows.mean(axis=0)[1:]]))) == Features._fields[0]

    prompts = [line.split("|")[2] for line in examples.own_lines("small_notes.txt")]
    topics, regression = fit_topics(examples.own_lines("chores.txt"), [], set(), {"small": prompts})
    asked = [set(terms_of(text)) for text in ("commit it", "fix parse_date", "the kiln is cold")]
    expected = regression.decision_function([features_of(terms, topics.everyday) for terms in asked])
    assert [topics.log_odds(terms) for terms in asked] == pytest.approx(expected, abs=1e-2)


@pytest.fixture
def measured(write, workspace):
    for day, text in NOTES.items():
        write(f"journal/{day}.md", text)
    index = index_of(workspace)
    hits, rows, _ = measure(index, make_query(PROMPT, project_at(workspace).today, index, load_model().topic), Scope())
    return [row for _, row in sorted(zip((hit.id for hit in hits), rows, strict=True))]


@pytest.mark.parametrize("name", Features._fields)
def test_each_feature_is_measured(measured, name):
    match, other = (getattr(row, name) for row in measured)
    if name in EXPECTED:
        assert (match, other) == pytest.approx(EXPECTED[name])
    else:
        assert match > (0 if name in NO_ORDER else other)


def test_a_crowd_of_matches_is_measured(write, workspace):
    for number in range(20):
        write(f"journal/{number}.md", f"The mooring line, seen by crew{number}.")
    index = index_of(workspace)
    rows = measure(
        index, make_query("mooring line", project_at(workspace).today, index, load_model().topic), Scope()
    ).features
    assert rows[0].crowd == sorted(row.similarity for row in rows)[-13] > 0


@pytest.mark.parametrize("name", Features._fields)
def test_the_shipped_model_uses_each_feature(measured, name):
    model = load_model().relevance
    assert tuple(model.features) == Features._fields
    assert model.log_odds(measured[0]._replace(**{name: 0})) != model.log_odds(measured[0]._replace(**{name: 1}))


def test_the_topic_model_stops_a_chore_that_a_note_matches_word_for_word(cli, write, notes):
    write(
        "journal/2026-06-01.md",
        "# Rebase and push\n\nRebase, push, and open the pull request, as the handbook of the guild says.",
    )
    chore = "rebase and push, then open the pull request"
    assert (cli.paths(chore), cli.json("search", chore)["memories"][0]["path"]) == ([], "journal/2026-06-01.md")
    assert cli.json("explain", chore)["topic"] < 0.5 < cli.json("explain", "guild handbook")["topic"]


def test_a_long_plan_finds_the_note_on_its_subject_and_no_filler(cli, write, notes):
    write(
        "journal/2026-05-20.md",
        "# Retry policy for webhooks\n\nretry_schedule in webhook_sender.py backs off for a day, then parks "
        "the delivery.",
    )
    steps = "\n".join(f"{n}. {line.split('|')[1]}" for n, line in enumerate(examples.own_lines("small_notes.txt")[:8]))
    plan = (
        "Implement the following plan:\n\n# Make the webhook retry policy configurable\n\nChange "
        f"retry_schedule in webhook_sender.py.\n{steps}"
    )
    assert cli.paths(plan) == ["journal/2026-05-20.md"]


def test_the_log_has_the_features_of_what_was_given(cli, notes, workspace):
    talk(workspace, "a", "Why do qualified symbol IDs collide in the codegraph?")
    [[memory]] = [record["memories"] for record in cli.json("log")["records"]]
    assert tuple(memory["features"]) == Features._fields
    assert memory["probability"] > 0.5
