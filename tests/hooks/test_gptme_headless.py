"""Real gptme, with a recording model on loopback."""

import json
import os
import subprocess
import sys
import time

import pytest
from fake_model import COMPLETE, leading_text, text_of, whole_text

from gptme_ambient import list_memories, memory_folder, save_memory
from gptme_ambient.commands.tool import INSTRUCTIONS
from gptme_ambient.text.tokens import count_tokens

PROMPT = "Functions with the same name collide in the codegraph; check the qualified symbol IDs"
HEADINGS = ("## Project Memory", "## Pending Handoffs", "## Relevant Memories")


@pytest.fixture
def project(workspace, notes, write, configure):
    configure()
    write("tasks/bench.md", "---\nstate: active\n---\n\n- [ ] Respond to Erik once the benchmark is in\n")
    save_memory(workspace, "tabs", type="user", description="Prefers tabs to spaces")


def test_all_three_parts_lead_once_and_are_not_repeated_on_resume(project, gptme, cli, write):
    subfolder = write("src/deep/code.py", "").parent
    [request] = gptme("--name", "first", PROMPT, cwd=subfolder)
    leading = leading_text(request)
    positions = [leading.index(heading) for heading in HEADINGS]
    assert positions == sorted(positions)
    for text in ("Prefers tabs to spaces", "tasks/bench.md:5", "ended the collisions"):
        assert text in leading

    [resumed] = gptme("--name", "first", "Why did the nightly backup fail on a locked database?", cwd=subfolder)
    assert [whole_text(resumed).count(heading) for heading in HEADINGS] == [1, 1, 1]
    assert "busy timeout" not in whole_text(resumed)
    [record] = cli.json("log")["records"]
    assert [memory["path"] for memory in record["memories"]] == ["journal/2026-05-03/codegraph.md"]
    assert "check the qualified" not in json.dumps(record)


def test_anthropic_request_has_the_briefing_ahead_of_the_prompt(project, gptme, model):
    environment = {"ANTHROPIC_API_KEY": "x", "ANTHROPIC_BASE_URL": model.url}
    [request] = gptme(PROMPT, name="anthropic/claude-sonnet-4-5", env=environment)
    text = whole_text(request)
    assert text.index(HEADINGS[0]) < text.index(HEADINGS[2]) < text.index(PROMPT)


def test_at_the_default_deadline_a_session_gets_its_recall_or_is_told_why_not(project, gptme, cli, monkeypatch):
    monkeypatch.delenv("GPTME_AMBIENT_DEADLINE")
    cli("index")
    [request] = gptme(PROMPT)
    [record] = cli.json("log")["records"]
    faults = [fault.partition(":")[0] for fault in record["faults"]]  # only a very busy machine has any
    for heading, part in zip(HEADINGS, ("MEMORY.md", "preflight", "recall"), strict=True):
        assert heading in leading_text(request) or (part in faults and f"ambient memory: {part}" in gptme.output)


def test_switched_off_it_injects_and_writes_nothing(notes, configure, gptme, home):
    configure()
    [request] = gptme(PROMPT, env={"GPTME_AMBIENT_MEMORY": "off"})
    assert HEADINGS[2] not in whole_text(request)
    assert not [*home.rglob("gptme-ambient"), *home.rglob("ambient.json")]


def test_loading_the_plugin_imports_nothing_heavy():
    code = "import sys, gptme_ambient.hooks as h; h.plugin.register_hooks(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "gptme_ambient.hooks.gptme.lifecycle" in loaded
    assert loaded.isdisjoint({"tantivy", "numpy", "sklearn", "onnxruntime", "gptme_ambient.session.briefing"})


