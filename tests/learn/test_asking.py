"""The call to the user's model, through a command and through real gptme."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from conftest import project_at

from gptme_ambient.errors import AmbientError
from gptme_ambient.learn.asking import Answer, ask

REPORT = "import json, os, sys; print(json.dumps([sys.stdin.read(), sys.argv[1:], os.getcwd(), dict(os.environ)]))"


@pytest.fixture
def asking(workspace):
    def asking(learner, text="The text.", folder=workspace, **settings):
        project = project_at(folder)
        project = project._replace(settings=project.settings._replace(learn_with=learner, **settings))
        return ask(project, "The instructions.", text)

    return asking


@pytest.fixture
def failure(asking):
    def failure(*words, **settings):
        with pytest.raises(AmbientError) as raised:
            asking(*words, **settings)
        return str(raised.value)

    return failure


def shell(script):
    return ("sh", "-c", script)


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def has_ended(pid_file):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid_file.read_text().strip()], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


def test_a_command_gets_the_request_in_a_scratch_folder(asking, home, monkeypatch):
    for name in ("CLAUDECODE", "CODEX_THREAD_ID", "CLAUDE_CODE_OAUTH_TOKEN", "GPTME_AMBIENT_MEMORY"):
        monkeypatch.setenv(name, "1")
    command = (sys.executable, "-c", REPORT, "~/model.gguf", "http://a//b/", "$HOME")
    given, words, folder, variables = json.loads(asking(command, "Zażółć @a.txt", learn_model="small").text)
    assert given == "The instructions.\n\nZażółć @a.txt"
    assert words == [f"{home}/model.gguf", "http://a//b/", "$HOME"]
    assert variables["PWD"] == folder and not Path(folder).is_relative_to(home) and not Path(folder).exists()
    ours = [variables[f"GPTME_AMBIENT_{name}"] for name in ("MEMORY", "LEARN_WITH", "LEARN_MODEL")]
    assert ours == ["false", "off", "small"]
    assert variables.keys() & {"CLAUDECODE", "CODEX_THREAD_ID", "CLAUDE_CODE_OAUTH_TOKEN"} == {
        "CLAUDE_CODE_OAUTH_TOKEN"
    }
    assert "GPTME_AMBIENT_LEARN_MODEL" not in json.loads(asking(command).text)[3]


def test_the_scratch_folder_is_outside_a_project_that_holds_the_temporary_folder(asking, workspace, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(workspace))
    assert not Path(asking(("pwd",)).text.strip()).is_relative_to(workspace)


def test_a_command_need_not_read_its_input_or_print_valid_text(asking):
    assert asking(shell(r"printf 'a\377'"), "x" * 2**21) == Answer("a\ufffd")


def test_no_program_is_taken_from_the_project_unless_the_user_wrote_its_path(
    asking, failure, home, workspace, monkeypatch
):
    planted = program(workspace / "bin/writer", "echo planted")
    (home / "link").symlink_to(planted.parent)
    monkeypatch.setenv("PATH", f"bin::{planted.parent}:{home}/link:{home}/bin:/usr/bin:/bin")
    for name in ("writer", "bin/writer", "../project/bin/writer"):
        assert "is not installed" in failure((name,))
    assert "status 127" in failure(shell("writer"))
    assert asking(("~/project/bin/writer",)).text == "planted\n"
    program(home / "bin/writer", "echo own")
    assert asking(("writer",)).text == asking(("writer",), folder=home).text == "own\n"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo partial; printf 'one\\n\\033[31mtwo\\n' >&2; exit 3", "sh exited with status 3: one two"),
        ("echo 'HTTP 429' >&2; exit 1", "sh hit a rate limit: HTTP 429"),
        ("echo 'Not logged in'; exit 1", "sh is logged out: Not logged in"),
        ("echo", "sh gave no answer"),
        ("yes", "sh printed more than 1 MiB"),
        ("yes >&2", "sh printed more than 1 MiB"),
        ("head -c 1048577 /dev/zero", "sh printed more than 1 MiB"),
    ],
)
def test_a_failure_names_its_cause(failure, script, message):
    assert failure(shell(script)) == message


def test_a_failure_shows_the_end_of_the_errors_without_secrets(failure):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    message = failure(shell(f"seq 5000 >&2; echo 'bad key {key}' >&2; exit 1"))
    assert "5000 bad key" in message and key[4:12] not in message and len(message) < 400


def test_a_program_that_cannot_start_is_named(failure, home):
    assert failure(("~/absent",)) == f"absent is not installed: {home}/absent does not exist"
    (home / "plain").touch()
    assert failure(("~/plain",)) == f"plain could not be started: Permission denied: {home}/plain"
    assert failure("") == "learning is off; set learn_with to turn it on"


def test_the_whole_group_ends_with_the_call(asking, home):
    assert asking(shell("sleep 600 & echo $! > ~/pid; echo done")).text == "done\n"
    assert soon(lambda: has_ended(home / "pid"))


def test_the_whole_group_ends_at_the_time_limit(failure, home):
    script = "trap '' TERM; sleep 600 & echo $! > ~/pid; wait"
    assert failure(shell(script), learn_timeout=2) == "sh timed out after 2 s"
    assert soon(lambda: has_ended(home / "pid"))


def test_the_whole_group_ends_on_ctrl_c(asking, home):
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        asking(shell(f"sleep 600 & echo $! > ~/pid; sleep 0.5; kill -INT {os.getpid()}; wait"))
    signal.signal(signal.SIGINT, former)
    assert soon(lambda: has_ended(home / "pid"))
