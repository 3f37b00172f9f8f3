import os
import pickle
import subprocess
from datetime import date

import pytest
from conftest import project_at

from gptme_ambient.index.sources.commit_dates import last_changed
from gptme_ambient.index.sources.commits import commit_source
from gptme_ambient.index.sources.documents import Survey
from gptme_ambient.recall.digest import digest


@pytest.fixture
def git(workspace):
    def git(*words, cwd=workspace, given=None):
        command = ["git", "-c", "user.name=Kim", "-c", "user.email=kim@example.org", *map(str, words)]
        return subprocess.run(command, cwd=cwd, input=given, check=True, capture_output=True, text=True).stdout.strip()

    git("init", "-b", "main")
    return git


@pytest.fixture
def commit(git, write):
    def commit(message, *files, author="Kim <kim@example.org>", day=1):
        for name in files:
            write(name, message + "\n")
        git("add", "-A")
        git("commit", "--allow-empty", "-m", message, "--author", author, "--date", f"2026-03-{day:02}T12:00:00")
        return git("rev-parse", "HEAD")

    return commit


def history(folder):
    source = pickle.loads(pickle.dumps(commit_source(project_at(folder))))
    return [document for reading in source.read(list(source.survey().stamps)) for document in reading.documents]


def texts(document):
    return [*(passage.text for passage in document.passages), *filter(None, [", ".join(document.files)])]


def test_a_commit_is_its_subject_body_files_and_day(commit, workspace):
    first = commit("Start", "żółw a.txt")
    trailers = "Signed-off-by: Kim <k@example.org>\nCo-authored-by: helper[bot] <b@example.org>\nRelease-Note: none"
    body = "Note: test_upload raced with ghp_" + "a1B2c3D4" * 5
    commit(f"Fix a flaky test\n\n{body}\n\n{trailers}", "tests/a.py", "b.py", day=2)
    newer, older = history(workspace)
    assert (newer.day, texts(older)) == (date(2026, 3, 2), ["Start", "żółw a.txt"])
    assert newer.time - older.time == 86_400
    assert digest([newer]) == (
        "## Fix a flaky test (2026-03-02)\n\nNote: test_upload raced with [REDACTED]\n\nFiles: b.py, tests/a.py"
    )
    source = commit_source(project_at(workspace))
    assert source.path(first) == f"commit:{first[:12]}"
    readings = list(source.read(["0" * 40, first[:12], "--all", ""]))
    assert [reading.documents for reading in readings] == [(), (older,), (), ()]
    assert readings[0].remark == "no such commit"


def test_bots_and_empty_merges_are_left_out(commit, git, workspace):
    for author in ("dependabot[bot]", "Renovate Bot", "release-bot", "Talbot", "Copilot-swe-agent[bot]", "Claude"):
        commit(author, author=f"{author} <a@example.org>")
    for branch, message in (("a", "Merge branch 'a'"), ("b", "Merge b\n\nIt halves the start-up time.")):
        git("checkout", "-b", branch)
        commit("Bump", author="ci[bot] <a@example.org>")
        git("checkout", "main")
        git("merge", "--no-ff", branch, "-m", message)
    assert {one.title for one in history(workspace)} == {"Talbot", "Copilot-swe-agent[bot]", "Claude", "Merge b"}


def test_the_cursor_follows_the_head_without_a_process(commit, git, workspace, home, monkeypatch):
    def cursor(folder=workspace):
        with monkeypatch.context() as patch:
            patch.delattr(subprocess, "Popen")
            return commit_source(project_at(folder)).cursor()

    assert commit_source(project_at(workspace)).survey() == Survey({}, {}, cursor())
    seen = [cursor()]
    commit("One", "a")
    seen.append(cursor())
    git("commit", "--amend", "-m", "Two")
    seen.append(cursor())
    assert [document.title for document in history(workspace)] == ["Two"]
    git("worktree", "add", home / "tree")
    before = cursor(home / "tree")
    git("commit", "--allow-empty", "-m", "Three", cwd=home / "tree")
    assert (cursor(), cursor(home / "tree") == before) == (seen[-1], False)
    assert [document.title for document in history(home / "tree")] == ["Three", "Two"]
    for message in ("Four", "Five"):
        commit(message)
        git("pack-refs", "--all")
        seen.append(cursor())
    assert len(set(seen)) == 5