def test_it_comes_back_after_compaction(project, configure, gptme, model, cli):
    configure("[context]\nkeep_recent_tokens = 1")
    model.default = "Noted."
    later = "Why did the nightly backup fail on a locked database?"
    request = gptme(PROMPT, "-", "second", "-", "/compact", "-", later, tools="read,autocompact")[-1]
    assert "busy timeout" not in whole_text(request), "the prompt after it was taken for the first"
    assert PROMPT not in whole_text(request), "nothing was compacted"
    assert [leading_text(request).count(heading) for heading in HEADINGS] == [1, 1, 1]
    assert "ended the collisions" in leading_text(request)
    assert len(cli.json("log")["records"]) == 1


def test_it_comes_back_after_an_autocompact_in_mid_turn(project, configure, gptme, model):
    configure("[context]\nkeep_recent_tokens = 1")
    model.script = ["Thinking aloud. " * 3000 + "\n\n```shell\necho one\n```", "## Objective\nGo on."]
    environment = {"GPTME_CONTEXT_BUDGET": "12000"}
    request = gptme("--tool-format", "markdown", PROMPT, tools="shell", env=environment)[-1]
    assert "Previous conversation resumed" in whole_text(request), "nothing was compacted"
    assert whole_text(request).count("ended the collisions") == 1


def test_a_faulty_part_spares_the_others(project, gptme, workspace, cli):
    (memory_folder(workspace) / "MEMORY.md").write_bytes(b"- A line\n" * 2**20)
    [request] = gptme(PROMPT)
    assert [heading in leading_text(request) for heading in HEADINGS] == [False, True, True]
    assert "larger than the limit" in gptme.output
    assert "larger than the limit" in cli("status").out.split("Last fault")[1]


def test_a_memory_file_that_gptme_loads_is_not_repeated(notes, configure, write, gptme):
    configure()
    write("memory/MEMORY.md", "- Deploy only on Tuesdays\n")
    [request] = gptme(PROMPT)
    assert whole_text(request).count("Deploy only on Tuesdays") == 1


@pytest.mark.parametrize("wanted", [False, True])
def test_subagents_get_nothing_unless_asked(project, configure, gptme, wanted):
    configure("subagents = true" * wanted)
    [request] = gptme(PROMPT, env={"GPTME_SUBAGENT_AGENT_ID": "helper"})
    assert (HEADINGS[2] in whole_text(request)) == wanted


def test_a_thread_subagent_gets_nothing(project, gptme, model):
    code = f"subagent('helper', 'Subtask: {PROMPT}')\nsubagent_wait('helper')"
    model.script = [f"```ipython\n{code}\n```"]
    requests = gptme("--tool-format", "markdown", PROMPT, tools="ipython,subagent")
    helper = [
        r for r in requests if any(m["role"] == "user" and "Subtask" in text_of(m["content"]) for m in r["messages"])
    ]
    assert helper
    assert HEADINGS[2] in whole_text(requests[0])
    assert HEADINGS[2] not in whole_text(helper[0])


def test_a_memory_is_saved_received_updated_and_forgotten(workspace, configure, gptme, model):
    configure()

    def session(tool_format, reply):
        model.script = [reply]
        return gptme("--tool-format", tool_format, "hello", tools="", env={"GPTME_AUTO_MEMORY": "1"})

    saved = {"action": "save", "name": "deploy day", "type": "project", "description": "Deploy on Tuesdays"}
    first = session("tool", saved | {"body": "Only then."})
    tools = [tool["function"]["name"] for tool in first[0]["tools"]]
    assert "ambient_memory" in tools
    assert "memory" not in tools
    assert first[0]["tools"][tools.index("ambient_memory")]["function"]["description"].endswith(INSTRUCTIONS[-40:])
    assert "## Keeping memories" in leading_text(first[0])
    assert "Add **Why:**" in whole_text(first[1])

    second = session("markdown", "```ambient_memory update\nname: deploy day\ndescription: Deploy on Fridays\n```")
    assert "Deploy on Tuesdays" in leading_text(second[0])
    assert "```ambient_memory save" in leading_text(second[0])
    assert "```memory" not in whole_text(second[0])
    assert list_memories(workspace)[0].body == "Only then."

    third = session(
        "xml", '<tool-use>\n<ambient_memory args="forget">\nname: deploy day\n</ambient_memory>\n</tool-use>'
    )
    assert "Deploy on Fridays" in leading_text(third[0])
    assert '<tool name="shell">' in whole_text(third[0])
    assert '<tool name="memory">' not in whole_text(third[0])

    [last] = gptme("On which day do we deploy, Tuesdays or Fridays?")
    assert "Deploy on" not in whole_text(last)


