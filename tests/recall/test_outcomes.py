"""What a recalled conversation says: its title, its outcome, and what became of that."""

from datetime import datetime

import pytest
from transcripts import HOSTS, answer, ask, edit, run, say, write_transcript

from gptme_ambient.history.recaps import recaps_of
from gptme_ambient.history.records import Record
from gptme_ambient.hosts.steps import Step
from gptme_ambient.text.prose import prose_of
from gptme_ambient.text.tokens import count_tokens

each_host = pytest.mark.parametrize("host", [*HOSTS, "opencode"])
FERRY = "The ferry export drops the last sailing of each day"
REPORT = """Perfect! Here's a summary:

## Summary

I've successfully fixed the ferry export.

### Root Cause
The `Range<Date>` stopped **before midnight**, so a late departure fell outside it.

### Fix
The range now covers the whole day. Changed line 12 from:

```python
# The end of the range
end = day.replace(hour=23)
```

| File | Change |
|---|---|
| export.py | wider range |

### Testing
""" + "".join(
    f"{n}. Checked timetable number {n} against the printed brochure of that harbour.\n" for n in range(1, 20)
)
CHOICE = [
    ask("Which thumbnail library should the gallery use?"),
    run("pip list"),
    say("We settled on Pillow for the gallery thumbnails, because it is already installed."),
]
FOOTER = [
    ask("Add a footer with the opening hours"),
    edit("footer.html"),
    say("The footer now shows the opening hours."),
]


@pytest.fixture
def log(home, workspace):
    return lambda steps, host="claude", **options: write_transcript(host, home, workspace, steps, **options)


def test_a_long_report_becomes_a_few_whole_sentences(cli, log):
    log([ask(FERRY), edit("export.py"), say(REPORT)])
    [memory], block = cli.json("recall", FERRY)["memories"], cli("recall", FERRY).out
    assert "Root Cause: The `Range‹Date›` stopped before midnight, so a late departure fell outside it." in block
    assert "Fix: The range now covers the whole day." in block
    assert count_tokens(memory["excerpt"]) <= 120
    assert memory["excerpt"].endswith(".")
    assert block.count(FERRY) == 1
    assert [
        debris for debris in ("\\#", "'''", "&lt;", "**", "|", "Files:", "from:", "Perfect") if debris in block
    ] == []


@pytest.mark.parametrize(
    ("reply", "prose"),
    [
        (
            "Two causes:\n\n1. A stale lock.\n2. A full disk.\n\nBoth are gone.",
            "Two causes: A stale lock; A full disk\nBoth are gone.",
        ),
        ("To repeat it, run:\n\n```sh\nmake ferry\n```", "To repeat it, run: `make ferry`"),
        (
            "See [the notes](https://example.org) on `src/**/*.py` and `**kwargs`.",
            "See the notes on `src/**/*.py` and `**kwargs`.",
        ),
        ("It works.\n```\nnever closed\nat all", "It works."),
    ],
)
def test_markdown_becomes_prose(reply, prose):
    assert prose_of(reply) == prose


def test_only_a_search_quotes_the_other_words_that_matched(cli, log):
    log([ask(FERRY), answer("Which queue?", "Beanstalkd"), edit("export.py"), say("The range ended too early.")])
    found, recalled = (cli.json(verb, "ferry export Beanstalkd")["memories"][0] for verb in ("search", "recall"))
    assert found["excerpt"] == "Outcome: The range ended too early.\nUser: Beanstalkd (asked: Which queue?)"
    assert recalled["excerpt"] == "Outcome: The range ended too early."


@pytest.mark.parametrize(
    "prompt",
    [
        f'\n<pasted_content id="7c">\n{FERRY}\n</pasted_content id="7c">\n',
        f"<pasted_content>{FERRY}",
        f"[Pasted ~3 lines] {FERRY}",
    ],
)
def test_the_marks_around_pasted_text_are_no_part_of_a_request(prompt, cli, log):
    log([ask(prompt), edit("export.py"), say("The range ended before midnight.")])
    [memory] = cli.json("recall", prompt)["memories"]
    assert memory["title"] == FERRY
    assert "pasted" not in cli("show", memory["id"]).out.lower()


@pytest.mark.parametrize("between", [[], FOOTER])
@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        ("Uploads of big TIFFs run out of memory", "Pillow loads the whole image, so I dropped it.\n\nIt is pyvips."),
        ("Uploads of big TIFFs run out of memory", "Thumbnails are now made with pyvips."),
        ("Uploads of big TIFFs run out of memory", f"{REPORT}\nI replaced Pillow with pyvips, which streams."),
        ("Use pyvips instead of Pillow", "Done."),
    ],
    ids=["dropped", "now", "in a long reply", "by the user"],
)
def test_an_outcome_comes_with_its_later_reversal(between, request_, reply, cli, log):
    log([*CHOICE, *between, ask(request_), edit("thumbs.py"), say(reply)])
    [memory] = cli.json("recall", "Add square crops to the gallery thumbnail library")["memories"]
    assert "pyvips" in memory["excerpt"]
    assert "footer" not in memory["excerpt"]


def test_a_proposal_reverses_nothing(cli, log):
    log([*CHOICE, *FOOTER, ask("Uploads of big TIFFs are slow"), say("We could use pyvips instead of Pillow.")])
    [memory] = cli.json("recall", "gallery thumbnail library")["memories"]
    assert memory["excerpt"] == f"Outcome: {CHOICE[2][1]}"


@each_host
@pytest.mark.parametrize(
    ("before", "work", "told"),
    [
        ([], [edit("tiles.py"), edit("settings.py")], "left unfinished, after edits to tiles.py, settings.py."),
        ([], [run("redis-cli ping", "PONG")], "left unfinished, before any edit."),
        (
            FOOTER,
            [say("Starting with the tile loader."), edit("tiles.py")],
            "left unfinished, after edits to tiles.py.",
        ),
    ],
    ids=["edits", "a command", "after other work"],
)
def test_interrupted_work_is_where_we_left_off(host, before, work, told, cli, log):
    log(CHOICE, host, name="older", start=datetime(2026, 5, 1))
    log([*before, ask("Move the map tile cache from disk to Redis"), *work], host)
    block = cli("recall", "Where did we leave off?").out
    assert (block.count("map tile cache"), told in block, "Pillow" in block) == (1, True, False)


def test_an_interrupted_follow_up_is_named(cli, log):
    log([*CHOICE, ask("Also cache those thumbnails on disk"), edit("thumbs.py")])
    assert "Work on “Also cache those thumbnails on disk” was left unfinished" in cli("recall", "continue").out


def test_a_branchs_recap_tells_of_interrupted_work():
    steps = [
        Step("request", "Move the map tile cache to Redis", branch="tiles"),
        Step("edit", "tiles.py", branch="tiles"),
    ]
    [recap] = recaps_of(Record("claude", "one", steps))
    assert (recap.subject, recap.reply) == (steps[0].text, "The work was left unfinished, after edits to tiles.py.")
