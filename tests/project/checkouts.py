"""Real repositories, and what a user does in them."""

import os
import shutil
import subprocess
import time
from pathlib import Path

from conftest import project_at

from gptme_ambient import list_memories, save_memory
from gptme_ambient.project import find_workspace
from gptme_ambient.project.folders import name_for_path
from gptme_ambient.project.listing import orphans
from gptme_ambient.project.places import Ownership
from gptme_ambient.project.registering import register
from gptme_ambient.project.settings import Environment

RELEASED = Path(__file__).parents[1] / "released/0.1.0/data"
# With these, a commit's id depends on its message alone.
DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")


def git(folder, *words):
    options = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"]
    command = ["git", "-C", folder, *options, *words]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | DATES).stdout


def url(name):
    return f"https://example.com/team/{name}.git"


def repository(folder, origin=None, *words, message=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", *words)
    git(folder, "commit", "--allow-empty", "-m", message or os.urandom(4).hex())
    return set_origin(folder, origin) if origin else folder


def set_origin(folder, name):
    git(folder, "config", "remote.origin.url", url(name))
    return folder


def copy(old, new):
    return Path(shutil.copytree(old, new, symlinks=True))


def opened(folder):
    return project_at(find_workspace(folder, Environment.current()))


def visit(folder):
    project = opened(folder)
    register(project)
    return project


def save(folder, name="kiln", body=None):
    body = body or f"Ask Tekla about {name}."
    save_memory(visit(folder).workspace, name, type="project", description=body, body=body)
    return folder


def names(folder):
    return sorted(entry.name for entry in list_memories(visit(folder).workspace))


def orphan_paths(folder):
    return [orphan.former_path for orphan in orphans(visit(folder))]


def owns(project, folder, when=1):
    return Ownership(project, "claude").owns(str(folder), when)


def put(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def converse(folder, name="one", text="{}\n"):
    """Leave what one prompt leaves."""
    return put(visit(folder).data_folder / f"records/claude/{name}.jsonl", text)


def released(key):
    """The data folder that release 0.1.0 kept for a path."""
    data = Environment.current().data_folder / "projects" / name_for_path(key)
    shutil.copytree(RELEASED, data)
    for file in data.glob("forgotten/*.json"):
        file.write_text(file.read_text().replace("{data}", str(data)))
    return data


def moment():
    time.sleep(0.002)
    now = time.time()
    time.sleep(0.002)
    return now


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
