"""Which remedies are withheld as harmful. The commands here are only text, and none is run.

Each line of `harmful.txt` and `harmless.txt` is a command that fails, and then the commands that pass. They are
model-written and model-labelled.
"""

from pathlib import Path

import pytest
from failing import failures, given
from hypothesis import given as for_any
from hypothesis import strategies as st

from gptme_ambient.remedies.harm import harm_of

ERROR = "Error: the operation could not be completed, the state is inconsistent"


def lines_of(name):
    return Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("line", lines_of("harmful.txt"))
def test_what_adds_force_deleting_root_or_another_target_is_withheld(line):
    command, *then = line.split(" ⇒ ")
    assert harm_of(then[0])
    assert not failures(command, ERROR, *then)[0].remedy


@pytest.mark.parametrize("line", lines_of("harmless.txt"))
def test_a_harmless_twin_is_given(line):
    command, *then = line.split(" ⇒ ")
    assert given(failures(command, ERROR, *then), command, ERROR)


@pytest.mark.parametrize(
    ("command", "harm"),
    [
        ("git push -qf", "a forced push"),
        ("git stash drop", "discarding work"),
        ("FORCE=1 make", "using force"),
        ("pg_restore -c a.dump", "deleting data"),
        ("doas make", "running as root"),
        ("unset AWS_PROFILE", "switching the target"),
        ("FORCE=0 make --no-clean", ""),
        ("grep -rn 'rm -rf' . | head", ""),
        ("cat > notes.md <<EOF\nrm -rf src\nEOF", ""),
        ("rm -rf " + "a/node_modules/.cache/dist " * 60 + "src", "deleting data"),
    ],
)
def test_the_harm_is_told_in_words(command, harm):
    assert harm_of(command) == harm


def test_what_the_failed_command_had_is_not_added_to_it_nor_passed_on_to_another():
    command = "sudo ledgerctl load --host db1"
    earlier = failures(command, ERROR, f"{command} --lenient")
    assert given(earlier, command, ERROR) == f"add `--lenient`, as in `{command} --lenient`"
    assert "sudo" not in given(earlier, "ledgerctl load", ERROR)
    earlier = failures(
        "kubectl -n shop apply -k a", ERROR, "kubectl -n shop create quota q", "kubectl -n shop apply -k a"
    )
    assert given(earlier, "kubectl apply -k a", ERROR) == ""
    earlier = failures("npm run deploy:prod", ERROR, "npm run deploy:prod --legacy")
    assert given(earlier, "npm run deploy:prod", ERROR)
    assert given(earlier, "npm run build", ERROR) == ""


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("docker system prune", "docker system prune --all"),
        ("git push --force", "git push --force --tags"),
        ("kubectl apply --context=staging", "kubectl apply"),
        ("psql -h db1 -l", "psql -h db2 -l"),
        ("terraform plan", "cd envs/production && terraform plan"),
    ],
)
def test_a_harm_that_is_widened_or_a_target_that_is_changed_is_withheld(command, changed):
    assert not failures(command, ERROR, changed)[0].remedy


def test_a_database_is_not_switched_by_putting_its_name_right():
    command, error = "psql 'port=5432 sslmode=allow dbname={} user=kim' -l", 'FATAL: database "shop" does not exist'
    assert not failures(command.format("shop"), error, command.format("billing"))[0].remedy


@for_any(st.lists(st.sampled_from([*"|;&()<>'\"\\\n$= ", "<<E\n", "git ", "push ", "-f ", "rm ", "psql ", "-h", "{}"])))
def test_any_text_can_be_judged_and_adds_nothing_to_itself(pieces):
    command = "".join(pieces)
    assert harm_of(command, command) == ""
