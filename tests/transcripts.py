"""Writers of each host's transcript.

write_transcript("codex", home, workspace, [ask("Why?"), run("make", "oops", 2), edit("a.py"), say("Because.")])
"""

import json
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

from gptme_ambient.hosts.claude.folders import claude_id

HOSTS = ("gptme", "claude", "codex", "gemini")
"""Those with a file for each conversation. `write_transcript` also takes "opencode"."""
START = datetime(2026, 6, 1, 12, 0)


_OPENCODE_TABLES = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session
    (id PRIMARY KEY, parent_id, directory, title, revert, permission, time_created, time_updated);
CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, data);
"""


def ask(text):
    return ("ask", text)


def say(text):
    return ("say", text)


def run(command, output="", status=0):
    return ("run", command, output, status)


def edit(path):
    return ("edit", path)


def bang(command, output="", status=0):
    """A command that the person ran, as with `!`."""
    return ("bang", command, output, status)


def answer(question, text):
    """The agent asks with its question tool, and the person answers."""
    return ("answer", question, text)


def hook(text):
    """Context that a hook added."""
    return ("hook", text)


def write_transcript(host, home, cwd, steps, name="one", start=START):
    """Write it where the host would, a second a step from the local time `start`, and return its path."""
    if host == "opencode":
        written = (_opencode(Path(cwd), start + timedelta(seconds=at), *step) for at, step in enumerate(steps))
        return write_session(home, cwd, [message for messages in written for message in messages], name, start)
    if host == "gptme":
        path = home / ".local/share/gptme/logs" / name / "conversation.jsonl"
        _write(path.with_name("config.toml"), f"[chat]\nworkspace = {json.dumps(str(cwd))}\n")
    elif host == "claude":
        path = home / ".claude/projects" / claude_id(Path(cwd)) / f"{name}.jsonl"
    elif host == "codex":
        path = home / f".codex/sessions/{start:%Y/%m/%d}/rollout-{name}.jsonl"
    else:
        path = home / ".gemini/tmp" / claude_id(Path(cwd)).lower() / f"chats/session-{name}.jsonl"
        _write(path.parent.with_name(".project_root"), str(cwd))
    _write(path, lines(records(host, cwd, steps, start)))
    return path


def write_session(home, cwd, messages, name="one", start=START, **columns):
    """Add messages, each with its `parts`, to a session in OpenCode's database, and return `DATABASE#SESSION`."""
    (path := home / ".local/share/opencode/opencode.db").parent.mkdir(parents=True, exist_ok=True)
    id, began = f"ses_{name}", int(start.timestamp() * 1000)
    session = {"id": id, "directory": str(cwd), "time_created": began, "time_updated": began, **columns}
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_OPENCODE_TABLES)
        marks = ", ".join("?" * len(session))
        database.execute(f"REPLACE INTO session ({', '.join(session)}) VALUES ({marks})", list(session.values()))
        [[count]] = database.execute("SELECT count(*) FROM message WHERE session_id = ?", [id])
        for number, message in enumerate(messages, count):
            key, data = f"msg_{name}_{number:04}", {"time": {"created": began + number}, **message}
            parts, time = data.pop("parts"), data["time"]["created"]
            database.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", (key, id, time, time, _compact(data)))
            rows = [(f"{key}_{at:04}", key, id, _compact(part)) for at, part in enumerate(parts)]
            database.executemany("INSERT INTO part VALUES (?, ?, ?, ?)", rows)
    return f"{path}#{id}"


def append(path, more):
    with path.open("a", encoding="utf-8") as file:
        file.write(lines(more))


def lines(some):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in some)


def records(host, cwd, steps, start=START, with_header=True):
    def stamp(seconds):
        moment = start + timedelta(seconds=seconds)
        return moment.isoformat() if host == "gptme" else f"{moment.astimezone(timezone.utc):%Y-%m-%dT%H:%M:%S}.000Z"

    headers = {
        "gptme": {"role": "system", "content": "You are an agent in a terminal.", "timestamp": stamp(0)},
        "claude": {"type": "queue-operation", "operation": "enqueue"},
        "codex": {"timestamp": stamp(0), "type": "session_meta", "payload": {"cwd": str(cwd), "thread_source": "user"}},
        "gemini": {"sessionId": "s", "startTime": stamp(0), "kind": "main"},
    }
    writer = {"gptme": _gptme, "claude": _claude, "codex": _codex, "gemini": _gemini}[host]
    found = [headers[host]] if with_header else []
    for number, step in enumerate(steps):
        id = f"call-{start:%j%H%M%S}-{number}"
        found += [{"timestamp": stamp(number), **record} for record in writer(Path(cwd), id, *step)]
    return found


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _gptme(cwd, id, kind, text, output="", status=0):
    if kind == "bang":
        return [{"role": "user", "content": f"/shell {text}"}, _gptme(cwd, id, "run", text, output, status)[1]]
    if kind == "answer":
        call = {"role": "assistant", "content": f"```elicit\n{json.dumps({'type': 'text', 'prompt': text})}\n```"}
        return [call, {"role": "system", "content": f"User input: {output}"}]
    if kind == "run":
        shown = f"```stdout\n{output}\n```\n\n" if "\n" in output else f"`{output}`\n\n" if output else "No output\n"
        header = f"\n```bash\n{text}\n```" if "\n" in text else f" `{text}`"
        result = f"Ran command:{header}\n\n{shown}" + (f"Return code: {status}\n" if status else "")
        return [{"role": "assistant", "content": f"```shell\n{text}\n```"}, {"role": "system", "content": result}]
    if kind == "edit":
        call = {"role": "assistant", "content": f"```save {text}\nnew text\n```"}
        return [call, {"role": "system", "content": f"Saved to {text}"}]
    return [{"role": {"ask": "user", "say": "assistant", "hook": "system"}[kind], "content": text}]


