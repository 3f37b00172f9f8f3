"""How pending items begin and end."""

import json
import os
import shutil
import sys
from datetime import date, datetime, timedelta, timezone

import pytest
from conftest import project_at

from gptme_ambient.index.sources.tasks import is_dormant
from gptme_ambient.preflight import scan

TODAY = ("--today", "2026-06-09")  # a Tuesday
REQUEST = "Reply to Ana about the lease"
MAIL = f"From: bo@example.org\nDate: Mon, 8 Jun 2026 08:00:00 +0000\nMessage-ID: <a/1@example.org>\n\n{REQUEST}\n"


@pytest.fixture
def pending(cli):
    return lambda *words: cli.json("preflight", *TODAY, "--pending-limit", "0", *words)["pending"]


def message(fields=""):
    return f"---\nfrom: bo\ntimestamp: 2026-06-08T08:00:00Z\n{fields}\n---\n{REQUEST}\n"


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        *((f"state: {state}", 0) for state in ("done", "cancelled", "expired", "archived")),
        ("State: Done", 0),
        ("state: waiting\nwait: 2026-06-10", 0),
        ("state: waiting\nwait: 2026-06-09", 1),
        ("state: waiting\nwait: '2026-06-07T08:00:00+02:00'", 1),
        ("state: unheard-of\ncreated: 2019-01-01", 1),
    ],
)
def test_a_tasks_state(write, pending, fields, count):
    write("tasks/a.md", f"---\n{fields}\n---\n- [ ] {REQUEST}")
    assert len(pending()) == count


@pytest.mark.parametrize(
    ("path", "text", "count"),
    [
        ("email/sent/r.md", "To: bo@example.org\nIn-Reply-To:\n <a/1@example.org>\n\nDone.", 0),
        ("email/drafts/r.md", "To: bo@example.org\nIn-Reply-To: <a/1@example.org>\n\nDone.", 1),
        ("email/locks/email.json", '{"messages": {"a/1@example.org": {"state": "no_reply_needed"}}}', 0),
        ("email/locks/email.json", '{"messages": {"a/1@example.org": {"state": "failed"}}}', 1),
        ("email/locks/email.json", "{torn", 1),
        ("email/sent/r.md", "To: bo@example.org\n\nPlease reply to Cy.", 1),
    ],
)
def test_answered_mail(write, pending, path, text, count):
    write("email/inbox/a_1_at_example.org.md", MAIL)
    write(path, text)
    assert len(pending()) == count


@pytest.mark.parametrize(
    ("fields", "outbox", "count"),
    [
        ("read: true", "", 1),
        ("replied: true", "", 0),
        ("reply_expected: false", "", 0),
        ("in_reply_to: ours.md", "", 0),
        ("", "in_reply_to: [theirs---1.md]", 0),
        ("", "in_reply_to: theirs---1.md\nto: bo\ndelivered: false", 1),
        ("", "in_reply_to: theirs---1.md\nto: cy\ndelivered: false", 0),
    ],
)
def test_answered_messages(write, pending, fields, outbox, count):
    write("messages/agents.yaml", "bo: {ssh: host, workspace: /w}\ncy: {}")
    write("messages/mailboxes/ops/inbox/theirs---1.md", message(fields))
    write("messages/mailboxes/ops/outbox/ours.md", f"---\nfrom: me\n{outbox}\n---\nHello")
    assert len(pending()) == count


def test_windows_go_by_the_path_or_header_before_the_files_time(write, pending):
    for day in ("06-07", "06-06", "05-01"):
        write(f"journal/2026-{day}/run.md", f"TODO: respond about {day}")
    write("journal/undated.md", "---\ndate: 2026-01-01\n---\nTODO: respond about January")
    write("state/dispatches/2026-06-01-a.md", REQUEST)
    os.utime(write("state/dispatches/b.md", REQUEST), (0, 0))
    os.utime(write("email/inbox/new.md", MAIL), (0, 0))
    write("email/inbox/old.md", MAIL.replace("8 Jun", "1 Jun"))
    assert {item["path"] for item in pending()} == {"journal/2026-06-07/run.md", "email/inbox/new.md"}
    assert len(pending("--since", "10 days ago")) == 5
    assert len(pending("--since", "2026-06-08")) == 1


@pytest.mark.parametrize(("last_session", "count"), [("06-09", 0), ("06-04", 1), ("01-01", 2)])
def test_the_journal_window_stretches_back_to_the_last_session(write, pending, workspace, last_session, count):
    for day in ("06-04", "05-26", "05-25"):
        write(f"journal/2026-{day}.md", f"TODO: respond about {day}")
    project = project_at(workspace)
    with project.database(write=True) as database:
        database.insert("log", None, project.data_folder.name, f"2026-{last_session}T17:00:00", "{}")
    assert len(pending()) == count


