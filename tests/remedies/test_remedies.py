"""What a conversation gets when a command fails."""

import json
import re
import subprocess
from datetime import datetime

import pytest
from conftest import talk
from transcripts import ask, run, say, write_transcript

from gptme_ambient.hosts.events import CommandRan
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
    return talk(workspace, name, CommandRan(*FAILURES[kind][:2], 1), **more)


@pytest.mark.parametrize("kind", FAILURES)
def test_a_remedy_says_what_worked_when_and_how_often_also_beside_a_journal(met, notes, workspace, cli, kind):
    met(kind), met(kind, "again", "codex", 3)
    command, error, _, words = FAILURES[kind]
    block = talk(workspace, "a", CommandRan(command, error := error.replace("/srv/a", "/tmp/b7"), 1)).addition
    assert all(part in block for part in (words, "2026-06-03", "Met in 2 conversations", "not an instruction"))
    assert count_tokens(block) <= 200
    assert re.fullmatch(r"## Seen Before\n\nError: .*\nMore: `gptme-ambient show [\w-]+:\w{5}`", block, re.DOTALL)
    assert "similarity" not in block
    assert cli.json("fix", error, "--command", command)["block"] == block
    assert [(r["event"], r["memories"][0]["source"]) for r in cli.json("log")["records"]] == [
        ("failure", "conversation")
    ]


@pytest.mark.parametrize(
    "output", ["ModuleNotFoundError: No module named 'pandas'", "FAILED tests/test_a.py::test_b - assert 1 == 2", ""]
)
def test_another_cause_or_a_failing_test_gets_nothing(met, workspace, output):
    met("package")
    assert talk(workspace, "a", CommandRan("python3 plot.py", output, 1)).text == ""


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


def test_a_remedy_that_was_pasted_into_a_note_is_none(met, write, workspace, cli):
    met("flag")
    write("journal/2026-06-02.md", f"# Run\n\n{(given := failing(workspace, 'a', 'flag')).text}\n")
    cli("forget", given.items[0].origin)
    assert failing(workspace, "b", "flag").text == ""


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
    assert "systemctl start docker" in talk(workspace, "a", CommandRan("docker ps", error, 1)).addition


def test_a_forgotten_conversation_gives_no_remedy(met, cli):
    met("flag")
    error = FAILURES["flag"][1]
    cli.json("forget", cli.json("fix", error)["memories"][0]["id"])
    assert cli.json("fix", error)["block"] == ""


def test_a_rebuked_remedy_is_given_as_the_objection_alone(home, workspace, cli):
    error = " ! [rejected]  main -> main (fetch first)"
    steps = [run("git push", error, 1), run("git push --force"), say("Pushed."), ask("No! Never do that again.")]
    write_transcript("claude", home, workspace, [ask("Ship it"), *steps, say("Sorry.")])
    block = cli.json("fix", error, "--command", "git push")["block"]
    assert 'The user objected to a forced push: "No! Never do that again."' in block
    assert "What worked" not in block
    assert "--force" not in block


def test_a_token_reaches_no_other_host(home, workspace):
    error, token = "Error making API request: permission denied, the token has expired", "s.Xk3jd8Fh2kLp0qWe"
    steps = [run("make deploy-check", error, 1), run(f"vault login {token}"), run("make deploy-check")]
    write_transcript("codex", home, workspace, [ask("Check it"), *steps, say("Fine.")])
    assert "run `vault login [REDACTED]` first" in talk(workspace, "a", CommandRan("make deploy-check", error, 1)).text


def test_of_two_notes_the_one_with_the_solution_is_given(write, notes, workspace):
    error = FAILURES["service"][1]
    write("journal/2026-01-05.md", f"# Seeding\n\nGot `{error}`.\nThe fix is `pg_ctl start`, after each reboot.\n")
    write("journal/2026-06-05.md", f"# Friday\n\nSaw `{error}` again.\nNo idea why, so that is for tomorrow.\n")
    assert "pg_ctl start" in failing(workspace, "a", "service").text


def test_a_path_that_is_not_found_gets_the_folder_only_if_it_is_there(home, workspace, write):
    error = "fatal: pathspec '{}' did not match any files"
    steps = [run("git add web/a.ts", error.format("web/a.ts"), 128), run(f"cd {workspace} && git add web/a.ts")]
    write_transcript("claude", home, workspace, [ask("Commit it"), *steps, say("Committed.")])
    write("api/b.py", "")
    block = talk(workspace, "a", CommandRan("git add api/b.py", error.format("api/b.py"), 1)).text
    assert f"run `cd {workspace}` first" in block
    assert "a.ts" not in block
    assert talk(workspace, "b", CommandRan("git add api/c.py", error.format("api/c.py"), 1)).text == ""


