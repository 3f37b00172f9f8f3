"""`gptme-ambient acp`, with a real ACP client."""

import asyncio
import os
from importlib import metadata

import pytest
from conftest import SCRIPTS
from fake_model import leading_text, whole_text
from hooking import WIPE, runs_of_wipe, write_cued
from test_gptme_remedies import FAILING, REMEDY, write_remedy

from gptme_ambient import list_memories

PROMPT = "check the codegraph qualified symbol IDs"


class Editor:
    def __init__(self):
        self.shown = ""

    async def session_update(self, session_id, update, **_):
        self.shown += getattr(getattr(update, "content", None), "text", "")


def test_an_editor_gets_the_briefing_the_remedy_and_the_tool(home, workspace, notes, configure, model, caplog):
    acp = pytest.importorskip("acp")
    configure()
    write_remedy(home, workspace)
    other, start = home / "other", home / "start"
    other.mkdir()
    (start / "gptme_ambient").mkdir(parents=True)
    (start / "gptme_ambient/__init__.py").write_text("raise SystemExit('imported from the working folder')")
    editor, model.default = Editor(), "Understood."

    async def converse():
        options = {"env": os.environ | {"MODEL": "local/fake"}, "cwd": start, "transport_kwargs": {"stderr": None}}
        async with acp.spawn_agent_process(editor, str(SCRIPTS / "gptme-ambient"), "acp", **options) as (agent, _):
            await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)

            async def say(folder, text, *script):
                model.requests.clear()
                model.script = list(script)
                session = await agent.new_session(cwd=str(folder), mcp_servers=[])
                reply = await agent.prompt(session_id=session.session_id, prompt=[acp.text_block(text)])
                assert reply.stop_reason == "end_turn", editor.shown
                return list(model.requests)

            [first] = await say(workspace, PROMPT)
            assert "ended the collisions" in leading_text(first)
            assert "```ambient_memory save" in leading_text(first)
            assert "```memory" not in leading_text(first)

            save = "```ambient_memory save\nname: tea\ntype: user\ndescription: Likes tea\n```"
            requests = await say(workspace, "go on", f"```shell\n{FAILING}\n```", save)
            assert [whole_text(request).count("ended the collisions") for request in requests] == [1, 1, 1]
            assert [whole_text(request).count(REMEDY) for request in requests] == [0, 1, 1]

            write_cued(workspace)
            for runs in (0, 1):
                await say(workspace, "clean up", f"```shell\n{WIPE}\n```")
                assert runs_of_wipe(workspace) == runs

            [elsewhere] = await say(other, PROMPT)
            assert "ended the collisions" not in whole_text(elsewhere)
            assert "ambient_memory" not in whole_text(elsewhere)

            assert await say(workspace, "/memory remember Bo prefers cocoa") == []
            [last] = await say(workspace, "thanks")
            assert "Bo prefers cocoa" in leading_text(last)

    asyncio.run(asyncio.wait_for(converse(), 180))
    assert "tea" in [entry.name for entry in list_memories(workspace)]
    assert "ended the collisions" not in editor.shown
    assert editor.shown.count("Memory found 1 Claude Code conversation") == 1
    assert editor.shown.count("bo-prefers-cocoa.md") == 1
    assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []  # as for a stray line


@pytest.mark.parametrize("installed", ["1.1.0", "0.9.0", None])
def test_an_unfit_protocol_package_gets_one_line(cli, monkeypatch, installed):
    def version(name):
        if installed is None:
            raise metadata.PackageNotFoundError(name)
        return installed

    monkeypatch.setattr(metadata, "version", version)
    line = cli.error("acp")
    assert f"{installed or 'none'} is installed" in line
    assert "gptme-ambient[acp]" in line