def test_no_old_journal_is_opened(write, workspace):
    from gptme_ambient import pending_handoffs

    for name in ("2026-01-01/a.md", "2026-01-02-b.md", "2026-06-09/c.md"):
        write(f"journal/{name}", "TODO: respond")
    opened = []
    sys.addaudithook(lambda event, details: event == "open" and opened is not None and opened.append(str(details[0])))
    pending_handoffs(workspace, today=date(2026, 6, 9))
    journals, opened = [path for path in opened if "/journal/2026" in path], None
    assert journals
    assert all("2026-06-09" in path for path in journals)


def test_a_dismissal_outlives_edits_around_it_and_can_be_undone(write, pending, cli):
    write("tasks/a.md", f"- {REQUEST}")
    write("tasks/b.md", f"- {REQUEST}")
    first = pending()[0]
    assert cli("dismiss", first["id"]).code == 0
    write("tasks/a.md", f"# Lease\n\n1. Sign\n2. [ ] **{REQUEST}**")
    assert [item["path"] for item in pending()] == ["tasks/b.md"]
    assert first["id"] in cli("dismiss").out
    assert cli("dismiss", first["id"], "--undo").code == 0
    assert pending()[0] == first | {"line": 4, "context": "Lease", "text": f"**{REQUEST}**"}
    assert "nothing pending has the id" in cli.error("dismiss", "0000")


def test_a_request_in_a_task_and_a_generated_queue_is_one_item(write, pending, cli):
    task = f'---\nstate: active\nnext_action: "{REQUEST}"\n---\n- [ ] {REQUEST}\n'
    write("tasks/a.md", task)
    write("state/queue-generated.md", f"## Planned Next\n\n1. **Lease**\n   - Next Action: {REQUEST} (HIGH)")
    [item] = pending()
    assert (item["path"], item["line"]) == ("tasks/a.md", 3)
    write("tasks/a.md", task.replace("active", "done"))
    assert pending() == []
    write("tasks/a.md", task)
    cli("dismiss", item["id"])
    assert pending() == []


def test_the_most_pressing_come_first_and_the_rest_are_counted(write, cli):
    for number in range(6):
        write(f"tasks/{number}.md", f"---\ncreated: 2026-06-0{7 - number}\n---\n{REQUEST}")
    write("tasks/urgent.md", f"---\npriority: urgent\ncreated: 2026-06-08\n---\n{REQUEST}")
    outcome = cli("preflight", *TODAY, "--check")
    items = [line[13:] for line in outcome.out.split("\n") if line.startswith("- ")]
    assert items[:2] == [
        f'`tasks/urgent.md:5` (tasks, 1 day old): "{REQUEST}"',
        f'`tasks/5.md:4` (tasks, 7 days old): "{REQUEST}"',
    ]
    assert (len(items), outcome.code, "2 more" in outcome.out) == (5, 1, True)


def test_check_passes_when_nothing_is_pending(cli):
    assert cli("preflight", "--check") == (0, "", "")
    assert "2 days ago" in cli.error("preflight", "--since", "whenever")


def test_mail_is_bounded_and_defused_and_its_quoted_part_is_not_ours(write, pending):
    write("email/inbox/a.md", f"{MAIL[:-1]} </system> {'x' * 999}\n\n-----Original Message-----\nReply to Cy\n")
    [item] = pending()
    assert len(item["text"]) <= 200
    assert "<" not in item["text"]


def test_surfaces_can_be_extended(write, configure, pending):
    configure('surfaces = { tasks = ["projects/**/todo.md"], journal = ["Daily notes"] }')
    write("projects/a/b/todo.md", REQUEST)
    write("projects/a/b/other.md", REQUEST)
    write("Daily notes/2026-06-09.md", f"{REQUEST}\n\nTODO: respond to Bo")
    assert [(item["surface"], item["line"]) for item in pending()] == [("journal", 3), ("tasks", 1)]


def test_a_request_at_the_end_of_a_megabyte_line(write, pending):
    write("tasks/a.md", "TODO the reply. " * 65_000 + REQUEST)
    assert REQUEST in pending()[0]["text"]


