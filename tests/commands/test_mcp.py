"""`gptme-ambient mcp`, with the SDK's own client."""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from conftest import SCRIPTS
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from gptme_ambient import list_memories
from gptme_ambient.briefing.guidance import GUIDANCE
from gptme_ambient.commands.tool import ACTIONS, NAME, PARAMETERS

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
        assert client.instructions == GUIDANCE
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


def test_only_the_protocol_goes_to_standard_output(notes, configure, spawn):
    configure("no_such_setting = 1")
    server = spawn("mcp", stdin=subprocess.PIPE)

    def ask(method, **params):
        print(json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), file=server.stdin)
        server.stdin.flush()
        return json.loads(server.stdout.readline())

    assert "error" in ask("server/discover")  # which Claude Code and Codex send first
    ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "test", "version": "1"})
    found = ask("tools/call", name=NAME, arguments={"action": "search", "query": "invoice fonts"})
    assert "Noto Sans" in found["result"]["content"][0]["text"]
    assert (server.communicate(timeout=60)[0], server.returncode) == ("", 0)
