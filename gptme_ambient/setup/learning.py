"""Offering to learn from conversations, and what the user must know before they agree."""

import shutil
from collections.abc import Mapping

from ..hosts.registry import host_named
from ..learn.backlog import SMALL_BACKLOG
from ..learn.request import USUAL_TOKENS
from ..project import Project
from ..project.settings.schema import LEARNING_CLIENTS


def client_to_offer(project: Project, conversations: Mapping[str, int]) -> str:
    """Choose the installed client that has the most of the project's conversations. It is empty if there is none."""
    path = project.environment.get("PATH")
    used = [name for name in LEARNING_CLIENTS if host_named(name).home(project.environment).is_dir()]
    installed = [name for name in used if shutil.which(name, path=path)]
    return max(installed, key=lambda name: conversations.get(name, 0), default="")


def terms_of_learning(project: Project, client: str) -> str:
    title = host_named(client).title
    return (
        f"Learning has your own model write down what each conversation taught, through {title}.\n"
        f"- You pay: each conversation takes about {USUAL_TOKENS:,} tokens on your {title} login or key, in at most "
        f"{project.settings.learn_calls_a_day} calls a day. A subscription's own limits and terms apply.\n"
        f"- A redacted digest of each conversation, and the memories that bear on it, go to the provider that {title} "
        "uses. That includes conversations that you held in other agents, in every project where memory is on.\n"
        f"- More than {SMALL_BACKLOG} earlier conversations are read only when you run `gptme-ambient learn`. "
        '`learn_with = ""` turns it off, also for one project.'
    )
