"""Two projects become one only through `adopt`, as a user of the command line meets it."""

import re
import shlex

import pytest
from checkouts import git, put, repository, save, set_origin


@pytest.fixture
def listed(home, cli):
    """Return the names of a folder's memories, and what was said beside them."""
    put(home / ".config/gptme/config.toml", "[env]\nGPTME_AMBIENT_MEMORY = true\n")

    def run(folder):
        done = cli("list", "--json", "--workspace", folder)
        return sorted(re.findall(r'"name": "(.*?)"', done.out)), done.err

    return run


def test_another_projects_origin_is_said_once_and_the_named_adopt_joins_them(home, cli, listed):
    a, b = (save(repository(home / name, name), name) for name in "ab")
    names, said = listed(set_origin(b, "a"))
    assert (names, listed(b), listed(a)) == (["b"], (["b"], ""), (["a"], ""))
    assert listed(repository(home / "clone", "a")) == (["a"], "")
    command = re.search(r"`gptme-ambient (adopt .*?)`", said)[1]
    assert command in cli("status", "--workspace", b).out
    assert cli(*shlex.split(command), "--workspace", b).code == 0
    assert [listed(folder) for folder in (a, b, home / "clone")] == [(["a", "b"], "")] * 3
    assert cli.json("status", "--workspace", a)["problems"] == []


@pytest.mark.parametrize("was_told", [False, True])
def test_putting_a_wrongly_pasted_origin_right_leaves_no_trace(home, cli, listed, was_told):
    a, b = (save(repository(home / name, name), name) for name in "ab")
    save(set_origin(b, "a"), "meanwhile")
    assert not was_told or "adopt" in listed(b)[1]
    assert (listed(set_origin(b, "b")), listed(a)) == ((["b", "meanwhile"], ""), (["a"], ""))
    assert listed(repository(home / "clone", "b")) == (["b", "meanwhile"], "")
    assert "still at" in cli.error("adopt", a, "--workspace", b)


def test_clones_part_when_their_origins_differ_and_join_again_only_by_adopt(home, cli, listed):
    a, b = save(repository(home / "a", "old")), repository(home / "b", "old")
    assert listed(b) == (["kiln"], "")
    assert "two projects" in listed(set_origin(a, "new"))[1]
    save(a, "a"), save(b, "b")
    names, said = listed(set_origin(b, "new"))
    assert (names, listed(a)) == (["b", "kiln"], (["a", "kiln"], ""))
    cli.json(*re.search(r"`gptme-ambient (adopt .*?)`", said)[1].split(), "--workspace", b)
    assert listed(a) == listed(b) == (["a", "b", "kiln"], "")


@pytest.mark.parametrize(("url", "names"), [("ssh://git@nas:22/app", ["kiln"]), ("ssh://git@nas:2222/app", [])])
def test_only_an_unusual_port_makes_another_origin(home, listed, url, names):
    for name, origin in (("a", "https://nas:443/app.git"), ("b", url)):
        git(repository(home / name), "remote", "add", "origin", origin)
    save(home / "a")
    assert listed(home / "b") == (names, "")
