"""Errors as real tools print them, and conversations that meet them."""

from gptme_ambient.history.condensing import condense
from gptme_ambient.history.records import Record
from gptme_ambient.hosts.steps import Step
from gptme_ambient.remedies.errors import error_in
from gptme_ambient.remedies.failures import failures_of
from gptme_ambient.remedies.matching import best_remedy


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

REJECTED = " ! [rejected]  main -> main (fetch first)\nerror: failed to push some refs to 'example.org:shop.git'"


def ran(command, output="", status=0):
    return Step("command", command, result="failed" if status else "passed", status=status, output=output)


def failures(command, output, *then):
    """Those of a conversation in which a command fails. Plain text in `then` stands for a command that passes."""
    steps = [Step("request", "Ship it"), ran(command, output, 1), *(ran(s) if isinstance(s, str) else s for s in then)]
    return list(failures_of(Record("claude", "one", [condense(step) for step in steps])))


def given(earlier, command, output):
    """The remedy that a command gets from earlier failures, in words."""
    error = error_in(command, output)
    same = [failure for failure in earlier if failure.signature == error.signature]
    best = best_remedy(command, error.statement, same)
    return best.remedy.in_words(command) if best else ""
