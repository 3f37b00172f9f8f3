"""Reading cues, and whether one fires."""

from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gptme_ambient.memory.cache import key_of, keys_in
from gptme_ambient.memory.cues import Cue, Situation
from gptme_ambient.memory.entries import entry_of
from gptme_ambient.memory.folders import Folder
from gptme_ambient.memory.text_cues import cues_of
from gptme_ambient.text.frontmatter import read_header

TOP, HOME = Path("/srv/shop"), Path("/home/kim")


def fires(kind, cue, subject):
    situation = Situation(TOP, HOME)
    {
        "before": lambda: situation.proposed(subject),
        "command": lambda: situation.ran(subject, "", TOP),
        "output": lambda: situation.ran("make", subject, TOP),
        "file": lambda: situation.files([subject], TOP),
        "named": lambda: situation.ran(subject, "", TOP),
        "prompt": lambda: situation.prompt(subject),
        "branch": lambda: situation.opening(subject),
    }[kind]()
    cue = Cue("file" if kind == "named" else kind, cue)
    if situation.fires(cue):  # The database must not rule out a cue that fires.
        assert cue.needle in situation.text_for(cue.kind)
    return situation.fires(cue)


@pytest.mark.parametrize(
    ("kind", "cue", "firing", "silent"),
    [
        ("command", "gh pr create", ["cd web && GH  PR create --fill", "gh pr \\\n create"], ["gh pr view"]),
        ("output", "database is locked", ["x\n\x1b[31mDatabase\x1b[0m is locked"], ["database is fine"]),
        (
            "before",
            "bun test",
            [
                *("bun test", "cd web && bun test src/a.ts | tail", "CI=1 timeout 60 bun test", "(cd a; bun test)"),
                *("~/.bun/bin/bun test", "bash -lc 'make && bun test'", "make\nbun test", "bun --cwd web test"),
            ],
            ["bun run test:unit", "echo bun test", "git commit -m 'never; bun test'", "cat <<E\nbun test\nE"],
        ),
        ("before", "rm", ["sudo rm -r x", "rm"], ["rmdir x", "git rm x"]),
        ("before", "git commit -m", ["git add . && git commit -m 'x'"], ["git commit"]),
        ("file", "src/*.py", ["src/a/b.py", "/srv/shop/lib/SRC/a.py"], ["src/a.pyc", "mysrc/a.py", "/tmp/src/a.py"]),
        ("file", "schema.sql", ["db/schema.sql", "./schema.sql"], ["old_schema.sql"]),
        ("file", "web/**/*.ts", ["web/a.ts", "web/a/b.ts"], ["api/a.ts"]),
        ("file", "app/[id]/page.tsx", ["app/[id]/page.tsx"], ["app/x/page.tsx"]),
        ("file", "migrations/", ["db/migrations/1.sql"], ["migrations.md"]),
        ("file", "~/.zshrc", ["/home/kim/.zshrc", "~/.zshrc"], [".zshrc"]),
        ("file", "/README.md", ["README.md"], ["docs/README.md"]),
        ("file", "/srv/shop/a.py", ["a.py"], ["b/a.py"]),
        ("named", "tests/test_a.py", ["pytest tests/test_a.py::test_x", "cd tests && x --in=test_a.py"], ["ls tests"]),
        ("prompt", "run+test", ["Tests: RUN them"], ["rerun the tests", "run it"]),
        ("prompt", "pull request", ["open a pull-request", "Pull requests"], ["request a pull", "pulled request"]),
        ("prompt", "测试", ["请运行测试吧"], ["请运行"]),
        ("branch", "kim/fix", ["Kim/Fix"], ["kim/fix-2", ""]),
    ],
)
def test_a_cue_fires_as_stated(kind, cue, firing, silent):
    assert [subject for subject in firing if not fires(kind, cue, subject)] == []
    assert [subject for subject in silent if fires(kind, cue, subject)] == []


@given(st.text("ab .-_/é", max_size=12), st.text("ab .-_/é", max_size=6), st.text("ab .-_/é", max_size=6))
def test_the_key_of_a_needle_is_in_any_text_that_holds_the_needle(needle, before, after):
    assert key_of(needle) in keys_in(before + needle + after)


