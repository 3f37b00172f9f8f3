"""`sync_folder`: the hooks of real sessions start the exchange."""

# ruff: noqa: F401, F811
import json

import pytest
from keeping import ASK, STORM, WORDS, holders, uuid, wait_for_builders
from machines import a, b, machine


@pytest.fixture
def hook(a, b, spawn):
    for one in (a, b):
        (one.home / ".config/gptme").mkdir(parents=True)
        settings = f'[env]\nGPTME_AMBIENT_MEMORY = true\n[plugin.ambient]\nsync_folder = "{one.shared}"\n'
        (one.home / ".config/gptme/config.toml").write_text(settings)

    def run(one, host, event, **more):
        one.enter()
        payload = {"hook_event_name": event, "session_id": uuid(9), "cwd": str(one.workspace), **more}
        answer = spawn("hook", host, stdin=-1).communicate(json.dumps(payload))[0]
        wait_for_builders(one.home)
        return answer

    return run


def test_what_one_session_ends_with_briefs_the_next_on_a_new_machine(a, b, hook):
    a.save("staging", "The staging host is called puffin"), a.talk()
    hook(a, "claude", "SessionEnd"), hook(b, "claude", "SessionStart", source="startup")
    given = hook(b, "claude", "UserPromptSubmit", prompt=f"Why the {ASK}?", prompt_id="1")
    assert ("puffin" in given, "jitter" in given) == (True, True)
    assert f"These now go to {b.shared}" in json.loads(given)["systemMessage"]
    assert "now go to" not in hook(b, "claude", "UserPromptSubmit", prompt="Hello", prompt_id="2", session_id=uuid(8))


def test_a_host_that_does_not_tell_of_its_start_syncs_at_the_first_prompt(a, b, hook):
    a.save("staging", "The staging host is called puffin"), a.sync()
    hook(b, "codex", "UserPromptSubmit", prompt="Hello", turn_id="1")
    assert list(b.memories()) == ["staging"]


def test_a_folder_that_is_away_costs_the_session_nothing(a, hook):
    a.save("staging", "The staging host is called puffin"), a.shared.rmdir()
    assert "puffin" in hook(a, "claude", "UserPromptSubmit", prompt="Hello", prompt_id="1")
    assert ("mount the drive" in a.json("status")["problems"][0], a.shared.exists()) == (True, False)


def test_real_gptme_sends_its_conversation_at_its_end(a, hook, gptme):
    a.enter(), gptme("Why does zanzibar reconnect after each deploy?", cwd=a.workspace)
    wait_for_builders(a.home)
    assert len(holders(["zanzibar"], a.shared)) == 1
