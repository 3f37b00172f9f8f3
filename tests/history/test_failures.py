from datetime import date

import pytest
from conftest import project_at
from transcripts import ask, edit, run, say, write_transcript

from gptme_ambient.history.signatures import best_remedy, error_of, quoted_at, signature_of
from gptme_ambient.sources.conversations import conversation_sources
from gptme_ambient.sources.documents import Failure


def traceback(last, path="app.py"):
    return f'Traceback (most recent call last):\n  File "{path}", line 3, in <module>\n    go("not found")\n{last}\n'


NO_YAML = traceback("ModuleNotFoundError: No module named 'yaml'")
REFUSED = 'psql: error: connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused'
LOCKED = "fatal: Unable to create '/srv/a/.git/index.lock': File exists.\n\nAnother git process seems to be running"
PEERS = "npm ERR! code ERESOLVE\nnpm ERR! ERESOLVE unable to resolve dependency tree\nnpm ERR! A complete log is in: /x"
SYNTAX = '  File "a.py", line 4\n    print(f"{x}")\n               ^\nSyntaxError: invalid syntax'
IN_USE = "node:events:497\n      throw er;\n      ^\nError: listen EADDRINUSE: address already in use :::3000\n    at x"
NO_URL = traceback("KeyError: 'DATABASE_URL'")
FAILED_TEST = (
    "    assert total == 3\nE   assert 2 == 3\nFAILED tests/test_a.py::test_sum - assert 2 == 3\n1 failed in 1s"
)

# An error, then what changes in another meeting with it, and what changes for another cause.
ERRORS = [
    (NO_YAML, ("app.py", "/opt/b/main.py"), ("yaml", "toml")),
    (NO_URL, ("line 3", "line 88"), ("DATABASE_URL", "REDIS_URL")),
    (REFUSED, ("127.0.0.1", "10.0.0.7"), ("5432", "6379")),
    (LOCKED, ("/srv/a", "/home/kim/work"), ("File exists", "Permission denied")),
    (PEERS, ("/x", "/y/2026-01-02T03_04.log"), ("resolve dependency tree", "authenticate")),
    (IN_USE, ("3000", "8080"), ("EADDRINUSE: address already in use", "EACCES: permission denied")),
    ("Error: connect ECONNREFUSED 127.0.0.1:6379", ("127.0.0.1", "172.17.0.2"), ("6379", "27017")),
    ("Error: Cannot find module '@acme/ui'\nRequire stack:\n- /a/b.js", ("/a/b", "/c"), ("/ui", "/api")),
    ("bash: line 1: pnpm: command not found", ("bash: line 1", "/bin/bash"), ("pnpm", "yarn")),
    ("./run.sh: line 9: API_HOST: unbound variable", ("./run.sh: line 9", "ci/go.sh: line 2"), ("API", "DB")),
    (
        "   Compiling a v0.1.0\nerror: linker `cc` not found\nerror: could not compile `a`",
        ("`a`", "`b`"),
        ("cc", "lld"),
    ),
    ("main.go:7:2: no required module provides package a.io/x/y", ("main.go:7:2", "cmd/z.go:1:9"), ("x/y", "x/w")),
    (
        "a.c:1:10: fatal error: zlib.h: No such file or directory\nmake: *** [a] Error 1",
        ("a.c:1", "b.c:7"),
        ("zlib", "png"),
    ),
    ("make: *** No rule to make target 'docs'.  Stop.", ("make:", "make[2]:"), ("docs", "dist")),
    ("Cannot connect to the Docker daemon at unix:///var/run/docker.sock.", ("/var/run", "/u/1"), ("Docker", "Nix")),
    (
        "Error response from daemon: No such container: 3f9a1c77be02",
        ("3f9a1c77be02", "e1d2c3b4a596"),
        ("container", "image"),
    ),
    (
        "2026-03-01T10:00:01Z ERROR: database is locked after 5.2s",
        ("03-01T10:00:01", "11-12T23:59:09"),
        ("database", "table"),
    ),
    ("Mon Mar 2 10:00:01 UTC 2026 fatal: lease lost", ("Mon Mar 2", "Fri Dec 25"), ("lease", "quorum")),
    ("curl: (22) The requested URL returned error: 401", ("(22)", "(56)"), ("401", "404")),
    ("E: Could not get lock /var/lib/dpkg/lock. It is held by process 41", ("41", "9921"), ("get lock", "open")),
    (
        traceback("FileNotFoundError: [Errno 2] No such file or directory: '/a/site.yml'"),
        ("/a/", "b/"),
        ("site", "keys"),
    ),
    (f"E   OSError: Connection refused by localhost:5432\n{FAILED_TEST}", ("test_a", "test_b"), ("5432", "9200")),
    ("src/a.ts(3,1): error TS2307: Cannot find module 'zod'.", ("src/a.ts(3,1)", "b.tsx(9,4)"), ("zod", "yup")),
]


