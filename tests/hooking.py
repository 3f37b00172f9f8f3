"""A conversation in another host, as its hooks tell it."""

import json
import time
from itertools import count

import pytest
from transcripts import append, records, run, write_transcript

from gptme_ambient.commands.answering import answer, understand
from gptme_ambient.project.settings import Environment

PROMPT = "The nightly backup fails on a locked database again"
RECALLED, REMEMBERED = "busy timeout", "Staging comes first"
ERROR = "ModuleNotFoundError: No module named 'ledgerlib'"

_ids = count()


class Host:
    """One conversation. Its methods make payloads, and write the transcript as the client would."""

    def __init__(self, name, home, workspace, id="now"):
        self.name, self.workspace = name, workspace
        self.transcript = write_transcript(name, home, workspace, [], id)
        self.common = {"session_id": id, "transcript_path": str(self.transcript), "cwd": str(workspace)}

    def prompt(self, text=PROMPT, **more):
        event = "BeforeAgent" if self.name == "gemini" else "UserPromptSubmit"
        key = {"claude": "prompt_id", "codex": "turn_id", "gemini": "timestamp"}[self.name]
        return {**self.common, "hook_event_name": event, "prompt": text, key: str(next(_ids)), **more}

    def command(self, output=ERROR, status=1, command="python report.py", **more):
        written = records(self.name, self.workspace, [run(command, output, status)], with_header=False)
        append(self.transcript, written)
        if self.name == "claude":
            event = "PostToolUseFailure" if status else "PostToolUse"
            told = {"error": f"Exit code {status}\n{output}"} if status else {"tool_response": {"stdout": output}}
            told["hook_event_name"] = event
        elif self.name == "codex":
            id = written[0]["payload"]["item"]["id"]
            told = {"hook_event_name": "PostToolUse", "tool_response": output, "tool_use_id": id}
        else:
            content = written[-1]["toolCalls"][0]["result"][0]["functionResponse"]["response"]["output"]
            told = {"hook_event_name": "AfterTool", "tool_name": "run_shell_command"}
            told["tool_response"] = {"llmContent": content}
        return {**self.common, "tool_name": "Bash", "tool_input": {"command": command}, **told, **more}

    def start(self, source):
        return {**self.common, "hook_event_name": "SessionStart", "source": source}

    def compaction(self):
        thanks = [{"text": "Got it. Thanks for the additional context!"}]
        record = {
            "claude": {"type": "system", "subtype": "compact_boundary"},
            "codex": {"type": "compacted"},
            "gemini": {"id": str(next(_ids)), "type": "gemini", "content": thanks},
        }
        append(self.transcript, [record[self.name]])
        return self.prompt("Go on") if self.name == "gemini" else self.start("compact")

    def answer(self, payload):
        call = understand(self.name, payload, Environment.current())
        return json.loads((call and answer(call, time.monotonic())) or "{}")

    def context(self, payload):
        told = self.answer(payload).get("hookSpecificOutput")
        assert not told or told["hookEventName"] == payload["hook_event_name"]
        return told["additionalContext"] if told else ""


@pytest.fixture
def begin(home, workspace, notes, configure, write):
    configure()
    write("MEMORY.md", f"- {REMEMBERED}\n")
    return lambda name, id="now": Host(name, home, workspace, id)


RULE, ABOUT_READ, ABOUT_EDIT = "Wiping loses the dev data", "The rates are in cents", "The ledger is append-only"
ABOUT_COMMAND = "Quarterly totals lag a day"
WIPE = "sh ~/project/wipe.sh"


def write_cued(workspace):
    """Write a memory for each tool event, and a script that adds a line to `wiped` each time that it runs."""
    cues = {RULE: f"before: [{WIPE}]", ABOUT_COMMAND: "command: [echo totals]"}
    cues |= {ABOUT_READ: "file: [data/rates.txt]", ABOUT_EDIT: "file: [data/ledger.txt]"}
    for name in ("memory", "data"):
        (workspace / name).mkdir(exist_ok=True)
    for number, (words, cue) in enumerate(cues.items()):
        header = f"name: cued-{number}\ndescription: {words}\ntype: feedback\nwhen:\n  {cue}"
        (workspace / f"memory/cued-{number}.md").write_text(f"---\n{header}\n---\n")
    (workspace / "memory/MEMORY.md").write_text("- Nothing else\n")
    (workspace / "data/rates.txt").write_text("17\n")
    (workspace / "wipe.sh").write_text(f"echo once >> {workspace}/wiped\n")


def runs_of_wipe(workspace):
    return (workspace / "wiped").read_text().count("once") if (workspace / "wiped").exists() else 0
