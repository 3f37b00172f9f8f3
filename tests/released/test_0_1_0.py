"""What release 0.1.0 offered and stored. What is stored must open whole, and what is documented must keep working."""

import inspect
import json
import os
import re
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from fake_model import leading_text
from samples import assert_whole_log
from transcripts import ask, say, write_transcript

import gptme_ambient

STORED = Path(__file__).with_name("0.1.0")
ASK = "zeppelin mooring line"
OPTIONS = {
    **dict.fromkeys("status context explain remember list show edit forget restore path eval demo".split(), ""),
    **dict.fromkeys("subscribe unsubscribe subscriptions completion".split(), ""),
    "recall": "--batch",
    "search": "--limit",
    "index": "--rebuild",
    "preflight": "--since --pending-limit --check",
    "dismiss": "--undo",
    "save": "--type --description",
    "log": "--since --limit",
    "report": "--since --grades --html",
    "chat": "--enable-auto-memory --disable-auto-memory",
}
EXCERPT = "path title source date similarity excerpt boosted age cautions"
ENTRY = "name type description path origin updated superseded"
# By command: the fields of its JSON, then those of the first item of each list or object in it.
FIELDS = {
    "status": (
        "enabled enabled_by auto_memory auto_memory_by workspace sources index_age_seconds skipped unclear memory "
        "sessions problems data_folder cache_folder",
        {"memory": "path lines bytes entries", "sessions": "recent with_memories last_fault"},
    ),
    f"context {ASK}": ("text", {}),
    f"recall {ASK}": ("block", {"memories": EXCERPT}),
    f"search {ASK}": ("", {"memories": EXCERPT}),
    f"explain {ASK}": (
        "origin dropped standing_lines",
        {"terms": "term notes weight", "candidates": "path score similarity coverage meaning boosted shown reason"},
    ),
    "index": ("notes read skipped seconds", {}),
    "preflight": ("total more", {"pending": "id path line text surface date"}),
    "dismiss": ("items", {}),
    "remember Tabs": (f"{ENTRY} created hints", {}),
    "save a --type user --description d": (f"{ENTRY} created hints", {}),
    "list": ("", {"memories": ENTRY}),
    "show serial tests": (f"{ENTRY} body", {}),
    "edit": ("path", {}),
    "forget serial tests": (ENTRY, {}),
    "restore kiln": (ENTRY, {}),
    "path": ("path", {}),
    "subscribe mast": ("topic", {}),
    "unsubscribe zeppelin": ("topic", {}),
    "subscriptions": ("", {"subscriptions": "topic notes"}),
    "log": ("", {"records": "version time session event holdout withheld memories tokens seconds handoffs faults"}),
    "report": (
        "verdict unmatched_grades sessions eligible remarks",
        {"comparisons": "measure injected_n withheld_n injected_mean withheld_mean difference interval effect"},
    ),
}
SETTINGS = """
sources = ["knowledge"]
exclude = ["*.draft.md"]
conversations = "auto"
max_results = 2
max_tokens = 500
max_age_days = 90000
min_similarity = 0.1
ranker = "tfidf"
semantic = false
semantic_model = "auto"
per_turn = true
cooldown_turns = 5
memory_dir = "auto"
pending_limit = 0
people = ["Ana"]
surfaces = { tasks = ["todo/*"] }
deadline = 30
subagents = true
holdout = 0.5
"""
SIGNATURES = {
    "generate_ambient_memory_context": "workspace prompt * today",
    "recall_memories": "workspace prompt * today",
    "pending_handoffs": "workspace * since today",
    "generate_briefing": "workspace prompt * today",
    "memory_folder": "workspace",
    "list_memories": "workspace",
    "save_memory": "workspace name * type description body today",
    "forget_memory": "workspace name",
    "restore_memory": "workspace name",
}
RECORDS = {
    "Excerpt": EXCERPT,
    "Handoff": "id path line text surface date",
    "Entry": "name type description body path origin updated is_superseded",
}


@pytest.fixture
def stored(workspace, home):
    """A project and its data folder, where and as that release wrote them."""
    readable = re.sub(r"[^A-Za-z0-9]+", "-", str(workspace)).strip("-")[-100:]
    data = home / ".local/share/gptme-ambient/projects" / f"{readable}-{sha256(bytes(workspace)).hexdigest()[:12]}"
    shutil.copytree(STORED / "project", workspace, dirs_exist_ok=True)
    shutil.copytree(STORED / "data", data)
    for record in data.glob("forgotten/*.json"):
        record.write_text(record.read_text().replace("{data}", str(data)))


