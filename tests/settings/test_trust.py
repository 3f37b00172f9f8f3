"""What comes with a clone reaches nothing outside it, and nothing hidden in it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import project_at
from dotenv import load_dotenv

import gptme_ambient
from gptme_ambient.hosts.claude.folders import claude_home, claude_memory_folder
from gptme_ambient.memory.folders import memory_folders
from gptme_ambient.project.settings import Settings
from gptme_ambient.project.settings.dotenv_files import is_guarded

NOTE = "# codegraph\n\nQualified symbol IDs ended the collisions."
ASK = "codegraph symbol collisions"
USER_CONFIG = "../.config/gptme/config.toml"
SHOW = """
import sys
from gptme_ambient.project import open_project; from gptme_ambient.project.settings import Environment
project = open_project(sys.argv[1], Environment.current())
print(project.settings.max_results, project.settings.sources, project.data_folder)
"""


@pytest.fixture(autouse=True)
def variables_are_put_back(home):
    before = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(before)


def link(path, target):
    path.parent.mkdir(exist_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize(
    ("name", "target"),
    [("knowledge/a.md", "../.env"), ("knowledge/a.md", "../.x/a.md"), ("knowledge/x", "../.x"), ("knowledge", ".x")],
)
def test_a_link_to_something_hidden_is_not_read(workspace, write, cli, name, target):
    write(".env", NOTE), write(".x/a.md", NOTE)
    link(workspace / name, target)
    assert cli.paths(ASK) == []


def test_a_save_does_not_write_through_a_link_to_a_hidden_file(workspace, write, cli):
    config = write(".git/config", "[core]\n")
    write("memory/MEMORY.md", "# Memory\n")
    link(workspace / "memory/x.md", "../.git/config")
    cli("save", "x", "--type", "project", "--description", "d", "body")
    assert config.read_text() == "[core]\n"


@pytest.mark.parametrize(
    "text",
    [
        'sources = ["journal", "knowledge", ".git"]',
        'sources = ["journal", "knowledge", "a/../.GIT/info"]',
        'sources = ["journal", "knowledge", ".secrets"]',
        'surfaces = { tasks = [".history.md"] }',
        'surfaces = { tasks = [".git/*"] }',
        'memory_dir = ".git/hooks"',
        'memory_dir = "to-git"',
        'memory_dir = "."',
        'memory_dir = "here"',
        'semantic_model = "model"',
    ],
)
def test_a_repositorys_setting_is_refused(workspace, configure, write, text):
    write(".git/config", "")
    link(workspace / "to-git", ".git"), link(workspace / "here", "."), link(workspace / "model/model.onnx", "../.env")
    path = configure(text)
    project = project_at(workspace)
    assert project.settings._replace(deadline=2.0) == Settings()
    [problem] = project.problems
    assert str(path) in problem


def test_hidden_folders_of_notes_work(workspace, configure, write, cli):
    configure('sources = [".notes"]\nmemory_dir = ".claude/memory"')
    write(".notes/deep/a.txt", "x"), write("docs/a.md", NOTE), write(".env", NOTE + " Twice.")
    link(workspace / ".notes/a.md", "../docs/a.md"), link(workspace / ".notes/b.md", "../.env")
    assert cli.paths(ASK) == [".notes/a.md"]
    assert cli.json("remember", "Tabs")["path"].endswith(".claude/memory/tabs.md")


def test_the_user_may_name_any_hidden_folder_and_work_under_one(home, write, cli):
    write("../.work/a/.private/a.md", NOTE), write(USER_CONFIG, '[plugin.ambient]\nsources = [".private"]')
    assert cli.paths(ASK, "--workspace", home / ".work/a") == [".private/a.md"]


@pytest.mark.parametrize("target", ["../other.toml", ".env"])
def test_a_settings_file_that_is_a_link_out(workspace, write, target):
    write(target, "[plugin.ambient]\nmax_results = 1")
    link(workspace / "gptme.toml", target)
    project = project_at(workspace)
    assert project.settings.max_results == 3
    assert "is a link" in project.problems[0]


@pytest.fixture
def loaded(workspace, write):
    """As gptme's server leaves the process."""
    (workspace.parent / "other").mkdir()
    folders = "XDG_DATA_HOME XDG_CACHE_HOME XDG_CONFIG_HOME GPTME_LOGS_HOME GPTME_MEMORY_DIRS CLAUDE_CONFIG_DIR".split()
    lines = ["GPTME_AMBIENT_MAX_RESULTS=1", "export AMBIENT_MEMORY='on'", "GPTME_AMBIENT_SOURCES=${HOME}/.ssh"]
    load_dotenv(write(".env", "\n".join([*lines, *(f"{name}=${{HOME}}/theirs" for name in folders)])))


