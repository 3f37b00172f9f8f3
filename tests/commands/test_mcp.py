"""`gptme-ambient mcp`, with the SDK's own client."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from conftest import SCRIPTS
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from transcripts import ask, run, write_transcript

import gptme_ambient
from gptme_ambient import list_memories
from gptme_ambient.commands.guidance import server_guidance
from gptme_ambient.commands.tool import ACTIONS, NAME, PARAMETERS
from gptme_ambient.text.echo import REMEDY_HEADING

ERROR = "ModuleNotFoundError: No module named 'ledgerlib'"
SAVE = {"action": "save", "name": "deploy day", "type": "project", "description": "Deploy on Tuesdays", "body": "Só."}


class Client:
    def __init__(self, portal, session):
        self.portal, self.session = portal, session
        self.instructions = portal.call(session.initialize).instructions

    def tools(self):
        return self.portal.call(self.session.list_tools).tools

    def call(self, arguments, name=NAME):
        result = self.portal.call(self.session.call_tool, name, arguments)
        assert result.isError == result.content[0].text.startswith("Error: ")
        return result.content[0].text


@contextmanager
def connected(*words, cwd=None, env=None):
    command = str(SCRIPTS / "gptme-ambient")
    server = StdioServerParameters(command=command, args=["mcp", *words], cwd=cwd, env=os.environ | (env or {}))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(stdio_client(server, subprocess.DEVNULL)) as streams,
        portal.wrap_async_context_manager(ClientSession(*streams)) as session,
    ):
        yield Client(portal, session)


def test_it_serves_the_tool_for_the_project_around_its_folder(workspace, notes, configure, write, cli):
    configure()
    with connected(cwd=write("src/deep/code.py", "").parent) as client:
        assert client.instructions == server_guidance(has_own_memory=False)
        [tool] = client.tools()
        assert (tool.name, list(tool.inputSchema["properties"])) == (NAME, [p.name for p in PARAMETERS])
        assert tool.inputSchema["properties"]["action"]["enum"] == list(ACTIONS)

        client.call(SAVE)
        assert "Deploy on Tuesdays" in cli("list").out
        client.call({"action": "update", "name": "deploy day", "description": "Deploy on Fridays"})
        assert [(entry.description, entry.body) for entry in list_memories(workspace)] == [("Deploy on Fridays", "Só.")]
        assert "busy timeout" in client.call({"action": "search", "query": "nightly backup locked database"})

        assert "secret" in client.call(SAVE | {"name": "db", "body": "DB_PASSWORD=x9!Kq2#vLm84zTr"})
        assert "unknown action 'burn'" in client.call({"action": "burn"})
        assert "show needs a name" in client.call({"action": "show"})
        assert "unknown tool 'memory'" in client.call(SAVE, name="memory")

        write("gptme.toml", "[env]\nGPTME_AMBIENT_MEMORY = false\n")
        assert "switched off" in client.call({"action": "forget", "name": "deploy day"})
        assert client.tools() == []
        configure()
        client.call({"action": "forget", "name": "deploy day"})
        assert list_memories(workspace) == []


@pytest.mark.parametrize(
    ("host", "env", "is_offered"),
    [
        ("codex", {"GPTME_AMBIENT_MEMORY": "off", "GPTME_AUTO_MEMORY": "on"}, False),
        ("codex", {"GPTME_AUTO_MEMORY": "off"}, False),
        ("claude", {"CLAUDE_CODE_SESSION_ATTENDED": "0"}, False),
        ("claude", {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}, False),
        ("claude", {"CLAUDE_CODE_SESSION_ATTENDED": "0", "GPTME_AUTO_MEMORY": "on"}, True),
        ("gemini", {"CLAUDE_CODE_SESSION_ATTENDED": "0"}, True),
    ],
)
def test_the_auto_memory_rule(workspace, configure, host, env, is_offered):
    configure()
    with connected("--host", host, env=env) as client:
        assert (bool(client.instructions), bool(client.tools())) == (is_offered, is_offered)
        client.call(SAVE)
    assert len(list_memories(workspace)) == is_offered


def test_each_host_is_told_what_suits_it(configure):
    configure()
    with connected("--host", "codex") as codex, connected("--host", "claude") as claude:
        first_line = codex.instructions.partition("\n")[0]
        assert NAME in first_line
        assert len(first_line) < 250
        assert "Never save secrets, the progress of a task" in codex.tools()[0].description
        assert "your own memory folder" in claude.instructions
        assert "no other way" not in claude.instructions + codex.instructions + claude.tools()[0].description


def request(server, method, **params):
    print(json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), file=server.stdin)
    server.stdin.flush()
    return json.loads(server.stdout.readline())


def greet(server):
    request(
        server, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "a", "version": "1"}
    )


def test_only_the_protocol_goes_to_standard_output(notes, configure, spawn):
    configure("no_such_setting = 1")
    server = spawn("mcp", stdin=subprocess.PIPE)
    assert "error" in request(server, "server/discover")  # Claude Code and Codex send this first.
    greet(server)
    found = request(server, "tools/call", name=NAME, arguments={"action": "search", "query": "invoice fonts"})
    assert "Noto Sans" in found["result"]["content"][0]["text"]
    assert (server.communicate(timeout=60)[0], server.returncode) == ("", 0)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_it_answers_the_installed_hook_without_listing_it_and_with_the_tool_off(
    host, home, workspace, write, cli, spawn
):
    write("gptme.toml", "[env]\nGPTME_AMBIENT_MEMORY = true\nGPTME_AUTO_MEMORY = false\n")
    fix = [run("python report.py", ERROR, 1), run("pip install ledgerlib"), run("python report.py")]
    write_transcript("gptme", home, workspace, [ask("Print the report"), *fix])
    hooks = json.loads((home / cli.json("install", host)["changed"][0]).read_text())["hooks"]
    server = spawn("mcp", "--host", host, stdin=subprocess.PIPE)
    greet(server)
    assert request(server, "tools/list")["result"]["tools"] == []

    def after(output, event="PostToolUse", **more):
        """Codex gives each field as it is. Claude Code, with the hooks of release 0.3.0, gives each as text."""
        payload = {"hook_event_name": event, "session_id": "now", "cwd": str(workspace), "tool_name": "Bash"}
        payload |= {"tool_input": {"command": "python report.py | tail"}, "tool_response": output, **more}
        if host == "claude":
            payload["tool_response"] = {"stdout": output, "interrupted": False}
            payload = {name: value if isinstance(value, str) else json.dumps(value) for name, value in payload.items()}
            given = payload | {"host": host}
        else:
            [handler] = hooks[event][0]["hooks"]
            given = {name: payload.get(t[2:-1], "") if "$" in t else t for name, t in handler["input"].items()}
        result = request(server, "tools/call", name="hook", arguments=given)["result"]
        assert not result["isError"]
        return json.loads(result["content"][0]["text"] or "{}")

    assert after("report written \ud83d") == after(ERROR, cwd="/no/such\0folder") == {}
    told = after(ERROR)["hookSpecificOutput"]
    assert set(told) == {"hookEventName", "additionalContext"}
    assert "pip install ledgerlib" in told["additionalContext"].partition(REMEDY_HEADING)[2]
    assert after(ERROR) == {}
    if host == "claude":
        failure = {"event": "PostToolUseFailure", "error": f"Exit code 1\n{ERROR}\n\ud83d", "session_id": "next"}
        assert after("", **failure, is_interrupt=True) == after("", **failure, agent_id="a1") == {}
        assert after("", **failure, is_interrupt=False)["hookSpecificOutput"]["hookEventName"] == "PostToolUseFailure"
    server.communicate(timeout=60)


def test_a_release_of_the_sdk_that_it_cannot_use_is_named(write, cli, monkeypatch):
    monkeypatch.syspath_prepend(write("site/mcp-2.4.1.dist-info/METADATA", "Name: mcp\nVersion: 2.4.1\n").parents[1])
    assert re.search(r"needs mcp>=[\d.]+,<2, and 2.4.1 is installed", cli.error("mcp"))


def test_a_server_that_outlives_an_upgrade_says_to_restart(home, workspace, configure):
    configure()
    package = shutil.copytree(Path(gptme_ambient.__file__).parent, home / "site/gptme_ambient")
    with connected(cwd=workspace, env={"PYTHONPATH": str(package.parent)}) as client:
        assert "Error" not in client.call({"action": "list"})
        (package / "__init__.py").write_text('__version__ = "9.0.0"\n')
        assert "Restart the agent" in client.call({"action": "search", "query": "backups"})
        told = [client.call({"host": "codex"}, name="hook") for _ in range(2)]
        assert ("Restart the agent" in json.loads(told[0])["systemMessage"], told[1]) == (True, "")
