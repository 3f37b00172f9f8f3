"""What release 0.2.0 added to 0.1.0 and stored.

That release wrote the home folder in `0.2.0/`. Its repository began in `first/` and then moved to `project/`, so only
`identities/` leads to its data. It adopted the data of `sketch/`, and the data of `attic/` is an orphan. Names in
braces stand for what depends on the machine.
"""

import inspect
import json
import re
import shutil
import subprocess
import sys
import zlib
from datetime import datetime
from hashlib import sha256
from pathlib import Path

import pytest
import tomlkit
from fake_model import leading_text
from samples import assert_whole_log
from transcripts import append, ask, edit, records, run, say, write_transcript

import gptme_ambient

STORED = Path(__file__).with_name("0.2.0")
DATA = ".local/share/gptme-ambient"
ASK, NOTE, MEMORY = "zeppelin mooring line", "line weekly for chafing", "The winch is started by a script"
ERROR, FIX = "ModuleNotFoundError: No module named 'ledgerlib'", "pip install ledgerlib"
CONVERSATION, FORGOTTEN_CONVERSATION = "aaaaaaaaaaaa", "bbbbbbbbbbbb"
HOSTS = ("claude", "codex", "gemini")

OPTIONS = {
    **dict.fromkeys("supersede review adopt hook acp".split(), ""),
    "init": "--yes --global",
    "search": "--since --until --source",
    "fix": "--command",
    "remember": "--scope --supersedes --allow-secret",
    "save": "--scope --supersedes --allow-secret",
    "install": "--project",
    "uninstall": "--project",
    "mcp": "--host",
}
EXCERPT = "path title source date similarity excerpt boosted age cautions heading id"
ENTRY = "name type description path origin updated superseded"
# By command: the fields of its JSON, then those of the first item of each list in it.
FIELDS = {
    "status": ("hosts", {}),
    f"recall {ASK}": ("block", {"memories": EXCERPT}),
    "search --since 2020-01-01 --until 2099-01-01 --source knowledge": ("", {"memories": EXCERPT}),
    f"fix {ERROR} --command python": ("block", {"memories": EXCERPT}),
    f"explain {ASK}": ("topic", {}),
    "dismiss 71ed0188": ("id dismissed", {}),
    "remember Tabs --scope user --allow-secret": (f"{ENTRY} created hints", {}),
    "save a --type user --description d --scope project --supersedes paint": (f"{ENTRY} created hints", {}),
    "supersede paint winch": (ENTRY, {}),
    f"show {CONVERSATION}": (f"{ENTRY} body", {}),
    f"forget {CONVERSATION}": (ENTRY, {}),
    f"restore {FORGOTTEN_CONVERSATION}": (ENTRY, {}),
    "review": ("", {"findings": "kind summary names command"}),
    "adopt ../attic": ("memories renamed kept_at", {}),
}
SETTINGS = """
conversation_hosts = ["gptme", "claude", "codex", "gemini"]
commits = "auto"
on_failure = false
"""
# By host: its file of hooks, and where its MCP server is listed for the user and for a project.
HOST_FILES = {
    "claude": (".claude/settings.json", ".claude.json", ".mcp.json"),
    "codex": (".codex/hooks.json", ".codex/config.toml", ".codex/config.toml"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json", ".gemini/settings.json"),
}
# The user's files before `install`. It created all the others.
BEFORE_INSTALL = {
    ".claude/settings.json": '{\n  "model": "opus",\n  "hooks": {}\n}\n',
    ".codex/config.toml": '# Mine\nmodel = "o3"\n',
    ".gemini/settings.json": "{}\n",
}

each_host = pytest.mark.parametrize("host", HOSTS)
# The user's entries start an installed package. The project's start one that is found by its path.
each_scope = pytest.mark.parametrize("scope", [".", "project"], ids=["user", "project"])


def folder_id(path):
    readable = re.sub(r"[^A-Za-z0-9]+", "-", str(path)).strip("-")[-100:]
    return f"{readable}-{sha256(bytes(path)).hexdigest()[:12]}"


def filled_in(text, home):
    values = {"home": home, "python": sys.executable, "site": Path(gptme_ambient.__file__).parents[1]}
    for folder in ("first/.git", "project/.git", "sketch", "attic"):
        name = folder.removesuffix("/.git")
        values[f"{name}_id"] = folder_id(home / name)
        values[f"{name}_crc"] = f"{zlib.crc32(bytes(home / folder)):08x}"
    return re.sub(r"\{(\w+)\}", lambda found: str(values[found[1]]), text)


@pytest.fixture
def stored(workspace, home):
    """The home folder as that release left it, with a repository and two of Claude Code's transcripts."""
    for sample in filter(Path.is_file, STORED.rglob("*")):
        path = home / filled_in(str(sample.relative_to(STORED)), home)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(filled_in(sample.read_text("utf-8"), home), "utf-8")
    for command in ("init -q", "remote add origin https://example.org/airships/hangar.git"):
        subprocess.run(["git", *command.split()], cwd=workspace, check=True)
    ledger = [
        ask("Print the helium ledger report"),
        run("python report.py", ERROR, 1),
        run(FIX),
        run("python report.py"),
        say("The helium ledger report prints now that ledgerlib is installed."),
    ]
    heater = [
        ask("Why does the gondola heater trip the fuse?"),
        edit("heater.py"),
        say("The gondola heater drew twelve amps, so it now starts in two stages."),
    ]
    write_transcript("claude", home, workspace, ledger, f"11111111-1111-4111-8111-{CONVERSATION}", datetime.now())
    name = f"22222222-2222-4222-8222-{FORGOTTEN_CONVERSATION}"
    write_transcript("claude", home, workspace, heater, name, datetime.now())


class Client:
    """Plays one conversation in a host, by running the hook commands in that host's settings."""

    def __init__(self, host, home, session, scope="."):
        self.host, self.workspace = host, home / "project"
        self.hooks = json.loads((home / scope / HOST_FILES[host][0]).read_text())["hooks"]
        self.transcript = write_transcript(host, home, self.workspace, [], session, datetime.now())
        self.common = {"session_id": session, "transcript_path": str(self.transcript), "cwd": str(self.workspace)}
        self.events_sent = set()

    def send(self, event, **fields):
        """Return the hook's answer, with the text for the model under `context`."""
        self.events_sent.add(event)
        [group] = self.hooks[event]
        payload = json.dumps({**self.common, "hook_event_name": event, **fields})
        done = subprocess.run(group["hooks"][0]["command"], shell=True, input=payload.encode(), capture_output=True)
        answer = json.loads(done.stdout or "{}")
        output = answer.get("hookSpecificOutput", {"hookEventName": event, "additionalContext": ""})
        assert (done.returncode, output["hookEventName"]) == (0, event)
        return {**answer, "context": output["additionalContext"]}

    def start(self, source):
        return self.send("SessionStart", source=source)

    def prompt(self, text, turn):
        event = "BeforeAgent" if self.host == "gemini" else "UserPromptSubmit"
        key = {"claude": "prompt_id", "codex": "turn_id", "gemini": "timestamp"}[self.host]
        return self.send(event, prompt=text, **{key: turn})

    def fail(self, command, output):
        written = records(self.host, self.workspace, [run(command, output, 1)], datetime.now(), with_header=False)
        append(self.transcript, written)
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if self.host == "claude":
            return self.send("PostToolUseFailure", **call, error=f"Exit code 1\n{output}")
        if self.host == "codex":
            return self.send(
                "PostToolUse", **call, tool_response=output, tool_use_id=written[0]["payload"]["item"]["id"]
            )
        result = {"llmContent": f"Output: {output}\nExit Code: 1\nProcess Group PGID: 7"}
        return self.send("AfterTool", **call | {"tool_name": "run_shell_command"}, tool_response=result)

    def compact(self):
        thanks = [{"text": "Got it. Thanks for the additional context!"}]
        line = {
            "claude": {"type": "system", "subtype": "compact_boundary"},
            "codex": {"type": "compacted"},
            "gemini": {"id": "summary", "type": "gemini", "content": thanks},
        }
        append(self.transcript, [line[self.host]])
        return self.prompt("Go on", "after the summary") if self.host == "gemini" else self.start("compact")


@pytest.mark.parametrize("verb", OPTIONS)
def test_verbs_and_options(cli, verb):
    shared = ["--help"] if verb in ("hook", "acp") else ["--workspace", "--today", "--json"]
    assert {*OPTIONS[verb].split(), *shared} <= set(re.findall(r"--[\w-]+", cli(verb, "--help").out))


@pytest.mark.parametrize("command", FIELDS)
def test_json_fields(cli, stored, workspace, command):
    (workspace / "scripts/winch.sh").unlink()  # This gives `review` something to report.
    top, inner = FIELDS[command]
    answer = cli.json(*command.split())
    assert set(top.split()) <= answer.keys()
    for name, fields in inner.items():
        assert set(fields.split()) <= answer[name][0].keys()


def test_json_fields_of_eval(cli, stored, write):
    queries = write("queries.jsonl", json.dumps({"query": ASK, "relevant": ["knowledge/mooring.md"]}))
    assert cli.json("eval", queries)["rankers"]


def test_a_batch_takes_failed_commands(cli, stored, write):
    batch = write("batch.jsonl", json.dumps({"command": "python report.py", "output": ERROR}))
    assert FIX in json.loads(cli("recall", "--batch", batch).out)["block"]


def test_settings(cli, stored, configure):
    configure(SETTINGS)
    assert [problem for problem in cli.json("status")["problems"] if "gptme.toml" in problem] == []
    configure('conversations = true\nconversation_hosts = ["codex"]')
    assert cli.json("search", "helium ledger")["memories"] == []


def test_python_names(stored, workspace):
    [excerpt] = gptme_ambient.recall_memories(workspace, ASK)
    assert [name for name in EXCERPT.split() if not hasattr(excerpt, name)] == []
    assert inspect.signature(gptme_ambient.save_memory).parameters["scope"].default is None
    entry = gptme_ambient.save_memory(workspace, "tea", type="user", description="Drinks tea", scope="user")
    assert not entry.path.is_relative_to(gptme_ambient.memory_folder(workspace))


def test_a_repository_keeps_its_recorded_data_folder(cli, stored, home):
    for _ in range(2):  # The first command may migrate the files that the second reads.
        assert cli.json("status")["data_folder"] == str(home / DATA / "projects" / folder_id(home / "first"))
        current = {memory["name"] for memory in cli.json("list")["memories"] if not memory["superseded"]}
        assert current == {"winch", "ballast", "new hangar", "paint"}


def test_an_orphan_can_be_adopted_and_an_adopted_folder_stays_as_it_was(cli, stored, home):
    def archived():
        return {path: path.read_bytes() for path in (home / DATA / "adopted").rglob("*.md")}

    before = archived()
    assert "attic" in cli("status").out
    assert "sketch" not in cli("status").out
    assert cli.json("adopt", home / "attic")["memories"] == 1
    assert "The maps are in the oak chest" in cli("context").out
    assert len(before) == 2
    assert before.items() <= archived().items()


@pytest.mark.parametrize(
    ("name", "description", "body"),
    [
        ("kiln", "The kiln log is on the wiki", "Ask Tekla for access."),
        ("ballast", "Ballast is sand", "Forty bags."),
        ("old hangar", "Park in the north hangar", "It has the tall door."),
        ("units", "Prefers metric units", "Metres and litres."),
    ],
    ids=["forgotten", "replaced", "superseded", "forgotten in the user's scope"],
)
def test_stored_versions_of_memories_can_be_restored(cli, stored, name, description, body):
    assert description not in cli("context").out
    assert cli.json("restore", name)["superseded"] is False
    assert cli.json("show", name)["body"] == body
    assert description in cli("context").out


def test_a_forgotten_conversation_stays_forgotten_until_it_is_restored(cli, stored):
    assert "helium ledger" in cli("search", "helium ledger").out
    assert "twelve amps" not in cli("search", "gondola heater fuse").out
    assert cli("restore", FORGOTTEN_CONVERSATION).code == 0
    assert "twelve amps" in cli("search", "gondola heater fuse").out


def test_a_file_that_was_there_when_a_memory_named_it_is_missed(cli, stored, workspace):
    assert cli.json("review")["findings"] == []
    shutil.rmtree(workspace / "scripts")
    assert [(item["kind"], item["names"]) for item in cli.json("review")["findings"]] == [("missing_files", ["winch"])]


def test_stored_dismissals_subscriptions_and_log(cli, stored):
    assert [item["text"] for item in cli.json("preflight")["pending"]] == ["Reply to Bo about the van"]
    assert cli.json("subscriptions")["subscriptions"] == [{"topic": "zeppelin", "notes": 1}]
    assert_whole_log(cli, next(STORED.rglob("log.jsonl")))


def test_a_host_whose_transcripts_were_announced_is_not_announced_again(stored, home, workspace):
    steps = [ask("Why is the rudder stiff?"), edit("rudder.py"), say("The rudder cable was frayed, so I replaced it.")]
    write_transcript("codex", home, workspace, steps, "rudder", datetime.now())
    message = Client("gemini", home, "new").prompt(ASK, "1")["systemMessage"]
    assert "Codex" in message
    assert "Claude Code" not in message


@each_host
def test_a_stored_session_is_briefed_again_only_after_a_compaction(stored, home, host):
    client = Client(host, home, "resumed")
    assert client.prompt(f"Now check the {ASK}", "2")["context"] == ""
    briefing = client.compact()["context"]
    assert NOTE in briefing
    assert MEMORY in briefing


def test_a_stored_gptme_conversation_gets_its_block_back(stored, gptme, home):
    assert NOTE not in leading_text(gptme("--name", "second", "hello", env={"GPTME_AMBIENT_MEMORY": "0"})[0])
    shutil.copy(home / "ambient.json", home / ".local/share/gptme/logs/second")
    [request] = gptme("--name", "second", ASK)
    assert NOTE in leading_text(request)
    assert json.dumps(request).count(NOTE) == 1


@each_host
@each_scope
def test_installed_hooks_answer_each_event(stored, home, host, scope):
    client = Client(host, home, "new", scope)
    if host != "codex":
        assert client.start("startup")["context"] == ""
    briefing = client.prompt(ASK, "1")["context"]
    assert all(part in briefing for part in (NOTE, MEMORY, "Reply to Bo about the van"))
    assert FIX in client.fail("python report.py", ERROR)["context"]
    assert NOTE in client.compact()["context"]
    assert client.events_sent == client.hooks.keys()


@each_host
@each_scope
def test_installed_mcp_servers_start(stored, home, host, scope):
    path = home / scope / HOST_FILES[host][1 if scope == "." else 2]
    text = path.read_text()
    servers = tomlkit.parse(text).unwrap()["mcp_servers"] if host == "codex" else json.loads(text)["mcpServers"]
    server = servers["gptme-ambient"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": host, "version": "1"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([server["command"], *server["args"]], **pipes, text=True) as process:
        print(request, file=process.stdin, flush=True)
        assert "tools" in json.loads(process.stdout.readline())["result"]["capabilities"]


@each_host
def test_status_sees_installed_entries_and_uninstall_removes_them(cli, stored, home, host):
    hooks, users_server, projects_server = HOST_FILES[host]
    names = {hooks, users_server, f"project/{hooks}", f"project/{projects_server}"}

    assert cli.json("status")["hosts"][host]["installed"]
    assert cli("uninstall", host).code == 0
    assert not cli.json("status")["hosts"][host]["installed"]
    left = {name: (home / name).read_text() for name in names if (home / name).exists()}
    assert left == {name: text for name, text in BEFORE_INSTALL.items() if name in names}
