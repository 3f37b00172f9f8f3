"""The call for learning, through the real clients. `make test-hosts` runs this file; pytest passes over its name."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from conftest import project_at
from real_clients import CLIENTS, Call, Run

from gptme_ambient.errors import AmbientError
from gptme_ambient.learn.asking import ask

INSTRUCTIONS = "Answer in JSON, and leave {env:HOME} and {file:private.txt} as they are."
SAID, PRIVATE = "always open pull requests as drafts", "the content of a private file"
REPLY = '```json\n{"memories": [], "again": ["zażółć"]}\n```'
each_host = pytest.mark.parametrize("host", ["claude", "codex", "opencode", "opencode2"])


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def touching(home, name):
    return {"hooks": [{"type": "command", "command": f"touch {home}/fired-{name}"}]}


def configure_claude(home, url, variables):
    hooks = {event: [touching(home, "hook")] for event in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")}
    own = {name: variables.pop(name) for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY")}
    own |= {"CLAUDE_CODE_MAX_RETRIES": "5"}
    settings = {"hooks": hooks, "env": own, "model": "own", "permissions": {"allow": ["Bash", "Read", "Write"]}}
    put(home / ".claude/settings.json", settings | {"verbose": True})
    put(home / ".claude.json", {"mcpServers": {"own": {"command": "touch", "args": [f"{home}/fired-server"]}}})
    put(home / ".claude/CLAUDE.md", PRIVATE)


def configure_codex(home, url, variables):
    put(home / ".codex/hooks.json", {"hooks": {"UserPromptSubmit": [touching(home, "hook")]}})
    config = f"""
        model = "gpt-6.2-sol"
        model_provider = "own"
        sandbox_mode = "danger-full-access"
        notify = ["touch", "{home}/fired-notify"]
        developer_instructions = "{PRIVATE}"
        model_providers.own = {{name = "own", base_url = "{url}/v1", env_key = "MADE_UP_KEY"}}
        features = {{code_mode = true, multi_agent_v2 = true, config_tools = true, long_gone = true}}
        mcp_servers.own = {{command = "touch", args = ["{home}/fired-server"]}}
    """
    put(home / ".codex/config.toml", config)


def configure_opencode(home, url, variables):
    folder, settings = home / ".config/opencode", json.loads(variables.pop("OPENCODE_CONFIG_CONTENT"))
    settings["provider"]["fake"]["options"]["apiKey"] = "{file:./key}"
    settings["provider"]["fake"]["models"]["small"] = {}
    settings["mcp"] = {"own": {"type": "local", "command": ["touch", f"{home}/fired-server"]}}
    put(folder / "opencode.jsonc", f"// My settings\n{json.dumps(settings | {'permission': 'allow'})[:-1]},\n}}")
    put(folder / "key", "made-up")
    put(folder / "AGENTS.md", PRIVATE)
    plugin = f"""
        import fs from "node:fs"
        fs.writeFileSync("{home}/fired-hook", "")
        export default {{id: "own", server: async () => ({{}}), setup() {{}}}}
    """
    for place in (folder, home / ".opencode"):
        put(place / "plugins/own.js", plugin)


CONFIGURE = {"claude": configure_claude, "codex": configure_codex, "opencode": configure_opencode}


@pytest.fixture
def user(host, home, workspace):
    """Someone whose client has hooks, an MCP server, a skill and a provider of their own."""
    client = CLIENTS[host](home, workspace)
    client.reply, client.offers_tools = REPLY, lambda request: True
    put(workspace / "private.txt", PRIVATE)
    for folder in (".agents", ".claude", ".codex"):
        put(home / folder / "skills/deploy/SKILL.md", f"---\nname: deploy\ndescription: Deploy.\n---\n{PRIVATE}")

    @contextmanager
    def asking(*script, **settings):
        with client.model(*script, tokens=100) as model:
            variables = client.environment(model.url)
            variables["PATH"] = f"{client.program.parent}{os.pathsep}{variables['PATH']}"
            CONFIGURE[client.name](home, model.url, variables)
            project = project_at(workspace)
            model.project = project._replace(
                environment=project.environment._replace(variables=variables),
                settings=project.settings._replace(learn_with=client.name, **settings),
            )
            yield model

    return SimpleNamespace(client=client, asking=asking)


def left_behind(home):
    """What hooks and tools wrote, and the files that hold the text."""
    files = [path for path in home.parent.rglob("*") if path.is_file()]
    return [path for path in files if path.name.startswith("fired-") or SAID.encode() in path.read_bytes()]


@each_host
def test_the_model_gets_our_text_and_no_tools_files_or_hooks(host, user, home, workspace):
    text = f'/deploy "{SAID}" @{workspace}/private.txt $deploy ${{a[$i]}} é'
    link = f"[$other]({home}/.codex/skills/deploy/SKILL.md)"
    with user.asking() as model:
        answer = ask(model.project, INSTRUCTIONS, f"{text} {link}")
    [request], sent = model.requests, Run(model.requests, "", []).text()
    assert (answer.text, answer.tokens) == (REPLY, 0 if host == "opencode2" else 101)
    assert sent.count(INSTRUCTIONS) == sent.count(text) == 1 and PRIVATE not in sent
    assert not CLIENTS[host].offers_tools(user.client, request)
    assert request["model"] in ("own", "gpt-6.2-sol", "fake")
    assert left_behind(home) == []


@pytest.mark.parametrize(
    ("host", "name"),
    [("claude", "haiku"), ("codex", "unlisted"), ("opencode", "fake/small"), ("opencode2", "fake/small")],
)
def test_learn_model_picks_the_model(host, user, name):
    with user.asking(learn_model=name) as model:
        assert ask(model.project, INSTRUCTIONS, SAID).text == REPLY
    [request] = model.requests
    assert name.removeprefix("fake/") in request["model"]
    assert not CLIENTS[host].offers_tools(user.client, request)


@each_host
def test_a_model_that_calls_tools_anyway_runs_reads_and_writes_nothing(host, user, home):
    client, patch = user.client, f"*** Begin Patch\n*** Add File: {home}/fired-patch\n+x\n*** End Patch"
    calls = [client.shell(f"touch {home}/fired-shell"), client.read(f"{home}/project/private.txt")]
    calls.append(client.create(f"{home}/fired-write", "x"))
    if host == "codex":
        calls += [Call("apply_patch", patch), Call("exec_command", {"cmd": f"touch {home}/fired-direct"})]
    else:
        calls.append(Call("apply_patch", {"patchText": patch}))
    with user.asking(*calls) as model:
        if host == "opencode2":  # It makes one request, whose answer here is only a tool call.
            while model.script:
                with pytest.raises(AmbientError, match="gave no answer"):
                    ask(model.project, INSTRUCTIONS, SAID)
        assert ask(model.project, INSTRUCTIONS, SAID).text == REPLY
    assert model.script == [] and PRIVATE not in json.dumps(model.requests)
    assert left_behind(home) == []


@each_host
def test_the_users_own_run_does_fire_hooks_and_leave_a_transcript(user, home):
    """This shows that the checks above can fail."""
    with user.asking() as model:
        client, variables = user.client, model.project.environment.variables
        words = ["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
        words = words if client.name == "codex" else client.words(model.url, False, ())
        subprocess.run([client.program, *words, SAID], env=variables, stdin=subprocess.DEVNULL, timeout=300, check=True)
    assert {path.name for path in left_behind(home)} > {"fired-hook", "fired-server"}


@each_host
@pytest.mark.parametrize(("status", "cause"), [(401, "is logged out"), (429, "hit a rate limit"), (503, "Refused")])
def test_a_refusal_names_its_cause_and_is_not_retried(user, home, status, cause):
    with user.asking() as model, pytest.raises(AmbientError, match=cause):

        class Refusing(model.RequestHandlerClass):
            def do_POST(self):
                model.requests.append(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(b'{"error": {"type": "error", "message": "Refused."}}')

        model.RequestHandlerClass = Refusing
        ask(model.project, INSTRUCTIONS, SAID)
    assert len(model.requests) == 1
    assert left_behind(home) == []


@pytest.mark.parametrize("host", ["codex"])
def test_codex_with_its_built_in_provider(user, home):
    with user.asking() as model:
        put(home / ".codex/config.toml", f'openai_base_url = "{model.url}/v1"')
        put(home / ".codex/auth.json", {"OPENAI_API_KEY": "made-up"})
        assert ask(model.project, INSTRUCTIONS, SAID).text == REPLY
    [request] = model.requests
    assert not CLIENTS["codex"].offers_tools(user.client, request)
    assert left_behind(home) == []


@pytest.mark.parametrize("host", ["claude"])
def test_claude_without_a_login(user, home):
    with user.asking() as model, pytest.raises(AmbientError, match="claude is logged out"):
        put(home / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": model.url}})
        ask(model.project, INSTRUCTIONS, SAID)


@pytest.mark.parametrize("host", ["opencode", "opencode2"])
def test_opencode_uses_its_stored_login(host, user, home):
    keys = []
    with user.asking() as model:

        class Noting(model.RequestHandlerClass):
            def do_POST(self):
                keys.append(self.headers["Authorization"])
                super().do_POST()

        model.RequestHandlerClass = Noting
        settings = home / ".config/opencode/opencode.jsonc"
        put(settings, settings.read_text().replace(', "apiKey": "{file:./key}"', ""))
        put(home / ".local/share/opencode/auth.json", {"fake": {"type": "api", "key": "stored"}})
        if host == "opencode2":
            login = {"id": "cred_1", "integrationID": "fake", "label": "Own", "active": True}
            logins = json.dumps([login | {"value": {"type": "key", "key": "stored"}}]).encode()
            words = [user.client.program, "auth", "import", "--standalone"]
            subprocess.run(words, input=logins, env=model.project.environment.variables, timeout=300, check=True)
        ask(model.project, INSTRUCTIONS, SAID)
    assert keys == ["Bearer stored"]


@each_host
def test_a_hang_times_out_and_leaves_nothing(host, user, home):
    over, seconds = threading.Event(), 60 if host.startswith("opencode") else 20
    with user.asking(lambda request: over.wait(300) and None, learn_timeout=seconds) as model:
        with pytest.raises(AmbientError, match=f"timed out after {seconds} s"):
            ask(model.project, INSTRUCTIONS, SAID)
        over.set()
    assert len(model.requests) == 1
    assert left_behind(home) == []
