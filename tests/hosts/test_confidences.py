"""What a person confides in a conversation is never stored: a secret that was asked for, and private text."""

import pytest
from conftest import project_at
from transcripts import HOSTS, answer, append, ask, edit, hook, records, run, say, write_transcript

from gptme_ambient.history.condensing import MAX_SPEECH_CHARS, condense, turn_id
from gptme_ambient.history.store import RecordStore
from gptme_ambient.hosts import streaming
from gptme_ambient.hosts.registry import host_named
from gptme_ambient.hosts.steps import Step
from gptme_ambient.text.cleaning import clean

QUESTION = "What is the password for the ledger database?"
TOKEN = "ghp_" + "a1B2c3D4" * 5
each_host = pytest.mark.parametrize("host", [*HOSTS, "opencode"])


@pytest.fixture
def stored(home, workspace):
    """Write a transcript, and return the text of its record's file."""

    def stored(host, steps):
        write_transcript(host, home, workspace, steps)
        store = RecordStore(project_at(workspace), host_named(host))
        [key] = store.survey()
        store.load(key)
        return store.file_of(key).read_text("utf-8")

    return stored


def kept(*steps, host="claude"):
    reader = host_named(host).reader(condense)
    for line in records(host, "/work", steps):
        reader.take(line)
    return reader.dialogue().steps


@each_host
@pytest.mark.parametrize("giving", [[say(QUESTION), ask("swordfish")], [answer(QUESTION, "swordfish")]])
def test_a_password_that_was_asked_for_is_redacted_with_its_repeats(host, giving, stored):
    use = [run("./restore.sh swordfish", "error: cannot sign in with swordfish", 1), say("I used `swordfish` for it.")]
    record = stored(host, [ask("Restore the ledger"), *giving, *use])
    assert "swordfish" not in record
    for part in (QUESTION, "./restore.sh [REDACTED]", "cannot sign in with [REDACTED]", "I used `[REDACTED]` for it."):
        assert part in record


@pytest.mark.parametrize(
    ("question", "reply", "secret"),
    [
        ("sudo needs a password. What is it?", "it's swordfish, thanks", "swordfish"),
        ("I need the passphrase for the deploy key.", "correct horse battery staple", "correct horse battery staple"),
        ("Please enter the **admin password**:", "`Tr0ub4dor&3` should work", "Tr0ub4dor&3"),
        ("Enter the 6-digit code from your authenticator.", "482913", "482913"),
        ("What are the credentials for staging?", "ana:Maple2031", "Maple2031"),
        ("Could you paste your API key?", "sure: 9f8e7d6c5b4a3210", "9f8e7d6c5b4a3210"),
        (QUESTION, "butterfly", "butterfly"),
        (QUESTION, "blue-key-river", "blue-key-river"),
        ("Wie lautet das Passwort?", "Sommer2031!", "Sommer2031!"),
        (QUESTION, '<pasted_content id="1">\nswordfish\n</pasted_content id="1">', "swordfish"),
        ("The restore failed.", "Try again, the password is Maple2031.", "Maple2031"),
        ("Who is away?", "<private>Marisol</private> is", "Marisol"),
    ],
)
def test_ways_to_ask_and_to_answer(question, reply, secret):
    steps = kept(ask("Restore the ledger"), say(question), ask(reply), run(f"./restore.sh '{secret}'"))
    assert secret not in repr(steps)
    assert steps[-1].text == "./restore.sh '[REDACTED]'"


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        *((QUESTION, reply) for reply in ("it's in .env", "skip that", "skip", "Maria knows", "I don't know")),
        *((QUESTION, reply) for reply in ("Use the one in 1Password", "$DB_PASSWORD", "~/.pgpass", "see OPS-4417")),
        ("Where should I keep the password?", "Consul"),
        ("Which hash suits the passwords?", "argon2id"),
        ("What is the password policy?", "strict"),
        ("Signing in now requires a password. Anything else?", "deploy"),
        ("Which release should I tag?", "Maple2031"),
    ],
)
def test_an_ordinary_answer_stays(question, reply):
    assert kept(say(question), ask(reply))[-1].text == kept(answer(question, reply))[-1].text == reply


