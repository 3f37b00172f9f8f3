"""Mail and messages that await a reply by gptmail's rules."""

import pytest

HEADERS = {
    "From": "Bo Berg <bo@example.org>",
    "To": "Cy <cy@example.org>,\n Agent <Agent@example.com>",
    "Date": "Mon, 8 Jun 2026 08:00:00 +0000",
    "Subject": "=?utf-8?q?Caf=C3=A9?= lease",
    "Message-ID": "<1@example.org>",
}
FIELDS = {"from": "bo", "to": "Kit", "timestamp": "2026-06-08T08:00:00Z", "subject": "Lease"}
ASKS = "Please call Tom.\n\nReply to Ana.\n"


@pytest.fixture
def pending(cli, monkeypatch):
    def pending(*words, **variables):
        with monkeypatch.context() as patch:
            for name, value in ({"USER": "nobody", "EMAIL_ALLOWLIST": ""} | variables).items():
                patch.setenv(name, value)
            return cli.json("preflight", "--today", "2026-06-09", *words)["pending"]

    return pending


def lines(fields):
    return "".join(f"{name}: {value}\n" for name, value in fields.items() if value)


def mail(body="When can you sign?", **headers):
    return f"{lines(HEADERS | headers)}\n{body}"


def message(body="When can you sign?", **fields):
    return f"---\n{lines(FIELDS | fields)}---\n{body}"


def test_a_mail_is_an_item_only_where_the_agent_is_known(write, pending):
    write("email/inbox/a.md", mail())
    assert pending() == []
    [item] = pending(AGENT_EMAIL="agent@example.com")
    assert (item["line"], item["text"]) == (5, "Unanswered, from bo@example.org: Café lease")


@pytest.mark.parametrize(
    ("headers", "allowed", "count"),
    [
        ({}, "", 1),
        ({}, "*", 1),
        ({}, "cy@example.org, example.org", 1),
        ({"From": "bo+work@example.org"}, "bo@example.org", 1),
        ({}, "cy@example.org", 0),
        ({"To": "cy@example.org", "Cc": "agent@example.com"}, "", 0),
        ({"To": "", "Cc": "agent@example.com"}, "", 0),
        ({"To": "other-agent@example.com"}, "", 0),
        ({"From": "agent+notes@example.com"}, "*", 0),
        ({"Subject": "Your verification code"}, "", 0),
        ({"List-Unsubscribe": "<mailto:off@example.org>"}, "", 0),
        ({"Date": "Mon, 4 May 2026 08:00:00 +0000"}, "", 0),
        ({"Date": "Mon, 4 May 2026 08:00:00 +0000"}, "example.org", 1),
    ],
)
def test_whose_mail_it_is(write, pending, headers, allowed, count):
    write("email/inbox/a.md", mail(ASKS, **headers))
    assert len(pending(AGENT_EMAIL="agent@example.com", EMAIL_ALLOWLIST=allowed)) == count


def test_a_reply_ends_a_mail(write, pending):
    write("email/inbox/a.md", mail())
    write("email/sent/b.md", "From: agent@example.com\nIn-Reply-To: <1@example.org>\n\nToday.")
    assert pending(AGENT_EMAIL="agent@example.com") == []


@pytest.mark.parametrize(
    ("fields", "variables", "count"),
    [
        ({}, {}, 0),
        ({}, {"AGENT_NAME": "kit"}, 1),
        ({}, {"USER": "kit"}, 1),
        ({"to": ""}, {"USER": "kit"}, 0),
        ({"to": ""}, {"AGENT_NAME": "kit"}, 1),
        ({"to": "[cy, kit]"}, {"AGENT_NAME": "kit"}, 1),
        ({"to": "cy"}, {"AGENT_NAME": "kit"}, 0),
        ({"from": "kit"}, {"AGENT_NAME": "kit"}, 0),
        ({"reply_expected": "false"}, {"AGENT_NAME": "kit"}, 0),
        ({}, {"AGENT_NAME": "kit", "AGENT_MSG_NO_REPLY_SUBJECT_PATTERNS": "(\n^lea.e$"}, 0),
        ({}, {"AGENT_NAME": "kit", "AGENT_MSG_NO_REPLY_SUBJECT_PATTERNS": "(\n\n^standup"}, 1),
        ({"timestamp": "2026-06-01T01:00:00Z"}, {"AGENT_NAME": "kit"}, 0),
        ({"timestamp": "2026-05-20T08:00:00Z"}, {"AGENT_NAME": "kit", "AGENT_MSG_REPLY_WINDOW_DAYS": "30"}, 1),
        ({"timestamp": "2025-01-01T08:00:00Z"}, {"AGENT_NAME": "kit", "AGENT_MSG_REPLY_WINDOW_DAYS": "0"}, 1),
        ({"timestamp": "2026-06-05T08:00:00Z"}, {"AGENT_NAME": "kit", "AGENT_MSG_REPLY_WINDOW_DAYS": "2"}, 0),
    ],
)
def test_whose_message_it_is(write, pending, fields, variables, count):
    write("messages/inbox/a.md", message(**fields))
    assert len(pending(**variables)) == count


def test_one_item_stands_for_a_message_and_one_dismissal_ends_it(write, pending, cli):
    write("messages/inbox/a.md", message(ASKS))
    _, reply = pending()
    assert pending(AGENT_NAME="kit") == [reply]
    assert cli("dismiss", reply["id"]).code == 0
    assert pending(AGENT_NAME="kit") == []