def _claude(cwd, id, kind, text, output="", status=0):
    def message(role, content):
        return {"type": role, "isSidechain": False, "cwd": str(cwd), "message": {"role": role, "content": content}}

    if kind == "ask":
        return [message("user", text)]
    if kind == "bang":
        out, err = ("", output) if status else (output, "")
        printed = f"<bash-stdout>{out}</bash-stdout><bash-stderr>{err}</bash-stderr>"
        return [message("user", f"<bash-input>{text}</bash-input>"), message("user", printed)]
    if kind == "answer":
        result = message("user", [{"type": "tool_result", "tool_use_id": id, "content": "Answered."}])
        return [
            message("assistant", [{"type": "tool_use", "id": id, "name": "AskUserQuestion", "input": {}}]),
            {**result, "toolUseResult": {"answers": {text: output}}},
        ]
    if kind == "say":
        return [message("assistant", [{"type": "text", "text": text}])]
    if kind == "hook":
        return [{"type": "attachment", "cwd": str(cwd), "attachment": {"content": [text]}}]
    name, given = ("Bash", {"command": text}) if kind == "run" else ("Edit", {"file_path": str(cwd / text)})
    content = f"Exit code {status}\n{output}" if status else output
    return [
        message("assistant", [{"type": "tool_use", "id": id, "name": name, "input": given}]),
        message("user", [{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": bool(status)}]),
    ]


def _codex(cwd, id, kind, text, output="", status=0):
    words = [{"type": "text", "text": text}]
    if kind == "hook":
        return [{"type": "response_item", "payload": {"type": "message", "role": "developer", "content": words}}]
    if kind == "bang":
        result = f"<result>\nExit code: {status}\nDuration: 0.1 seconds\nOutput:\n{output}\n</result>"
        told = f"<user_shell_command>\n<command>\n{text}\n</command>\n{result}\n</user_shell_command>"
        return [{"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"text": told}]}}]
    if kind == "answer":
        asked = json.dumps({"questions": [{"id": "value01", "question": text}]})
        call = {"type": "function_call", "name": "request_user_input", "arguments": asked}
        told = {"type": "function_call_output", "output": json.dumps({"answers": {"value01": {"answers": [output]}}})}
        return [{"type": "response_item", "payload": {"call_id": id, **payload}} for payload in (call, told)]
    ran = {"command": ["/bin/bash", "-lc", text], "aggregated_output": output, "exit_code": status}
    item = {
        "ask": {"type": "UserMessage", "content": words},
        "say": {"type": "AgentMessage", "content": words},
        "run": {"type": "CommandExecution", **ran},
        "edit": {"type": "FileChange", "status": "completed", "changes": {str(cwd / text): {"type": "update"}}},
    }[kind]
    return [{"type": "event_msg", "payload": {"type": "item_completed", "item": {"id": id, **item}}}]


def _gemini(cwd, id, kind, text, output="", status=0):
    if kind in ("ask", "hook"):
        typed = text if kind == "ask" else f"<hook_context>{text}</hook_context>"
        return [{"id": id, "type": "user", "content": [{"text": typed}]}]
    if kind == "say":
        return [{"id": id, "type": "gemini", "content": text}]
    if kind == "bang":
        result = f"Command exited with code {status}.\n{output}" if status else output
        told = f"```sh\n{text}\n```\n\nThis produced the following result:\n```\n{result}\n```"
        return [{"id": id, "type": "user", "content": [{"text": f"I ran the following shell command:\n{told}"}]}]
    if kind == "answer":
        result = [{"functionResponse": {"response": {"output": json.dumps({"answers": {"0": output}})}}}]
        call = {"name": "ask_user", "args": {"questions": [{"question": text}]}, "status": "success", "result": result}
        return [{"id": id, "type": "gemini", "content": "", "toolCalls": [call]}]
    name, given = ("run_shell_command", {"command": text}) if kind == "run" else ("replace", {"file_path": text})
    code = f"Exit Code: {status}\n" if status else ""
    told = f"<untrusted_context>\nOutput: {output or '(empty)'}\n{code}Process Group PGID: 7\n</untrusted_context>"
    ended = {"status": "success", "result": [{"functionResponse": {"response": {"output": told}}}]}
    return [
        {"id": id, "type": "gemini", "content": "", "toolCalls": [{"name": name, "args": given, **state}]}
        for state in ({"status": "scheduled"}, ended)
    ]


def _opencode(cwd, moment, kind, text, output="", status=0):
    part = {"type": "text", "text": text, "synthetic": kind == "hook"}
    if kind in ("run", "edit"):
        name, given = ("bash", {"command": text}) if kind == "run" else ("edit", {"filePath": str(cwd / text)})
        state = {"status": "completed", "input": given, "output": output, "metadata": {"exit": status}}
        part = {"type": "tool", "tool": name, "state": state}
    elif kind == "bang":
        state = {"status": "completed", "input": {"command": text}, "output": output, "metadata": {"output": output}}
        part = {"type": "tool", "tool": "bash", "state": state}
    elif kind == "answer":
        given, details = {"questions": [{"question": text}]}, {"answers": [[output]]}
        part = {
            "type": "tool",
            "tool": "question",
            "state": {"status": "completed", "input": given, "metadata": details},
        }
    role = "user" if kind in ("ask", "hook") else "assistant"
    before = _opencode(cwd, moment, "hook", "The following tool was executed by the user") if kind == "bang" else []
    return [*before, {"role": role, "time": {"created": int(moment.timestamp() * 1000)}, "parts": [part]}]


def _compact(value):
    return json.dumps(value, separators=(",", ":"))
