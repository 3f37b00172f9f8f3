"""One call to a model through gptme, in a process of its own so that the time limit can end it."""

import json
import sys

from ..calling import Answer, Call, total
from ..jsonl import string

_VARIABLES = {"GPTME_LLM_MAX_RETRIES": "1", "GPTME_SUBSCRIPTION_STREAM_RETRIES": "0", "GPTME_ANTHROPIC_WEB_SEARCH": "0"}
_TOKENS = ("input_tokens", "cache_creation_tokens", "cache_read_tokens", "output_tokens")


def ask(call: Call, instructions: str, text: str) -> Answer:
    request = json.dumps({"instructions": instructions, "text": text, "model": call.project.settings.learn_model})
    done = call.run([sys.executable, "-m", "gptme_ambient.hooks.gptme.asking"], request, _VARIABLES)
    answer = done.last("answer")
    if done.status or not answer.get("text"):
        raise call.failure(done, string(done.last("error").get("text")))
    return Answer(answer["text"], total(answer.get("usage"), *_TOKENS), answer.get("cost") or 0.0)