def test_a_second_try_and_escaped_repeats_are_redacted():
    tries = [say(QUESTION), ask("Maple2030"), say("That was refused."), ask("Ma$ple@31")]
    steps = kept(*tries, run(r"./restore.sh Ma\$ple@31 --url=db?x=Ma%24ple%4031"))
    assert [steps[3].text, steps[4].text] == ["[REDACTED]", "./restore.sh [REDACTED] --url=db?x=[REDACTED]"]


def test_a_turns_id_tells_nothing_of_its_password_and_other_ids_stay():
    def request_id(*steps):
        return kept(*steps, host="gptme")[-1].id

    assert request_id(say(QUESTION), ask("swordfish")) == request_id(say(QUESTION), ask("Maple2031"))
    typed, stamp = "The password is Maple2031", records("gptme", "/work", [ask("")])[-1]["timestamp"]
    assert request_id(ask(typed)) == turn_id(Step("request", typed, id=stamp))


@pytest.mark.parametrize(
    "told", ["Secret value provided by user: swordfish", 'Form submitted:\n```json\n{"db_password": "swordfish"}\n```']
)
def test_gptmes_secret_questions_and_forms(told):
    assert "swordfish" not in repr(kept(ask("Restore it"), hook(told), run("./restore.sh swordfish"), host="gptme"))


@pytest.mark.parametrize("host", HOSTS)
def test_no_checkpoint_holds_the_password_and_a_repeat_after_one_is_redacted(host, home, workspace, monkeypatch):
    monkeypatch.setattr(streaming, "MIN_CHECKPOINT_BYTES", 0)
    steps = [ask("Restore the ledger"), say(QUESTION), ask("swordfish"), run("./restore.sh swordfish")]
    path, checkpoint = write_transcript(host, home, workspace, []), home / "checkpoint.json"
    saved = []
    for line in records(host, workspace, steps, with_header=False):
        append(path, [line])
        dialogue = host_named(host).read(host_named(host).transcript_at(str(path)), condense, checkpoint)
        saved += [checkpoint.read_text()] if checkpoint.exists() else []
    assert QUESTION in saved[-1]
    assert "swordfish" not in "".join(saved)
    assert [step.text for step in dialogue.steps[2:]] == ["[REDACTED]", "./restore.sh [REDACTED]"]


@pytest.mark.parametrize("kind", ["request", "reply", "report"])
def test_the_end_of_a_long_message_is_redacted(kind):
    text = condense(Step(kind, "A line about the ledger.\n" * MAX_SPEECH_CHARS + f"It took {TOKEN} at last.")).text
    assert text.endswith("\nIt took [REDACTED] at last.")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a <private>x</private> b <PRIVATE>y</Private> c", "a  b  c"),
        ("a <private>x\ny\n</private>b", "a \n\nb"),
        ("a <private>x\ny", "a \n"),
        ('a <private why="health">x <private>y</private> z</private> b', "a  b"),
        ("a<Private>x</Private>b", "ab"),
        ("Put it in `<private>` tags, and close them with `</private>`.", None),
        ("It takes a PKey<Private> and a <private-key>.", None),
    ],
)
def test_private_parts_are_removed_and_lines_keep_their_numbers(text, left):
    assert clean(text) == (text if left is None else left)


@each_host
def test_private_text_is_in_no_record(host, stored):
    long = "<private>\n" + "kidney operation\n" * 2_000 + "</private>\nThursday stays open."
    steps = [ask("<private>a <private>b</private>\nkidney</private>\nDraft the rota"), edit("rota.md"), say(long)]
    steps += [run("cat notes", f"<private>\n{'error: kidney not found' + chr(10)}" + long[10:], 1)]
    record = stored(host, [*steps, answer("Who is away?", "Ana <Private>kidney"), ask("<private>kidney</private>")])
    assert "kidney" not in record
    for part in ("Draft the rota", "Thursday stays open.", '"Ana"', '"[REDACTED]"'):
        assert part in record


def test_redacting_a_password_does_not_expose_the_private_text_around_it():
    [step] = kept(ask("Sign in with password: <private>Maple2031 from the kidney ward</private>"))
    assert step.text == "Sign in with password:"


def test_private_text_in_a_note_is_neither_found_nor_given(cli, write):
    write("knowledge/rota.md", "# Bakery rota\n\nThursday is open. <private>Marisol has an\noperation.</private>")
    given = cli("context", "bakery rota").out
    assert ("Thursday is open." in given, "Marisol" in given) == (True, False)
    assert cli.json("search", "Marisol")["memories"] == []