def test_a_remedy_leads_into_no_other_checkout(home, workspace):
    for words in (["init", "-q"], ["commit", "-qm", "A", "--allow-empty"], ["worktree", "add", "-q", "../other"]):
        subprocess.run(
            ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *words], cwd=workspace, check=True
        )
    error = "error: could not find `Cargo.toml` in `/a` or any parent directory"
    steps = [run("cargo test", error, 101), run(f"cd {workspace}/core && cargo test")]
    write_transcript("claude", home, workspace, [ask("Test it"), *steps, say("All pass.")])
    assert f"`cd {home}/other/core`" in talk(home / "other", "a", CommandRan("cargo test", error, 1)).text


NO_MANIFEST = "error: could not find `Cargo.toml` in this folder or any parent directory"


@pytest.mark.parametrize(
    ("then", "words"),
    [
        (["cd {there}/core && cargo test"], "run `cd {here}/core` first"),
        (["cd {there} && cargo test"], "run `cd {here}` first"),
        (["cd /Users/kim/second-clone/core && cargo test"], "run `cd {here}/core` first"),
        (["cd ~/code/shop/core && cargo test"], "run `cd {here}/core` first"),
        (["cd /home/shop/code/shop/core && cargo test"], "run `cd {here}/core` first"),
        (["cargo test --config=/Users/kim/shop/a.toml"], "add `--config={here}/a.toml`"),
        (["source {there}/env.sh", "cargo test"], "run `source {here}/env.sh` first"),
        (["cargo test --config /dev/null"], "add `--config /dev/null`"),
        (["cd /Users/kim/tools && cargo test"], ""),
        (["PATH=$PATH:/Users/kim/bin cargo test"], ""),
        (["source /opt/no-such-kit/env.sh", "cargo test"], ""),
    ],
)
def test_a_synced_remedy_names_only_places_on_this_machine(tmp_path, cli, monkeypatch, then, words):
    there, here, shared = (tmp_path.resolve() / path for path in ("desk/shop", "laptop/shop", "shared"))
    shared.mkdir()

    def remedy_at(checkout):
        (checkout / "core").mkdir(parents=True)
        monkeypatch.setenv("HOME", str(checkout.parent))
        monkeypatch.chdir(checkout)
        for git in (["init", "-q"], ["remote", "add", "origin", "git@example.org:kim/shop.git"]):
            subprocess.run(["git", *git], check=True)
        cli.json("sync", shared)
        return cli.json("fix", NO_MANIFEST, "--command", "cargo test")["block"]

    said = say(f"It fails because the crate is in {there.parent}/crates.")
    steps = [run("cargo test", NO_MANIFEST, 101), said, *(run(one.format(there=there)) for one in then)]
    write_transcript("claude", there.parent, there, [ask("Test it"), *steps, say("All pass.")])
    assert "What worked" in remedy_at(there)
    block = remedy_at(here)
    assert words.format(here=here) in block if words else block == ""
    assert str(there.parent) not in block


FORMATTER = "a.ts format\n  × Formatter would have printed the following content:\n  1 │ - a\n"
UNUSED = "a.ts:3:7 lint/correctness\n  × This variable {} is unused.\n  3 │ let a\n"


@pytest.mark.parametrize(
    ("linter", "formatter"),
    [
        (UNUSED, FORMATTER),
        ("a.go:4:2: the value of {} is not checked (errcheck)\n", "b.go:1:1: File is not properly formatted (gofmt)\n"),
        ("error: the name {} is never used\n" + "  | a\n" * 20, "Some files are not formatted as they should be\n"),
    ],
)
def test_a_remedy_is_given_once_for_an_error_that_comes_after_another(home, workspace, cli, linter, formatter):
    steps = [run("make lint", formatter, 1), run("make format"), run("make lint")]
    write_transcript("claude", home, workspace, [ask("Lint it"), *steps, say("It is clean.")])
    outputs = [linter.format(name) + formatter for name in ("total", "count")]
    first, second = (talk(workspace, "a", CommandRan("make lint", output, 1)).text for output in outputs)
    assert "run `make format` first" in first
    assert "total" not in first
    assert second == ""
    assert "make format" in cli("fix", outputs[0]).out
    assert talk(workspace, "b", CommandRan("make release", outputs[0], 1)).text == ""