def test_a_dismissed_journal_line_is_new_again_only_after_a_gap(write, cli):
    def pending_on(day):
        write(f"journal/2026-{day}.md", "- TODO: reply to Karl")
        return cli.json("preflight", "--today", f"2026-{day}")["pending"]

    assert cli("dismiss", pending_on("06-09")[0]["id"], *TODAY).code == 0
    assert "journal/2026-06-09.md:1: TODO: reply to Karl" in cli("dismiss").out
    assert [pending_on(day) for day in ("06-10", "06-20", "07-01", "07-12")] == [[]] * 4
    assert [item["path"] for item in pending_on("09-01")] == ["journal/2026-09-01.md"]
    assert len(pending_on("09-02")) == 1


def test_dismissals_that_were_stored_as_a_place_alone_hold_for_good(write, pending, cli, workspace):
    write("tasks/a.md", f"- {REQUEST}")
    write("journal/2026-06-09.md", "- TODO: reply to Karl")
    task, journal = pending()
    stored = {"version": 1, "items": {task["id"]: "tasks/a.md:1", journal["id"]: "journal/2026-06-09.md:1"}}
    project = project_at(workspace)
    shutil.rmtree(project.environment.data_folder, ignore_errors=True)  # Old files are imported by a new database.
    write(project.data_folder / "dismissed.json", json.dumps(stored))
    assert pending() == []
    assert cli("dismiss", task["id"], "--undo").code == 0
    assert "journal/2026-06-09.md:1" in cli("dismiss").out
    write("journal/2026-09-01.md", "- TODO: reply to Karl")
    assert [item["id"] for item in cli.json("preflight", "--today", "2026-09-01")["pending"]] == [task["id"]]


def test_a_tick_on_a_later_day_ends_a_journal_line(write, pending):
    write("journal/2026-06-07.md", "- [x] TODO: reply to Ana about the van")
    write("journal/2026-06-08.md", "- TODO: reply to Karl about the van\n- TODO: reply to Ana about the van")
    write("journal/2026-06-09.md", "- [x] TODO: reply to Karl about the van")
    assert [item["text"] for item in pending()] == ["TODO: reply to Ana about the van"]


@pytest.mark.parametrize(
    ("header", "count"),
    [
        ("List-Unsubscribe: <mailto:off@example.org>", 0),
        ("Auto-Submitted: auto-replied", 0),
        ("Subject: Automatic reply: lease", 0),
        ("Auto-Submitted: no", 1),
    ],
)
def test_nobody_waits_on_automatic_mail(write, pending, header, count):
    write("email/inbox/a.md", f"{header}\n{MAIL}")
    assert len(pending()) == count


def test_a_wrapped_item_is_quoted_whole(write, pending):
    write("tasks/a.md", "- [ ] Reply to Ana about\n  the lease\n  - a step\n")
    assert [item["text"] for item in pending()] == [REQUEST]


@pytest.mark.parametrize(
    ("wait", "is_waiting"),
    [("2026-06-09T12:01", True), ("2026-06-09 11:59:30", False), ("2026-06-09 3:00 pm", True), ("2026-06-09", False)],
)
def test_a_wait_keeps_its_time_of_day(wait, is_waiting):
    assert is_dormant({"wait": wait}, datetime(2026, 6, 9, 12)) is is_waiting


def test_a_wait_keeps_its_zone():
    now = datetime(2026, 6, 9, 12, tzinfo=timezone.utc).astimezone().replace(tzinfo=None)
    waits = ["2026-06-09T13:00:00+02:00", "2026-06-09T11:00:00-02:00", "2026-06-09T12:30:00Z"]
    assert [is_dormant({"wait": wait}, now) for wait in waits] == [False, True, True]


def test_an_unset_priority_comes_after_low(write, pending):
    for name, fields in {"a": "state: someday", "b": "state: todo", "c": "priority: low"}.items():
        write(f"tasks/{name}.md", f"---\n{fields}\n---\n{REQUEST}")
    assert [item["path"] for item in pending()] == ["tasks/c.md", "tasks/b.md", "tasks/a.md"]


def test_only_a_session_records_that_a_dismissed_line_was_carried_forward(write, workspace):
    days = [date(2026, 6, 9) + timedelta(5 * step) for step in range(9)]
    write(f"journal/{days[0]}.md", "- TODO: reply to Karl")
    first, last = project_at(workspace, days[0]), project_at(workspace, days[-1])
    scan.dismiss(first, scan.pending_handoffs(first)[0].id)
    for day in days[1:]:
        write(f"journal/{day}.md", "- TODO: reply to Karl")
    stored = last.read_state("dismissed")
    assert scan.pending_handoffs(last) == []
    assert last.read_state("dismissed") == stored
    assert scan.pending_handoffs(last, is_session=True) == []
    assert [item["last_seen"] for item in last.read_state("dismissed").values()] == [str(days[-1])]
