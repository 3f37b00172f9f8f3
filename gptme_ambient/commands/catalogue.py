"""Every verb, and running one from its words."""

from __future__ import annotations

from collections.abc import Sequence

import click

from ..errors import AmbientError
from ..text.quoting import one_line
from . import (
    completion,
    evidence,
    explain,
    handoffs,
    hosts,
    init,
    launch,
    log,
    memories,
    recall,
    replay,
    serving,
    status,
    sync,
)
from .results import Result
from .verb import Call, HelpWanted, Verb

VERBS: dict[str, Verb] = {
    str(verb.name): verb
    for module in (
        init,
        status,
        sync,
        recall,
        replay,
        explain,
        handoffs,
        memories,
        log,
        evidence,
        hosts,
        launch,
        serving,
        completion,
    )
    for verb in vars(module).values()
    if isinstance(verb, Verb)
}
# The help lists the verbs in this order.
GROUPS = {
    "Start here": "init status log search remember forget",
    "Memories": "list show save edit restore supersede review accept decline path",
    "Try what an agent would get": "context recall fix replay explain demo",
    "Handoffs and subscriptions": "preflight dismiss subscribe unsubscribe subscriptions",
    "Measure": "report eval",
    "Set up and maintain": "install uninstall chat index sync adopt completion",
    "Run by agents and editors": "hook mcp acp",
}
HELP_WORDS = ("help", "-h", "--help")


def verbs_for(call: Call) -> dict[str, Verb]:
    return {name: verb for name, verb in VERBS.items() if verb.in_chat or not call.chat}


def overview(call: Call) -> str:
    verbs, sections = verbs_for(call), []
    for title, names in GROUPS.items():
        if lines := [f"  {name:14} {verbs[name].get_short_help_str(100)}" for name in names.split() if name in verbs]:
            sections.append("\n".join([f"{title}:", *lines]))
    return "\n\n".join(sections)


def run_verb(call: Call, name: str, words: Sequence[str]) -> Result:
    verb, command = _find(call, name), f"{'/memory' if call.chat else 'gptme-ambient'} {name}"
    try:
        with verb.make_context(command, list(words), obj=call, terminal_width=100, max_content_width=100) as context:
            result: Result = verb.invoke(context)
    except HelpWanted as help_text:
        return Result(str(help_text))
    except click.UsageError as error:
        raise AmbientError(f"{error.format_message().rstrip('.')}; see `{command} --help`") from None
    except click.Abort:
        raise KeyboardInterrupt from None
    return result


def _find(call: Call, name: str) -> Verb:
    verbs = verbs_for(call)
    if name in verbs:
        return verbs[name]
    if name in VERBS:
        raise AmbientError(f"`{name}` works only in a shell: gptme-ambient {name}")
    from difflib import get_close_matches

    nearest = get_close_matches(name[:50], verbs, 1)
    hint = f"did you mean `{nearest[0]}`?" if nearest else "a verb comes first, and `help` lists them"
    raise AmbientError(f"unknown verb {name[:50]!r}; {hint}")


def complete(call: Call, before: Sequence[str], partial: str) -> list[tuple[str, str]]:
    """What may follow some words, each with a remark."""
    from click.shell_completion import ShellComplete

    group = click.Group(commands=dict(verbs_for(call)), add_help_option=False)
    items = ShellComplete(group, {"obj": call}, "gptme-ambient", "").get_completions(list(before), partial)
    return [(item.value, one_line(item.help or "", 80)) for item in items if item.value.isprintable()]
