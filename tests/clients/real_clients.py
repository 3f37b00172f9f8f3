"""The makers' own clients, run headless against a scripted model on loopback."""

import json
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from typing import NamedTuple

from gptme_ambient.hosts.registry import host_named
from gptme_ambient.project.settings import Environment

INSTALLED = Path(__file__).parents[2] / ".clients"
SERVER = "gptme-ambient"
REPLY = "I looked into it, and the job now finishes."

_numbers = count(1)


class Call(NamedTuple):
    """A step of a script, in which the model calls a tool. A step may also be a function of the request."""

    name: str
    arguments: dict | str
    namespace: str = ""


class Run(NamedTuple):
    requests: list
    """Those that offer tools, unlike a request for a title or a summary."""
    output: str
    times: list
    """When each request arrived."""

    def text(self, at=-1):
        return "\n".join(_strings(self.requests[at]))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class Client:
    """It sees nothing of this machine but its programs: the home is the test's, and the key is made up."""

    prefix = ""

    def __init__(self, home, workspace):
        self.home, self.workspace, self.reply = home, workspace, REPLY
        self.program = INSTALLED / self.prefix / "node_modules/.bin" / self.name

    @contextmanager
    def model(self, *script, tokens=1):
        """The model follows the script, then says that it is done. It claims that its first request took `tokens`."""
        with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as model:
            model.client, model.script, model.tokens = self, list(script), tokens
            model.requests, model.times, model.url = [], [], f"http://127.0.0.1:{model.server_port}"
            threading.Thread(target=model.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield model
            finally:
                model.shutdown()

    def environment(self, url):
        return {
            "HOME": str(self.home),
            "PATH": f"{self.home}/bin:{Path(shutil.which('node')).parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "GPTME_AMBIENT_DEADLINE": "25",
            # Whatever else a client asks for comes here too, and is refused.
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), url),
            "NO_PROXY": "127.0.0.1",
            **self.configure(url),
        }

    def run(self, prompt, *script, resume=False, tokens=1, options=()):
        with self.model(*script, tokens=tokens) as model:
            done = subprocess.run(
                [self.program, *self.words(model.url, resume, options), prompt],
                cwd=self.workspace,
                env=self.environment(model.url),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=300,
            )
        assert (done.returncode, model.script) == (0, []), done.stdout + done.stderr
        return Run(model.requests, done.stdout + done.stderr, model.times)

    def offers_tools(self, request):
        return bool(request.get("tools"))

    def transcripts(self):
        """Those of the main agent, the oldest first."""
        host = host_named(self.name)
        found = host.transcripts(Environment.current(), [str(self.workspace)])
        return sorted((one for one in found if host.start(one).folder), key=lambda one: one.modified)


class Claude(Client):
    name, route = "claude", "/v1/messages"

    def configure(self, url):
        quiet = dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"), "1")
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "made-up", **quiet}

    def words(self, url, resume, options):
        allowed = ["--allowedTools", f"Bash,Write,Agent,mcp__{SERVER}", "--permission-mode", "default"]
        return [*options, *allowed, *["--continue"] * resume, "-p"]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def create(self, name, line):
        return Call("Write", {"file_path": str(self.workspace / name), "content": f"{line}\n"})

    def read(self, name):
        return Call("Read", {"file_path": str(self.workspace / name)})

    def delegate(self, task):
        return Call("Agent", {"description": "Task", "prompt": task, "run_in_background": False})

    def mcp(self, tool, arguments):
        name = f"mcp__{SERVER}__{tool}"
        return [Call("ToolSearch", {"query": f"select:{name}"}), Call(name, arguments)]

    def fork(self, prompt, *script):
        return self.run(prompt, *script, resume=True, options=["--fork-session"])

    def unfinished(self, command):
        return [Call("Bash", {"command": command, **more}) for more in ({"timeout": 1000}, {"run_in_background": True})]

    def compact(self):
        self.run("/compact", resume=True)
        return self.run("Go on.", resume=True)

    def events(self, call, id, tokens):
        usage = {"input_tokens": tokens, "output_tokens": 1}
        opening, piece = {"type": "text", "text": ""}, {"type": "text_delta", "text": self.reply}
        if call:
            opening = {"type": "tool_use", "id": f"toolu_{id}", "name": call.name, "input": {}}
            piece = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        message = {"id": f"msg_{id}", "role": "assistant", "model": "fake", "content": [], "usage": usage}
        yield {"type": "message_start", "message": message}
        yield {"type": "content_block_start", "index": 0, "content_block": opening}
        yield {"type": "content_block_delta", "index": 0, "delta": piece}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
        yield {"type": "message_stop"}


