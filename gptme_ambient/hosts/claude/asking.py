"""One call to a model through Claude Code."""

import json
import re

from ...project.settings import Environment
from ...text.values import truth_of
from ..calling import Answer, Call, total
from ..jsonl import fields, read_json, string
from .host import HOST

# Safe mode turns off hooks, plugins, skills and CLAUDE.md, but keeps the login and the provider's settings.
_OPTIONS = "--safe-mode --tools= --strict-mcp-config --disable-slash-commands --no-session-persistence".split()
_TURNED_OFF = "ATTACHMENTS FILE_MENTIONS ADVISOR_TOOL ENVIRONMENT_INFO NONSTREAMING_FALLBACK".split()
_VARIABLES = {
    **{f"CLAUDE_CODE_DISABLE_{name}": "1" for name in _TURNED_OFF},
    **dict.fromkeys(("CLAUDE_CODE_MAX_RETRIES", "CLAUDE_CODE_RETRY_WATCHDOG"), "0"),
}
_OTHER_PROVIDER = r"ANTHROPIC_BASE_URL|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC_\w+)"
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def ask(call: Call, instructions: str, text: str) -> Answer:
    words = ["claude", "-p", *_OPTIONS, "--system-prompt-file", call.write("instructions.md", instructions)]
    # The variables are repeated as settings, since the `env` in the user's settings would override them.
    words += ["--settings", json.dumps({"env": _VARIABLES}), "--output-format", "stream-json", "--verbose"]
    if model := call.project.settings.learn_model or _small_model(call.project.environment):
        words.append(f"--model={model}")
    done = call.run(words, text, _VARIABLES)
    result = done.last("result")
    answer = string(result.get("result"))
    if done.status or result.get("is_error") or not answer:
        raise call.failure(done, answer and f"{result.get('api_error_status') or ''} {answer}")
    return Answer(answer, total(result.get("usage"), *_TOKENS), result.get("total_cost_usd") or 0.0)


def _small_model(environment: Environment) -> str:
    """Only Anthropic is sure to serve Haiku, unless the user has named another provider's stand-in for it."""
    variables = {**environment.variables, **fields(read_json(HOST.home(environment) / "settings.json").get("env"))}
    named = {name for name, value in variables.items() if value and truth_of(value) is not False}
    is_elsewhere = any(re.fullmatch(_OTHER_PROVIDER, name) for name in named)
    return "haiku" if not is_elsewhere or "ANTHROPIC_DEFAULT_HAIKU_MODEL" in named else ""
