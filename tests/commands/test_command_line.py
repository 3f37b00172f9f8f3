import re
import shutil
import subprocess

import pytest
from conftest import SCRIPTS, project_at, talk
from transcripts import HOSTS, ask, say, write_transcript

from gptme_ambient import __version__
from gptme_ambient.commands.catalogue import all_verbs
from gptme_ambient.commands.chat import answer

VERBS = all_verbs()


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_has_help(cli, verb):
    assert f"\n  {verb} " in cli("help", "--all").out
    assert f"Usage: gptme-ambient {verb}" in cli(verb, "--help").out


@pytest.mark.parametrize(
    "words",
    [["backup", "--json", "--today", "2026-06-09"], ["backup", "--today", "June"], ["x", "--workspace", "no"], []],
)
def test_the_installed_command_answers_as_main_does(cli, spawn, notes, words):
    with spawn("recall", *words) as process:
        assert (*process.communicate(), process.wait()) == (*cli("recall", *words)[1:], cli("recall", *words).code)


def listed(text):
    return re.findall(r"(?m)^  (\w+) ", text)


def test_the_help_shows_the_everyday_verbs_and_how_to_list_the_rest(cli):
    text = cli("--help").out
    assert listed(text) == "init status report log search remember list show forget learn".split()
    assert "`gptme-ambient help --all` lists all" in text
    assert max(map(len, text.splitlines())) <= 100
    assert sorted(listed(cli("help", "--all").out)) == sorted(VERBS)
    assert cli("--help", "--all") == cli("help", "all") == cli("help", "--all")


def test_bare_memory_is_short_and_counts_the_problems(workspace, configure):
    configure('sources = ["nowhere"]')
    bare, everything = (answer(project_at(workspace), line, has_terminal=False).text for line in ("", "help --all"))
    assert len(bare.splitlines()) <= 20 and len(listed(bare)) == 9
    assert "1, which `/memory status` lists" in bare and "`/memory help --all`" in bare
    assert sorted(listed(everything)) == sorted(name for name, verb in VERBS.items() if verb.in_chat)


def test_status_fits_one_screen_when_all_is_well(cli, home, workspace, notes, configure, monkeypatch):
    configure()
    monkeypatch.setenv("GPTME_AMBIENT_LEARN_WITH", '["true"]')
    for host in HOSTS:
        write_transcript(host, home, workspace, [ask("Why is the mast bent?"), say("A storm.")], f"of-{host}")
    cli("remember", "Deploys go to staging first."), cli("install", "claude"), cli("index")
    talk(workspace, "a", "why did the nightly backup fail?", host="claude")
    assert cli.json("status")["problems"] == []
    assert sum(len(line) // 100 + 1 for line in cli("status").out.splitlines()) < 24


@pytest.mark.parametrize(
    "words", ["review", "list", "fix KeyError", "search mast", "preflight", "log", "subscriptions"]
)
def test_an_empty_result_is_said_on_standard_error(cli, words):
    code, out, err = cli(*words.split())
    assert (code, out, err.count("\n")) == (0, "", 1)
    assert err.startswith("No")
    assert cli(*words.split(), "--json").err == ""


@pytest.mark.parametrize("words", ["recall mast", "context", "preflight --check"])
def test_what_scripts_call_stays_silent(cli, words):
    assert cli(*words.split()) == (0, "", "")


def test_version(cli):
    assert cli("--version").out == f"gptme-ambient {__version__}\n"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["serch", "x"], "did you mean `search`"),
        (["search"], "required"),
        (["recall"], "needs a query"),
        (["list", "--jsno"], "unknown option --jsno"),
        (["list", "--today", "June"], "--today"),
        (["list", "--workspace", "nowhere"], "not a folder"),
        (["preflight", "--pending-limit", "-1"], "--pending-limit"),
        (["recall", "--batch", "nowhere"], "No such file"),
        (["chat", "--enable-auto-memory", "--disable-auto-memory"], "not both"),
    ],
)
def test_a_mistake_gets_one_line(cli, words, said):
    assert said in cli.error(*words)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("subs", ["subscribe", "subscriptions"]), ("save x --t", ["--type", "--today"]), ("show ''", ["a\\ \\$\\(b\\)"])],
)
def test_completion_in_bash(cli, typed, offered):
    cli("save", "a $(b)", "--type", "user", "--description", "d")
    script = f"""PATH={SCRIPTS}:$PATH; eval "$(gptme-ambient completion bash)"
        COMP_WORDS=(gptme-ambient {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _gptme_ambient; printf '%s\\n' "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash", "-c", script], text=True).splitlines() == offered