@pytest.mark.parametrize("verb", OPTIONS)
def test_verbs_and_options(cli, verb):
    shared = [] if verb == "chat" else ["--workspace", "--today", "--json"]
    assert {*OPTIONS[verb].split(), *shared} <= set(re.findall(r"--[\w-]+", cli(verb, "--help").out))


@pytest.mark.parametrize("command", FIELDS)
def test_json_fields(cli, stored, monkeypatch, command):
    monkeypatch.setenv("VISUAL", "true")
    top, inner = FIELDS[command]
    answer = cli.json(*command.split())
    assert set(top.split()) <= answer.keys()
    for name, fields in inner.items():
        assert set(fields.split()) <= (answer[name][0] if isinstance(answer[name], list) else answer[name]).keys()


def test_text_may_start_with_a_dash_and_options_stand_anywhere(cli):
    assert cli("save", "--type=user", "a", "use", "-n", "0", "--description", "-x", "--", "--force").code == 0
    assert [cli.json("show", "a")[name] for name in ("description", "body")] == ["-x", "use -n 0 --force"]
    assert cli.json("remember", "- no -h here")["description"] == "- no -h here"
    assert cli.json("remember", "du", "-h")["description"] == "du -h"


def test_completion_scripts_that_were_saved(cli):
    assert cli("--complete", "subs").out.split() == ["subscribe", "subscriptions"]


def test_settings(cli, stored, configure):
    configure(SETTINGS)
    assert cli.json("status")["problems"] == []
    assert cli.paths(ASK) == ["knowledge/mooring.md"]


@pytest.mark.parametrize("name", SIGNATURES)
def test_functions(name):
    positional, _, keywords = (part.split() for part in SIGNATURES[name].partition("*"))
    parameters = inspect.signature(getattr(gptme_ambient, name)).parameters
    assert list(parameters)[: len(positional)] == positional
    assert set(keywords) <= parameters.keys()
    assert all(p.default is not p.empty for p in parameters.values() if p.name not in ("workspace", "name"))


@pytest.mark.parametrize("name", RECORDS)
def test_records(name):
    fields = RECORDS[name].split()
    record = getattr(gptme_ambient, name)(*fields)
    assert [getattr(record, field) for field in fields] == fields


def test_bad_input_raises_the_released_error(workspace):
    with pytest.raises(gptme_ambient.AmbientError):
        gptme_ambient.forget_memory(workspace, "nothing")


def test_stored_memories_and_forgotten_ones(cli, stored):
    shown = cli.json("show", "serial tests")
    assert (shown["type"], shown["updated"]) == ("feedback", "2026-06-09")
    assert shown["body"] == "Use `-n 0`.\n**Why:** one schema.\n**How to apply:** in tests/db."
    assert cli("restore", "kiln").code == 0
    assert cli.json("show", "kiln")["body"] == "Ask Tekla for access."
    assert all(line in cli("context").out for line in ("Run tests/db one at a time", "The kiln log is on the wiki"))


def test_what_a_forgotten_memory_said_is_not_given_by_its_conversation(cli, stored, home, workspace):
    steps = [ask("Where do I find the firing notes?"), say("The kiln log is on the wiki.")]
    write_transcript("gptme", home, workspace, steps, "one")
    assert "wiki" not in cli("show", "one").out
    cli("restore", "kiln")
    assert "wiki" in cli("show", "one").out


def test_stored_dismissals_subscriptions_history_and_log(cli, stored):
    assert [item["text"] for item in cli.json("preflight")["pending"]] == ["Reply to Bo about the van"]
    assert cli.json("subscriptions")["subscriptions"] == [{"topic": "zeppelin", "notes": 1}]
    wrapped = "You are running unattended.\nWrite down what you did.\nCommit when the tests pass.\n\nSand the deck"
    assert cli.json("explain", wrapped)["standing_lines"] == 3
    assert_whole_log(cli, STORED / "data/log.jsonl")


def test_a_stored_conversation_gets_its_block_back_and_keeps_its_cooldown(stored, gptme, home, cli):
    assert "Relevant Memories" not in leading_text(
        gptme("--name", "second", "hello", env={"GPTME_AMBIENT_MEMORY": "0"})[0]
    )
    shutil.copy(STORED / "ambient.json", home / ".local/share/gptme/logs/second")
    [request] = gptme("--name", "second", ASK, env=os.environ | {"GPTME_AMBIENT_MEMORY": "1"})
    assert json.loads((STORED / "ambient.json").read_text())["block"] in leading_text(request)
    assert json.dumps(request).count("line weekly") == 1
    assert len(cli.json("log")["records"]) == 2
