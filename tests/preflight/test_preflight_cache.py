"""The cache saves time, and never changes the answer."""

import os
import subprocess
import sys
import time

import pytest
from conftest import project_at

from gptme_ambient import pending_handoffs
from gptme_ambient.preflight.cache import FILE_NAME


@pytest.fixture
def save(write):
    """Write a file that is old enough to be cached."""
    earlier = time.time() - 60

    def save(name, text):
        os.utime(write(name, text), (earlier, earlier))

    return save


@pytest.fixture
def cache(workspace):
    return project_at(workspace).cache_folder / FILE_NAME


def texts(workspace):
    return [item.text for item in pending_handoffs(workspace)]


def test_an_unchanged_workspace_needs_no_parser(save, workspace):
    save("tasks/a.md", "---\nstate: active\n---\nCall Tom back")
    save("journal/undated.md", "TODO: respond")
    save("email/inbox/a.md", "From: bo@example.org\n\nCall Ana")
    save("messages/inbox/a.md", "---\nfrom: bo\n---\nCall Cy")
    save("messages/outbox/b.md", "---\nto: bo\ndelivered: false\n---\nHello")
    save("messages/agents.yaml", "bo: {ssh: host, workspace: /w}")
    script = (
        "import sys; from gptme_ambient.preflight.scan import pending_handoffs as scan;"
        "from gptme_ambient.project import open_project; from gptme_ambient.project.settings import Environment;"
        "print(len(scan(open_project('.', Environment.current()))),"
        "*sorted({'yaml', 'bs4', 'markdown_it'} & set(sys.modules)))"
    )
    runs = [subprocess.check_output([sys.executable, "-c", script], text=True).strip() for _ in range(2)]
    assert runs == ["4 bs4 markdown_it yaml", "4"]


def test_an_edit_that_keeps_the_size_and_time_is_seen(save, workspace):
    save("tasks/a.md", "Call Tom back")
    assert texts(workspace) == ["Call Tom back"]
    save("tasks/a.md", "Call Ana back")
    assert texts(workspace) == ["Call Ana back"]
    (workspace / "tasks/a.md").unlink()
    assert texts(workspace) == []


def test_a_new_person_is_seen_in_an_old_file(save, workspace):
    save("tasks/a.md", "Ask Claude about the rent")
    assert texts(workspace) == []
    save("people/claude-petit.md", "")
    assert texts(workspace) == ["Ask Claude about the rent"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:40],
        lambda data: data.replace(b"Tom", b"Tim"),
        lambda data: b'{"version": 99}',
        lambda data: b'{"version": 1, "files": [1]}',
        lambda data: b"[" * 100_000,
    ],
)
def test_a_damaged_cache_is_rebuilt(save, workspace, cache, damage):
    save("tasks/a.md", "Call Tom back")
    texts(workspace)
    sound = cache.read_bytes()
    cache.write_bytes(damage(sound))
    assert texts(workspace) == ["Call Tom back"]
    assert cache.read_bytes() == sound


def test_a_cache_that_cannot_be_written(save, write, workspace, cache):
    write(cache.parent, "a file where the folder belongs")
    save("tasks/a.md", "Call Tom back")
    assert texts(workspace) == ["Call Tom back"]


def test_the_cache_holds_no_secret(save, workspace, cache):
    secret = "ghp_" + "a1b2c3d4" * 4
    save("tasks/a.md", f"---\nstate: {secret}\n---\nSend Tom the key {secret}")
    save("email/inbox/a.md", f"From: bo@example.org\nSubject: {secret}\n\nHello")
    assert texts(workspace) == ["Send Tom the key [REDACTED]"]
    assert "a1b2c3d4" not in cache.read_text()
