"""A conversation in real gptme that is resumed in another mode, undone, or told of a change to its memory."""

import json

import pytest
from fake_model import leading_text, text_of, whole_text

from gptme_ambient import list_memories, memory_folder, save_memory

CODEGRAPH = "Functions with the same name collide in the codegraph; check the qualified symbol IDs"
BACKUPS = "Why did the nightly backup fail on a locked database?"
AUTO = {"GPTME_AUTO_MEMORY": "on"}
BUILT_IN = "Save a persistent memory"


def stored(home, name):
    folder = home / ".local/share/gptme/logs" / name
    return (folder / "conversation.jsonl").read_text() + (folder / "config.toml").read_text()


def test_a_conversation_resumes_in_any_mode_and_is_told_only_of_tools_that_it_has(configure, gptme, home, write):
    configure()

    def resume(tool_format, *words, tools="", env=None):
        requests = gptme("--name", "c", "--tool-format", tool_format, *words, tools=tools, env=env)
        return json.dumps(requests[-1])

    loaded = resume("markdown", "hello", "-", "/tools load read", "-", "again", tools="shell,memory", env=AUTO)
    assert "## read" in loaded
    assert (loaded.count("```ambient_memory save"), loaded.count(BUILT_IN)) == (1, 0)
    assert "ambient_memory" not in stored(home, "c")

    as_xml = resume("xml", "go on", env=AUTO)
    assert "<ambient_memory args=" in as_xml
    assert (as_xml.count("## Keeping memories"), as_xml.count("```ambient_memory"), as_xml.count(BUILT_IN)) == (1, 0, 0)

    headless = resume("markdown", "go on")
    switched_off = resume("tool", "go on", env=AUTO | {"GPTME_AMBIENT_MEMORY": "off"})
    configure('[plugins]\nenabled = ["another"]')
    removed = resume("markdown", "go on", env=AUTO)
    for request in (headless, switched_off, removed):
        assert "ambient_memory" not in request
        assert BUILT_IN in request


def test_after_the_first_prompt_is_undone_the_next_gets_its_own_notes(notes, configure, gptme):
    configure()
    first, second = gptme(CODEGRAPH, "-", "/undo 3", "-", BACKUPS)
    assert "ended the collisions" in leading_text(first)
    assert CODEGRAPH not in whole_text(second), "it was not undone"
    assert "busy timeout" in leading_text(second)
    assert "ended the collisions" not in whole_text(second)


def test_the_first_prompt_with_a_topic_gets_the_recall_once(notes, configure, gptme):
    configure()
    prompts = ("hi", "-", CODEGRAPH, "-", BACKUPS, "-", "/memory remember Bo likes tea", "-", "thanks")
    greeting, topic, later, after_change = gptme(*prompts)
    assert "## Relevant Memories" not in whole_text(greeting)
    assert topic["messages"][: len(greeting["messages"])] == greeting["messages"]
    assert "ended the collisions" in text_of(topic["messages"][-1]["content"])
    for request in (topic, later, after_change):
        assert whole_text(request).count("ended the collisions") == 1
        assert "busy timeout" not in whole_text(request)


@pytest.mark.parametrize("scope", ["project", "user"])
def test_remembering_and_forgetting_reach_the_running_chat(workspace, configure, gptme, cli, scope):
    """gptme itself gives the user's folder, and only when the conversation begins."""
    configure()
    assert cli("save", "tabs", "--type", "user", "--description", "Prefers tabs", "--scope", scope).code == 0
    lines = (
        "hi",
        "/memory remember Bo likes tea",
        "hi",
        "/memory forget tabs",
        "hi",
        "/memory forget bo-likes-tea",
        "hi",
    )
    requests = gptme(*[word for line in lines for word in ("-", line)][1:])
    assert [whole_text(request).count("Prefers tabs") for request in requests] == [1, 1, 0, 0]
    assert ["Bo likes tea" in leading_text(request) for request in requests] == [False, True, True, False]
    assert "## Project Memory" not in whole_text(requests[-1])
    assert "/memory forget" not in whole_text(requests[-1])


def test_what_the_agent_forgets_leaves_its_briefing(workspace, configure, gptme, model):
    configure()
    save_memory(workspace, "tabs", type="user", description="Prefers tabs")
    body = "type: this line belongs to the body\n\nand so does this."
    saved = {"action": "save", "name": "tea", "type": "user", "description": "Likes tea", "body": body}
    model.script = [saved, {"action": "forget", "name": "tabs"}]
    opening, after_save, after_forget = gptme("hi", tools="memory", env=AUTO)
    assert [(entry.type, entry.body) for entry in list_memories(workspace)] == [("user", body)]
    assert "Prefers tabs" in leading_text(opening)
    assert leading_text(after_save) == leading_text(opening)
    assert "Prefers tabs" not in whole_text(after_forget)
    assert after_forget["messages"][-1]["role"] == "tool"


def test_no_workspace_gets_none_of_it_also_when_resumed(workspace, notes, configure, gptme):
    configure()
    save_memory(workspace, "tabs", type="user", description="Prefers tabs")
    [first] = gptme("--name", "bare", "--no-workspace", CODEGRAPH)
    [resumed] = gptme("--name", "bare", BACKUPS)
    for text in ("Prefers tabs", "ended the collisions", "busy timeout"):
        assert text not in whole_text(first) + whole_text(resumed)


def test_each_index_reaches_the_model_once(workspace, configure, write, gptme, cli):
    configure()
    save_memory(workspace, "tabs", type="user", description="Prefers tabs")
    assert not memory_folder(workspace).is_relative_to(workspace)
    cli("save", "tea", "--type", "user", "--description", "Likes tea", "--scope", "user")
    write("docs/team.md", "- Deploy only on Tuesdays\n")
    (workspace / "memory").mkdir()
    (workspace / "memory/MEMORY.md").symlink_to("../docs/team.md")
    [request] = gptme("hi")
    assert [whole_text(request).count(text) for text in ("Prefers tabs", "Likes tea", "only on Tuesdays")] == [1, 1, 1]
