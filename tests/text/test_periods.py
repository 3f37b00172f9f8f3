"""Months in prompts, and the words and names that are spelled like them."""

from datetime import date

import pytest

from gptme_ambient.text.periods import parse_day, periods_named

TODAY = date(2026, 6, 17)


@pytest.mark.parametrize(
    "text",
    [
        "step 3 may fail",
        "Step 3 MAY fail",
        "3 may fail",
        "a timeout of 30 may be too short",
        "running on 2 may or may not work",
        "the 3rd may fail too",
        "logging in may fail",
        "the one before may hang",
        "the last may not finish",
        "Python 3.12 may.",
        "see #12 May, and close it",
        "it may 3 out of ten runs",
        "as it may. 3 tests fail",
        "let all 5 march forward",
        "March 10 miles a day",
        "these 2 mar the layout",
        "those 3 august journals",
        "give August 5 tickets",
        "ask Jan 2 questions",
        "wait for Jan 5 minutes",
        "in PR 12 Jan said no",
        "pay April 2000 euros",
        "send June 3 new drafts",
        "convert dec 10 to hex",
        "is hex 800 dec 2048?",
        "print oct 17 as binary",
        "use sep 2 columns apart",
        "we fell in February 2.5 points",
    ],
)
def test_words_and_names_are_not_months(text):
    assert periods_named(text, TODAY) == ([], text)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("3 may", "05-03", "05-03"),
        ("what did we do on 3 may?", "05-03", "05-03"),
        ("on 3 may we moved the kiln", "05-03", "05-03"),
        ("the 3 May outage", "05-03", "05-03"),
        ("the 3rd of may outage", "05-03", "05-03"),
        ("May 3 outage", "05-03", "05-03"),
        ("my May 3 estimate", "05-03", "05-03"),
        ("kiln may 3rd", "05-03", "05-03"),
        ("kiln 3 may 2026 outage", "05-03", "05-03"),
        ("logged 3 May 10:30", "05-03", "05-03"),
        ("step 3 may fail, as it did on May 20", "05-20", "05-20"),
        ("notes from jan 5", "01-05", "01-05"),
        ("the Jan. 5 deploy", "01-05", "01-05"),
        ("kiln Monday, March 2 outage", "03-02", "03-02"),
        ("kiln feb 3 outage", "02-03", "02-03"),
        ("since mar 4", "03-04", "06-17"),
        ("kiln march 2026 outage", "03-01", "03-31"),
        ("what broke in may?", "05-01", "05-31"),
        ("in may we moved the kiln", "05-01", "05-31"),
        ("the outage in May lasted a day", "05-01", "05-31"),
        ("It broke in March. 3 tests fail", "03-01", "03-31"),
    ],
)
def test_dates_with_the_same_words(text, first, last):
    assert periods_named(text, TODAY)[0] == [(date.fromisoformat(f"2026-{first}"), date.fromisoformat(f"2026-{last}"))]


@pytest.mark.parametrize(("text", "day"), [("3 may", 3), ("may 3", 3), ("may", 1), ("May 3rd", 3)])
def test_an_option_that_takes_a_time_reads_them_as_months(text, day):
    assert parse_day(text, TODAY, is_end=False) == date(2026, 5, day)


def test_a_step_that_may_fail_does_not_recall_the_third_of_may(cli, notes):
    assert cli.paths("on 3 may", "--today", TODAY) == ["journal/2026-05-03/codegraph.md"]
    assert cli.paths("step 3 may fail", "--today", TODAY) == []


def test_an_option_takes_a_month_in_numbers():
    ends = [parse_day("2024-02", TODAY, is_end=is_end) for is_end in (False, True)]
    assert ends == [date(2024, 2, 1), date(2024, 2, 29)]
