import shutil
import subprocess

import pytest
from conftest import SCRIPTS

from gptme_ambient import __version__
from gptme_ambient.commands.catalogue import GROUPS, all_verbs

VERBS = all_verbs()


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_has_help(cli, verb):
    assert verb in cli("--help").out
    assert f"Usage: gptme-ambient {verb}" in cli(verb, "--help").out


@pytest.mark.parametrize(
    "words",
    [["backup", "--json", "--today", "2026-06-09"], ["backup", "--today", "June"], ["x", "--workspace", "no"], []],
)
def test_the_installed_command_answers_as_main_does(cli, spawn, notes, words):
    with spawn("recall", *words) as process:
        assert (*process.communicate(), process.wait()) == (*cli("recall", *words)[1:], cli("recall", *words).code)


def test_the_help_has_each_verb_in_one_group_and_leads_with_a_few(cli):
    assert sorted(" ".join(GROUPS.values()).split()) == sorted(VERBS)
    first = cli("--help").out.partition("Start here:\n")[2].partition("\n\n")[0]
    assert [line.split()[0] for line in first.splitlines()] == ["init", "status", "log", "search", "remember", "forget"]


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
