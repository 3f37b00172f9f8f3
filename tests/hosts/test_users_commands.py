"""Commands that the person ran inside a conversation, as with `!`."""

import pytest
from transcripts import HOSTS, ask, bang, edit, records, run, say, write_transcript

from gptme_ambient.history.condensing import condense
from gptme_ambient.hosts.registry import host_named
from gptme_ambient.hosts.steps import BY_THE_USER

UPLOAD = "gcloud storage cp maps.zip gs://survey"
ERROR = "ERROR: (gcloud.storage.cp) Reauthentication required for the active account"
FAILING = [ask("Upload the survey maps"), run(UPLOAD, ERROR, 1), say("You will have to sign in yourself.")]
each_host = pytest.mark.parametrize("host", [*HOSTS, "opencode"])


def steps_in(host, lines):
    reader = host_named(host).reader(condense)
    for line in lines:
        reader.take(line)
    return [(step.kind, step.text, step.result) for step in reader.dialogue().steps]


@each_host
@pytest.mark.parametrize("retry", [[ask("try again"), run(UPLOAD, "Copied")], [bang(UPLOAD, "Copied")]])
def test_what_the_person_ran_is_a_remedy(host, retry, cli, home, workspace):
    write_transcript(host, home, workspace, [*FAILING, bang("gcloud auth login", "You are now logged in."), *retry])
    assert "gcloud auth login" in cli("fix", ERROR).out


@each_host
def test_what_failed_for_the_person_is_no_remedy(host, cli, home, workspace):
    attempt = bang("gcloud auth login", "error: could not open a browser", 1)
    write_transcript(host, home, workspace, [*FAILING, attempt, ask("try again"), run(UPLOAD, "Copied")])
    assert "gcloud auth login" not in cli("fix", ERROR).out


def test_the_same_error_again_is_a_failure_although_no_status_tells_it():
    steps = [
        run("ledgerctl load", "The ledger is asleep today.", 1),
        bang("ledgerctl load", "The ledger is asleep today.", 1),
    ]
    assert steps_in("claude", records("claude", "/work", steps)) == [("command", "ledgerctl load", "failed")] * 2


@each_host
def test_the_persons_command_after_the_last_reply_leaves_no_work_unfinished(host, cli, home, workspace):
    steps = [ask("Rename the invoice columns"), edit("a.py"), say("The invoice columns are renamed."), bang("git diff")]
    write_transcript(host, home, workspace, steps)
    [memory] = cli.json("recall", "Where did we leave off?")["memories"]
    assert memory["excerpt"] == "Outcome: The invoice columns are renamed."


def test_codexs_item_and_message_are_one_command():
    lines = records("codex", "/work", [run("make", "oops", 2), bang("make", "oops", 2)])
    lines[1]["payload"]["item"]["source"] = "user_shell"
    assert steps_in("codex", lines) == [("command", "make", "failed")]


def test_geminis_command_stays_one_when_its_message_is_patched():
    lines = records("gemini", "/work", [bang("make", "oops", 2)])
    lines.append({"$patch": {"updates": [{"id": lines[1]["id"], "content": [*lines[1]["content"], {"text": "Why?"}]}]}})
    assert steps_in("gemini", lines) == [("command", "make", "failed"), ("request", "Why?", "")]


def test_a_shell_command_in_real_gptme(gptme, model, home):
    model.default = "Done.\n```complete\n```"
    gptme("--name", "real", "/shell test -e absent", "-", "Why did that fail?", tools="shell")
    steps = host_named("gptme").latest_steps(str(home / ".local/share/gptme/logs/real/conversation.jsonl"))
    assert [(step.text, step.about, step.status) for step in steps if step.kind == "command"] == [
        ("test -e absent", BY_THE_USER, 1)
    ]