class Codex(Client):
    """With a real model's name, it has the model call tools from a script. With "gpt-5.5" they are called directly."""

    name, route, model_name = "codex", "/v1/responses", "gpt-6.2-sol"

    def configure(self, url):
        return {"MADE_UP_KEY": "made-up"}

    def settings(self, url):
        settings = {
            "model": self.model_name,
            "model_provider": "fake",
            "model_providers.fake.name": "fake",
            "model_providers.fake.base_url": f"{url}/v1",
            "model_providers.fake.env_key": "MADE_UP_KEY",
            "model_auto_compact_token_limit": 100_000,
            "sandbox_mode": "danger-full-access",
            "analytics.enabled": False,
            "check_for_update_on_startup": False,
        }
        return [word for key, value in settings.items() for word in ("-c", f"{key}={json.dumps(value)}")]

    def words(self, url, resume, options):
        # A person approves the hooks in a dialog, which a headless run lacks.
        trusting = ["--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
        return ["exec", *["resume", "--last"] * resume, *options, *self.settings(url), *trusting]

    def offers_tools(self, request):
        return bool(request.get("tools")) or any(item.get("tools") for item in request["input"])

    def tool(self, name, /, **arguments):
        if self.model_name == "gpt-5.5":
            return Call(name, arguments)
        return Call("exec", f"text(await tools.{name}({json.dumps(arguments)}));")

    def shell(self, command):
        return self.tool("exec_command", cmd=command)

    def create(self, name, line):
        return self.shell(f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch\nEND")

    def read(self, name):
        return self.shell(f"cat {name}")

    def mcp(self, tool, arguments):
        with (self.home / ".codex/config.toml").open("a") as file:  # whose last table is ours
            # Codex gives an optional server only a moment to start, and the scripted model calls it at once.
            file.write('default_tools_approval_mode = "approve"\nrequired = true\nstartup_timeout_sec = 120\n')
        return [self.tool(f"mcp__{SERVER.replace('-', '_')}__{tool}", **arguments)]

    def fork(self, prompt, *script):
        return self.run(prompt, *script, options=["fork", self.transcripts()[-1].name])

    def unfinished(self, command):
        return [self.tool("exec_command", cmd=command, yield_time_ms=300)]

    def compact(self):
        self.run("Thanks.", resume=True, tokens=200_000)
        return self.run("Go on.", resume=True)

    def events(self, call, id, tokens):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": self.reply}]}
        if call and isinstance(call.arguments, str):
            item = {"type": "custom_tool_call", "call_id": f"call_{id}", "name": call.name, "input": call.arguments}
        elif call:
            item = {"type": "function_call", "call_id": f"call_{id}", "name": call.name}
            item |= {"arguments": json.dumps(call.arguments), "namespace": call.namespace or None}
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}}


class Gemini(Client):
    name, route = "gemini", "Content"

    def configure(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        (file := self.home / ".gemini/settings.json").parent.mkdir(exist_ok=True)
        file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))
        return {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "made-up"}

    def words(self, url, resume, options):
        return [*options, "-m", "gemini-2.5-pro", "--approval-mode", "yolo", *["--resume", "latest"] * resume, "-p"]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def create(self, name, line):
        return Call("write_file", {"file_path": str(self.workspace / name), "content": f"{line}\n"})

    def read(self, name):
        return Call("read_file", {"file_path": name})

    def delegate(self, task):
        return Call("invoke_agent", {"agent_name": "generalist", "prompt": task})

    def mcp(self, tool, arguments):
        return [Call(f"mcp_{SERVER}_{tool}", arguments)]

    def fork(self, prompt, *script):
        return self.run(prompt, *script, options=["--session-file", self.transcripts()[-1].path])

    def unfinished(self, command):
        return [Call("run_shell_command", {"command": command, "is_background": True})]

    def compact(self):
        self.run("Thanks.", self.shell("true"), resume=True, tokens=900_000)
        return self.run("Go on.", resume=True)

    def events(self, call, id, tokens):
        part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": self.reply}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        yield {"candidates": [candidate], "usageMetadata": {"promptTokenCount": tokens if call else 1}}