@pytest.mark.parametrize(("output", "again", "other"), ERRORS)
def test_a_signature_tells_causes_apart_and_meetings_not(output, again, other):
    signature = signature_of("make", output)
    assert signature.isalnum()
    assert signature_of("just build", f"\x1b[1mStarting\x1b[0m\r\n{output.replace(*again)}") == signature
    assert signature_of("make", output.replace(*other)) not in ("", signature)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "3 files differ",
        "warning: cannot find a cache; going on",
        FAILED_TEST,
        "E   TypeError: bad operand\nFAILED tests/a.py::test_b - TypeError: bad operand",
        traceback("AssertionError: 'connection refused' != 'ok'"),
        "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: user not found\nFAIL",
        "FAIL src/a.test.js\n  Error: expect(received).toBe(expected)\nTests: 1 failed, 2 passed",
        "assertion `left == right` failed\ntest result: FAILED. 0 passed; 1 failed\nerror: test failed",
        "Exception ignored in: <Pool>\n" + traceback("OSError: handle is closed") + "2 rows differ",
    ],
)
def test_failing_tests_and_plain_output_have_nothing_to_look_up(output):
    assert error_of(output) == signature_of("make test", output) == ""


def test_the_program_counts_where_the_message_says_little():
    assert signature_of("python a.py", SYNTAX) == signature_of("cd b && X=1 python c.py 2>&1 | tail", SYNTAX)
    assert signature_of("python a.py", SYNTAX) != signature_of("python3 a.py", SYNTAX)


def test_an_error_is_found_at_the_end_of_long_output():
    assert error_of("building\n" * 100_000 + NO_YAML) == "ModuleNotFoundError: No module named 'yaml'"


@pytest.fixture
def remedy(home, workspace):
    def remedy(command, output, *then):
        steps = [run(step) if isinstance(step, str) else step for step in then]
        write_transcript("claude", home, workspace, [ask("Ship it"), run(command, output, 1), *steps, say("Shipped")])
        [source] = conversation_sources(project_at(workspace))
        [reading] = source.read(list(source.survey().stamps))
        return reading.documents[0].failures[0].remedy

    return remedy


@pytest.mark.parametrize(
    ("command", "output", "changed"),
    [
        ("python a.py", SYNTAX, "python3 a.py"),
        ("npm install", PEERS, "npm install --legacy-peer-deps"),
        ("npm install", PEERS, "pnpm install"),
        ("./manage.py migrate", NO_URL, "DATABASE_URL=sqlite:// ./manage.py migrate"),
        ("pytest -q", NO_YAML, "uv run pytest -q"),
        ("pytest tests/a.py", NO_YAML, "source .venv/bin/activate && pytest tests/a.py"),
        ("pytest", NO_YAML, ".venv/bin/python -m pytest"),
        ("pip install rich", "error: externally-managed-environment", "uv pip install rich"),
        ("vite --port 3000", IN_USE, "vite --port 3001"),
        ("docker-compose up -d", "sh: 1: docker-compose: not found", "docker compose up -d"),
        ("docker build .", "permission denied while trying to reach the Docker daemon", "sudo docker build ."),
        ("git push", "fatal: The current branch a has no upstream branch.", "git push -u origin a"),
        ("cargo build --locked", "error: the lock file needs to be updated", "cargo build"),
        ("go build ./...", "error obtaining VCS status: exit 128\nerror: no VCS", "go build -buildvcs=false ./..."),
        ("npm run test", 'npm error Missing script: "test"', "npm run test:unit"),
        ("cargo check", "error: could not find `Cargo.toml` in `/a`", "cd core && cargo check"),
        ("psql -c 'select 1'", REFUSED, "psql -h db -c 'select 1'"),
    ],
)
def test_a_changed_command_that_passed(command, output, changed, remedy):
    assert remedy(command, output, "ls -la", "date", changed) == f"ran `{changed}` instead"


