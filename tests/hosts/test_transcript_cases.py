"""Small faults in reading transcripts, each run as a command. The cases are model-written and model-labelled."""

import json
import subprocess
from pathlib import Path

import pytest
import zstandard

from gptme_ambient.hosts.claude.folders import claude_id

CASES = Path(__file__).with_name("transcript_cases.jsonl").read_text("utf-8").splitlines()


def as_text(content):
    if isinstance(content, list):
        return "".join(json.dumps(line) + "\n" for line in content)
    return content if isinstance(content, str) else json.dumps(content, indent=2)


@pytest.mark.parametrize("line", CASES, ids=lambda line: json.loads(line)["kind"])
def test_a_case(line, home, workspace, write, spawn, monkeypatch):
    for mark, value in {"@HOME@": home, "@WS@": workspace, "@SLUG@": claude_id(workspace)}.items():
        line = line.replace(mark, str(value))
    case = json.loads(line)
    if "commits" in case:
        subprocess.run(["git", "init", "-q"], check=True)
    for folder, files in ((workspace, case.get("files", {})), (home, case.get("home", {}))):
        for name, content in files.items():
            data = as_text(content).encode()
            write(folder / name, zstandard.compress(data) if name.endswith(".zst") else data)
    for name, value in case.get("env", {}).items():
        monkeypatch.setenv(name, value)

    process = spawn(*case["args"], stdin=subprocess.PIPE)
    out, err = process.communicate(as_text(case.get("stdin", "")), timeout=120)
    shown = out.replace(str(home), "~")
    assert process.returncode == 0, err
    assert [text for text in case.get("stdout_has", []) if text not in shown] == [], case["expect"]
    assert [text for text in case.get("stdout_lacks", []) if text in shown] == [], case["expect"]
