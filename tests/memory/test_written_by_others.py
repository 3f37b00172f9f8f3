"""Memory files and notes as other tools, models and people write them."""

import json
from pathlib import Path

import pytest
from conftest import project_at

from gptme_ambient.commands.tool import read_call, run_call
from gptme_ambient.text.frontmatter import read_header

FACT = "Merges to the billing service are frozen"
ASK = "Can I merge the billing service pull request?"


@pytest.fixture
def memory(write):
    def memory(header, body="Hold every billing pull request.", name="freeze"):
        write("memory/MEMORY.md", f"# Memory\n\n- [{name}]({name}.md) — {FACT}\n- Deploys go out on Tuesdays\n")
        return write(f"memory/{name}.md", f"---\n{header}\n---\n\n{body}\n")

    return memory


@pytest.mark.parametrize("text", ["Since PR #431 it is hourly", "`make`: ships", '"Done" is #1', "[WIP]", "a\n  #2: b"])
def test_a_save_keeps_a_header_as_it_was_typed(cli, memory, text):
    header = f"name:\u00a0freeze\ndescription: {text}\nmetadata:\n  type: project\n  source: {text}"
    file = memory(header)
    saved = cli.json("save", "freeze", "Another body")
    assert (saved["description"], saved["type"]) == (" ".join(text.split()), "project")
    assert file.read_text().startswith(f"---\n{header}\n")


@pytest.mark.parametrize(
    "kept",
    [
        'when:\n  before: [bun test]\n  file:\n  - "*.py"\n# Mine\nlearned: {times_met: 2, last_met: "2026-06-01"}\n',
        'when: {"command": ["gh pr create"], "always": true}\nlearned: {"weight": 3}\n',
        "metadata:\n  name: another\n  when:\n    type: nested\nowner: 007\n",
    ],
)
def test_unknown_fields_survive_every_change(cli, write, kept):
    write("memory/MEMORY.md", "")
    file = write("memory/a.md", f'---\nname: "a"\ndescription: "Old"\ntype: "feedback"\n{kept}---\n')
    assert (cli.json("show", "a")["description"], cli.json("show", "a")["body"]) == ("Old", "")
    cli.json("save", "a", "--description", "New", "--type", "project")
    cli.json("save", "b", "--description", "Other", "--type", "project", "--supersedes", "a")
    assert file.read_text().startswith(f'---\nname: "a"\ndescription: "New"\ntype: project\n{kept}')
    assert file.read_text().endswith("\n---\n")


@pytest.mark.parametrize("header", ["metadata:\n  type: user\n  id: 7", "metadata: {type: user, id: 7}"])
def test_a_type_is_changed_where_it_stands(cli, memory, header):
    file = memory(header)
    assert cli.json("save", "freeze", "--type", "project")["type"] == "project"
    assert read_header(file.read_text())[0]["metadata"] == {"type": "project", "id": "7"}


def test_a_notes_title_is_whole(cli, write):
    write("knowledge/a.md", f"---\ntitle: Freeze #2: billing\n---\n{FACT}")
    assert cli.json("search", "billing")["memories"][0]["title"] == "Freeze #2: billing"


@pytest.mark.parametrize(
    "dates",
    [
        "metadata:\n  modified: 2026-03-14T11:12:44.120Z",
        "lastModified: 2026-03-14\ncreated: 2026-01-01",
        "updated: 2026-02-01\nmetadata:\n  modified: 2026-03-14",
        "metadata: {created_at: 2026-03-14}",
    ],
)
def test_the_date_in_a_header_is_the_memorys(cli, memory, dates):
    memory(f"description: {FACT}\n{dates}")
    assert cli.json("show", "freeze")["updated"] == cli.json("recall", ASK)["memories"][0]["date"] == "2026-03-14"
    assert "(saved 2026-03-14)" in cli("context").out


@pytest.mark.parametrize(
    ("header", "is_given"),
    [
        *((f"status: {word}", False) for word in ("archived", "Retired", "deprecated # since May", "disabled")),
        ("metadata:\n  status: withdrawn", False),
        ("archived: true", False),
        ("superseded-by: [[thaw]]", False),
        ("match:\n  keywords: [merge]\nstatus: automated", False),
        ("match:\n  keywords: [merge]\nstatus: active", True),
        ("status: done\narchived: false\nsuperseded_by: null", True),
    ],
)
def test_what_is_withdrawn_is_not_given(cli, memory, write, header, is_given):
    memory(f"description: {FACT}\n{header}")
    write("knowledge/a.md", f"---\n{header}\n---\nThe kiln fires on Fridays.")
    given = cli("context", ASK).out + cli("search", "kiln").out
    assert [words in given for words in ("frozen", "Hold every", "Fridays")] == [is_given] * 3


@pytest.mark.parametrize(
    "field", ["expires_at: 2026-03-31", "expiresAt: 2026-03-31T12:00:00Z", "metadata:\n  valid-until: 31 March 2026"]
)
def test_what_has_expired_is_not_given_though_the_index_is_older(cli, memory, write, field):
    memory(f"description: {FACT}\n{field}")
    write("knowledge/a.md", f"---\n{field}\n---\nThe kiln fires on Fridays.")
    for today, is_given in (("2026-03-31", True), ("2026-04-01", False), ("2026-03-30", True)):
        given = cli("context", ASK, "--today", today).out + cli("search", "kiln", "--today", today).out
        assert [words in given for words in ("frozen", "Hold every", "Fridays", "Tuesdays")] == [*[is_given] * 3, True]
        assert ("(expired)" in cli("list", "--today", today).out) != is_given


