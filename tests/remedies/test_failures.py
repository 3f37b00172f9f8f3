"""Finding an error in a command's output, and knowing it again."""

import subprocess
import sys

import pytest
from failing import FAILED_TEST, IN_USE, LOCKED, NO_URL, NO_YAML, PEERS, REFUSED, REJECTED, SYNTAX, ran, traceback
from hypothesis import example, given
from hypothesis import strategies as st

from gptme_ambient.history.condensing import condense
from gptme_ambient.history.error_lines import error_of
from gptme_ambient.history.outcomes import outcome_of
from gptme_ambient.remedies.signatures import quoted_at, signature_of
from gptme_ambient.text.shell import parse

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
    (REJECTED, ("main -> main", "kim/fix-7 -> kim/fix-7"), ("fetch first", "stale info")),
    ("fatal: The current branch tidy has no upstream branch.", ("tidy", "fix/a"), ("no upstream", "several upstream")),
    ("gh: Could not resolve to a Repository with the name 'a/shop'.", ("a/shop", "b/till"), ("Repository", "User")),
    ("cat: illegal option -- A\nusage: cat [-belnstuv] [file ...]", ("cat: ill", "/bin/cat: ill"), ("-- A", "-- T")),
    ("(eval):1: command not found: psql", ("(eval):1", "zsh"), ("psql", "mysql")),
    ("unknown flag: --stat\n\nUsage:  gh pr diff\n\nFlags:\n  --patch\n  --web", ("pr diff", "x"), ("stat", "all")),
    ("Could not find gem 'pg' in locally installed gems.\nRun `bundle install`.", ("Run", "Try"), ("'pg'", "'puma'")),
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


@pytest.mark.parametrize(
    ("output", "error"),
    [
        ("gh: Not Found (HTTP 404)\njq: error (at <stdin>:0): Cannot iterate over null", "gh: Not Found (HTTP 404)"),
        ('{"data":null,"errors":[{"path":["a"],"message":"Field is unknown"}]}', "error: Field is unknown"),
        ("Error: Failed to compile\nModule not found: Can't resolve 'zod'", "Module not found: Can't resolve 'zod'"),
        ("curl: (6) Could not resolve host: a\n" + traceback("json.decoder.JSONDecodeError: no"), "curl: (6) Could"),
        ("a.go:4:2: undefined: agent\nb.go:9:1: cannot use x as y", "a.go:4:2: undefined: agent"),
    ],
)
def test_the_cause_is_quoted_and_not_its_consequence_or_its_json(output, error):
    assert error_of(output).startswith(error)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("python a.py 2>&1 | tail -5", NO_YAML),
        ("npm ci || true", PEERS),
        ("git push; echo $?", REJECTED + "\n1"),
        ("cd web\nnpm start\necho over", IN_USE),
        ("cat -A a.txt | head", "cat: illegal option -- A\nusage: cat [-belnstuv]"),
        ("pytest 2>&1 | tail -3", FAILED_TEST),
    ],
)
def test_a_failure_is_seen_though_its_status_is_hidden(command, output):
    assert outcome_of(command, output, 0).has_failed


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("bun test 2>&1 | tail", "error: Connection refused\n  at retry\n 12 pass\n 0 fail"),
        ("pytest -s | tail", f"{NO_YAML}\n== 4 passed in 0.2s =="),
        ("make 2>&1 | tail", "error: cannot find a cache\nBuild completed in 3s"),
        ("./serve.sh | head", "2026-01-02 10:00:01 ERROR: connection refused, retrying\nlistening"),
        ("cat build.log | tail", NO_YAML),
        ("docker logs api 2>&1 | tail", IN_USE),
        ("npm test 2>&1 | grep -i error", "error: Database connection failed"),
        ("git log | head", "commit 1\n\n    Fix: command not found"),
        ("python -c 'import a; a.go()'", NO_YAML),
        ("python a.py", NO_YAML),
    ],
)
def test_a_run_that_passed_and_showed_an_error_has_passed(command, output):
    assert not outcome_of(command, output, 0).has_failed


def test_a_command_that_plainly_passed_costs_no_regular_expression():
    script = (
        "import re; from gptme_ambient.remedies.errors import error_in; re.purge()\n"
        "error_in('make', 'error: a', 0); error_in('make | tail', 'linked 3 files', 0); print(len(re._cache))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "0\n"


@pytest.mark.parametrize(
    ("command", "secret"),
    [
        ("vault login {}", "s.Xk3jd8Fh2kLp0qWe"),
        ("vault login -no-print {} && make", "3f9a1c77be02aa11"),
        ("vault operator unseal {}", "k9Qz7Lm2Xw4Rt8Yv"),
        ("acme auth set-token '{}'", "a8F3k2L9q1"),
    ],
)
def test_a_credential_that_only_its_place_tells_is_not_recorded(command, secret):
    assert secret not in condense(ran(command.format(secret))).text


@pytest.mark.parametrize(
    "command", ["docker login ghcr.io", "gcloud auth login --project shop-prod2", "git log a1b2c3d4"]
)
def test_other_arguments_are_recorded(command):
    assert condense(ran(command)).text == command


def test_what_is_run_after_a_long_message_is_recorded():
    command = "git commit -m \"$(cat <<'EOF'\n" + "A line of the message.\n" * 200 + 'EOF\n)" && git push'
    assert [part.job for part in parse(condense(ran(command)).text)] == ["git commit", "git push"]


@given(st.lists(st.sampled_from([*"|;&()<>'\"\\\n$#= ", "<<E\n", "\nE\n", "cd ", "git ", "-m ", "a", "2>&1", "npx "])))
@example([">", "-m ", "''"])
def test_any_text_can_be_taken_for_a_command(pieces):
    command = "".join(pieces)
    assert all(part.words and isinstance(part.only_looks, bool) for part in parse(command))
    assert outcome_of(command, NO_YAML, 1).error == "ModuleNotFoundError: No module named 'yaml'"
