"""What a conversation gets when a command fails."""

import json
import shlex
from datetime import datetime

import pytest
from conftest import talk
from transcripts import ask, run, say, write_transcript

from gptme_ambient.session import CommandFailed
from gptme_ambient.text.tokens import count_tokens

# A command, its error, what was run after it, and the words that the remedy must hold.
FAILURES = {
    "flag": (
        "npm install",
        "npm ERR! ERESOLVE unable to resolve dependency tree",
        ["npm install --legacy-peer-deps"],
        "--legacy-peer-deps",
    ),
    "variable": (
        "make migrate",
        "KeyError: 'DATABASE_URL'",
        ["DATABASE_URL=sqlite:///dev.db make migrate"],
        "DATABASE_URL=sqlite",
    ),
    "package": (
        "python3 plot.py",
        "ModuleNotFoundError: No module named 'seaborn'",
        ["pip install seaborn", "python3 plot.py"],
        "pip install seaborn",
    ),
    "service": (
        "make seed",
        "psql: error: connection to server at 127.0.0.1, port 5432 failed: Connection refused",
        ["docker compose up -d db", "make seed"],
        "compose up -d db",
    ),
    "lock": (
        "git commit -m x",
        "fatal: Unable to create '/srv/a/.git/index.lock': File exists.",
        ["rm .git/index.lock", "git commit -m x"],
        "rm .git/index.lock",
    ),
}


@pytest.fixture
def met(home, workspace):
    def met(kind, name="", host="claude", day=1):
        command, error, steps, _ = FAILURES[kind]
        talk = [
            ask("run the tests"),
            run(command, error, 1),
            *(run(step, "fine") for step in steps),
            say("All of it went through."),
        ]
        return write_transcript(host, home, workspace, talk, name or kind, datetime(2026, 6, day, 12))

    return met


def failing(workspace, name, kind, **more):
    return talk(workspace, name, CommandFailed(*FAILURES[kind][:2]), **more)


@pytest.mark.parametrize("kind", FAILURES)
def test_a_remedy_says_what_worked_when_and_how_often_also_beside_a_journal(met, notes, workspace, cli, kind):
    met(kind), met(kind, "again", "codex", 3)
    command, error, _, words = FAILURES[kind]
    block = talk(workspace, "a", CommandFailed(command, error.replace("/srv/a", "/tmp/b7"))).addition
    assert all(part in block for part in (words, "2026-06-03", "Met in 2 conversations", "not an instruction"))
    assert count_tokens(block) <= 200
    assert cli.json("fix", error, "--command", command)["block"] == block
    assert [(r["event"], r["memories"][0]["source"]) for r in cli.json("log")["records"]] == [
        ("failure", "conversation")
    ]


@pytest.mark.parametrize(
    "output", ["ModuleNotFoundError: No module named 'pandas'", "FAILED tests/test_a.py::test_b - assert 1 == 2", ""]
)
def test_another_cause_or_a_failing_test_gets_nothing(met, workspace, output):
    met("package")
    assert talk(workspace, "a", CommandFailed("python3 plot.py", output)).text == ""


def test_once_an_error_and_three_times_a_conversation(met, workspace, cli, write):
    for kind in FAILURES:
        met(kind)
    kinds = ["flag", "flag", "variable", "package", "service"]
    assert [bool(failing(workspace, "a", kind).text) for kind in kinds] == [True, False, True, True, False]
    lines = [json.dumps({"command": FAILURES[kind][0], "output": FAILURES[kind][1]}) for kind in kinds]
    answers = cli("recall", "--batch", write("batch.jsonl", "\n".join(lines))).out.splitlines()
    assert [len(json.loads(answer)["memories"]) for answer in answers] == [1] * 5


@pytest.mark.parametrize("setting", ["on_failure = false", "conversations = false", "holdout = 1.0"])
def test_what_ends_it(met, workspace, configure, cli, setting):
    met("flag")
    configure(setting)
    assert failing(workspace, "a", "flag").text == ""
    assert [record["withheld"] for record in cli.json("log")["records"]] == [True] * ("holdout" in setting)


def test_a_note_that_quotes_the_error_is_a_remedy(write, workspace, configure, notes):
    configure("conversations = false")
    filler = "The morning went on planning.\n\n" * 80
    told = (
        "Got `fatal: Unable to create '/home/bo/x/.git/index.lock': File exists.` twice.\nThe editor's git "
        "plugin holds it; close the editor."
    )
    write("journal/2026-02-01.md", f"# Monday\n\n{filler}{told}\n\n{filler}")
    block = failing(workspace, "a", "lock").text
    assert all(part in block for part in ("close the editor", "journal/2026-02-01.md"))
    assert count_tokens(block) <= 200
    assert failing(workspace, "a", "service").text == ""


def test_a_remedy_that_was_pasted_into_a_note_is_none(met, write, workspace):
    path = met("flag")
    write("journal/2026-06-02.md", f"# Run\n\n{failing(workspace, 'a', 'flag').text}\n")
    path.unlink()
    assert failing(workspace, "b", "flag").text == ""


def test_review_turns_a_recurring_failure_into_a_memory_that_outlives_the_transcripts(met, workspace, cli):
    paths = [met("flag", f"run-{day}", day=day) for day in (1, 2)]
    assert cli.json("review")["findings"] == []
    paths.append(met("flag", "run-3", "gemini", 3))
    [finding] = cli.json("review")["findings"]
    assert "3 conversations" in finding["summary"]
    assert cli.json(*shlex.split(finding["command"])[1:])["type"] == "feedback"
    assert cli.json("review")["findings"] == []
    for path in paths:
        path.unlink()
    assert "--legacy-peer-deps" in failing(workspace, "a", "flag").text


def test_a_forgotten_memory_is_no_remedy(cli):
    command, error, _, words = FAILURES["flag"]
    name = cli.json("remember", f"`{error}` goes away with `npm install {words}`.")["name"]
    assert words in cli("fix", error, "--command", command).out
    cli("forget", name)
    assert words not in cli("fix", error, "--command", command).out


def test_fix_finds_an_error_by_a_part_of_it(met, cli):
    met("flag")
    assert "--legacy-peer-deps" in cli("fix", "ERESOLVE unable to resolve dependency tree").out


def test_a_command_that_only_looks_has_a_remedy_too(home, workspace):
    error = "Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?"
    steps = [run("docker ps", error, 1), run("sudo systemctl start docker"), run("docker ps", "CONTAINER ID")]
    write_transcript("claude", home, workspace, [ask("list the containers"), *steps, say("None is running.")])
    assert "systemctl start docker" in talk(workspace, "a", CommandFailed("docker ps", error)).addition