class OpenCode(Client):
    name, route = "opencode", "/chat/completions"

    def configure(self, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "made-up"},
            "models": {"fake": {"limit": {"context": 100_000, "output": 1_000}}},
        }
        settings = {"provider": {"fake": provider}, "model": "fake/fake", "autoupdate": False, "snapshot": False}
        quiet = dict.fromkeys(("OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_DEFAULT_PLUGINS"), "1")
        # It fetches a package for plugins at each start, and would retry for a minute.
        quiet |= {"npm_config_offline": "true", "npm_config_fetch_retries": "0"}
        return {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "PWD": str(self.workspace), **quiet}

    def words(self, url, resume, options):
        return ["run", *["--continue"] * resume, *options, "--"]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def create(self, name, line):
        return Call("write", {"filePath": str(self.workspace / name), "content": f"{line}\n"})

    def read(self, name):
        return Call("read", {"filePath": str(self.workspace / name)})

    def delegate(self, task):
        return Call("task", {"description": "Task", "prompt": task, "subagent_type": "general"})

    def mcp(self, tool, arguments):
        return [Call(f"{SERVER}_{tool}", arguments)]

    def fork(self, prompt, *script):
        return self.run(prompt, *script, resume=True, options=["--fork"])

    def unfinished(self, command):
        return [Call("bash", {"command": command, "description": "Run it", "timeout": 500})]

    def compact(self):
        """It compacts as soon as a turn has used too much, and then goes on by itself."""
        return self.run("Thanks.", resume=True, tokens=200_000)

    def events(self, call, id, tokens):
        delta = {"role": "assistant", "content": self.reply}
        if call:
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            delta = {"tool_calls": [{"index": 0, "id": f"call_{id}", "type": "function", "function": function}]}
        usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
        ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
        yield {"id": f"chat_{id}", "choices": [{"index": 0, "delta": delta}]}
        yield {"id": f"chat_{id}", "choices": [ending], "usage": usage}


class OpenCode2(OpenCode):
    prefix = "opencode2"

    def words(self, url, resume, options):
        # Without this option it would start a server that outlives the test.
        return ["run", "--standalone", *["--continue"] * resume, *options]

    def shell(self, command):
        return Call("shell", {"command": command})

    def create(self, name, line):
        return Call("write", {"path": name, "content": f"{line}\n"})

    def read(self, name):
        return Call("read", {"path": name})

    def delegate(self, task):
        return Call("subagent", {"description": "Task", "prompt": task, "agent": "general"})

    def mcp(self, tool, arguments):
        # It does not wait for a server to start, and the scripted model would call it at once.
        return [
            self.shell("sleep 20"),
            Call("execute", {"code": f"return await tools[{SERVER!r}].{tool}({json.dumps(arguments)})"}),
        ]

    def unfinished(self, command):
        return [Call("shell", {"command": command, **more}) for more in ({"timeout": 500}, {"background": True})]

    def compact(self):
        """It compacts at the next prompt, and takes only a summary that has this heading."""
        self.run("Thanks.", resume=True, tokens=200_000)
        self.reply = f"## Objective\n{REPLY}"
        compacted = self.run("Go on.", resume=True)
        self.reply = REPLY
        return compacted


CLIENTS = {"claude": Claude, "codex": Codex, "gemini": Gemini, "opencode": OpenCode, "opencode2": OpenCode2}


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        model, path = self.server, self.path.split("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        if not path.endswith(model.client.route):
            self.send_error(404)
            return
        request, call, tokens = json.loads(body), None, 1
        if model.client.offers_tools(request):
            tokens, model.tokens = model.tokens, 1
            model.requests.append(request)
            model.times.append(time.perf_counter())
            call = model.script.pop(0) if model.script else None
            call = call(request) if callable(call) else call
        events = list(model.client.events(call, next(_numbers), tokens))
        is_whole = path.endswith(":generateContent")
        stream = ""
        for event in events:
            stream += (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        self.send_response(200)
        self.send_header("Content-Type", "application/json" if is_whole else "text/event-stream")
        self.end_headers()
        self.wfile.write((json.dumps(events[0]) if is_whole else stream).encode())

    def log_message(self, *_):
        pass
