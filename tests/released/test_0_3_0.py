"""What release 0.3.0 stored is imported once, and whole.

That release wrote the home folder in `0.3.0/`, whose path was replaced by `{home}`. Its repository began in `first/`
and moved to `project/`. Conversation 1 has outlived its transcript, 3 is forgotten, 4 is erased, and the remedy of 2
is forgotten. Conversation 5 began in another folder, but was briefed here. The memory `vault` was erased after the
last sync with `shared/`.
"""

import json
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
from conftest import project_at, talk
from keeping import STORM, WORDS, holders, our_folders, uuid
from killing import run_until_killed
from samples import assert_whole_log
from transcripts import ask, edit, say, write_transcript

from gptme_ambient.builder import run_tasks
from gptme_ambient.session import Compacted

STORED = Path(__file__).with_name("0.3.0")
ERROR = "ModuleNotFoundError: No module named 'ledgerlib'"
CONFIG = {
    "remote.origin.url": "https://example.org/airships/hangar.git",
    "gptme-ambient.id": "d94e487d30a5e99d66e7589de38084d2",
}


@pytest.fixture(autouse=True)
def data(workspace, home):
    """Lay the sample out, and return the project's data folder."""
    for sample in filter(Path.is_file, STORED.rglob("*")):
        (path := home / sample.relative_to(STORED)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(sample.read_text("utf-8").replace("{home}", str(home)), "utf-8")
    for words in (["init", "-q"], *(["config", *pair] for pair in CONFIG.items())):
        subprocess.run(["git", *words], cwd=workspace, check=True)
    write_transcript("claude", home, workspace, STORM, uuid(4), datetime(2026, 6, 30))
    return next(our_folders(home)[0].glob("projects/*"))


def id_of(number):
    return uuid(number)[-12:]


def assert_decisions_hold(cli):
    assert [memory["name"] for memory in cli.json("list")["memories"]] == ["winch"]
    assert [item["text"] for item in cli.json("preflight")["pending"]] == ["Reply to Bo about the van"]
    assert [cli("show", id_of(number)).code for number in range(1, 7)] == [0, 0, 2, 2, 0, 0]
    assert cli("fix", ERROR).out == ""
    assert len(cli.json("log")["records"]) == 3


def test_all_of_it_arrives_and_the_old_files_go(cli, data, home):
    (log := home / "log.jsonl").write_bytes((data / "log.jsonl").read_bytes())
    assert_decisions_hold(cli)
    assert_whole_log(cli, log)
    status = cli.json("status")
    assert (status["data_folder"], status["problems"]) == (str(data), [])
    assert status["sync"]["last_folder"] == str(home / "shared")
    assert [each["topic"] for each in cli.json("subscriptions")["subscriptions"]] == ["zeppelin"]
    assert {path.name for path in data.iterdir()} == {"memory", "forgotten", "records"}
    assert (list(home.rglob("ambient.json")), holders(WORDS, *our_folders(home))) == ([], set())
    assert not (our_folders(home)[0] / "registry").exists()


def test_what_was_forgotten_can_be_restored(cli):
    for name in ("kiln", id_of(3), f"{id_of(2)}:49249"):
        assert cli("restore", name).code == 0
    assert "The kiln log is on the wiki" in cli("context").out
    assert ("twelve amps" in cli("show", id_of(3)).out, "pip install ledgerlib" in cli("fix", ERROR).out) == (
        True,
        True,
    )
    assert "was erased" in cli.error("restore", id_of(4))


def test_a_claimed_conversation_and_one_from_a_former_path_are_read(cli, home):
    for number, folder, part in ((5, "elsewhere", "ballonet"), (7, "first", "windsock")):
        steps = [ask(f"Why is the {part} torn?"), edit("a.py"), say(f"The {part} rubbed on a rivet, so I filed it.")]
        path = write_transcript("claude", home, home / folder, steps, uuid(number), datetime(2026, 7, number))
        if folder == "elsewhere":  # The claim names the folder in which the sample was written.
            path.parent.rename(path.parent.with_name("-tmp-kim-elsewhere"))
        assert "rivet" in cli("search", part).out


@pytest.mark.parametrize(("host", "session"), [("claude", uuid(5)), ("gptme", "second")])
def test_a_resumed_conversation_is_briefed_again_only_after_a_compaction(workspace, host, session):
    assert talk(workspace, session, "zeppelin mooring line", host).text == ""
    briefing = talk(workspace, session, Compacted("1"), host).text
    assert all(part in briefing for part in ("capstan was greased", "tell Quillon", "weekly for chafing"))


def test_the_next_sync_sends_only_the_erasure_that_was_waiting(cli, home):
    assert holders(["walrus"], home / "shared")
    done = cli.json("sync")
    assert (done["received"], done["conflicts"], done["skipped"]) == (0, 0, [])
    assert holders(["walrus"], home / "shared", *our_folders(home)) == set()
    assert_decisions_hold(cli)


@pytest.mark.parametrize(("name", "word"), [("winch", "Quillon"), (id_of(6), "capstan")])
def test_erasing_reaches_what_the_old_sessions_were_given(cli, home, name, word):
    assert {"ambient.json", f"claude-{uuid(5)}.json"} <= {path.name for path in holders([word], home)}
    assert (cli("forget", name, "--erase").code, cli("sync").code) == (0, 0)
    assert holders([word], home) == set()


def test_what_was_erased_before_but_stayed_in_a_conversations_state_is_not_imported(cli, data, home):
    (data / "memory/winch.md").unlink()
    assert cli("list").code == 0
    assert holders(["Quillon"], *our_folders(home)) == set()


@pytest.mark.parametrize("step", [1, 4, 15, 30, 45, 60, 70, 75, 80])
def test_a_kill_during_the_import_loses_nothing_and_doubles_nothing(cli, data, workspace, step):
    assert run_until_killed(lambda: project_at(workspace).data_folder, step)
    assert_decisions_hold(cli)
    run_tasks(str(workspace), ["none"])
    assert {path.name for path in data.iterdir() if path.suffix != ".lock"} == {"memory", "forgotten", "records"}


def test_several_first_runs_at_once_import_it_once(cli, spawn):
    for process in [spawn("list") for _ in range(4)]:
        assert ("winch" in process.communicate()[0], process.returncode) == (True, 0)
    assert_decisions_hold(cli)


@pytest.mark.parametrize("damage", ["{", '{"version": 3}', '{"version": 1, "ids": "abc", "items": {"a": {}}}'])
@pytest.mark.parametrize(
    ("name", "words"), [("forgotten-conversations.json", ("search", "gondola")), ("dismissed.json", ("preflight",))]
)
def test_a_damaged_list_lets_nothing_come_back_and_is_imported_once_repaired(cli, data, workspace, name, words, damage):
    whole = (file := data / name).read_text()
    file.write_text(damage)
    assert str(file) in cli.error(*words)
    briefing = talk(workspace, "new", "Why does the gondola heater trip the fuse?").text
    assert [part in briefing for part in ("started by a script", "twelve amps", "Ana")] == [True, False, False]
    assert any(str(file) in problem for problem in cli.json("status")["problems"])
    assert file.read_text() == damage
    file.write_text(whole)
    assert cli(*words).code == 0
    assert (cli("show", id_of(3)).code, len(cli.json("preflight")["pending"])) == (2, 1)
    assert cli.json("status")["problems"] == []


def test_a_damaged_registration_is_named_and_left_alone(cli, home):
    file = next(our_folders(home)[0].glob("registry/*.json"))
    file.write_text(damaged := json.dumps(json.loads(file.read_text()) | {"checkouts": 3}))
    assert any(str(file) in problem for problem in cli.json("status")["problems"])
    assert file.read_text() == damaged
