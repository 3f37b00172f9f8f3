"""A command fails in real gptme, as it once did in another host."""

import json

import pytest
from fake_model import text_of, whole_text
from transcripts import ask, run, say, write_transcript

ERROR = "OperationalError: no such table: invoices"
FAILING = "sh ~/project/report.sh"
REMEDY = "make migrate"
PARALLEL = [("shell", {"command": FAILING}), ("shell", {"command": "echo second-result"})]
MARKDOWN = f"```shell\n{FAILING}\n```\n\n```shell\necho second-result\n```"


def write_remedy(home, workspace):
    """A script that fails, and a conversation that got past that."""
    (workspace / "report.sh").write_text(f"echo '{ERROR}' >&2\nexit 1\n")
    steps = [ask("Print the report"), run(FAILING, ERROR, 1), run(REMEDY), run(FAILING, "ok"), say("Printed.")]
    write_transcript("claude", home, workspace, steps)


@pytest.mark.parametrize(
    ("name", "tool_format", "calls"),
    [
        ("local/fake", "markdown", MARKDOWN),
        ("local/fake", "tool", PARALLEL),
        ("anthropic/claude-sonnet-4-5", "tool", PARALLEL),
    ],
    ids=["markdown", "openai", "anthropic"],
)
def test_the_remedy_follows_all_results_once_and_the_run_ends(
    home, workspace, configure, gptme, model, name, tool_format, calls
):
    configure()
    write_remedy(home, workspace)
    model.script, model.default = [calls, calls], "I would rather just talk."
    environment = {"ANTHROPIC_API_KEY": "x", "ANTHROPIC_BASE_URL": model.url, "GPTME_BREAK_ON_TOOLUSE": "0"}
    requests = gptme("--tool-format", tool_format, "hi", tools="shell", name=name, env=environment)
    assert [whole_text(request).count(REMEDY) for request in requests] == [0, 1, 1, 1, 1]  # two are nudges

    last = requests[1]["messages"][-1]
    after_calls = whole_text(requests[1]).rpartition("Return code: 1")[2]
    assert after_calls.rindex("second-result") < after_calls.index(REMEDY)
    if name.startswith("anthropic"):
        blocks = [block["type"] for message in requests[1]["messages"] for block in message["content"]]
        assert blocks[-5:] == ["tool_use", "tool_use", "tool_result", "tool_result", "text"]
    elif tool_format == "tool":
        assert [message["role"] for message in requests[1]["messages"][-3:]] == ["tool", "tool", "system"]
    assert REMEDY in text_of(last["content"])

    assert gptme.output.count("Memory found 1 Claude Code conversation") == 1
    assert "Memory found" not in json.dumps(requests)
