"""One call to a model through Codex. The user's own config is loaded, for its provider, and the rest is overridden."""

import json
import re
from contextlib import suppress
from pathlib import Path

from ...errors import UnreadableError
from ...text.decoding import read_utf8
from ...text.values import parse_toml
from ..calling import Answer, Call, merged, total
from ..jsonl import Json, fields, items, parse_line, string
from .host import HOST

# With `incremental_tools`, the instructions would be sent twice.
_FEATURES_OFF = """hooks plugins apps memories goals shell_tool shell_snapshot view_image image_generation sleep_tool
incremental_tools unbounded_connection_retries""".split()
_SETTINGS = """agents.enabled=false tools.update_plan.enabled=false tools.experimental_request_user_input.enabled=false
web_search="disabled" notify=[] approval_policy="never" project_doc_max_bytes=0 developer_instructions=""
skills.include_instructions=false include_environment_context=false include_permissions_instructions=false""".split()
# No setting removes these tools. They come with a model's entry in the catalogue.
_NO_TOOLS: Json = {"tool_mode": None, "apply_patch_tool_type": None, "experimental_supported_tools": []}


def ask(call: Call, instructions: str, text: str) -> Answer:
    config: Json = {}
    for folder in (Path("/etc/codex"), HOST.home(call.project.environment)):
        with suppress(UnreadableError, OSError, ValueError):  # Codex itself reports a file that it cannot read.
            config = merged(config, parse_toml(read_utf8(folder / "config.toml")))
    listed = call._replace(max_mebibytes=32).run(["codex", "debug", "models"])
    if not (models := items(parse_line(listed.text).get("models"))):
        raise call.failure(listed)
    catalogue = json.dumps({"models": [model | _NO_TOOLS for model in models]})
    # `$name` attaches the skill of that name, and `[$name](path)` the one at that path.
    text = re.sub(r"\[(?=\$[\w:-]+\]\s*\()", "[ ", text)
    skills = ",".join(f'{{name="{name}",enabled=false}}' for name in set(re.findall(r"(?a)\$([\w:-]+)", text)))
    settings = [
        *_overrides(config),
        f"skills.config=[{skills}]",
        f"model_catalog_json={_quoted(call.write('models.json', catalogue))}",
        f"model_instructions_file={_quoted(call.write('instructions.md', instructions))}",
    ]
    words = ["codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"]
    words += [f"--disable={name}" for name in _unwanted_features(call, config)]
    if model := call.project.settings.learn_model or _small_model(config, models):
        words.append(f"--model={model}")
    done = call.run([*words, *(f"--config={setting}" for setting in settings), "-"], text)
    item, usage = fields(done.last("item.completed").get("item")), done.last("turn.completed").get("usage")
    if done.status or item.get("type") != "agent_message":
        raise call.failure(done, string(fields(done.last("turn.failed").get("error")).get("message")))
    return Answer(string(item.get("text")), total(usage, "input_tokens", "output_tokens"))


def _overrides(config: Json) -> list[str]:
    """Turn off the user's MCP servers and retries. A built-in provider has no `name`, and cannot be changed."""
    servers = [f"{_quoted(name)}.enabled=false" for name in fields(config.get("mcp_servers"))]
    own = [name for name, provider in fields(config.get("model_providers")).items() if "name" in fields(provider)]
    retries = [f"{_quoted(name)}.{kind}_max_retries=0" for name in own for kind in ("request", "stream")]
    return [*_SETTINGS, f"mcp_servers={{{','.join(servers)}}}", f"model_providers={{{','.join(retries)}}}"]


def _unwanted_features(call: Call, config: Json) -> list[str]:
    """The user's own features go too, unless the connection needs them. Codex refuses a name that it lacks."""
    if (listed := call.run(["codex", "features", "list"])).status:
        raise call.failure(listed)
    unwanted = {*_FEATURES_OFF, *fields(config.get("features"))}
    enabled = re.findall(r"(?m)^(\S+) .* true\s*$", listed.text)
    return [name for name in enabled if name in unwanted and not re.search("auth|identity|proxy", name)]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _small_model(config: Json, models: list[Json]) -> str:
    """The catalogue tells what OpenAI serves to this login, and nothing about another provider."""
    if config.get("model_provider", "openai") != "openai" or config.get("openai_base_url"):
        return ""
    names = (string(model.get("slug")) for model in models if model.get("visibility") == "list")
    return next((name for name in names if name.endswith(("-luna", "-mini"))), "")