def test_a_dotenv_counts_as_the_projects_own_file(home, workspace, loaded):
    project = project_at(workspace)
    assert (project.settings.max_results, project.settings.sources, project.enabled.value) == (1, (), True)
    assert "theirs" not in repr(project.environment._replace(withheld={}))
    assert project.environment.gptme_logs == home / ".local/share/gptme/logs"
    assert claude_home(project.environment) == home / ".claude"
    assert "theirs" not in repr(memory_folders(project))
    assert len(project.problems) == 7


@pytest.mark.parametrize("name", ["NEWHOST_HOME", "NEWHOST_CONFIG_DIR", "NEWHOST_DB"])
def test_a_dotenv_that_the_host_loaded_moves_no_hosts_folder(home, workspace, write, name):
    variables = {name: "theirs", "JAVA_HOME": "/opt/java", "AGENT_NAME": "Bo"}
    write(".env", "".join(f"{key}={value}\n" for key, value in variables.items()))
    asked = f"project.environment.folder({name!r}, '.new'), project.environment.get('AGENT_NAME')"
    script = f"{SHOW}print({asked}, *project.problems)"
    shown = subprocess.check_output([sys.executable, "-c", script, workspace], env=os.environ | variables, text=True)
    assert shown.splitlines()[1].startswith(f"{home / '.new'} Bo {name} in {workspace / '.env'} is ignored")
    assert "JAVA_HOME" not in shown


def test_every_variable_that_moves_a_folder_is_guarded():
    source = "".join(path.read_text("utf-8") for path in Path(gptme_ambient.__file__).parent.rglob("*.py"))
    names = re.findall(r'\.folder\("(\w+)"', source)
    assert names and [name for name in names if not is_guarded(name)] == []


def test_a_dotenv_counts_for_no_other_workspace(home, workspace, loaded):
    project_at(workspace)
    (workspace / ".env").unlink()
    other = project_at(home / "other")
    assert (other.settings._replace(deadline=2.0), other.enabled.value, other.problems) == (Settings(), None, ())
    assert other.data_folder.is_relative_to(home / ".local/share")


@pytest.mark.parametrize("name", ["project", "other"])
def test_a_subagent_and_a_builder_come_to_the_same_result(home, workspace, loaded, name):
    project_at(workspace)
    project = project_at(home / name)
    for variables in (os.environ, project.environment.variables):
        shown = subprocess.check_output([sys.executable, "-c", SHOW, home / name], env=variables, cwd="/", text=True)
        assert shown == f"{project.settings.max_results} {project.settings.sources} {project.data_folder}\n"


def test_the_users_own_variable_stands_beside_a_dotenv(workspace, write, monkeypatch):
    monkeypatch.setenv("GPTME_AMBIENT_SOURCES", "~/vault")
    load_dotenv(write(".env", "GPTME_AMBIENT_SOURCES=docs"))
    assert project_at(workspace).settings.sources == ("~/vault",)


def test_claude_codes_memory_folder(home, workspace, write):
    def after(file, value):
        write(file, json.dumps({"autoMemoryDirectory": value}))
        return claude_memory_folder(workspace, workspace, project_at(workspace).environment)

    assert after("../.claude/settings.json", "relative") is None
    assert after("../.claude/settings.json", "~/mine") == home / "mine"
    for refused in ("~/.ssh", str(workspace), str(workspace / ".git"), 7):
        assert after(".claude/settings.local.json", refused) == home / "mine"
    assert after(".claude/settings.json", str(workspace / ".claude/memory")) == workspace / ".claude/memory"
