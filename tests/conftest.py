import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from fake_model import FakeModel
from hypothesis import HealthCheck, settings

from gptme_ambient.commands.shell import main
from gptme_ambient.project import open_project
from gptme_ambient.project.settings import Environment
from gptme_ambient.recall.documents import documents_corpus
from gptme_ambient.session import Conversation, Prompted, Session

SCRIPTS = Path(sys.executable).parent
# The model is downloaded once, not once for each temporary home.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

NOTES = {
    "journal/2026-05-03/codegraph.md": "# codegraph qualified symbol IDs\n\n"
    "Two modules with a function of the same name collided in the codegraph.\n"
    "Qualified symbol IDs with the module prefix ended the collisions.\n",
    "journal/2026-04-11-backups.md": "# Backups\n\n"
    "The nightly backup failed on a locked database until we set a busy timeout.\n",
    "journal/2026-03-02.md": "# Invoice fonts\n\n"
    "Polish letters showed as boxes in invoices, so the template embeds Noto Sans.\n",
    "knowledge/releasing.md": "# Releasing\n\nTag the commit, wait for the image build, then promote staging.\n",
    "knowledge/oncall.md": "# On-call\n\nPage the secondary after ten minutes without an acknowledgement.\n",
}


def project_at(workspace, today=None):
    return open_project(workspace, Environment.current(today))


def talk(workspace, name, event, host="test", **more):
    """What a conversation of that name gets for an event, or for a prompt."""
    session = Session(project_at(workspace), Conversation(host, str(name), **more))
    return session.handle(Prompted(event) if isinstance(event, str) else event)


def index_of(workspace):
    return documents_corpus(project_at(workspace)).index


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(
            ("XDG_", "GPTME_", "AMBIENT_", "AGENT_", "ANTE_", "CLAUDE_", "CODEX_", "GEMINI_", "EMAIL_", "USER")
        ) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    for name, value in {
        "HOME": str(folder),
        "TMPDIR": str(tmp_path),
        "GPTME_TIKTOKEN_TIMEOUT": "0",
        "GPTME_NO_LOCAL_DISCOVERY": "1",
        "HOOK_ALLOWLIST": "markdown_validation",
        # So that no test depends on how busy the machine is.
        "GPTME_AMBIENT_DEADLINE": "60",
    }.items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture
def workspace(home, monkeypatch):
    folder = home / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def write(workspace):
    def write(name, content):
        path = workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def notes(write):
    for name, text in NOTES.items():
        write(name, text)


@pytest.fixture
def configure(write):
    return lambda text="": write("gptme.toml", f'[env]\nGPTME_AMBIENT_MEMORY = "true"\n\n[plugin.ambient]\n{text}\n')


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


class Cli:
    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *words):
        self.capsys.readouterr()
        return Outcome(main(list(map(str, words))), *self.capsys.readouterr())

    def json(self, *words):
        outcome = self(*words, "--json")
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    def paths(self, query, *words):
        return [memory["path"] for memory in self.json("recall", query, *words)["memories"]]

    def error(self, *words):
        outcome = self(*words)
        assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1), outcome
        return outcome.err


@pytest.fixture
def cli(workspace, capsys):
    return Cli(capsys)


@pytest.fixture
def spawn(workspace):
    """Start the installed command as a process of its own."""

    def spawn(*words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([SCRIPTS / "gptme-ambient", *map(str, words)], **pipes | options)

    return spawn


@pytest.fixture
def model(monkeypatch):
    with FakeModel() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        yield server
        server.shutdown()


@pytest.fixture
def gptme(workspace, model):
    """Run real gptme headless, and return the requests that its model got."""

    def run(*words, tools="read-only", name="local/fake", cwd=None, env=None):
        before = len(model.requests)
        command = [SCRIPTS / "gptme", "-n", "-m", name, *(["-t", tools] if tools else []), *words]
        environment = os.environ | {"COLUMNS": "400"} | (env or {})
        done = subprocess.run(
            command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=180
        )
        run.output = done.stdout + done.stderr
        assert done.returncode == 0, run.output
        return model.requests[before:]

    return run
