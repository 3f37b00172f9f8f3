"""What each reader makes of its host's rarer lines. `make test-hosts` has the real clients write most of them."""

import json
import os
from hashlib import sha256

import pytest
import zstandard
from conftest import project_at
from transcripts import HOSTS, append, ask, hook, lines, records, run, say, write_transcript

from gptme_ambient.history.current import CurrentConversation
from gptme_ambient.history.store import RecordStore
from gptme_ambient.hosts.registry import host_named

THREAD, REVERTED, FORK, GRANDCHILD = (f"01a2af2f-000{number}-7461-b427-f21d37f4000{number}" for number in range(4))


def steps_in(host, *some):
    reader = host_named(host).reader()
    for line in some:
        reader.take(line)
    return [tuple(filter(None, (s.kind, s.text, s.about, s.result))) for s in reader.dialogue().steps]


@pytest.fixture
def recorded(workspace):
    """A host's records, by the name of their transcripts."""

    def recorded(host):
        store = RecordStore(project_at(workspace), host_named(host))
        return {key.partition("/")[2]: store.load(key) for key in store.survey()}

    return recorded


def requests(record):
    return [turn.request for turn in record.turns()]


@pytest.mark.parametrize("host", HOSTS)
def test_a_launchers_preamble_is_no_part_of_the_request(host, workspace):
    prompt = "<system_instruction>\nYou work inside Conductor.\n</system_instruction>\n\nRename the kiln table"
    assert steps_in(host, *records(host, workspace, [ask(prompt)])) == [("request", "Rename the kiln table")]


@pytest.mark.parametrize("host", HOSTS)
def test_the_latest_steps_reach_past_a_long_output(host, home, workspace):
    steps = [ask("Start"), *[run("ls", "a\n" * 9_000)] * 200, say("Now the build."), run("make", "word\n" * 40_000, 2)]
    latest = host_named(host).latest_steps(str(write_transcript(host, home, workspace, steps)))
    assert [(step.text, step.status) for step in latest[-2:]] == [("Now the build.", 0), ("make", 2)]
    assert len(latest) < 100


# Claude Code


def user(content, **more):
    return {"type": "user", "message": {"content": content}, **more}


def agent(content, **more):
    return {"type": "assistant", "message": {"content": content}, **more}


def tool(name, given, told, is_error=False, **more):
    result = {"type": "tool_result", "tool_use_id": "t", "content": told, "is_error": is_error}
    return agent([{"type": "tool_use", "id": "t", "name": name, "input": given}]), user([result], **more)


def slash(name, words):
    return user(f"<command-name>{name}</command-name>\n<command-args>{words}</command-args>")


def test_claudes_local_commands_are_requests_only_if_the_agent_takes_them_up():
    printed = "<local-command-stdout>Done</local-command-stdout>"
    some = [slash("/clear", ""), user(printed), slash("/model", "opus"), {"type": "system", "content": printed}]
    some += [slash("/plan", "split the kiln table"), user(printed), agent("Two tables."), slash("/debug", "tides")]
    assert steps_in("claude", *some) == [
        ("request", "/plan split the kiln table"),
        ("reply", "Two tables."),
        ("request", "/debug tides"),
    ]


def test_claudes_request_without_a_parent_takes_back_only_finished_turns():
    first = [user("Use Mongo", uuid="1", parentUuid=None), agent("It uses Mongo.", uuid="2", parentUuid="1")]
    again = user("Keep SQLite", uuid="9", parentUuid=None)
    assert steps_in("claude", *first, again) == [("request", "Keep SQLite")]
    assert len(steps_in("claude", *first, *tool("Bash", {"command": "ls"}, "a"), again)) == 4


@pytest.mark.parametrize(
    ("told", "more"),
    [
        ("Command running in background with ID: b8z.", {}),
        ("a\nCommand did not complete within its 1s timeout", {"toolUseResult": {"backgroundTaskId": "b8z"}}),
        ("Exit code 137\n[Request interrupted by user for tool use]", {"is_error": True}),
        ("Permission to use Bash with command make has been denied.", {"is_error": True}),
    ],
)
def test_claudes_unfinished_commands_have_no_result(told, more):
    assert steps_in("claude", *tool("Bash", {"command": "make"}, told, **more)) == [("command", "make")]


