"""When conversations are read, and the bounds on the calls."""

import io
import json
import os
import sys
import time
from datetime import datetime

import pytest
import teaching
from conftest import project_at, talk
from teaching import DRAFTS, TALK, lessons
from transcripts import append, ask, records, say

from gptme_ambient.commands.chat import answer
from gptme_ambient.learn import spending
from gptme_ambient.learn.learning import learn_in_background
from gptme_ambient.learn.states import note_ending
from gptme_ambient.project.registering import register

writer = teaching.writer


def in_background(workspace, ended=""):
    register(project := project_at(workspace))
    note_ending(project, ended, has_ended=True)
    return learn_in_background(project)


def rule(number):
    return [ask(f"Always do thing {number}"), say("Fine.")]


def sent(writer):
    return [request.rpartition("USER: ")[2].split("\n")[0].split()[-1] for request in writer.requests]


def test_an_ending_starts_it_and_the_next_session_is_told_once(cli, writer, workspace, spawn):
    path = writer.talk(name="first", minutes_ago=0)
    payload = {
        "hook_event_name": "SessionEnd",
        "session_id": "first",
        "transcript_path": str(path),
        "cwd": str(workspace),
    }
    assert spawn("hook", "claude", stdin=-1).communicate(json.dumps(payload)) == ("", "")
    end = time.monotonic() + 120
    while "learned" not in (notice := talk(workspace, time.time_ns(), "Hello").notice) and time.monotonic() < end:
        time.sleep(0.2)
    assert (
        "Memory learned draft-prs (Open pull requests as drafts.). `gptme-ambient forget NAME` undoes that." in notice
    )
    assert "learned" not in talk(workspace, "later", "Hello").notice


def test_it_is_off_until_the_user_turns_it_on(cli, writer, workspace, configure, monkeypatch, write):
    writer.talk()
    monkeypatch.delenv("GPTME_AMBIENT_LEARN_WITH")
    configure(f"learn_with = {json.dumps(writer.command)}\nlearn_calls_a_day = 900")
    assert "init --learn" in cli.error("learn")
    assert not in_background(workspace)
    status = cli.json("status")
    assert (status["learning"]["calls_a_day"], sum("only your own" in one for one in status["problems"])) == (30, 2)
    assert "USER: No, always" in cli("learn", "--dry-run").out
    assert writer.requests == []


def test_a_project_can_turn_it_off_against_the_environment(cli, writer, workspace, configure):
    writer.talk()
    configure('learn_with = ""')
    assert "turn it off for this project" in cli.error("learn")
    assert (in_background(workspace), writer.requests) == (False, [])


def test_a_conversation_is_read_when_it_has_ended_or_is_idle(writer, workspace):
    for name, minutes in (("idle", 40), ("running", 1), ("ended", 1)):
        writer.talk(rule(name), name, minutes)
    in_background(workspace, "claude/ended")
    in_background(workspace)
    assert sent(writer) == ["ended", "idle"]


def test_each_is_read_once_and_a_resumed_one_only_for_what_is_new(cli, writer, workspace):
    path = writer.talk()
    writer.talk([ask("Hello"), say("Hello!")])
    assert "skipped 1 with nothing new to teach" in cli("learn").out
    os.utime(path)
    assert lessons(cli) == []
    append(path, records("claude", workspace, rule(2), datetime.now(), with_header=False))
    writer.answers(again=["draft-prs"])
    assert lessons(cli) == []
    assert (len(writer.requests), "USER: No, always" in writer.requests[1], sent(writer)[1]) == (2, False, "2")


def test_a_large_backlog_is_never_read_unasked(cli, writer, workspace, monkeypatch):
    for number in range(13):
        writer.talk(rule(number), minutes_ago=100 - number)
    in_background(workspace)
    for piped, expected in ((b"", "there is no terminal"), (b"n\n", "13 conversations are unread")):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
        assert expected in cli("learn").err
    assert (writer.requests, cli.json("status")["learning"]["backlog"]) == ([], 13)
    cli("learn", "--last", "2")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"y\n")))
    cli("learn")
    assert sent(writer) == list(map(str, [11, 12, *range(11)]))


def test_the_cap_holds_for_the_whole_machine(cli, writer, home, monkeypatch):
    monkeypatch.setenv("GPTME_AMBIENT_LEARN_CALLS_A_DAY", "2")
    for number in range(3):
        writer.talk(rule(number))
    assert "stopped with 1 conversation left: today's 2 calls are made" in cli("learn").err
    writer.workspace = home / "other"
    writer.workspace.mkdir()
    writer.talk()
    assert "today's 2 calls" in cli.error("learn", "--workspace", writer.workspace, "--today", "2099-01-01")
    status = cli.json("status")["learning"]
    assert (len(writer.requests), status["calls"], status["backlog"], status["tokens"] > 1000) == (2, 2, 1, True)


@pytest.mark.parametrize(("answer", "cause"), [("exit out of credit", "out of credit"), ("Sorry!", "not the JSON")])
def test_a_failure_backs_off_is_tried_three_times_and_loses_nothing(cli, writer, workspace, monkeypatch, answer, cause):
    writer.talk()
    writer.says(answer)
    in_background(workspace), in_background(workspace)
    assert len(writer.requests) == 1
    assert any(cause in one and "pauses until" in one for one in cli.json("status")["problems"])
    monkeypatch.setattr(spending, "_FIRST_PAUSE_SECONDS", 0)
    for _ in range(3):
        in_background(workspace), cli("learn")
    assert len(writer.requests) == 3
    assert "failed 3 times; `learn --retry`" in cli("status").out
    writer.answers(DRAFTS)
    assert lessons(cli, "--retry") == [("learned", "draft-prs")]
    assert "learning f" not in cli("status").out


def test_two_processes_make_one_call_for_a_conversation(writer, spawn):
    for number in range(3):
        writer.talk(rule(number))
    for process in [spawn("learn") for _ in range(3)]:
        process.communicate()
    assert sorted(sent(writer)) == ["0", "1", "2"]


def test_in_a_chat_it_reads_that_chat(writer, workspace):
    writer.talk(rule(1))
    writer.talk(TALK, "now", 0, "gptme")
    result = answer(project_at(workspace), "learn", has_terminal=False, conversation="gptme/now")
    assert ("learned draft-prs" in result.text, result.changes_memory, len(writer.requests)) == (True, True, 1)


def test_init_turns_it_on_only_when_told_to(cli, home, monkeypatch):
    (home / ".local/share/gptme/logs").mkdir(parents=True)
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    assert "init --learn gptme" in cli("init", "--yes").out
    for answers, learner in ((b"y\n", ""), (b"y\n\n", ""), (b"y\ny\n", "gptme")):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(answers)))
        outcome = cli("init", "--json")
        assert (json.loads(outcome.out)["learn_with"], "You pay" in outcome.err) == (learner, True)
    out = cli("init", "--yes", "--learn", "claude").out
    assert all(part in out for part in ("Learning is on, with claude", "subscription's own limits", "other agents"))
    assert 'learn_with = "claude"' in (home / ".config/gptme/config.local.toml").read_text()