def test_what_one_conversation_solved_the_next_recalls(configure, gptme, model):
    configure()
    model.script = ["The websocket reconnect storm came from a missing jitter in backoff.py."]
    [first] = gptme("Why do websocket clients reconnect in a storm?")
    assert HEADINGS[2] not in whole_text(first)
    [second] = gptme("Remind me what caused the websocket reconnect storm")
    assert "missing jitter" in leading_text(second)
    assert "from conversation history" in leading_text(second)


def test_per_turn_recall_appends_once_and_lets_a_headless_run_end(project, configure, gptme, model):
    configure("per_turn = true")
    backups = "Why did the nightly backup fail on a locked database?"
    first, second, third = gptme("--name", "turns", PROMPT, "-", backups, "-", PROMPT)
    assert second["messages"][: len(first["messages"])] == first["messages"]
    assert "busy timeout" in (added := text_of(second["messages"][-1]["content"]))
    assert count_tokens(added) <= 200
    assert whole_text(third).count("ended the collisions") == 1

    [resumed] = gptme("--name", "turns", backups)
    assert whole_text(resumed).count("busy timeout") == 1

    model.default = "I would rather just talk."
    nudged = gptme("--tool-format", "markdown", PROMPT, tools="shell")
    assert len(nudged) == 3
    assert whole_text(nudged[-1]).count(HEADINGS[2]) == 1


def test_a_holdout_withholds_only_the_recalled_memories(project, configure, gptme, cli):
    configure("holdout = 1.0")
    [request] = gptme(PROMPT)
    assert [heading in whole_text(request) for heading in HEADINGS] == [True, True, False]
    [record] = cli.json("log")["records"]
    assert record["withheld"]
    assert record["memories"]


def test_a_long_build_outlives_the_session(project, gptme, cli, workspace):
    from conftest import project_at

    from gptme_ambient.index.reading import open_index
    from gptme_ambient.store.files import locked

    folder = project_at(workspace).cache_folder / "index"
    with locked(folder / "index.lock"):  # holds the builder up for as long as the session runs
        [request] = gptme(PROMPT, env={"GPTME_AMBIENT_DEADLINE": "4"})
    assert [heading in whole_text(request) for heading in HEADINGS] == [True, True, False]
    assert "still being built" in gptme.output
    for _ in range(600):
        if open_index(folder):
            break
        time.sleep(0.1)
    assert cli.json("index")["read"] == 0


def test_a_command_calls_no_model(project, gptme):
    assert gptme("/memory remember it's Bo's turn", "-", "/memory list", "-", "/memory nonsense") == []
    assert "it's Bo's turn" in gptme.output.partition("/memory list")[2]
    assert "unknown verb 'nonsense'" in gptme.output


def test_chat_starts_gptme_switched_on(notes, model, spawn):
    model.script = [COMPLETE]
    process = spawn("chat", "--enable-auto-memory", "-n", "-m", "local/fake", PROMPT, stdin=subprocess.DEVNULL)
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    assert HEADINGS[2] in leading_text(model.requests[0])
    assert "ambient_memory" in json.dumps(model.requests[0]["tools"])


def test_the_demo_shows_all_three_parts_and_leaves_nothing_behind(cli, home):
    text = cli.json("demo")["text"]
    assert all(heading in text for heading in HEADINGS)
    assert os.listdir(home) == ["project"]
