"""Saving, showing and explaining cues, and looking after learned memories."""

import subprocess
from pathlib import Path

import pytest
from conftest import project_at, talk
from cueing import RULE, learn, ran
from transcripts import ask, run, say, write_transcript

from gptme_ambient.commands.chat import answer
from gptme_ambient.commands.guidance import GUIDANCE, server_guidance
from gptme_ambient.commands.tool import read_call, run_call


@pytest.fixture(autouse=True)
def switched_on(configure):
    configure()


def test_cues_are_saved_printed_kept_and_replaced(cli):
    saved = cli.json("remember", "Never run plain bun test", "--when", "before=bun test", "--when", "output=a=b: #1")
    name, when = saved["name"], {"before": ["bun test"], "output": ["a=b: #1"]}
    assert (saved["type"], saved["when"]) == ("feedback", when)
    assert 'when:\n  before: ["bun test"]\n' in Path(saved["path"]).read_text()
    assert all("before=bun test, output=a=b: #1" in cli(*words).out for words in (["list"], ["show", name]))
    assert cli.json("save", name, "A new body")["when"] == when
    assert cli.json("save", name, "--when", "always")["when"] == {"always": True}
    assert cli.json("restore", name)["when"] == when
    assert cli.json("save", name, "Run `make all`", "--when", "none")["when"] == {}


def test_a_chat_takes_cues_too(workspace):
    line = """remember --when before="bun test" --when 'output=it broke' --when=always Don't "run" it"""
    saved = answer(project_at(workspace), line, has_terminal=False).fields
    assert (saved["description"], saved["when"]) == (
        'Don\'t "run" it',
        {"before": ["bun test"], "output": ["it broke"], "always": True},
    )


def test_cues_are_saved_in_a_toml_header(cli, write):
    write("memory/a.md", '+++\nname = "a"\ntype = "project"\n[extra]\nb = 1\n+++\nText\n')
    for cue, when in (("file=a.py", {"file": ["a.py"]}), ("always", {"always": True})):
        assert cli.json("save", "a", "--when", cue)["when"] == when


@pytest.mark.parametrize(
    ("cue", "error"),
    [
        ("after=x", "unknown kind of cue 'after'; write KIND=CUE with one of command, output"),
        ("bun test", "unknown kind"),
        ("command=", "nothing to look for"),
        ("command=" + "x" * 201, "limit of 200"),
        ("command=login ghp_" + "a1B2" * 9, "looks like a secret"),
    ],
)
def test_a_bad_cue_is_refused(cli, cue, error):
    assert error in cli.error("remember", "Something", "--when", cue)
    assert cli.json("list")["memories"] == []


def test_status_names_a_bad_cue_and_the_memory_still_works(cli, write, workspace):
    write("memory/a.md", "---\ndescription: Slow.\ntype: project\nwhen:\n  comand: [x]\n  command: [make]\n---\n")
    assert any(
        "a.md has a cue that is ignored: unknown kind of cue 'comand'" in p for p in cli.json("status")["problems"]
    )
    assert "Slow." in ran(workspace, "make")


@pytest.mark.parametrize(
    "call",
    [
        ("type: feedback\ndescription: Drafts.\nwhen: before=gh pr create\nwhen: always\n\nBody", ["save", "x"], {}),
        ("", [], {"when": "before=gh pr create\nalways"}),
        ("", [], {"when": ["before=gh pr create", "always"]}),
        ("", [], {"when": {"before": ["gh pr create"], "always": True}}),
    ],
)
def test_the_agents_tool_takes_cues(workspace, call):
    named = call[2] and call[2] | {"action": "save", "name": "x", "type": "feedback", "description": "Drafts."}
    call = read_call(*call[:2], named)
    assert read_call(call.as_text(), ["save"], {}).when == call.when
    assert run_call(project_at(workspace), call).fields["when"] == {"before": ["gh pr create"], "always": True}
    assert all("gh pr create" in text for text in (GUIDANCE, server_guidance(has_own_memory=True)))


