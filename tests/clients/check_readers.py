"""The records that are made of what the real clients write."""

import subprocess

import pytest
from attended import connected
from conftest import project_at
from finding import ASKS, CAUSE, TIMEOUT
from real_clients import CLIENTS, REPLY, Call

from gptme_ambient.history.store import RecordStore
from gptme_ambient.hosts.registry import host_named

each_host = pytest.mark.parametrize("host", CLIENTS)
QUESTION = {
    "question": "Which queue?",
    "header": "Queue",
    "options": [{"label": "Beanstalkd", "description": "Small"}, {"label": "SQS", "description": "Hosted"}],
}


@pytest.fixture
def recorded(workspace):
    """A host's records, the oldest first."""
    subprocess.run(["git", "init", "-q"], check=True)

    def recorded(host):
        store = RecordStore(project_at(workspace), host_named(CLIENTS[host].name))
        return sorted(map(store.load, store.survey()), key=lambda record: record.modified)

    return recorded


def outline(record):
    steps = (step for step in record.steps if step.kind != "reply")
    return [tuple(filter(None, (step.kind, step.text, step.about, step.result))) for step in steps]


@each_host
def test_a_command_that_did_not_end_has_no_result(host, home, workspace, recorded):
    agent = CLIENTS[host](home, workspace)
    waiting = agent.unfinished("sleep 8; exit 4")
    agent.run("Build the kiln report", agent.shell("true"), agent.shell("exit 3"), agent.create("a.py", "x"), *waiting)
    [record] = recorded(host)
    assert outline(record) == [
        ("request", "Build the kiln report"),
        ("command", "true", "passed"),
        ("command", "exit 3", "failed"),
        ("edit", "a.py"),
        *[("command", "sleep 8; exit 4")] * len(waiting),
    ]
    assert REPLY in [step.text for step in host_named(agent.name).latest_steps(record.transcript)]


@pytest.mark.parametrize(("host", "is_compacted"), [*((host, False) for host in CLIENTS), ("claude", True)])
def test_a_fork_shares_its_parents_turns_and_is_not_told_of_it(
    host, is_compacted, home, workspace, recorded, cli, configure, notes, write
):
    configure("conversations = true")
    agent, prompt = CLIENTS[host](home, workspace), ASKS
    write("settlement.sh", f"echo '{TIMEOUT}'; exit 1")
    agent.reply, failing = CAUSE, agent.shell("sh settlement.sh")
    agent.run(prompt, failing)
    agent.reply = REPLY
    if is_compacted:
        agent.compact()
    cli.json("install", agent.name)
    [parent] = recorded(host)
    assert f"show {parent.id}" not in agent.fork(prompt, failing).text()
    assert f"show {parent.id}" not in agent.fork("And the second time?").text()
    family = sorted(recorded(host), key=lambda record: len(record.steps))
    ids = [[turn.id for turn in record.turns()] for record in family]
    assert (ids[0], ids[1]) == (ids[1][:-1], ids[2][:-1])
    assert {record.family for record in family} == {parent.family}
    assert agent.run(prompt, failing).text().count(CAUSE) == 1


