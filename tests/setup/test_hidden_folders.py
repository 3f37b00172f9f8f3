"""`init` offers the hidden folders of Markdown that git tracks."""

import subprocess

import pytest
from conftest import project_at

from gptme_ambient.setup.discovery import unread_folders

NOTE = "# Rotate the signing keys of the webhook relay\n\nThe webhook relay takes new signing keys after a restart.\n"


@pytest.fixture
def track(write):
    def track(*names):
        for name in names:
            write(name, NOTE)
        for words in (["init", "-q"], ["add", "-f", "--", *names]):
            subprocess.run(["git", *words], check=True)

    return track


def offered(workspace):
    return [folder.path for folder in unread_folders(project_at(workspace))]


@pytest.mark.parametrize(
    ("names", "folders"),
    [
        (".learnings/a.md .learnings/b.md .learnings/migrate.sh", [".learnings"]),
        (".learnings/a.md", [".learnings"]),
        (".planning/ROADMAP.md .planning/phases/1/PLAN.md .planning/config.json", [".planning"]),
        ("app/.design/a.md app/.design/b.md app/main.py", ["app/.design"]),
        (".github/decisions/1.md .github/ISSUE_TEMPLATE/a.md .github/ISSUE_TEMPLATE/b.md", [".github/decisions"]),
        (".claude/memory/a.md .claude/commands/a.md .claude/commands/b.md", [".claude/memory"]),
        (".changeset/a.md .changeset/b.md .cursor/rules/a.md .cursor/rules/b.md", []),
        (".tool/README.md .tool/a.md .tool/b.md .tool/a.py .tool/b.py .tool/c.py", []),
        (".secrets/a.md .secrets/b.md .ssh/a.md .ssh/b.md .private-notes/a.md .private-notes/b.md", []),
        ("node_modules/.notes/a.md node_modules/.notes/b.md", []),
    ],
)
def test_which_are_offered(track, workspace, names, folders):
    track(*names.split())
    assert offered(workspace) == folders


def test_an_untracked_folder_and_a_link_are_not(track, write, workspace, home):
    for name in (".scratch/a.md", ".scratch/b.md", "../diary/a.md", "../diary/b.md"):
        write(name, NOTE)
    (workspace / ".learnings").symlink_to(home / "diary")
    track("main.py")
    subprocess.run(["git", "add", ".learnings"], check=True)
    assert offered(workspace) == []


def test_once_accepted_it_is_recalled_and_not_offered_again(track, cli, workspace):
    track(".learnings/keys.md")
    assert ".learnings/" in cli("init", "--yes").out
    assert cli.paths("rotate the signing keys of the webhook relay") == [".learnings/keys.md"]
    assert offered(workspace) == []
