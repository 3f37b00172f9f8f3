import json
import shutil

import pytest
from conftest import project_at

from gptme_ambient.briefing.parts import Loaded
from gptme_ambient.briefing.session import Session
from gptme_ambient.settings import Environment
from gptme_ambient.settings.host_folders import gptme_logs

ASK = "websocket reconnect storm"
TALK = [("user", f"Why the {ASK}?"), ("assistant", "The backoff had no jitter.")]


@pytest.fixture
def log(write, workspace):
    def log(name, turns=TALK, place=workspace, file="conversation.jsonl"):
        lines = [json.dumps({"role": role, "content": text, "timestamp": "2026-06-01T10:00"}) for role, text in turns]
        write(gptme_logs(Environment.current()) / name / "config.toml", f"[chat]\nworkspace = {json.dumps(str(place))}")
        return write(gptme_logs(Environment.current()) / name / file, "\n".join(lines) + '\n{"torn')

    return log


def test_only_what_was_said_is_recalled(cli, log):
    unsaid = [
        ("system", "aardvark"),
        ("user", "<system>No tool call detected. bison</system>"),
        ("user", "/memory remember camel"),
        ("user", "see\n\n````a.txt\ndingo\n````"),
        ("assistant", "<think>egret</think>Saving.\n```ambient_memory save\nferret\n```\npassword: gecko99"),
        ("assistant", 'Running.\n@shell(call_1): {"command": "heron"}'),
    ]
    log("one", TALK + unsaid)
    [memory] = cli.json("recall", ASK)["memories"]
    assert (memory["source"], memory["date"]) == ("conversation", "2026-06-01")
    assert "Assistant: The backoff had no jitter." in memory["excerpt"]
    assert cli.json("search", "aardvark bison camel dingo egret ferret gecko99 heron")["memories"] == []


def test_only_this_projects_conversations_count_until_they_are_deleted(cli, log, write, home):
    write("gptme.toml", "")
    ours = log("ours", place=write("src/a", "").parent)
    log("theirs", place=home)
    log("subagent-1")
    assert cli.paths(ASK) == [str(ours)]
    assert cli.json("status")["sources"] == {"conversation": 1}
    shutil.rmtree(ours.parent)
    assert cli.paths(ASK) == []


def test_the_current_conversation_is_not_recalled(log, workspace):
    def briefing(name):
        return (
            Session(project_at(workspace), gptme_logs(Environment.current()) / name, Loaded()).open(ASK, "", None).text
        )

    log("current")
    assert briefing("current") == ""
    assert "jitter" in briefing("next")


def test_a_compacted_conversation_is_read_whole(cli, log):
    log("one", [("assistant", "A summary.")])
    log("one", file="lossless.jsonl")
    assert "jitter" in cli("recall", ASK).out


def test_beside_a_journal_it_takes_a_setting(cli, log, notes, configure):
    log("one")
    assert cli.paths(ASK) == []
    configure("conversations = true")
    assert len(cli.paths(ASK)) == 1
