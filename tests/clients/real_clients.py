"""The makers' own Claude Code, Codex and Gemini CLI, run headless against a scripted model on loopback."""

import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(__file__).parents[2] / ".clients/node_modules/.bin"
SERVER = "gptme-ambient"
REPLY = "I looked into it, and the job now finishes."

_numbers = count(1)


class Call(NamedTuple):
    """A step of a script, in which the model calls a tool."""

    name: str
    arguments: dict
    namespace: str = ""


class Run(NamedTuple):
    requests: list
    """Those that offer tools, unlike a request for a title or a summary."""
    output: str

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

    def __init__(self, home, workspace):
        self.home, self.workspace = home, workspace

    def run(self, prompt, *script, resume=False, tokens=1, options=()):
        """The model follows the script, then says that it is done. It claims that each request took `tokens`."""
        with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as model:
            model.client, model.script, model.requests, model.tokens = self, list(script), [], tokens
            threading.Thread(target=model.serve_forever, args=[0.02], daemon=True).start()
            url = f"http://127.0.0.1:{model.server_port}"
            words, variables = self.launch(url, resume)
            variables |= {
                "HOME": str(self.home),
                "PATH": f"{Path(shutil.which('node')).parent}:/usr/bin:/bin",
                "LANG": "C.UTF-8",
                "GPTME_AMBIENT_DEADLINE": "25",
                # Whatever else a client asks for comes here too, and is refused.
                **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), url),
                "NO_PROXY": "127.0.0.1",
            }
            try:
                done = subprocess.run(
                    [PROGRAMS / self.name, *options, *words, prompt],
                    cwd=self.workspace,
                    env=variables,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    text=True,
                    timeout=180,
                )
            finally:
                model.shutdown()
        assert (done.returncode, model.script) == (0, []), done.stdout + done.stderr
        return Run(model.requests, done.stdout + done.stderr)


class Claude(Client):
    name, route = "claude", "/v1/messages"

    def launch(self, url, resume):
        allowed = ["--allowedTools", f"Bash,Write,Agent,mcp__{SERVER}", "--permission-mode", "default"]
        quiet = dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"), "1")
        variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "made-up", **quiet}
        return [*allowed, *["--continue"] * resume, "-p"], variables

    def shell(self, command):
        return Call("Bash", {"command": command})

    def create(self, name, line):
        return Call("Write", {"file_path": str(self.workspace / name), "content": f"{line}\n"})

    def mcp(self, tool, arguments):
        name = f"mcp__{SERVER}__{tool}"
        return [Call("ToolSearch", {"query": f"select:{name}"}), Call(name, arguments)]

    def compact(self):
        self.run("/compact", resume=True)
        return self.run("Go on.", resume=True)

    def events(self, call, id, tokens):
        usage = {"input_tokens": tokens, "output_tokens": 1}
        opening, piece = {"type": "text", "text": ""}, {"type": "text_delta", "text": REPLY}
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
    name, route = "codex", "/v1/responses"

    def launch(self, url, resume):
        settings = {
            "model": "fake",
            "model_provider": "fake",
            "model_providers.fake.name": "fake",
            "model_providers.fake.base_url": f"{url}/v1",
            "model_providers.fake.env_key": "MADE_UP_KEY",
            "model_auto_compact_token_limit": 100_000,
            "sandbox_mode": "danger-full-access",
            "analytics.enabled": False,
            "check_for_update_on_startup": False,
        }
        words = [word for key, value in settings.items() for word in ("-c", f"{key}={json.dumps(value)}")]
        # A person approves the hooks in a dialog, which a headless run lacks.
        words += ["--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
        return ["exec", *["resume", "--last"] * resume, *words], {"MADE_UP_KEY": "made-up"}

    def shell(self, command):
        return Call("exec_command", {"cmd": command})

    def create(self, name, line):
        return self.shell(f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch\nEND")

    def mcp(self, tool, arguments):
        with (self.home / ".codex/config.toml").open("a") as file:  # whose last table is ours
            # Codex gives an optional server only a moment to start, and the scripted model calls it at once.
            file.write('default_tools_approval_mode = "approve"\nrequired = true\nstartup_timeout_sec = 120\n')
        return [Call(tool, arguments, f"mcp__{SERVER.replace('-', '_')}")]

    def compact(self):
        self.run("Thanks.", resume=True, tokens=200_000)
        return self.run("Go on.", resume=True)

    def events(self, call, id, tokens):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]}
        if call:
            item = {"type": "function_call", "call_id": f"call_{id}", "name": call.name}
            item |= {"arguments": json.dumps(call.arguments), "namespace": call.namespace or None}
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}}


class Gemini(Client):
    name, route = "gemini", "Content"

    def launch(self, url, resume):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        (file := self.home / ".gemini/settings.json").parent.mkdir(exist_ok=True)
        file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))
        variables = {
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "made-up",
        }
        return ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", *["--resume", "latest"] * resume, "-p"], variables

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def create(self, name, line):
        return Call("write_file", {"file_path": str(self.workspace / name), "content": f"{line}\n"})

    def mcp(self, tool, arguments):
        return [Call(f"mcp_{SERVER}_{tool}", arguments)]

    def compact(self):
        self.run("Thanks.", self.shell("true"), resume=True, tokens=900_000)
        return self.run("Go on.", resume=True)

    def events(self, call, id, tokens):
        part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": REPLY}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        yield {"candidates": [candidate], "usageMetadata": {"promptTokenCount": tokens if call else 1}}


CLIENTS = {client.name: client for client in (Claude, Codex, Gemini)}


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        model, path = self.server, self.path.split("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        if not path.endswith(model.client.route):
            self.send_error(404)
            return
        request, call = json.loads(body), None
        if request.get("tools"):
            model.requests.append(request)
            call = model.script.pop(0) if model.script else None
        events = list(model.client.events(call, next(_numbers), model.tokens))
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