def test_claudes_reports_from_the_background_count_once():
    notice = "<task-notification>\n<status>completed</status>\n<result>Tabs break it.</result>\n</task-notification>"
    fetched = "<task_type>local_agent</task_type><status>completed</status><output>\n[Tool: Bash] {}\n%s\n</output>"
    some = [
        {"type": "queue-operation", "operation": "enqueue", "content": notice},
        {"type": "queue-operation", "operation": "enqueue", "content": "<agent-notification>done"},
        user(notice, origin={"kind": "task-notification"}),
        *tool("TaskOutput", {}, fetched % "Tabs break it."),
        *tool("TaskOutput", {}, fetched % "So do commas."),
    ]
    assert steps_in("claude", *some) == [("report", "Tabs break it."), ("report", "So do commas.")]


def test_claudes_plan_is_a_reply_unless_it_was_refused():
    plan, refusal = {"plan": "Shard it."}, "The user doesn't want to proceed. The user said... the user said:\nToo big"
    assert steps_in("claude", *tool("ExitPlanMode", plan, "Approved", toolUseResult=plan)) == [("reply", "Shard it.")]
    assert steps_in("claude", *tool("ExitPlanMode", {}, "Approved", toolUseResult=plan)) == [("reply", "Shard it.")]
    assert steps_in("claude", *tool("ExitPlanMode", plan, refusal, True)) == [("objection", "Too big")]


def test_the_users_name_for_a_claude_conversation_wins_over_a_generated_one(home, workspace, recorded):
    path, generated = (
        write_transcript("claude", home, workspace, [ask("Why?")]),
        {"type": "ai-title", "aiTitle": "Leak"},
    )
    append(path, [generated])
    assert recorded("claude")["one"].title == "Leak"
    append(path, [{"type": "custom-title", "customTitle": "osprey"}, generated])
    assert recorded("claude")["one"].title == "osprey"


def test_a_fork_of_a_compacted_claude_conversation_has_its_parents_turns(home, workspace, recorded):
    parent, fork = (write_transcript("claude", home, workspace, [], name) for name in ("parent", "fork"))
    summary = user(f"Summary. Read on, or read the full transcript at: {parent}\n", uuid="3", isCompactSummary=True)
    before = [user("One", uuid="1"), agent("First.", uuid="2")]
    copied = [summary, before[1], user("Two", uuid="4"), agent("Second.", uuid="5")]
    for path, some in ((parent, [*before, *copied, user("Later", uuid="6")]), (fork, [*copied, user("Own", uuid="7")])):
        append(path, [line | {"cwd": str(workspace)} for line in some])
    found = recorded("claude")
    assert [step.text for step in found["fork"].steps] == ["One", "First.", "Two", "Second.", "Own"]
    assert [turn.id for turn in found["fork"].turns()][:2] == [turn.id for turn in found["parent"].turns()][:2]
    assert found["fork"].family == found["parent"].family == CurrentConversation("claude", str(fork)).family


# Codex


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def turn(request, reply="Done."):
    said = [event("user_message", message=request), event("agent_message", message=reply)]
    return [event("task_started", turn_id=request), *said, event("task_complete")]


def test_codexs_message_in_mid_turn_is_a_remark_and_a_rollback_counts_it():
    steered = [*turn("Tidy")[:2], event("user_message", message="Keep Welsh"), *turn("Tidy")[2:]]
    assert steps_in("codex", *steered) == [("request", "Tidy"), ("remark", "Keep Welsh"), ("reply", "Done.")]
    rolled_back = steps_in("codex", *turn("Look"), *steered, event("thread_rolled_back", num_turns=2))
    assert rolled_back == [("request", "Look"), ("reply", "Done.")]


def test_codexs_answers_to_a_question_that_did_not_wait():
    replies = json.dumps([{"questionItemId": "1", "question": "Which queue?", "answer": "Beanstalkd"}])
    message = f"<send_user_message_question_reply>\n{replies}\n</send_user_message_question_reply>"
    assert steps_in("codex", event("user_message", message=message)) == [("answer", "Beanstalkd", "Which queue?")]