def test_saving_says_how_often_each_cue_would_have_fired(cli, home, workspace):
    for number in range(5):
        steps = [ask("Ship it"), run("git status"), *[run("gh pr create")] * (number < 2), say("Done.")]
        write_transcript("claude", home, workspace, steps, f"talk-{number}")
    hints = cli.json("remember", "Drafts", "--when", "before=gh pr create", "--when", "command=git")["hints"]
    assert hints[0] == "The cue `before=gh pr create` would have fired in 2 of the last 5 conversations."
    assert "5 of the last 5 conversations. That is nearly always" in hints[1]
    assert "has no cue" in cli("remember", "The sky is blue").err


def test_explain_says_which_memories_fire_and_why_others_do_not(cli, workspace):
    cli("save", "bun", "--type", "feedback", "--description", RULE, "--when", "before=bun test")
    cli("save", "bare", "--type", "project", "--description", "Nothing in backticks")
    learn(workspace, "faded", "Old.", {"output": ["locked"], "file": ["*.sql"]}, days_ago=900, weight=1)
    out = cli("explain", "--command", "bun test", "--output", "it is locked").out
    assert "Given: bun: it fires before a command that starts with `bun test`, and holds the command once." in out
    assert "Held back: faded: it fires after the output `locked`, but its score" in out
    assert "Not given: bare: it has no cue" in out
    assert "Not given: bun: it fires only before a command" in cli("explain", "Run the tests").out
    assert [one["name"] for one in cli.json("explain", "--file", "db/a.sql")["memories"] if one["fires"]] == ["faded"]
    assert "give a prompt" in cli.error("explain")


@pytest.fixture
def learned(workspace):
    words = "Zebra exports need the quagga flag."
    return learn(workspace, "zebra", words, {"command": ["export"]}, quote="use the quagga flag", days_ago=2)


def test_a_learned_memory_is_looked_after_like_any_other(cli, workspace, learned):
    assert "zebra  project  learned" in cli("list").out
    assert "conversation 7e8e45aa81a6, and met 1 time.\nEvidence: use the quagga flag" in cli("show", "zebra").out
    assert "quagga" in cli("search", "zebra quagga").out
    assert talk(workspace, "a", "Why do zebra exports need the quagga flag?").text == ""
    assert cli.json("review")["findings"] == []
    cli("forget", "zebra")
    assert ran(workspace, "export") == ""
    cli("restore", "zebra")
    assert "quagga" in ran(workspace, "export")
    assert not (learned.parents[1] / "MEMORY.md").exists()


def test_saving_over_a_learned_memory_makes_it_the_users_own(cli, learned):
    saved = cli.json("save", "zebra", "--description", "Zebra exports need nothing.")
    assert (saved["learned"], saved["when"], learned.exists()) == (None, {"command": ["export"]}, False)
    assert "need nothing" in (learned.parents[1] / "MEMORY.md").read_text()
    restored = cli.json("restore", "zebra")
    assert ("quagga" in restored["description"], restored["learned"]) == (True, None)


def test_a_learned_memory_stays_out_of_a_teams_folder(cli, workspace):
    subprocess.run(["git", "init", "-q"], check=True)
    path = learn(workspace, "zebra", "Quagga.", {"command": ["export"]})
    assert cli("init", "--yes", "--team").code == 0
    assert (path.exists(), list((workspace / "memory").rglob("zebra*"))) == (True, [])
    assert "Quagga." in ran(workspace, "export")


def test_a_users_own_folder_named_learned_is_ordinary(cli, write):
    write("memory/learned/zebra.md", "---\ndescription: Zebra exports need the quagga flag\ntype: project\n---\n")
    assert cli.json("list")["memories"][0]["learned"] is None


def test_forgetting_a_conversation_withholds_what_was_learned_from_it(cli, home, workspace):
    id = "0ea9b4b6-40e9-407b-8bb5-a31903367d21"
    write_transcript("claude", home, workspace, [ask("Export it"), say("Done.")], id)
    learn(workspace, "zebra", "Quagga.", {"command": ["export"]}, conversation=id)
    cli("forget", id[-12:])
    assert ran(workspace, "export") == ""
    cli("restore", id[-12:])
    assert ran(workspace, "export")
