"""What is particular to one host's transcripts."""

import json
import shutil

import pytest
import reading
from reading import OUTCOME, REQUEST, TALK, said
from transcripts import append, ask, hook, run, say

from gptme_ambient.hosts.claude import transcript as claude
from gptme_ambient.hosts.codex.messages import finished_command
from gptme_ambient.hosts.gemini import transcript as gemini
from gptme_ambient.hosts.gptme.calls import TOOLS, split_calls
from gptme_ambient.hosts.registry import host_named
from gptme_ambient.remedies.failures import failures_of

written, log, source, documents = reading.written, reading.log, reading.source, reading.documents


def test_claudes_own_messages_are_not_the_persons(log, documents):
    def user(text, **more):
        return {"type": "user", "message": {"content": text}, **more}

    noise = [
        user("aardvark", isMeta=True),
        user("bison", isCompactSummary=True),
        user("camel", origin={"kind": "task"}),
        user("<task-notification>dingo</task-notification>"),
        user("<system-reminder>egret</system-reminder>"),
        {"type": "api-request-blob", "message": {"role": "user", "content": "ferret"}},
        {"type": "assistant", "isApiErrorMessage": True, "message": {"content": "gecko heron"}},
        {"type": "assistant", "message": {"content": OUTCOME}},
    ]
    append(log("claude", TALK[:1]), noise)
    assert said(documents()[0]) == [("request", REQUEST), ("outcome", OUTCOME)]
    assert [claude.typed(text) for text in ("<b> is bold", " <task-notification>")] == ["<b> is bold", ""]


def test_geminis_changes_are_applied(log, documents):
    def message(id, kind, text):
        return {"id": id, "type": kind, "content": [{"text": text}]}

    changes = [
        message("0", "user", "<session_context>aardvark"),
        message("1", "user", f"<hook_context>bison</hook_context>\n\n{REQUEST}"),
        message("2", "gemini", "camel dingo"),
        message("3", "gemini", "egret ferret"),
        {"$patch": {"updates": [{"id": "2", "content": [{"text": OUTCOME}]}], "removeIds": ["1", "3"]}},
        message("4", "user", "A summary of geckos"),
        message("5", "gemini", "Got it. Thanks for the additional context!"),
        message("6", "user", "heron ibis"),
        message("7", "gemini", "jackal koala"),
        {"$rewindTo": "6"},
    ]
    append(log("gemini", []), changes)
    assert [said(document) for document in documents()] == [[("request", REQUEST), ("outcome", OUTCOME)]]


def test_geminis_shell_result():
    told = "<untrusted_context>\nOutput: a\nb\nExit Code: 3\nProcess Group PGID: 9\n</untrusted_context>"
    assert gemini.shell_result(f"{told}\n\n<hook_context>c</hook_context>") == ("a\nb", 3)
    assert gemini.shell_result("Output: Exit Code: 3\nProcess Group PGID: 9") == ("Exit Code: 3", 0)


def test_codexs_exit_code(log):
    path = log("codex", [run("false", "", 3), run("true")])
    ids = [json.loads(line)["payload"]["item"]["id"] for line in path.read_text().splitlines()[1:]]
    assert [finished_command(str(path), id) for id in (*ids, "call")] == [("", 3), ("", 0), None]
    assert finished_command(f"{path}.gone", ids[0]) is finished_command("", ids[0]) is None


def test_gptmes_calls_compaction_and_attachments_are_not_speech(log, documents):
    from gptme.tools.autocompact.resume import build_checkpoint_prompt

    calls = [
        "```py\naardvark\n```\n```wiki.search\n{\n```\n```deploy now\nbison\n```",
        "````save a.md\n```sh\ncamel\n```\n````\n```patch_many\n=== PATH: b.py ===\n```",
        '<think>dingo</think><tool-use>\n<patch args="c &amp; d.py">\negret\n</patch>\n</tool-use>',
        '@morph(call_1): {"path": "e.py", "edit": "ferret"}\n@append(call_2): {\n"path": "f.py"}',
    ]
    steps = [hook("## deploy\n\n**Description:** A plugin's tool"), ask(f"{REQUEST}\n\n````a.txt\ngecko\n````")]
    steps += [*map(say, calls), ask(build_checkpoint_prompt()), say("```read x\n```"), say("## Objective\nheron ibis")]
    steps += [say(OUTCOME), ask("<system>No tool call detected.</system>"), say("Done.\n```complete\n```")]
    path = log("gptme", [*steps, ask("/compact"), hook("Previous conversation resumed from x:"), say("jackal koala")])
    shutil.copy(path, path.with_name("lossless.jsonl"))
    log("gptme", [say("A summary.")])
    log("gptme", name="subagent-1")
    [document] = documents()
    assert said(document) == [("request", REQUEST), ("outcome", OUTCOME)]
    assert document.files == ["a.md", "b.py", "c & d.py", "e.py", "f.py"]
    assert split_calls("Use:\n```python\nx = 1\n```") == ("Use:\n```python\nx = 1\n```", [])


def test_every_tool_of_the_installed_gptme_is_known():
    from gptme.tools import get_available_tools

    assert {name for tool in get_available_tools(include_mcp=False) for name in (tool.name, *tool.block_types)} <= TOOLS


LONG = "echo first; echo second; echo 'error: no gizmo' >&2; test -e " + "x" * 100
RUNS = ["echo 'Return code: 5'", LONG, "test -e absent", "nosuchprogram"]


@pytest.mark.parametrize("form", ["markdown", "xml", "tool"])
def test_failed_commands_in_real_gptme(form, request, model, home, documents, source, written):
    forms = {
        "markdown": lambda at, command: f"```shell\n{command}\n```",
        "xml": lambda at, command: f"<tool-use>\n<shell>\n{command.replace('&', '&amp;')}\n</shell>\n</tool-use>",
        "tool": lambda at, command: f"@shell(call_{at}): {json.dumps({'command': command})}",
    }
    model.script = ["\n".join(forms[form](*call) for call in enumerate(RUNS))]
    model.default = {
        "markdown": f"{OUTCOME}\n```complete\n```",
        "xml": f"{OUTCOME}\n<tool-use>\n<complete>\n</complete>\n</tool-use>",
        "tool": f"{OUTCOME}\n@complete(call_9): {{}}",
    }[form]
    words = ("--tool-format", form, "--name", "real", REQUEST)
    request.getfixturevalue("gptme")(*words, tools="shell", env={"GPTME_BREAK_ON_TOOLUSE": "0"})
    written.append("gptme")
    steps = host_named("gptme").latest_steps(str(home / ".local/share/gptme/logs/real/conversation.jsonl"))
    commands = [step for step in steps if step.kind == "command"]
    assert [(step.text, step.status) for step in commands] == list(zip(RUNS, (0, 1, 1, 127), strict=True))
    assert [step.output for step in commands[1:3]] == ["first\nsecond\n\nerror: no gizmo", ""]
    assert said(documents()[0]) == [("request", REQUEST), ("outcome", OUTCOME)]
    errors = [failure.command for failure in failures_of(source().store.load("gptme/real"))]
    assert errors == ["echo 'error: no gizmo'", "nosuchprogram"]