@pytest.mark.parametrize(
    ("command", "output", "step"),
    [
        ("python3 app.py", NO_YAML, "python3 -m pip install pyyaml"),
        ("psql -c 'select 1'", REFUSED, "docker compose up -d db"),
        ("git commit -m a", LOCKED, "rm -f .git/index.lock"),
        ("./run.sh", "bash: ./run.sh: Permission denied", "chmod +x ./run.sh"),
        ("make migrate", NO_URL, "export DATABASE_URL=sqlite://"),
        ("npm start", IN_USE, "lsof -ti:3000 | xargs kill"),
        ("npm test", "sh: 1: jest: not found", "npm ci"),
        ("jest", "bash: jest: command not found", "npm install -g jest"),
        ("go build", "a.go:1:2: missing go.sum entry for module x", "go mod tidy"),
        ("git push", " ! [rejected] main -> main (fetch first)", "git pull --rebase"),
        ("make check", REFUSED, "./scripts/db.sh"),
        ("make", "make: *** No targets specified and no makefile found.  Stop.", "cd build"),
    ],
)
def test_a_step_after_which_it_passed(command, output, step, remedy):
    then = ("cat README.md", step, "git status", "docker ps | grep db", command)
    assert remedy(command, output, *then) == f"ran `{step}`, after which it passed"


@pytest.mark.parametrize(
    "then",
    [
        ["python a.py"],
        ["ls", "sleep 5", "grep -r yaml .", "python --version", "python a.py"],
        ["python b.py", "npm install", "git add a.py", "rm a.py"],
        [edit("a.py"), "python a.py"],
        [edit("a.py"), "ruff format a.py", "python -u a.py"],
        ["sed -i s/yaml/json/ a.py", "python a.py"],
        ["cat > a.py <<EOF\nimport json\nEOF", "python a.py"],
        ["pip install toml", run("python a.py", NO_YAML, 1), "python a.py"],
        [run("python3 a.py 2>&1 | tail", NO_YAML)],
        [run("pip install yaml", "ERROR: No matching distribution", 1), "python a.py"],
        [edit("a.py"), run("python a.py", SYNTAX, 1), "python3 a.py"],
    ],
)
def test_what_is_no_remedy(then, remedy):
    assert remedy("python a.py", NO_YAML, *then) == ""


def test_a_remedy_counts_though_another_error_came_next(remedy):
    then = ("pip install pyyaml", run("python a.py", NO_URL, 1), "export DATABASE_URL=a", "python a.py")
    assert remedy("python a.py", NO_YAML, *then) == "ran `pip install pyyaml`, after which it passed"


def test_the_best_remedy_worked_most_often_and_is_not_yet_made():
    def failure(command, remedy, day=1):
        return Failure(signature_of(command, NO_YAML), command, error_of(NO_YAML), remedy, date(2026, 1, day))

    swaps = [failure(f"python {name}", f"ran `python3 {name}` instead") for name in ("a.py", "b.py")]
    install = failure("python c.py", "ran `pip install pyyaml`, after which it passed", 9)
    earlier = [install, *swaps, *[failure("python d.py", "")] * 3]
    assert best_remedy("python b.py", signature_of("", NO_YAML), earlier) == swaps[1]
    assert best_remedy("", signature_of("", NO_YAML), earlier) in swaps
    assert best_remedy("python3 z.py", signature_of("", NO_YAML), earlier) == install
    assert best_remedy("python3 z.py", signature_of("", NO_YAML), swaps) is None
    assert best_remedy("pip install pyyaml && python z.py", signature_of("", NO_YAML), [install]) is None
    assert best_remedy("python b.py", signature_of("", NO_URL), earlier) is None


@pytest.mark.parametrize(
    ("output", "quotation", "is_found"),
    [
        (traceback("sqlite3.OperationalError: database is locked"), 'On "database is locked", stop the cron.', True),
        (LOCKED, "`Unable to create '/x/.git/index.lock':\nFile exists` means a crashed editor.", True),
        (IN_USE, "    Error: listen EADDRINUSE: address already in use :::8080", True),
        (NO_YAML, "No module named 'yaml': install pyyaml.", True),
        (NO_URL, "KeyError: 'DATABASE_URL' means that .env is not loaded.", True),
        ("bash: pnpm: command not found", "If you see `pnpm: command not found`, enable corepack.", True),
        (REFUSED, REFUSED.replace("5432", "6379"), False),
        (NO_YAML, "No module named 'toml'", False),
        (SYNTAX, "SyntaxError: invalid syntax", False),
        ("cp: /a/b: Permission denied", "Permission denied", False),
    ],
)
def test_where_a_note_quotes_an_error(output, quotation, is_found):
    assert quoted_at(f"# Notes\n\n{quotation}\n", error_of(output)) == (9 if is_found else None)
