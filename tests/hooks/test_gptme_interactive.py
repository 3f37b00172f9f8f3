"""The interactive CLI, the TUI and the server."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request

import pytest
from conftest import SCRIPTS
from fake_model import leading_text, text_of, whole_text
from hooking import RULE, WIPE, runs_of_wipe, write_cued
from test_gptme_remedies import FAILING, REMEDY, write_remedy

from gptme_ambient import list_memories, save_memory

PROMPT = "check the codegraph qualified symbol IDs"


def eventually(condition, step=lambda: time.sleep(0.1)):
    for _ in range(600):
        if result := condition():
            return result
        step()
    raise AssertionError("it never happened")


@pytest.fixture
def terminal(notes, configure, model):
    pexpect = pytest.importorskip("pexpect")
    configure()
    model.default = "Understood."
    children = []

    def start(program, *words):
        environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "HOOK_ALLOWLIST": "cli_confirm"}
        environment["COLUMNS"] = "400"  # so that no temporary path wraps inside a word that a test waits for
        del environment["PYTEST_CURRENT_TEST"]  # which makes gptme headless
        options = {"env": environment, "dimensions": (50, 400), "encoding": "utf-8", "timeout": 60}
        children.append(pexpect.spawn(str(SCRIPTS / program), ["-m", "local/fake", *words], **options))
        children[-1].logfile_read = sys.stdout  # which pytest shows when the test fails
        return children[-1]

    yield start
    for child in children:
        child.close(force=True)


def test_the_cli_says_one_line_confirms_a_save_and_completes_names(terminal, model, workspace):
    model.script = [{"action": "save", "name": "zebra-rule", "type": "user", "description": "Likes stripes"}]
    child = terminal("gptme", PROMPT)
    child.expect(r"Memory: recalled .*1.* note .*codegraph qualified symbol IDs")
    child.expect(r"\[Y/n")
    assert list_memories(workspace) == []
    child.send("y\r")
    child.expect("Understood")
    child.expect("User")
    assert [entry.name for entry in list_memories(workspace)] == ["zebra-rule"]
    assert "Memory: recalled" not in whole_text(model.requests[0])
    calls = len(model.requests)
    child.send("/memory show zeb\t")
    child.expect("ra-rule")
    child.send("\r")
    child.expect("zebra-rule.md")
    child.expect("User")
    child.send("/exit\r")
    child.read()
    assert child.wait() == 0
    assert len(model.requests) == calls


def test_the_tui_gets_the_briefing_the_tool_the_notice_and_the_remedy(terminal, model, home, workspace):
    import pexpect

    write_remedy(home, workspace)
    model.script = [[("shell", {"command": FAILING})], [("shell", {"command": "echo fine"})]]
    child = terminal("gptme-tui", "--no-confirm")
    child.expect("Enter send")
    child.send(PROMPT)
    child.expect("IDs")
    child.send("\r")
    child.expect("Memory found 1 Claude Code")
    eventually(lambda: model.requests[2:], lambda: child.expect(pexpect.TIMEOUT, timeout=0.1))
    assert [whole_text(request).count(REMEDY) for request in model.requests] == [0, 1, 1]
    assert REMEDY in text_of(model.requests[1]["messages"][-1]["content"])
    assert "ended the collisions" in leading_text(model.requests[0])
    assert "## Keeping memories" in leading_text(model.requests[0])


@pytest.fixture
def api(home, model):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [SCRIPTS / "gptme-server", "serve", "--host", "127.0.0.1", "--port", str(port), "--model", "local/fake"]
    environment = os.environ | {"GPTME_SERVER_TOKEN": "test"}
    with open(home / "server.log", "w") as log:
        server = subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)

    def call(method, path, body=None):
        headers = {"Authorization": "Bearer test", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"http://127.0.0.1:{port}/api/v2/{path}", data, headers, method=method)
        with urllib.request.urlopen(request, timeout=90) as response:
            return json.load(response)

    def is_up():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(is_up)
        yield call
    finally:
        server.kill()
        server.wait()


def test_conversations_on_one_server_keep_to_their_own_workspace(api, home, model):
    model.default = "Understood."
    colours = {"red": "true", "blue": "true", "grey": "false"}
    for colour, switch in colours.items():
        (home / colour / "knowledge").mkdir(parents=True)
        (home / colour / "gptme.toml").write_text(f"[env]\nGPTME_AMBIENT_MEMORY = {switch}\n")
        (home / colour / "knowledge/ids.md").write_text(
            f"# codegraph symbol IDs\n\nThey are qualified in {colour}-ink."
        )
        save_memory(home / colour, "paint", type="user", description=f"Likes {colour}-paint")
    for colour, switch in colours.items():
        config = {"chat": {"workspace": str(home / colour), "model": "local/fake", "tool_format": "markdown"}}
        session = api("PUT", f"conversations/{colour}", {"config": config})["session_id"]
        api("POST", f"conversations/{colour}", {"role": "user", "content": PROMPT})
        model.requests.clear()
        model.script = [f"```ambient_memory save\nname: from-{colour}\ntype: user\ndescription: Saved here\n```"]
        api("POST", f"conversations/{colour}/step", {"session_id": session, "auto_confirm": True})
        request = eventually(lambda: model.requests)[0]
        own = [colour] if switch == "true" else []
        assert [other for other in colours if f"{other}-ink" in leading_text(request)] == own
        assert [other for other in colours if f"{other}-paint" in whole_text(request)] == own
        assert ("```ambient_memory save" in leading_text(request)) == bool(own)
        assert ("Save a persistent memory" in leading_text(request)) != bool(own)
        if own:
            assert whole_text(eventually(lambda: model.requests[1:])[0]).count("## Relevant Memories") == 1

    api("POST", "conversations/red", {"role": "user", "content": "/memory list"})
    reply = api("GET", "conversations/red")["log"][-1]["content"]
    assert "from-red" in reply.split("```")[1]
    assert "blue" not in reply


def test_the_server_gives_the_remedy_and_hears_of_a_change(api, home, workspace, configure, model):
    configure()
    write_remedy(home, workspace)
    model.script, model.default = [[("shell", {"command": FAILING})]], "Understood."
    config = {"chat": {"workspace": str(workspace), "model": "local/fake", "tool_format": "tool"}}
    session = api("PUT", "conversations/c", {"config": config})["session_id"]

    def say(text):
        api("POST", "conversations/c", {"role": "user", "content": text})

    say("hi")
    api("POST", "conversations/c/step", {"session_id": session, "auto_confirm": True})
    [request] = eventually(lambda: model.requests[1:])
    assert [message["role"] for message in request["messages"][-2:]] == ["tool", "system"]
    assert REMEDY in text_of(request["messages"][-1]["content"])
    assert "## Keeping memories" in leading_text(request)
    assert "```ambient_memory" not in leading_text(request)

    def is_idle():
        conversation = api("GET", "conversations/c")
        return conversation["log"][-1]["content"] == "Understood." and not conversation["session"]["generating"]

    eventually(is_idle)
    say("/memory remember Bo likes tea")
    say("hi again")
    api("POST", "conversations/c/step", {"session_id": session})
    assert "Bo likes tea" in leading_text(eventually(lambda: model.requests[2:])[0])


def test_text_that_the_user_edits_at_the_confirmation_is_what_is_saved(terminal, model, workspace, home, monkeypatch):
    editor = home / "editor"
    editor.write_text('#!/bin/sh\nsed s/stripes/spots/ "$1" > "$1.new" && mv "$1.new" "$1"\n')
    editor.chmod(0o755)
    monkeypatch.setenv("EDITOR", str(editor))
    model.script = ["```ambient_memory save zebra-rule user\ndescription: Likes stripes\n```"]
    child = terminal("gptme", "--tool-format", "markdown", "hi")
    child.expect(r"\[Y/n")
    child.send("e\r")
    child.expect("spots")
    child.expect(r"\[Y/n")
    child.send("y\r")
    child.expect("Understood")
    assert [(entry.name, entry.description) for entry in list_memories(workspace)] == [("zebra-rule", "Likes spots")]


def test_the_cli_holds_a_command_and_then_asks_the_user_as_usual(terminal, model, workspace):
    write_cued(workspace)
    model.script = [[("shell", {"command": WIPE})]] * 2
    child = terminal("gptme", "hi")
    child.expect("held a command once")
    child.expect(r"\[Y/n")
    assert (len(model.requests), runs_of_wipe(workspace)) == (2, 0)
    child.send("y\r")
    child.expect("Understood")
    assert runs_of_wipe(workspace) == 1


def test_the_tui_holds_a_command(terminal, model, workspace):
    import pexpect

    write_cued(workspace)
    model.script = [[("shell", {"command": WIPE})]] * 2
    child = terminal("gptme-tui", "--no-confirm")
    child.expect("Enter send")
    child.send("zebra")
    child.expect("zebra")
    child.send("\r")
    child.expect("held a command once")
    eventually(lambda: model.requests[2:], lambda: child.expect(pexpect.TIMEOUT, timeout=0.1))
    assert runs_of_wipe(workspace) == 1


def test_the_server_holds_a_command(api, workspace, configure, model):
    configure()
    write_cued(workspace)
    model.script, model.default = [[("shell", {"command": WIPE})]] * 2, "Understood."
    config = {"chat": {"workspace": str(workspace), "model": "local/fake", "tool_format": "tool"}}
    session = api("PUT", "conversations/c", {"config": config})["session_id"]
    api("POST", "conversations/c", {"role": "user", "content": "hi"})
    api("POST", "conversations/c/step", {"session_id": session, "auto_confirm": 5})
    eventually(lambda: model.requests[2:])
    assert (RULE in text_of(model.requests[1]["messages"][-1]["content"]), runs_of_wipe(workspace)) == (True, 1)
