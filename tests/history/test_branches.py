"""Branches are named as git names them, however the repository stores its references."""

import os
import subprocess

import pytest

from gptme_ambient.history.branches import branch_changes, branch_of


@pytest.mark.parametrize("format", ["files", "reftable"])
def test_the_branch_now_and_before(workspace, format):
    def git(*words, at=1_700_000_000):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *words]
        return subprocess.run(command, env=os.environ | {"GIT_COMMITTER_DATE": f"{at} +0000"}, capture_output=True)

    if git("init", "-b", "main", *(["--ref-format=reftable"] if format == "reftable" else [])).returncode:
        pytest.skip("reftable needs git 2.45")
    assert branch_of(workspace) == "main"
    git("commit", "--allow-empty", "-m", "Start"), git("checkout", "-b", "fix/kiln", at=1_700_000_100)
    assert branch_of(workspace) == branch_changes(workspace)[-1][1] == "fix/kiln"
    assert branch_changes(workspace)[:2] == [(1_700_000_000, "main"), (1_700_000_100, "fix/kiln")]
    git("worktree", "add", "-b", "other", "../tree"), git("checkout", "--detach")
    assert (branch_of(workspace), branch_of(workspace.parent / "tree")) == ("", "other")


def test_the_placeholder_of_a_reftable_repository_is_no_branch_even_if_git_cannot_read_it(workspace, write):
    write(".git/HEAD", "ref: refs/heads/.invalid\n")
    assert {branch_of(workspace), *(name for _, name in branch_changes(workspace))} == {""}
