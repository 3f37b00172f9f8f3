"""Which lines count as a request. The cases are model-written and model-labelled."""

import pytest

from gptme_ambient import pending_handoffs

MARKERS = [
    "TODO: respond to Erik about the release",
    "TODO (Friday): reply to the organiser",
    "TODO respond to the review on PR #12",
    "- TODO: finish the patch, then respond to the reporter",
    "- Todo: reply to Ines",
    "NEED to reply to Tekla before the freeze",
    "Still NEED to reply to the venue.",
    "- [ ] Issue #123: fixed upstream **NEED TO RESPOND**",
    "NEED: follow up with the landlord",
    "PENDING RESPONSE: Odile asked about regions",
    "- **PENDING REPLY** from the thread on pricing",
    "Budget thread (PENDING FOLLOW-UP)",
    "| Contract | PENDING RESPONSE |",
    "There is a PENDING REPLY to Ana about the desk",
    "Pending reply: the question on seat counts",
]
IMPERATIVES = [
    "Respond to Erik once the benchmark is in",
    "Follow up with Tekla after the merge",
    "Reply to @someone with the fix link",
    "+ Reply to Jean-Luc Moreau about the lease",
    "3. Respond to O'Brien re: the audit",
    "- [ ] Reply to McKenna by Friday",
    "- [ ] Reply to Ana and Bo with the dates",
    "- [ ] Reply to Ana, Bo and Cy",
    "- [ ] Follow up with Piet van der Berg on the quote",
    "- [ ] Follow up with J. R. Alvarez next week",
    "- [ ] Follow up with Ms Okoro about the visa",
    "- [ ] Reply to Professor Lind's email",
    "- [ ] Reply to Mark about the deck",
    "- [ ] Reply to Bill about the bill",
    "- [ ] Reply to May regarding the June dates",
    "- [ ] Reply to Emily about the keys",
    "- [ ] Reply to Kimberly",
    "- [ ] Reply to Mohamed about the keys",
    "- [ ] Reply to Sterling about the keys",
    "- [ ] Reply to Clement about the keys",
    "- [ ] Reply to Dev about his laptop",
    "- [ ] Reply to Erik (he is waiting)",
    "- [ ] Reply to Erik: yes to the date",
    "- [ ] Reply to Erik - the numbers are in",
    "- [ ] Reply to Erik's PR comment",
    "- [ ] Reply to Erik early next week",
    "- [ ] Follow up with Erik to confirm the date",
    "- [ ] Reply to Erik, no need to cc the others",
    "- [ ] Reply to Erik when the migration is done",
    "- [ ] Reply to Erik about `max_tokens`",
    "- [ ] Reply to Łukasz about hosting",
    "- [ ] Reply to Σοφία about hosting",
    "- [ ] Reply to محمد about hosting",
    "- [ ] Reply to 김민수 about hosting",
    "- [ ] Reply to प्रिया about hosting",
    "- [ ] Reply to 王伟",
    "- [ ] respond to marcus re the invoice",
    "- [ ] reply to nina with the slides",
    "- [ ] REPLY TO ERIK about the launch",
    "- [ ] Reply to <lea@example.org> with the quote",
    "- [ ] Reply to [@lea](https://example.org/lea) on the issue",
    "- [ ] Reply to [[people/ana-ruiz]] about the desk",
    "- [ ] Reply to _Ana_ about the desk",
    "- [ ] __Follow up__ with Ana",
    "- [ ] Get back to Ana about the desk",
    "- [ ] Follow up again with Ana",
    "- [ ] (urgent) Reply to Ana",
    "- [ ] [P1] Reply to Ana",
    "- [ ] :email: Reply to Ana",
    "- [ ] Mon 09:00 Reply to Ana",
    "- [ ] Tomorrow: reply to Ana",
    "- [ ] Check the logs and reply to Ana",
    "- [ ] Run `make test`; reply to Ana",
    "- [ ] Upgrade to the new plan and reply to Ana",
    "- [ ] Confirm the fix is live, then reply to Ana",
    "- [ ] Once the build is green, reply to Ana",
    "- 🏃 Reply to Ana",
    "Remember to follow up with Ana.",
    "Don't forget to reply to Ana.",
    "We still need to reply to Ana about pricing.",
    "Could you reply to Ana today?",
    "When you get a moment, please follow up with Ana.",
    "The build is fixed, so please reply to Ana.",
    "| 2 | **Respond to Ana** | open |",
    "Follow-up: reply to Ana",
    "- [ ] Reply to our contact Ana about the desk",
]
NEVER = [
    "Reply to mentions",
    "Respond to any new notifications",
    "Follow-up to Slice 1",
    "TODO: Reply to mentions",
    "TODO: make the server respond faster",
    "TODO: teach the bot to respond to pings",
    "TODO: fix the response parser",
    "No NEED to reply to Ana",
    "There is no PENDING RESPONSE today",
    "PENDING RESPONSE: none",
    "PENDING RESPONSE: [who asked]",
    "Grep for the PENDING REPLY marker",
    'The scanner looks for "TODO: respond" in notes',
    "The socket keeps a pending response open",
    "Fix the PENDING RESPONSE badge in the ticket list",
    "Orders in state PENDING REPLY are purged monthly",
    "TODO: respond to HEAD requests without a body",
    "- Reply to Ana (no longer needed)",
    "- Reply to Ana about the venue - sent 22 Dec",
    "## PENDING RESPONSE",
    "### Reply to Ana",
    "- [x] Reply to Ana",
    "- [-] Reply to Ana",
    "- [SKIP] Reply to Ana",
    "- ✅ Reply to Ana",
    "- Reply to Ana (done)",
    "- Reply to Ana — done",
    "- DONE: reply to Ana",
    "- DONE Reply to Ana",
    "| Reply to Ana | Done |",
    "- ~~TODO: respond to Ana~~",
    "- <del>Reply to Ana</del>",
    "- [x] Ship it\n  - Next action: reply to Ana",
    "1. **Reply to Ana**\n   - Status: done",
    "## Completed\n\n- Reply to Ana",
    "## Example\n\n- [ ] Reply to Ana",
    "Example: Reply to Ana about lunch",
    "For example, reply to Ana with a greeting.",
    "Run this:\n\n    Reply to Ana",
    "````\n```\nReply to Ana\n```\n````",
    "``Reply to `Ana` now``",
    "<!--\nReply to Ana\n-->",
    "%% Reply to Ana %%",
    "> Reply to Ana",
    "> PENDING RESPONSE: Ana",
    "Reply to <name> about <topic>",
    "Reply to {{customer}}",
    "Reply to $SENDER",
    "Reply to NAME about TOPIC",
    "Reply to X about Y",
    "Reply to Someone about it",
    "Never reply to Ana directly.",
    "Do NOT follow up with Ana.",
    "We decided not to reply to Ana.",
    "We should not reply to Ana.",
    "We no longer need to follow up with Ana.",
    "Don't merge it and reply to Ana.",
    "I had to reply to Ana twice.",
    "Forgot to reply to Ana, but she called.",
    "My reply to Ana went out at noon.",
    "Reply to Ana was sent on Monday.",
    "Reply to Ana sent.",
    "Follow-up with Ana went well.",
    "Follow-up with Ana on Monday went well.",
    "Had a follow-up with Ana.",
    "Drafted the notes and reply to Ana.",
    "Bo will check the logs and reply to Ana.",
    "Bo to check the logs and reply to Ana.",
    "Bo needs to reply to Ana.",
    "Bo should follow up with Ana.",
    "Bo to follow up with Ana",
    "Asked Bo to reply to Ana.",
    "They reply to Ana every week.",
    "Agents read the thread and respond to Ana automatically.",
    "The plan was that the night shift would\nreply to Ana in the morning.",
    "Should we reply to Ana?",
    "In-Reply-To: Ana",
    "Respond to Ctrl+C by exiting",
    "Respond to GET /health",
    "Respond to PagerDuty alerts",
    "Respond to Zabbix alerts within an hour",
    "Respond to Kubernetes Liveness Probes",
    "Respond to Dependabot",
    "Reply to @dependabot with rebase",
    "Reply to @everyone",
    "Reply to noreply@example.org",
    "Reply to Hacker News comments",
    "Reply to Issue 42",
    "Reply to PR #42",
    "Respond to Reviewer 2",
    "Respond to Changes in Demand",
    "Respond to Emergencies",
    "Follow up with Legal about the contract",
    "Follow up with Stripe about the payout",
    "Follow up with Acme Corp about the order",
    "Follow up with Phase 2",
    "Follow up with tests",
    "Follow up with profiling on staging",
    "Follow up with details about the outage",
    "Follow up with screenshots tomorrow",
    "Respond to resize with a redraw",
    "Respond to today's comments",
    "Reply to Monday's thread",
    "Reply to [[Meeting Notes]]",
    "Reply to them about it",
]
OPEN_TASK = "---\nstate: active\n---\n\n# Work\n\n{}\n"


