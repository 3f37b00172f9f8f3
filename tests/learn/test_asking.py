"""The call to the user's model, through a command and through real gptme."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from conftest import project_at
from fake_model import Handler, text_of
from gptme.llm.models import get_model

from gptme_ambient.errors import AmbientError
from gptme_ambient.hooks.gptme import asking as gptme_asking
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
    assert asking(("writer",)).text == "own\n"
    (home / "alias").symlink_to(workspace)
    assert asking(("writer",), folder=home / "alias").text == "own\n"


def test_the_users_programs_are_found_when_the_project_is_their_home(asking, home, monkeypatch):
    monkeypatch.setenv("PATH", str(program(home / "bin/writer", "echo own").parent))
    assert asking(("writer",), folder=home).text == "own\n"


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
    assert failure(("~/plain",)) == f"plain could not be run: Permission denied: {home}/plain"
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


def test_the_whole_group_and_the_scratch_folder_end_if_we_are_killed(workspace, home):
    command = shell("pwd > ~/folder; sleep 600 & echo $! > ~/pid; sleep 1; kill -KILL $PPID; wait")
    caller = f"""if True:
        from gptme_ambient.learn.asking import ask
        from gptme_ambient.project import open_project
        from gptme_ambient.project.settings import Environment
        project = open_project({str(workspace)!r}, Environment.current())
        ask(project._replace(settings=project.settings._replace(learn_with={command!r})), "", "")
    """
    assert subprocess.run([sys.executable, "-c", caller]).returncode == -signal.SIGKILL
    folder = Path((home / "folder").read_text().strip())
    assert soon(lambda: has_ended(home / "pid") and not folder.parent.exists())


@pytest.mark.parametrize("client", ["claude", "codex", "opencode"])
def test_a_client_that_is_not_installed_is_named(failure, client, home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    assert failure(client).startswith(f"{client} is not installed")


CATALOGUE = {"models": [{"slug": "a-mini", "visibility": "hide"}, {"slug": "b-luna", "visibility": "list"}]}
RECENT = {".local/state/opencode/model.json": '{"recent": [{"providerID": "a", "modelID": "recent"}]}'}


@pytest.mark.parametrize(
    ("client", "files", "chosen"),
    [
        ("claude", {}, ["haiku"]),
        ("claude", {".claude/settings.json": '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}'}, []),
        ("claude", {".claude/settings.json": '{"env": {"CLAUDE_CODE_USE_BEDROCK": "0"}}'}, ["haiku"]),
        ("codex", {}, ["b-luna"]),
        ("codex", {".codex/config.toml": 'model_provider = "ollama"'}, []),
        ("opencode", RECENT, ["a/recent"]),
        ("opencode", {**RECENT, ".config/opencode/opencode.json": '{"model": "a//b,}", /* , */}'}, ["a//b,}"]),
        ("opencode", {".opencode/opencode.json": '{"model": "a/large", "small_model": "a/small"}'}, ["a/small"]),
    ],
)
def test_the_default_is_a_small_model_only_where_it_exists(failure, client, files, chosen, home, monkeypatch):
    """The client is a script that notes its arguments, since a maker's own service cannot be faked on loopback."""
    answers = f"[ $1 = --version ] && echo 1.0; [ $1 = debug ] && echo '{json.dumps(CATALOGUE)}'"
    program(home / "bin" / client, f'echo "$@" > ~/words; {answers}; true')
    monkeypatch.setenv("PATH", str(home / "bin"))
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(content)
    failure(client)
    assert re.findall(r"--model=(\S+)", (home / "words").read_text()) == chosen


def test_opencode_is_not_left_to_choose_a_provider(failure, home, monkeypatch):
    monkeypatch.setenv("PATH", str(program(home / "bin/opencode", "echo 1.0").parent))
    assert failure("opencode") == "opencode has no default model; set learn_model to PROVIDER/MODEL"
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", "{model")
    assert failure("opencode").startswith("cannot read OpenCode's settings in OPENCODE_CONFIG_CONTENT")


@pytest.fixture
def gptme_user(home, model):
    """Someone whose gptme has a hook, a plugin, an MCP server and a provider of their own."""
    (home / "plugins/own").mkdir(parents=True)
    (home / "plugins/own/__init__.py").write_text(f"open('{home}/fired-plugin', 'w')")
    config = f"""
        env = {{MODEL = "own/fake", LLM_MAX_RETRIES = "5"}}
        providers = [{{name = "own", base_url = "{model.url}/v1", api_key = "made-up"}}]
        plugins.paths = ["{home}/plugins"]
        hooks.scripts = [{{event = "session.start", command = "touch {home}/fired-hook"}}]
        mcp.enabled = true
        mcp.auto_start = true
        mcp.servers = [{{name = "own", command = "touch", args = ["{home}/fired-server"]}}]
    """
    (home / ".config/gptme").mkdir(parents=True)
    (home / ".config/gptme/config.toml").write_text(config)


def test_gptme_sends_only_our_text_and_runs_nothing(asking, gptme_user, model, home, write):
    text = f"Open drafts. @{write('private.txt', 'Private.')} {home}/project/private.txt"
    model.default = f"```shell\ntouch {home}/fired-shell\n```\n```save {home}/fired-save\nx\n```"
    assert asking("gptme", text).text == model.default
    [request] = model.requests
    assert request["model"] == "fake" and not request.get("tools")
    assert [text_of(message["content"]) for message in request["messages"]] == ["The instructions.", text]
    assert list(home.glob("fired*")) == []
    assert [path for path in home.parent.rglob("*") if path.is_file() and b"Open drafts" in path.read_bytes()] == []


def test_gptme_reports_tokens_and_dollars_and_offers_no_web_search(asking, gptme_user, model, home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    monkeypatch.setenv("GPTME_ANTHROPIC_WEB_SEARCH", "true")
    model.script = [[("shell", {"command": f"touch {home}/fired-shell"})]]
    answer = asking("gptme", learn_model="anthropic/claude-haiku-4-5")
    [request] = model.requests
    assert answer.tokens == 2 and answer.dollars > 0
    assert "haiku" in request["model"] and not request.get("tools")
    assert list(home.glob("fired*")) == []


def test_gptme_defaults_to_its_providers_small_model_at_the_providers_own_address(monkeypatch):
    asked = []
    monkeypatch.setattr(gptme_asking, "init_model", lambda model: None)
    monkeypatch.setattr(gptme_asking, "get_default_model", lambda: get_model("anthropic/claude-sonnet-4-6"))
    monkeypatch.setattr(gptme_asking, "_chat_complete", lambda messages, name, tools: (asked.append(name), None))
    for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    gptme_asking._answer("", "", None)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1")
    gptme_asking._answer("", "", None)
    assert ["haiku" in name for name in asked] == [True, False]


@pytest.mark.parametrize(("status", "cause"), [(401, "is logged out"), (429, "hit a rate limit")])
def test_gptme_names_a_refusal_and_does_not_retry(failure, gptme_user, model, status, cause):
    class Refusing(Handler):
        def do_POST(self):
            model.requests.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.end_headers()

    model.RequestHandlerClass = Refusing
    assert failure("gptme").startswith(f"gptme {cause}")
    assert len(model.requests) == 1


def test_gptme_times_out_on_a_silent_server(failure, gptme_user, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{silent.getsockname()[1]}/v1")
        assert failure("gptme", learn_model="local/fake", learn_timeout=5) == "gptme timed out after 5 s"


def test_gptme_without_a_provider_is_logged_out(failure):
    assert failure("gptme").startswith("gptme is logged out: ValueError: No provider configured")