def entry(header, body=""):
    fields, body = read_header(f"---\nname: x\n{header}\n---\n{body}")
    return entry_of(fields, body, TOP / "x.md", Folder("ambient", TOP, TOP), date(2026, 6, 1))


@pytest.mark.parametrize(
    ("header", "cues", "problem"),
    [
        ("when:\n  before: [bun test]\n  prompt: [run+tests]", ["before=bun test", "prompt=run+tests"], ""),
        ("when:\n  file: [*.py, src/*]\n  always: true", ["file=*.py", "file=src/*", "always"], ""),
        ("when:\n  output:\n    - error: no disk\n  Command: make", ["output=error: no disk", "command=make"], ""),
        ("when: {output: [fatal: bad]}", ["output=fatal: bad"], ""),
        ("when:\n  - command: make\n  - file=a.py", ["command=make", "file=a.py"], ""),
        ("metadata:\n  when:\n    branch: [x]", ["branch=x"], ""),
        ("when: always", ["always"], ""),
        ("when: {}\ndescription: Run `make all`", [], ""),
        ("when:\n  always: false\ndescription: Run `make all`", [], ""),
        ("when:\n  comand: [x]\n  file: [a.py]", ["file=a.py"], "unknown kind of cue 'comand'"),
        ("when: editing tests\ndescription: Run `make all`", ["command=make all"], "unknown kind"),
        ("when:\n  before: [“bun test”]", ["before=bun test"], ""),
        ("when:\n  before: [bun test", [], "is not closed"),
        ("when:\nbefore: [bun test]", [], "`when` is empty"),
        ("when:\n  prompt: ['++']", [], "nothing to look for"),
    ],
)
def test_when_is_read_as_people_write_it(header, cues, problem):
    assert list(map(str, cues_of(entry(header)))) == cues
    assert [problem in told for told in entry(header).cue_problems] == [True] * bool(problem)


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        ("Give `gh pr create --draft` its flag.", ["command=gh pr create"]),
        ("never run plain bun test, it wipes my data. We use pnpm here, and git history helps.", ["command=bun test"]),
        ('Try `pytest -k "not found"`.', ["command=pytest"]),
        ("Always run `pytest`, or `uv run mypy -p x`.", ["command=pytest", "command=mypy"]),
        (
            "Try `python scripts/seed.py --all`, then `rm -rf build`",
            ["command=python scripts/seed.py", "command=rm -rf build"],
        ),
        (
            "See `src/a.py:12`, `Makefile` and `db/migrations/`.",
            ["file=src/a.py", "file=Makefile", "file=db/migrations/"],
        ),
        ('It says "database is locked" or `EADDRINUSE`.', ["output=database is locked", "output=EADDRINUSE"]),
        ("`Error: port <n> is taken by another user`", ["output=is taken by another user"]),
        ("```sh\n# First\nmake schema\n```\n```python\nimport x\n```", ["command=make schema"]),
        ('The `main` branch, `useState`, `TypeError`, `x = 1`, `ls -l`, `git`, and "a nice saying".', []),
        ("Use `deploy --token ghp_" + "a1B2" * 9 + " -v`. <private>Run `make secret`.</private>", ["command=deploy"]),
    ],
)
def test_a_memory_with_no_when_takes_cues_from_its_text(text, cues):
    found = cues_of(entry("description: A note", text))
    assert list(map(str, found)) == cues
    assert not any("ghp_a1" in cue.sentence for cue in found)


@pytest.mark.parametrize(
    "form",
    [
        "Never run:\n```sh\nnpm publish\n```",
        "**Never run:**\n- `a b`\n- `npm publish`",
        "## Never run\n\n1. `npm publish`",
    ],
)
def test_a_listed_command_keeps_the_words_that_lead_up_to_it(form):
    sentences = {
        cue.text: cue.sentence for cue in cues_of(entry("description: A note", f"{form}\n\nElse:\n- `make all`"))
    }
    assert (sentences["npm publish"], sentences["make all"]) == ("Never run: `npm publish`", "Else: `make all`")