def found(workspace, write, path, text):
    write(path, OPEN_TASK.format(text))
    return [(item.path, item.line) for item in pending_handoffs(workspace)]


@pytest.mark.parametrize("line", MARKERS + IMPERATIVES)
def test_counts_in_a_task(workspace, write, line):
    assert found(workspace, write, "tasks/work.md", line) == [("tasks/work.md", 7)]


@pytest.mark.parametrize("line", MARKERS)
def test_marker_counts_in_a_journal(workspace, write, line):
    assert found(workspace, write, "journal/today.md", line) == [("journal/today.md", 7)]


@pytest.mark.parametrize("line", IMPERATIVES[:3])
def test_imperative_never_counts_in_a_journal(workspace, write, line):
    assert found(workspace, write, "journal/today.md", line) == []


@pytest.mark.parametrize("text", NEVER)
def test_never_counts(workspace, write, text):
    assert found(workspace, write, "tasks/work.md", text) == []


@pytest.mark.parametrize("line", [MARKERS[0], *IMPERATIVES[:3]])
@pytest.mark.parametrize(
    "path",
    ["email/inbox/a.md", "messages/inbox/a.md", "state/dispatches/a.md", "state/queue-manual.md", "work-queue.md"],
)
def test_counts_on_every_other_surface(workspace, write, path, line):
    assert found(workspace, write, path, line) == [(path, 7)]


@pytest.mark.parametrize(
    "path",
    ["knowledge/a.md", "lessons/a.md", "README.md", "tasks/README.md", "tasks/templates/a.md", "tasks/archive/a.md"],
)
def test_other_places_are_not_scanned(workspace, write, path):
    assert found(workspace, write, path, MARKERS[0]) == []


def test_known_people_settle_a_doubt(workspace, write):
    lines = "- reply to siv\n- Follow up with Claude about the rent\n- Reply to Jenkins"
    assert found(workspace, write, "tasks/work.md", lines) == []
    write("people/siv-lund.md", "# Siv Lund")
    write("gptme.toml", '[plugin.ambient]\npeople = ["Claude Petit", "Paul Jenkins"]')
    assert len(pending_handoffs(workspace)) == 3