def test_a_memory_that_is_saved_anew_holds_again(cli, memory, workspace):
    memory("expiresAt: 2020-01-01\nmetadata:\n  status: archived")
    assert "expired after 2020-01-01" in cli.json("save", "freeze", "Hold on.")["hints"][-1]
    call = read_call("Hold again.", ["save freeze project"], {"description": FACT})
    run_call(project_at(workspace), call)
    assert "Hold again" in cli("recall", ASK).out


def test_a_body_with_its_own_header_is_saved_with_one(cli, memory):
    file = memory("name: freeze\ndescription: Old\nwhen: {prompt: [merge]}\nmetadata:\n  type: user\n  id: 7")
    sent = "---\nname: other\ndescription: Since PR #9\nmetadata:\n    type: reference\ntags: [a]\n---\n\nNew body\n"
    cli.json("save", "freeze", "--today", "2026-06-01", f"\n{sent}")
    fields, body = read_header(file.read_text())
    assert body == "\nNew body\n"
    assert fields == {
        "name": "freeze",
        "description": "Since PR #9",
        "when": {"prompt": ["merge"]},
        "tags": ["a"],
        "metadata": {"type": "reference", "id": "7"},
        "updated": "2026-06-01",
        "ambient_format": "1",
    }
    assert cli.json("restore", "freeze")["description"] == "Old"


@pytest.mark.parametrize(
    "sent", ["---\ndescription: Hot\ntype: user\n---\nBody", '+++\ndescription = "Hot"\ntype = "user"\n+++\nBody']
)
def test_a_new_memory_takes_its_fields_from_the_body_unless_they_are_given(cli, sent):
    for words, kind in (
        (["save", "a"], "user"),
        (["save", "b", "--type", "project"], "project"),
        (["remember"], "user"),
    ):
        shown = cli.json("show", cli.json(*words, f"\n{sent}")["name"])
        assert (shown["type"], shown["description"], shown["body"]) == (kind, "Hot", "Body")


@pytest.mark.parametrize(
    "body", ["---\nA rule above prose\n---", "---\nname: never closed", "---\nNote: aside\n---\nx"]
)
def test_a_body_that_only_starts_with_a_rule_stays_whole(cli, memory, body):
    memory("description: Old")
    cli.json("save", "freeze", f"\n{body}")
    assert cli.json("show", "freeze")["body"] == body


def test_cursor_rules_are_read(cli, write, configure):
    configure('sources = [".cursor/rules"]')
    write(".cursor/rules/money.mdc", "---\ndescription: Money\nglobs: *.ts\n---\n\nStore amounts as integer cents.\n")
    assert "integer cents" in cli("search", "money amounts").out


def test_what_is_commented_out_is_neither_given_nor_lost(cli, write):
    text = "Staging is narwhal. <!-- walrus -->\n<!--\n- Staging is walrus.\n-->\nStaging needs `<!-- marker -->`.\n"
    files = [write(name, text) for name in ("memory/MEMORY.md", "knowledge/a.md")]
    files.append(write("memory/a.md", f"<!-- walrus -->\n{text}Ask Bo about hosts, since he rents them."))
    given = cli("context").out
    found = cli.json("search", "staging")["memories"]
    for shown in (given, json.dumps(found)):
        assert ["narwhal" in shown, "marker" in shown, "walrus" in shown] == [True, True, False]
    assert (cli.json("search", "walrus")["memories"], "walrus" in cli("list").out) == ([], False)
    cli.json("save", "a", "--description", "Hosts")
    assert all(text in file.read_text() for file in files)


@pytest.mark.parametrize("name", ["release-day", "Release Day", "release.day", "release__day"])
def test_a_name_with_other_separators_means_the_same_memory(cli, memory, name):
    file = memory("description: Tuesday", name="release_day")
    saved = cli.json("save", name, "--type", "project", "--description", "Wednesday")
    assert (saved["created"], saved["name"], Path(saved["path"])) == (False, "release_day", file)
    assert [cli.json(verb, name)["name"] for verb in ("show", "forget", "restore")] == ["release_day"] * 3


def test_the_exact_name_wins_where_both_exist(cli, memory):
    for name in ("a-b", "a_b"):
        memory(f"description: About {name}", name=name)
    for verb in ("show", "forget", "restore"):
        assert [cli.json(verb, name)["name"] for name in ("a-b", "a_b")] == ["a-b", "a_b"]


def test_review_compares_descriptions_only(cli):
    for name, description, body in (
        ("seats", "Seat map work, with the backend finished", "It was a small change, so no RFC. Never use Redis."),
        ("hosting", "Moving the booking site to rented servers", "The plan is an RFC. Use Redis."),
        ("old", "Use npm for the booking site", "It comes with Node."),
        ("new", "Never use npm for the booking site", "Its lock file kept changing."),
    ):
        cli.json("save", name, "--type", "reference", "--description", description, body)
    assert [finding["names"] for finding in cli.json("review")["findings"]] == [["old", "new"]]
