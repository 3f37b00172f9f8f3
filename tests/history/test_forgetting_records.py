"""Forgetting and erasing, with forks, wherever a conversation could be given."""

import shutil
from datetime import datetime

import pytest
from conftest import project_at, talk
from keeping import ASK, ERROR, FONTS, STORM, WORDS, age, holders, our_folders, wait_for_builders, write_forks
from transcripts import HOSTS, append, ask, records, run, say, write_transcript

from gptme_ambient.history import removal
from gptme_ambient.history.current import CurrentConversation
from gptme_ambient.recall.library import Library
from gptme_ambient.recall.notes import NoteFinder
from gptme_ambient.recall.prompt_history import PromptHistory
from gptme_ambient.recall.selection import request_of
from gptme_ambient.remedies.errors import typed_error
from gptme_ambient.session import CommandRan, Compacted

BACKUP = [
    ask("The nightly backup hangs on a locked database"),
    say("A busy timeout in sqlite ended the backup's hang."),
]
FAILED = CommandRan("python probe.py", ERROR, 1)
each_host = pytest.mark.parametrize("host", HOSTS)


@pytest.fixture
def log(home, workspace):
    def log(name="one", steps=STORM, host="claude", day=1):
        return write_transcript(host, home, workspace, steps, name, datetime(2026, 6, day, 12))

    return log


def id_of(host, name):
    return {"codex": "rollout-", "gemini": "session-"}.get(host, "") + name


def all_that_is_given(cli):
    asked = [("recall", ASK), ("search", ASK), ("search", ERROR), ("fix", ERROR), ("review",), ("recall", "continue")]
    return "".join(cli(*words).out for words in asked)


@each_host
@pytest.mark.parametrize("days", [0, 40])
def test_erasing_leaves_no_word_and_the_conversation_is_not_read_again(cli, log, home, workspace, host, days):
    path, id = age(log(host=host), days), id_of(host, "one")
    before = path.read_bytes()
    log("two", FONTS, host)
    cli("index")
    assert "jitter" in talk(workspace, "running", ASK).text
    wait_for_builders(home)
    (next(our_folders(home)[0].rglob("records")) / host / f".{'0' * 16}.tmp").write_text("A kill left zanzibar here.")
    erased = cli("forget", id, "--erase", "--json")
    assert (erased.code, "zanzibar" in erased.out, path.read_bytes()) == (0, False, before)
    assert holders(WORDS, *our_folders(home)) == set()
    append(path, records(host, workspace, BACKUP, with_header=False))
    cli("index", "--rebuild")
    assert holders([*WORDS, "nightly"], *our_folders(home)) == set()
    assert talk(workspace, "running", Compacted("1")).text == ""
    assert all("was erased" in cli.error(verb, id) for verb in ("show", "restore"))
    assert cli("forget", id, "--erase").code == 0
    assert "Noto" in cli("search", "invoices").out


def test_erasing_reaches_an_index_that_has_dropped_the_conversations(cli, log, home, notes, configure):
    log(), configure("conversations = true"), cli("index")
    configure("conversations = false"), cli("index")
    assert cli("forget", "one", "--erase").code == 0
    assert holders(WORDS, *our_folders(home)) == set()


def test_a_request_that_got_no_answer_can_be_erased(cli, log, home):
    log(steps=STORM[:1]), cli("index")
    assert holders(WORDS, *our_folders(home))
    assert cli("forget", "one", "--erase").code == 0
    assert holders(WORDS, *our_folders(home)) == set()


def test_one_name_in_two_hosts_stands_for_both(cli, log, home):
    log(), log(host="gptme"), cli("index")
    assert cli("forget", "one", "--erase").code == 0
    assert holders(WORDS, *our_folders(home)) == set()


def test_an_erasure_that_was_cut_short_is_finished(cli, home, workspace, monkeypatch):
    write_forks("claude", home, workspace, STORM, [], FONTS), cli("index")
    with monkeypatch.context() as patch:
        patch.setattr(removal, "record_files", lambda folder: (_ for _ in ()).throw(KeyboardInterrupt))
        assert cli("forget", "parent", "--erase").code == 130
    assert not any(word in all_that_is_given(cli) for word in WORDS)
    cli("index")
    assert holders(WORDS, *our_folders(home)) == set()


def test_a_record_that_is_written_during_its_erasure_does_not_stay(cli, log, home, spawn, monkeypatch, configure):
    configure()
    log()
    write_files = removal.write_files

    def erased_meanwhile(*words, **options):
        assert spawn("forget", "one", "--erase").wait() == 0
        write_files(*words, **options)

    monkeypatch.setattr(removal, "write_files", erased_meanwhile)
    assert "was erased" in cli.error("show", "one")
    assert holders(WORDS, *our_folders(home)) == set()


def test_processes_that_index_forget_and_erase_at_once_lose_nothing(cli, log, home, spawn):
    log()
    for number in range(30):
        log(f"other{number}", [ask(f"Rename table{number} in the schema"), say(f"Migrated table{number} with a view.")])
    verbs = [
        ("index",),
        ("forget", "one", "--erase"),
        ("index", "--rebuild"),
        ("forget", "other1"),
        ("forget", "other2"),
    ]
    for process in [spawn(*words) for words in verbs]:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    assert holders(WORDS, *our_folders(home)) == set()
    assert cli.json("status")["records"]["count"] == 30
    assert [cli("show", f"other{number}").code for number in range(4)] == [0, 2, 2, 0]