@pytest.mark.parametrize(
    "line",
    [
        item("agent_message", content=[{"text": "Message Type: FINAL_ANSWER\nSender: /root/a\nPayload:\nTabs."}]),
        item("message", content='<subagent_notification>{"status": {"completed": "Tabs."}}</subagent_notification>'),
        item("function_call_output", call_id="1", output='{"status": {"01a2": {"completed": "Tabs."}}}'),
    ],
)
def test_codexs_reports(line):
    assert steps_in("codex", line) == [("report", "Tabs.")]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        ({"name": "shell", "arguments": '{"command": ["bash", "-lc", "make"]}'}, '{"metadata": {"exit_code": 2}}'),
        ({"name": "shell_command", "arguments": '{"command": "make"}'}, "Exit code: 2\nWall time: 1\nOutput:\nno"),
        ({"name": "exec", "input": 'text(await tools.exec_command({cmd: "make"}))'}, '{"exit_code": 2, "output": ""}'),
    ],
)
def test_codexs_older_rollouts_have_commands_only_as_calls(call, told):
    some = item("function_call", call_id="1", **call), item("function_call_output", call_id="1", output=told)
    assert steps_in("codex", *some) == [("command", "make", "failed")]


def test_codexs_long_command_has_a_result_only_once_it_has_ended():
    def called(id, name, given, told):
        call = item("function_call", call_id=id, name=name, arguments=json.dumps(given))
        return call, item("function_call_output", call_id=id, output=told)

    begun = called("1", "exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\nearly")
    polled = called("2", "write_stdin", {"session_id": 7}, "Process exited with code 2\nOutput:\nlate")
    stopped = event("item_completed", item={"type": "CommandExecution", "id": "1", "command": "make", "exit_code": -1})
    assert steps_in("codex", *begun) == steps_in("codex", *begun, stopped) == [("command", "make")]
    assert steps_in("codex", *begun, *polled) == [("command", "make", "failed")]


def test_codexs_undone_turns_and_forks_continue_earlier_files(home, workspace, recorded):
    def rollout(place, id, some, base="", start=0, **header):
        header |= {"id": id, "cwd": str(workspace)}
        header |= {"history_base": {"thread_id": base, "end_ordinal_exclusive": start}} if base else {}
        some = [{"type": "session_meta", "payload": header}, *some]
        data = lines([line | {"ordinal": at} for at, line in enumerate(some, start)]).encode()
        (path := home / ".codex" / place).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(zstandard.compress(data) if place.endswith(".zst") else data)
        return str(path)

    first = rollout(f"archived_sessions/rollout-1-{THREAD}.jsonl.zst", THREAD, [*turn("Look"), *turn("Use Kerberos")])
    latest = rollout(f"sessions/rollout-2-{THREAD}_{REVERTED}.jsonl", THREAD, turn("Shorten"), THREAD, 5)
    rollout(f"sessions/rollout-3-{FORK}.jsonl", FORK, turn("Fork"), REVERTED, 10, forked_from_id=THREAD)
    newest = rollout(f"sessions/rollout-4-{GRANDCHILD}.jsonl", GRANDCHILD, [], FORK, 15, forked_from_id=FORK)
    found = recorded("codex")
    assert (requests(found[THREAD]), found[THREAD].transcript) == (["Look", "Shorten"], latest)
    assert requests(found[FORK]) == ["Look", "Shorten", "Fork"]
    assert [turn.id for turn in found[FORK].turns()][:2] == [turn.id for turn in found[THREAD].turns()]
    assert {record.family for record in found.values()} == {CurrentConversation("codex", newest).family}

    (home / ".codex/session_index.jsonl").write_text(lines([{"id": THREAD, "thread_name": "osprey"}]))
    os.unlink(first)
    renamed = recorded("codex")[THREAD]
    assert (renamed.title, requests(renamed)) == ("osprey", ["Shorten"])


# Gemini CLI


