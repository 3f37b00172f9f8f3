import subprocess
from pathlib import Path

import pytest
from conftest import project_at

from gptme_ambient.project import find_workspace
from gptme_ambient.project.settings import Environment, Settings
from gptme_ambient.text.values import parse_toml

EXAMPLE = (Path(__file__).parents[2] / "gptme.toml.example").read_text()
USER_CONFIG = "../.config/gptme/config.toml"
VALUES = {"true": True, '"true"': True, "1": True, '"yes"': True, '"ON"': True}
VALUES |= {"false": False, '"false"': False, "0": False, '"no"': False, '"off"': False}


@pytest.mark.parametrize("value", VALUES)
@pytest.mark.parametrize("name", ["GPTME_AMBIENT_MEMORY", "AMBIENT_MEMORY"])
@pytest.mark.parametrize("file", ["gptme.toml", "gptme.local.toml", ".github/gptme.toml", USER_CONFIG])
def test_the_switch_in_a_file(workspace, write, file, name, value):
    path = write(file, f"[env]\n{name} = {value}").resolve()
    assert project_at(workspace).enabled == (VALUES[value], f"{name} in {path}")


def test_the_nearer_layer_wins_also_when_it_says_off(workspace, write, monkeypatch):
    assert project_at(workspace).enabled.value is None
    for file, value in ((USER_CONFIG, "true"), ("gptme.toml", "false"), ("gptme.local.toml", "true")):
        write(file, f"[env]\nGPTME_AMBIENT_MEMORY = {value}")
        assert project_at(workspace).enabled.value is VALUES[value]
    for value, expected in (("", True), ("off", False)):
        monkeypatch.setenv("AMBIENT_MEMORY", value)
        assert project_at(workspace).enabled.value is expected


def test_the_example_loads_and_has_every_default(workspace, write, monkeypatch):
    monkeypatch.delenv("GPTME_AMBIENT_DEADLINE")
    write("gptme.toml", EXAMPLE)
    project = project_at(workspace)
    assert (project.settings, project.problems, project.enabled.value) == (Settings(), (), True)
    assert set(parse_toml(EXAMPLE)["plugin"]["ambient"]) == set(Settings._fields)


def test_gptme_reads_the_example_too(workspace, write):
    from gptme.config import get_project_config

    write("gptme.toml", EXAMPLE)
    assert get_project_config(workspace).plugin["ambient"]["max_results"] == 3


def test_a_setting_from_the_environment(workspace, configure, monkeypatch):
    configure("max_results = 1")
    monkeypatch.setenv("GPTME_AMBIENT_MAX_RESULTS", "2")
    monkeypatch.setenv("GPTME_AMBIENT_SOURCES", '["a", "/b"]')
    settings = project_at(workspace).settings
    assert (settings.max_results, settings.sources) == (2, ("a", "/b"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("max_result = 2", "did you mean 'max_results'"),
        ('max_results = "many"', "max_results in"),
        ("holdout = 20", "from 0 to 1"),
        ("sources = [1]", "list of texts"),
        ("[plugin.gptme-ambient]\nmax_results = 2", "did you mean [plugin.ambient]"),
        ('memory_dir = "../elsewhere"', "outside the workspace"),
        ('semantic_model = "/opt/model"', "outside the workspace"),
        ('surfaces = { tasks = ["~/todo"] }', "outside the workspace"),
        ('sources = ["journal", "knowledge", "~/.ssh"]', "outside the workspace"),
    ],
)
def test_an_unusable_setting_is_named_with_its_file(workspace, configure, cli, text, said):
    path = configure(text)
    [problem] = cli.json("status")["problems"]
    assert said in problem
    assert str(path) in problem
    assert said in cli("path").err
    assert project_at(workspace).settings._replace(deadline=2.0) == Settings()


def test_each_refused_folder_is_named(configure, cli):
    configure('sources = ["../one", "journal", "../two"]')
    first, second = cli.json("status")["problems"]
    assert ("../one" in first, "../two" in second) == (True, True)


def test_invalid_toml_names_the_file_and_the_line(configure, cli):
    configure("max_results = = 2")
    assert all(part in cli.error("recall", "x") for part in ("gptme.toml", "line 5"))


def test_only_the_users_config_names_an_outside_folder(home, write, cli):
    write("../vault/ids.md", "# codegraph\n\nQualified symbol IDs ended the collisions.")
    write(USER_CONFIG, '[plugin.ambient]\nsources = ["~/vault"]')
    assert cli.paths("codegraph symbol collisions") == [str(home / "vault/ids.md")]


def test_status_names_an_allowlist_that_omits_the_plugin(write, cli):
    write("gptme.toml", '[plugins]\nenabled = ["gptme-ambient"]')
    assert "leaves this plugin out" in cli("status").out
    write(USER_CONFIG, '[plugins]\nenabled = ["ambient"]')
    assert cli.json("status")["problems"] == []


def test_the_workspace_is_found_from_below_but_is_never_home_by_accident(home, workspace, write):
    subprocess.run(["git", "init", "-q", home], check=True)
    deep = write("a/b/file", "").parent
    assert find_workspace(deep, Environment.current()) == project_at(deep).root == deep
    assert find_workspace(home, Environment.current()) == home
    write("Journal/note.md", "x")
    assert find_workspace(deep, Environment.current()) == workspace


def test_the_runtime_config_gives_the_weakest_defaults(workspace, write):
    write("../.config/gptme/config.runtime.toml", '[plugin.ambient]\nmax_results = 1\nsources = ["~/vault"]')
    write(USER_CONFIG, "[plugin.ambient]\nmax_results = 2")
    settings = project_at(workspace).settings
    assert (settings.max_results, settings.sources) == (2, ("~/vault",))


@pytest.mark.parametrize("named", [None, "", "relative", "/somewhere/else"])
@pytest.mark.parametrize("kind", ["data", "cache"])
def test_the_users_folders_are_those_of_platformdirs(monkeypatch, kind, named):
    import platformdirs

    for name in (kind.upper(), "CONFIG") if named is not None else ():
        monkeypatch.setenv(f"XDG_{name}_HOME", named)
    environment = Environment.current()
    expected = getattr(platformdirs, f"user_{kind}_path")("gptme-ambient", appauthor=False)
    assert getattr(environment, f"{kind}_folder") == expected
    assert environment.gptme_config_folder == platformdirs.user_config_path("gptme")