def test_one_filter_serves_recall_remedies_show_and_compaction(cli, log, workspace):
    for day, name in enumerate(("one", "two", "three"), 1):
        log(name, day=day)
    assert "3 conversations" in cli("fix", ERROR).out
    assert "jitter" in talk(workspace, "running", ASK).text
    cli("forget", "three")
    assert "2 conversations" in cli("fix", ERROR).out
    assert "is forgotten" in cli.error("show", "three")
    cli("forget", "one"), cli("forget", "two")
    assert all_that_is_given(cli) == ""
    assert [talk(workspace, "running", event).text for event in (Compacted("1"), FAILED)] == ["", ""]
    cli("restore", "two")
    assert "pip install quokkalib" in talk(workspace, "running", FAILED).text


def test_nothing_later_than_a_given_moment_is_recalled_or_given_as_a_remedy(log, workspace):
    log(day=2)
    for day, is_known in ((1, False), (3, True)):
        current = CurrentConversation()
        current.until = datetime(2026, 6, day).timestamp()
        library = Library(project := project_at(workspace), current=current)
        recalled = NoteFinder(library).at_opening(ASK, PromptHistory(), request_of(project))
        assert (bool(recalled.block), bool(library.remedies.advise(typed_error("", ERROR)))) == (is_known, is_known)


def test_a_remedy_whose_memory_is_forgotten_is_not_given_by_its_conversation(cli, log):
    log()
    cli("forget", cli.json("remember", f"Run `pip install quokkalib` for {ERROR}")["name"])
    assert cli("fix", ERROR).out == ""


@each_host
def test_forks_count_once_and_do_not_recall_their_parent(cli, home, workspace, host):
    _, fork = write_forks(host, home, workspace, STORM, BACKUP, FONTS)
    assert [len(cli.json(verb, ASK)["memories"]) for verb in ("recall", "search")] == [1, 1]
    assert "1 conversation" in cli("fix", ERROR).out
    assert talk(workspace, "fork", ASK, host=host, transcript=str(fork)).text == ""


@each_host
@pytest.mark.parametrize("options", [(), ("--erase",)], ids=["forget", "erase"])
def test_what_a_fork_shares_goes_with_its_parent(cli, home, workspace, host, options):
    _, fork = write_forks(host, home, workspace, STORM, BACKUP, FONTS)
    append(fork, [{"type": "custom-title", "customTitle": "zanzibar storm"}])
    cli("index")
    assert cli("forget", id_of(host, "parent"), *options).code == 0
    for _ in range(2):
        shown = cli("show", id_of(host, "fork")).out
        assert "Noto" in shown
        assert [word for word in WORDS if word in shown + all_that_is_given(cli)] == []
        assert bool(holders(WORDS, *our_folders(home))) != bool(options)
        append(
            fork,
            records(host, workspace, [say("It was also tried on a phone.")], datetime(2026, 6, 2), with_header=False),
        )
        cli("index")


def test_erasing_reaches_a_fork_whose_transcript_has_expired(cli, home, workspace):
    parent, fork = write_forks("claude", home, workspace, STORM, BACKUP, FONTS)
    cli("index"), parent.unlink(), fork.unlink(), cli("index")
    assert cli("forget", "parent", "--erase").code == 0
    assert holders(WORDS, *our_folders(home)) == set()
    assert "Noto" in cli("show", "fork").out


def test_an_excerpt_from_a_fork_does_not_return_after_its_parent_is_forgotten(cli, home, workspace):
    parent, _ = write_forks("claude", home, workspace, STORM, [], FONTS)
    parent.rename(hidden := home / "parent")
    assert "show fork" in talk(workspace, "running", ASK).text
    assert "jitter" in talk(workspace, "running", Compacted("1")).text
    hidden.rename(parent)
    cli("forget", "parent")
    assert talk(workspace, "running", Compacted("2")).text == ""


def test_what_a_forgotten_conversation_goes_on_to_say_is_forgotten_in_a_later_fork(cli, log, home, workspace):
    path = log("parent", FONTS, "gptme")
    cli("forget", "parent")
    append(path, records("gptme", workspace, STORM, datetime(2026, 6, 2), with_header=False))
    shutil.copytree(path.parent, path.parent.with_name("fork"))
    cli("index")
    assert all_that_is_given(cli) == ""


@each_host
def test_search_finds_a_conversation_by_an_error_that_it_met(cli, log, host):
    error = "psycopg2.OperationalError: FATAL: remaining connection slots are reserved"
    path = log(steps=[FONTS[0], run("python render.py", f"Rendering\n{error}", 1), FONTS[1]], host=host)
    log("two", BACKUP, host)
    for query in (error, "remaining connection slots"):
        [found] = cli.json("search", query)["memories"]
        assert (found["path"], "connection slots" in found["excerpt"]) == (str(path), True)


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_an_erased_memory_leaves_no_word_and_does_not_return_from_a_conversation(
    cli, log, home, workspace, is_forgotten
):
    cli("save", "staging", "--type", "project", "--description", "The staging host is called auk", "Ask for auk.")
    cli("save", "staging", "--description", "The staging host is called puffin", "Log in to puffin first.")
    cli("save", "below", "--type", "project", "--description", "Releases are on Fridays")
    assert "puffin" in talk(workspace, "running", "Which staging host do I log in to first?").text
    wait_for_builders(home)
    cli("index"), cli("forget", "below")
    log(
        steps=[ask("Please remember that our staging host is called puffin"), say("Saved: puffin is the staging host.")]
    )
    if is_forgotten:
        cli("forget", "staging")
    assert cli("forget", "staging", "--erase").code == 0
    assert [file.parent.name for file in holders(["puffin", "called auk"], *our_folders(home))] == ["claude"]
    assert "puffin" not in cli("context", "What is the staging host called?").out + cli("search", "staging host").out
    assert (cli("restore", "staging").code, cli("restore", "below").code) == (2, 0)