def test_what_the_user_says_to_claude_in_mid_turn(home, workspace, recorded, write):
    write(".claude/commands/probe.md", "Probe this: $ARGUMENTS")
    agent = CLIENTS["claude"](home, workspace)
    words = "-p --input-format stream-json --output-format stream-json --verbose --permission-mode default".split()

    def answer(message):
        if message["type"] != "control_request":
            return None
        given, decision = message["request"]["input"], {"behavior": "deny", "message": "No new files."}
        if message["request"]["tool_name"] != "Write":
            answers = {"answers": {"Which queue?": "Beanstalkd"}} if "questions" in given else {}
            decision = {"behavior": "allow", "updatedInput": given | answers}
        response = {"subtype": "success", "request_id": message["request_id"], "response": decision}
        return {"type": "control_response", "response": response}

    with connected(agent, lambda _: [*words, "--permission-prompt-tool", "stdio"], answer) as claude:

        def say(text, *script, until="result"):
            claude.model.script += script
            claude.send({"type": "user", "message": {"role": "user", "content": text}})
            claude.until(lambda message: message["type"] == until)

        say("Tidy the locales", agent.shell("sleep 3"), agent.create("a.py", "x"), until="assistant")
        say("Keep Welsh")
        say("/rename osprey")
        say("/probe tide tables", Call("AskUserQuestion", {"questions": [QUESTION | {"multiSelect": False}]}))
        say("Delegate", Call("Agent", {"description": "Look", "prompt": "Find why", "run_in_background": True}))
    [record] = recorded("claude")
    assert record.title == "osprey"
    assert outline(record) == [
        ("request", "Tidy the locales"),
        ("command", "sleep 3", "passed"),
        ("remark", "Keep Welsh"),
        ("objection", "No new files.", "a.py"),
        ("request", "/probe tide tables"),
        ("answer", "Beanstalkd", "Which queue?"),
        ("request", "Delegate"),
        ("report", REPLY),
    ]


def test_what_the_user_says_to_codex_in_mid_turn_and_takes_back(home, workspace, recorded):
    agent = CLIENTS["codex"](home, workspace)

    def answer(message):
        if "id" not in message or "method" not in message:
            return None
        answers = {"answers": {"queue": {"answers": ["Beanstalkd"]}}}
        return {"id": message["id"], "result": answers if "Input" in message["method"] else {"decision": "decline"}}

    with connected(agent, lambda url: ["app-server", *agent.settings(url)], answer) as codex:
        codex.call("initialize", clientInfo={"name": "test", "version": "1"}, capabilities={"experimentalApi": True})
        thread = {"threadId": codex.call("thread/start", approvalPolicy="untrusted")["thread"]["id"]}

        def say(text, *script, remark="", **more):
            codex.model.script += script
            id = codex.call("turn/start", **thread, input=[{"type": "text", "text": text}], **more)["turn"]["id"]
            if remark:
                question = codex.until(lambda message: "Input" in message.get("method", ""))
                codex.call("turn/steer", **thread, expectedTurnId=id, input=[{"type": "text", "text": remark}])
                codex.send(answer(question))
            codex.until(lambda message: message.get("method") == "turn/completed")
            return id

        say("Clean up", agent.shell("rm -r build"))
        planning = {"mode": "plan", "settings": {"model": agent.model_name}}
        asking = Call("request_user_input", {"questions": [QUESTION | {"id": "queue"}]})
        say("Plan the jobs", asking, remark="Keep Welsh", collaborationMode=planning)
        codex.call("thread/revert", **thread, beforeTurnId=say("Use Kerberos"))
        say("Shorten the cookies")
        codex.call("thread/name/set", **thread, name="osprey")
        codex.call("thread/archive", **thread)
    [record] = recorded("codex")
    assert (record.title, "archived_sessions" in record.transcript) == ("osprey", True)
    assert outline(record) == [
        ("request", "Clean up"),
        ("command", "rm -r build", "refused"),
        ("request", "Plan the jobs"),
        ("answer", "Beanstalkd", "Which queue?"),
        ("remark", "Keep Welsh"),
        ("request", "Shorten the cookies"),
    ]


def test_opencodes_conversations_are_read_once_across_an_upgrade(home, workspace, recorded):
    first, second = (CLIENTS[host](home, workspace) for host in ("opencode", "opencode2"))
    first.run("Build the kiln report", first.shell("exit 3"), first.create("a.py", "x"))
    [before] = recorded("opencode")
    second.run("Add the glaze costs", second.shell("true"), resume=True)
    second.run("Count the shelves")
    resumed, new = recorded("opencode")
    assert outline(resumed) == [*outline(before), ("request", "Add the glaze costs"), ("command", "true", "passed")]
    assert (resumed.id, resumed.family, outline(new)) == (before.id, before.family, [("request", "Count the shelves")])