def gemini_call(name, given, told, *before):
    result = [*before, {"functionResponse": {"response": {"output": told}}}]
    call = {"name": name, "args": given, "status": "success", "result": result}
    return {"id": name, "type": "gemini", "content": "", "toolCalls": [call]}


def gemini_said(id, kind, *parts):
    return {"id": id, "type": kind, "content": [{"text": part} for part in parts]}


def test_geminis_steering_plans_and_reports():
    steering = "User steering update:\n<user_input>\nKeep Welsh\n</user_input>\nInternal instruction: Re-evaluate."
    some = [
        gemini_said("1", "user", steering),
        gemini_call(
            "run_shell_command", {"command": "make"}, "Command was automatically cancelled", {"text": steering}
        ),
        gemini_said("2", "gemini", "[The previous response was interrupted before it completed.]"),
        gemini_said("3", "user", "[System: You previously returned an empty response.]"),
        gemini_call("write_file", {"file_path": "/h/.gemini/tmp/p/1/plans/a.md", "content": "Shard it."}, "Written"),
        gemini_call("exit_plan_mode", {}, "Plan rejected. User feedback: Too big\n\nThe plan is stored at: /h"),
        gemini_call("invoke_agent", {}, "Subagent 'a' finished.\nTermination Reason: GOAL\nResult:\nTabs."),
    ]
    assert steps_in("gemini", *some) == [
        ("remark", "Keep Welsh"),
        ("command", "make"),
        ("reply", "Shard it."),
        ("objection", "Too big"),
        ("report", "Tabs."),
    ]


def test_geminis_oldest_chats_are_in_a_folder_named_by_a_digest(home, workspace, write, recorded):
    typed = "Explain @a.txt\n--- Content from referenced files ---\nContent from @a.txt:\naardvark"
    chat = json.dumps(
        {"startTime": "2025-09-01T10:00:00Z", "messages": [{"id": "1", "type": "user", "content": typed}]}
    )
    for folder, name in ((workspace, "ours"), (home, "theirs")):
        write(home / f".gemini/tmp/{sha256(bytes(folder)).hexdigest()}/chats/session-{name}.json", chat)
    assert {name: requests(one) for name, one in recorded("gemini").items()} == {"session-ours": ["Explain @a.txt"]}


def test_a_gemini_conversation_resumed_from_a_tag_is_a_fork(home, workspace, write, recorded):
    parent = write_transcript("gemini", home, workspace, [ask("One"), run("make", "no", 2), say("First.")], "parent")
    copied = [gemini_said("a", "user", "<session_context>Friday", "One"), gemini_said("b", "gemini", "First.")]
    saved = write(
        parent.parents[1] / "checkpoint-my%20tag.json", json.dumps({"history": [{"parts": copied[0]["content"]}]})
    )
    os.utime(saved, (1, 1))
    notice = {"id": "n", "type": "info", "content": "Conversation checkpoint saved with tag: my tag."}
    append(parent, [notice, gemini_said("l", "user", "Later")])
    fork = write_transcript("gemini", home, workspace, [], "fork")
    append(fork, [*copied, {"$patch": {"removeIds": ["context"]}}])
    asking = CurrentConversation("gemini", str(fork)).family
    append(fork, [gemini_said("o", "user", "Own")])
    ours, theirs = (recorded("gemini")[f"session-{name}"] for name in ("fork", "parent"))
    assert (requests(ours), ours.turns()[0]) == (["One", "Own"], theirs.turns()[0])
    assert ours.family == theirs.family == asking


# gptme


def test_gptmes_answers_reports_and_unfinished_commands(workspace):
    steps = [say("```choice\nWhich queue?\nBeanstalkd\nSQS\n```"), hook("User selected: Beanstalkd")]
    steps += [hook("✅ Subagent 'look' completed: Tabs.")]
    steps += [say("```shell\nmake\n```"), hook("Command timed out (after 5s): `make`")]
    steps += [say("```shell\nrm -r a\n```"), hook("Operation aborted: user chose not to run.")]
    assert steps_in("gptme", *records("gptme", workspace, steps)) == [
        ("answer", "Beanstalkd", "Which queue?"),
        ("report", "Tabs."),
        ("command", "make"),
        ("command", "rm -r a", "refused"),
    ]
