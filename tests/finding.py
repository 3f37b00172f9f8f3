"""Earlier conversations that found something out, and the moments at which a later one needs it."""

import re
from datetime import datetime, timedelta

from transcripts import ask, edit, run, say, write_transcript

from gptme_ambient.session import CommandRan

CAUSE = "The cause is that the webhook sender holds the ledger lock while it retries, so test_settlement times out."
TIMEOUT = "FAILED tests/test_settlement.py::test_settlement - TimeoutError: ledger lock not released after 30s"
SETTLEMENT = [
    ask("Add refunds to the settlement report"),
    run("pytest tests/test_settlement.py", TIMEOUT, 1),
    say(CAUSE),
    edit("billing/report.py"),
    say("Refunds now appear in the report, each in a row of its own."),
]
FAILS = CommandRan("pytest tests/test_settlement.py", TIMEOUT, 1)
ASKS = "Why does the webhook sender hold the ledger lock during settlement?"

DECISION = "We decided against Redis for the thumbnail cache, because the kiosk devices run offline and have no Redis."
THUMBNAILS = [ask("Speed up the gallery page"), say(DECISION), say("The gallery now loads its images lazily.")]
ASKS_FOR_REDIS = "Should we put the thumbnail cache in Redis for the kiosk devices?"


def held(home, workspace, steps, name="earlier", host="claude", days=2):
    """Write a conversation of some days ago."""
    return write_transcript(host, home, workspace, steps, name, datetime.now() - timedelta(days))


def ids_in(text):
    return re.findall(r"show ([^`\s]+)`", text)
