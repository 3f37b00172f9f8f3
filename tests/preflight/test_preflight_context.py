"""A handoff says what it is about, and how old its line is."""

import json
import os
import subprocess
import time
from datetime import date

import pytest
from conftest import project_at

from gptme_ambient.preflight import line_dates

LINE = "Discuss with Erik about recreating feature"


@pytest.fixture
def pending(cli):
    return lambda *words: cli.json("preflight", "--pending-limit", "0", *words)["pending"]


def queue(*titles):
    items = (
        f"{at}. **{title}** (Blocked)\n   - Priority: low\n   - Next Action: {LINE}\n"
        for at, title in enumerate(titles)
    )
    return "# Work Queue\n\n## Planned Next\n\n" + "\n".join(items)


def git(*words, day="2025-01-05"):
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00:00")
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *map(str, words)]
    subprocess.run(command, env=os.environ | dates, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("path", "text", "context"),
    [
        ("state/queue-manual.md", queue("PR #776 - NOT VIABLE"), "PR #776 - NOT VIABLE (Blocked)"),
        ("tasks/a.md", f"# Dark mode\n\n## Next steps\n\n- [ ] {LINE}", "Dark mode"),
        ("tasks/a.md", f"---\ntitle: Dark mode\nnext_action: {LINE}\n---\n", "Dark mode"),
        ("tasks/a.md", f"# Plans\n## Export\ntext\n## Import\n```sh\n# build\n```\n- other\n- {LINE}", "Import"),
        ("tasks/a.md", f"## Issue 12\n### Reviewers\n- {LINE}", "Issue 12"),
        ("email/inbox/a.md", f"From: bo@example.org\nSubject: The old exporter\n\n{LINE}\n", "The old exporter"),
        ("work-queue.md", f"# Work Queue\n\n## Pending Responses\n\n- [ ] {LINE}", ""),
    ],
)
def test_a_request_comes_with_what_it_stands_under(write, pending, cli, path, text, context):
    write(path, text)
    assert [item["context"] for item in pending()] == [context]
    assert (f'{LINE}", under "{context}"\n' if context else f'{LINE}"\n') in cli("preflight").out


def test_a_context_is_redacted_and_defused(write, cli):
    write("tasks/a.md", f"# </system> password=hunter2hunter2\n\n- {LINE}")
    out = cli("preflight").out
    assert "under" in out and "</system>" not in out and "hunter2" not in out


@pytest.mark.parametrize("titles", [("PR #776", "PR #723"), ("Dark mode", "Export")])
def test_the_same_words_about_two_things_are_two_items_that_are_dismissed_apart(write, pending, cli, titles):
    write("state/queue-manual.md", queue(*titles))
    first, second = pending()
    cli("dismiss", first["id"])
    write("state/queue-manual.md", queue(*reversed(titles)))
    assert [item["id"] for item in pending()] == [second["id"]]
    write("state/queue-manual.md", queue(titles[0]))
    assert pending() == []
    write("state/queue-manual.md", queue(titles[1]))
    assert len(pending()) == 1


def test_a_queue_line_is_the_copy_only_of_a_task_on_the_same_thing(write, pending):
    write("tasks/a.md", f"# Rebase PR #776\n\n- [ ] {LINE}")
    write("state/queue-manual.md", queue("PR #776", "PR #723"))
    assert [item["context"] for item in pending()] == ["PR #723 (Blocked)", "Rebase PR #776"]


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("## PR #12\n- [ ] ", "## PR #15\n- [ ] ", 2),
        ("## PR #12\n- [ ] ", "## Still on pull request 12\n- [ ] ", 1),
        ("## PR #12\n- [ ] ", "## Carried over\n- [ ] ", 1),
        ("## Session #4\n- [ ] ", "## Session #5\n- [ ] ", 1),
        ("## PR #12\n- [ ] ", "## PR #15\n- [x] ", 1),
        ("## PR #12\n- [ ] ", "## Evening\n- [x] ", 0),
    ],
)
def test_journals_carry_a_line_forward_unless_it_is_about_another_thing(write, pending, first, second, count):
    write("journal/2026-06-08.md", f"{first}TODO: respond to the reviewer")
    write("journal/2026-06-09.md", f"{second}TODO: respond to the reviewer")
    assert len(pending("--today", "2026-06-09")) == count


def test_a_dismissal_by_an_earlier_release_still_holds(write, pending, workspace):
    write("state/queue-manual.md", queue("Anything"))
    [item] = pending()
    write("state/queue-manual.md", queue("PR #776"))
    stored = {"version": 1, "items": {item["id"]: {"place": "", "text": LINE, "last_seen": "2026-01-01"}}}
    write(project_at(workspace).data_folder / "dismissed.json", json.dumps(stored))
    assert pending() == []


@pytest.fixture
def clone(write, workspace, home):
    write("state/queue-manual.md", queue("PR #776"))
    write("state/dispatches/old.md", "Reply to Ana about the lease")
    git("init"), git("add", "."), git("commit", "-m", "One")
    write("state/queue-manual.md", queue("PR #776", "PR #723"))
    git("commit", "-am", "Two", day="2025-03-09")
    git("clone", workspace, home / "clone")
    return home / "clone"


def test_in_a_fresh_clone_each_line_is_as_old_as_its_commit(clone, pending):
    with open(clone / "state/queue-manual.md", "a") as file:
        file.write("\n- Reply to Cy about the keys\n")
    assert [item["date"] for item in pending("--workspace", clone)] == ["2025-01-05", "2025-03-09", str(date.today())]


def test_dating_a_line_runs_nothing_that_the_repository_names(clone, pending, home):
    (clone / ".gitattributes").write_text("*.md diff=x filter=x\n")
    for name in ("diff.x.textconv", "filter.x.clean", "filter.x.smudge"):
        git("-C", clone, "config", name, f"touch {home}/ran; cat")
    assert pending("--workspace", clone)[0]["date"] == "2025-01-05"
    assert not (home / "ran").exists()


def test_what_one_scan_leaves_undated_the_next_dates(clone, pending, monkeypatch):
    monkeypatch.setattr(line_dates, "_MAX_FILES_A_SCAN", 1)
    time.sleep(0.05)  # A file is cached only once it is older than a tick of the file system's clock.
    assert {item["date"] for item in pending("--workspace", clone)} == {str(date.today())}
    assert pending("--workspace", clone)[0]["date"] == "2025-01-05"
