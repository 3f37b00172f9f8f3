"""The program that asks gptme's provider once. Unlike `gptme-util`, it loads no plugin, hook, tool or `.env`."""

import json
import sys

from gptme.config import get_config
from gptme.init import init_model
from gptme.llm import _chat_complete
from gptme.llm.models import get_default_model
from gptme.llm.models.recommended import SUMMARY_MODELS
from gptme.message import Message

from ...errors import describe

# With one of these, a provider's name may stand for a server that has other models.
_OTHER_SERVERS = ("LLM_PROXY_URL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL")


def _answer(instructions: str, text: str, model: str | None) -> dict[str, object]:
    init_model(model)
    default = get_default_model()
    assert default
    name = default.full
    if not model and not any(map(get_config().get_env, _OTHER_SERVERS)) and default.provider in SUMMARY_MODELS:
        name = f"{default.provider}/{SUMMARY_MODELS[default.provider]}"
    reply, metadata = _chat_complete([Message("system", instructions), Message("user", text)], name, None)
    return {**(metadata or {}), "type": "answer", "text": reply}


if __name__ == "__main__":
    try:
        result = _answer(**json.load(sys.stdin))
    except Exception as error:  # Each provider's library has exceptions of its own.
        result = {"type": "error", "text": describe(error)}
    print(f"\n{json.dumps(result, default=str)}")
