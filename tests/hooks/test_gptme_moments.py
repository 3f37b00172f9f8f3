"""Explanations and the notes on a task, in real gptme."""

import pytest
from fake_model import whole_text
from finding import CAUSE, SETTLEMENT, TIMEOUT, held

NOTE = "Qualified symbol IDs with the module prefix ended the collisions."


def test_an_explanation_is_in_the_request_that_follows_a_hidden_failure(
    home, workspace, write, configure, gptme, model
):
    configure(), held(home, workspace, SETTLEMENT)
    write("pytest", f"#!/bin/sh\necho '{TIMEOUT}'\nexit 1\n").chmod(0o755)
    model.script = ["```shell\n./pytest tests/test_settlement.py 2>&1 | tail -3\n```"] * 2
    assert [whole_text(request).count(CAUSE) for request in gptme("hi", tools="shell")] == [0, 1, 1]


@pytest.mark.parametrize(
    "opening", ["```shell\ncat tasks/symbols.md\n```", "```read tasks/symbols.md\n```"], ids=["shell", "read"]
)
def test_an_unattended_agent_gets_the_notes_on_the_task_that_it_opens(write, notes, configure, gptme, model, opening):
    configure()
    write("tasks/symbols.md", "---\nstate: new\n---\n# Codegraph symbol collisions\n\nQualified symbol IDs collide.\n")
    write("tasks/backups.md", "---\nstate: new\n---\n# Nightly backup\n\nThe backup fails on a locked database.\n")
    model.script = ["```shell\nhead tasks/symbols.md tasks/backups.md\n```", opening, opening]
    requests = gptme("hi", tools="shell,read")
    assert [whole_text(request).count(NOTE) for request in requests] == [0, 0, 1, 1]
    assert "busy timeout" not in whole_text(requests[-1])
