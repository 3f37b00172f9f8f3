"""One call to a model through OpenCode.

It has no switch that keeps all plugins and MCP servers off. So it gets a new config folder, and only those
settings of the user's that say how to reach a model. The logins are in its data folder, which stays as it is.
"""

import json
import re
import secrets
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from ...errors import AmbientError
from ...project import Project
from ..calling import Answer, Call, merged, total
from ..jsonl import Json, fields, items, parse_line, read_json, string
from .host import HOST

_KEPT = ("provider", "providers", "enabled_providers", "disabled_providers", "policies", "model", "small_model")
_TURNED_OFF = "PROJECT_CONFIG CLAUDE_CODE EXTERNAL_SKILLS AUTOUPDATE AUTOCOMPACT".split()
_STRING, _COMMENT, _TRAILING_COMMA = r'"(?:[^"\\]|\\.)*"', r"//.*|/\*(?s:.*?)\*/", r",(?=\s*[]}])"
_LISTENING = r"listening on http://127\.0\.0\.1:(\d+)\s"
_NOT_READY = '"service":"plugin"'
"""On a busy machine, the server answers this after five seconds of starting up, and has asked no model."""


def ask(call: Call, instructions: str, text: str) -> Answer:
    is_first_version = call.run(["opencode", "--version"]).text.startswith("1.")
    settings = _provider_settings(call.project)
    model = call.project.settings.learn_model or _users_model(call.project, settings)
    variables = {
        **{f"OPENCODE_DISABLE_{name}": "1" for name in _TURNED_OFF},
        # The second variable keeps it from reading `~/.opencode`.
        **dict.fromkeys(("XDG_CONFIG_HOME", "OPENCODE_TEST_HOME"), str(call.folder)),
        "OPENCODE_CONFIG_DIR": str(call.folder / "opencode"),
        "OPENCODE_CONFIG": call.write("settings.json", json.dumps(settings)),
        "OPENCODE_CONFIG_CONTENT": "{}",
        "OPENCODE_PURE": "0",  # so that our own plugin is loaded
    }
    (call.folder / "opencode/plugins").mkdir(parents=True)
    call.write("opencode/plugins/no_retries.js", Path(__file__).with_name("no_retries.js").read_text("utf-8"))
    if is_first_version:
        return _run(call, model, instructions, text, variables)
    return _generate(call, model, f"{instructions}\n\n{text}", variables)


def _run(call: Call, model: str, instructions: str, text: str, variables: dict[str, str]) -> Answer:
    """Version 1 runs an agent that has no tools, with its sessions in memory."""
    # It installs its package for plugins in each config folder, unless that seems to be there.
    (call.folder / "opencode/node_modules").mkdir()
    call.write("opencode/package-lock.json", '{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}')
    prompt = f"{{file:{call.write('instructions.md', instructions)}}}"
    agent = {"mode": "primary", "prompt": prompt, "permission": {"*": "deny"}}
    content = json.dumps({"agent": {"ask": agent}, "share": "disabled", "snapshot": False}, ensure_ascii=False)
    words = ["opencode", "run", "--agent=ask", "--title=ask", "--format=json", f"--model={model}"]
    done = call.run(words, text, variables | {"OPENCODE_DB": ":memory:", "OPENCODE_CONFIG_CONTENT": content})
    answer, step = (fields(done.last(kind).get("part")) for kind in ("text", "step_finish"))
    if done.status or not answer.get("text"):
        error = fields(fields(done.last("error").get("error")).get("data"))
        raise call.failure(done, f"{error.get('statusCode', '')} {error.get('message', '')}".strip())
    return Answer(answer["text"], total(step.get("tokens"), "total"), step.get("cost") or 0.0)


def _generate(call: Call, model: str, prompt: str, variables: dict[str, str]) -> Answer:
    """Version 2 stores each session beside the logins, but its server can ask a model without one.

    `opencode api` would do this too, but with the prompt in its arguments, which it logs and other users can see.
    """
    password = secrets.token_hex()
    headers = {
        "Authorization": f"Basic {b64encode(f'opencode:{password}'.encode()).decode()}",
        "Content-Type": "application/json",
    }
    provider, _, name = model.partition("/")
    body = json.dumps({"prompt": prompt, "model": {"providerID": provider, "id": name}})
    words = ["opencode", "serve", "--hostname", "127.0.0.1", "--port", "0"]
    with call.start(words, "", variables | {"OPENCODE_PASSWORD": password}) as server:
        started = call.wait(server, until=_LISTENING)
        if not (port := re.search(_LISTENING, started.text)):
            raise call.failure(started)
        reply = _NOT_READY
        while _NOT_READY in reply:
            try:
                with closing(HTTPConnection("127.0.0.1", int(port[1]), timeout=call.seconds_left())) as connection:
                    connection.request("POST", "/api/experimental/generate/text", body, headers)
                    reply = connection.getresponse().read(2**20).decode(errors="replace")
            except (OSError, HTTPException):  # The server has ended, or the time is up.
                raise call.failure(call.wait(server)) from None
    if not (answer := string(fields(parse_line(reply).get("data")).get("text"))):
        raise call.failure(started, reply)
    return Answer(answer)


def _provider_settings(project: Project) -> Json:
    environment, own = project.environment, HOST.settings_folder(project, in_project=False)
    folders = [own, environment.home / ".opencode", environment.expand(environment.get("OPENCODE_CONFIG_DIR") or own)]
    files = [folder / name for folder in dict.fromkeys(folders) for name in ("opencode.json", "opencode.jsonc")]
    settings: Json = {}
    for file in [own / "config.json", *files, environment.expand(environment.get("OPENCODE_CONFIG"))]:
        if file.is_absolute() and file.is_file():
            settings = merged(settings, _parse(file.read_text("utf-8-sig", "replace"), file.parent, file))
    settings = merged(settings, _parse(environment.get("OPENCODE_CONFIG_CONTENT"), own, "OPENCODE_CONFIG_CONTENT"))
    return {key: settings[key] for key in _KEPT if key in settings}


def _parse(text: str, folder: Path, origin: object) -> Json:
    for unwanted in (_COMMENT, _TRAILING_COMMA):
        text = re.sub(rf"({_STRING})|{unwanted}", r"\1", text)
    # A setting can name a file, such as one with a key, by its path from the config folder.
    text = re.sub(r"\{file:(?![/~])", lambda found: f"{found[0]}{folder.as_posix()}/", text)
    try:
        return fields(json.loads(text.strip() or "{}"))
    except ValueError as error:
        raise AmbientError(f"cannot read OpenCode's settings in {origin}: {error}") from None


def _users_model(project: Project, settings: Json) -> str:
    """Left to itself, OpenCode could choose a free model at a provider that the user has never sent anything to."""
    state = read_json(project.environment.folder("XDG_STATE_HOME", ".local/state") / "opencode/model.json")
    for model in (settings.get("small_model"), settings.get("model"), *items(state.get("recent"))):
        if isinstance(model, dict):
            return f"{model.get('providerID')}/{model.get('modelID') or model.get('model')}"
        if model:
            return str(model)
    raise AmbientError("opencode has no default model; set learn_model to PROVIDER/MODEL")
