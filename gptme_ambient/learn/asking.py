"""One call to the user's model, which can run, read and write nothing."""

import os
from importlib import import_module

from .. import hosts
from ..errors import AmbientError
from ..hosts.calling import Answer, start_call
from ..project import Project

__all__ = ["Answer", "ask"]


def ask(project: Project, instructions: str, text: str) -> Answer:
    """Ask the client or the command in `learn_with`. Raises `AmbientError` with the cause in one line."""
    learner = project.settings.learn_with
    if not learner:
        raise AmbientError("learning is off; set learn_with to turn it on")
    if isinstance(learner, tuple):
        return _ask_command(project, learner, f"{instructions}\n\n{text}")
    with start_call(project, learner) as call:
        answer: Answer = import_module(f"{hosts.__name__}.{learner}.asking").ask(call, instructions, text)
        return answer


def _ask_command(project: Project, command: tuple[str, ...], request: str) -> Answer:
    words = [str(project.environment.expand(word)) if word.startswith("~") else word for word in command]
    model = project.settings.learn_model
    with start_call(project, os.path.basename(words[0])) as call:
        done = call.run(words, request, {"GPTME_AMBIENT_LEARN_MODEL": model} if model else {})
        if done.status or not done.text.strip():
            raise call.failure(done)
        return Answer(done.text)