def test_without_a_checkout_or_git_there_is_no_source(workspace, write, monkeypatch):
    assert (commit_source(project_at(workspace)), last_changed(project_at(workspace), workspace)) == (None, {})
    write(".git/HEAD", "")
    assert "git failed" in commit_source(project_at(workspace)).survey().skipped[str(workspace / ".git")]
    write("git", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", str(workspace)]))
    assert commit_source(project_at(workspace)) is None


def test_a_shallow_clone_does_not_blame_its_oldest_commit_for_everything(commit, git, workspace, home):
    for day, name in enumerate("abc", 1):
        commit(name, name, day=day)
    clone = home / "clone"
    git("clone", "--depth", 2, workspace.as_uri(), clone)
    assert [texts(document) for document in history(clone)] == [["c", "c"], ["b"]]
    assert last_changed(project_at(clone), clone) == {str(clone / "c"): date(2026, 3, 3)}
    before = commit_source(project_at(clone)).survey()
    git("fetch", "--unshallow", cwd=clone)
    after = commit_source(project_at(clone)).survey()
    assert after.cursor != before.cursor
    assert [after.stamps[id] == stamp for id, stamp in before.stamps.items()] == [True, False]


@pytest.mark.parametrize(("kept", "oldest"), [("blob:none", ["One", "a"]), ("tree:0", ["One"])])
def test_a_partial_clone_fetches_nothing(kept, oldest, commit, git, workspace, home):
    commit("One", "a")
    commit("Two", "a")
    git("config", "uploadpack.allowFilter", "true")
    git("clone", "--no-checkout", f"--filter={kept}", workspace.as_uri(), home / "clone")
    objects = set((home / "clone/.git/objects").rglob("*"))
    assert texts(history(home / "clone")[1]) == oldest
    assert last_changed(project_at(home / "clone"), home / "clone") == {}
    assert set((home / "clone/.git/objects").rglob("*")) == objects


def test_nothing_that_the_config_names_is_run(commit, git, write, workspace, home, monkeypatch):
    write(".gitattributes", "* diff=trap filter=trap\n")
    commit("One", "notes/a.md")
    head, _, message = git("cat-file", "commit", "HEAD").partition("\n\n")
    signed = f"{head}\ngpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----\n\n{message}\n"
    git("update-ref", "HEAD", git("hash-object", "-t", "commit", "-w", "--stdin", given=signed))
    trap = home / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {home}/sprung\n")
    trap.chmod(0o755)
    names = "core.fsmonitor core.pager pager.log diff.external diff.trap.textconv diff.trap.command filter.trap.clean"
    for name in (*names.split(), "gpg.program"):
        git("config", name, trap)
    git("config", "log.showSignature", "true")
    git("config", "diff.orderFile", "absent")
    os.utime(workspace / "notes/a.md", (1, 1))
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(home / "elsewhere"))
        patch.setenv("GIT_EXTERNAL_DIFF", str(trap))
        assert [texts(document) for document in history(workspace)] == [["One", ".gitattributes, notes/a.md"]]
        assert len(last_changed(project_at(workspace), workspace / "notes")) == 1
    assert not (home / "sprung").exists()
    git("log")
    assert (home / "sprung").exists()


def test_last_changed_dates_tracked_unmodified_files(commit, write, workspace):
    commit("One", "n*tes/old.md", "n*tes/deep/new.md", "n*tes/edited.md", "notes/other.md")
    commit("Two", "n*tes/deep/new.md", day=5)
    write("n*tes/old.md", "One\r\n")
    write("n*tes/edited.md", "Uno\n")
    write("n*tes/untracked.md", "")
    assert last_changed(project_at(workspace), workspace / "n*tes") == {
        str(workspace / "n*tes/old.md"): date(2026, 3, 1),
        str(workspace / "n*tes/deep/new.md"): date(2026, 3, 5),
    }
