"""Every verb, and running one from its words."""

from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module

import click
from click.shell_completion import ShellComplete

from ..errors import AmbientError
from ..text.quoting import one_line
from .results import Result
from .verb import Call, HelpWanted, Verb

# Each module with its verbs. Only the module of the verb that is run is imported.
_MODULES = {
    "completion": "completion",
    "evidence": "report eval",
    "explain": "explain",
    "handoffs": "preflight dismiss",
    "hosts": "install uninstall hook",
    "index": "index",
    "init": "init",
    "launch": "chat",
    "demo": "demo",
    "learn": "learn",
    "log": "log",
    "memories": "remember save list show edit forget restore supersede review path",
    "recall": "context recall search fix subscribe unsubscribe subscriptions",
    "replay": "replay",
    "serving": "mcp acp",
    "status": "status adopt",
    "sync": "sync",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}
EVERYDAY = "init status report log search remember list show forget learn"
# `help --all` lists the verbs in this order.
GROUPS = {
    "Start here": "init status log search remember forget",
    "Memories": "list show save learn edit restore supersede review path",
    "Try what an agent would get": "context recall fix replay explain demo",
    "Handoffs and subscriptions": "preflight dismiss subscribe unsubscribe subscriptions",
    "Measure": "report eval",
    "Set up and maintain": "install uninstall chat index sync adopt completion",
    "Run by agents and editors": "hook mcp acp",
}
# While memory is off, all other verbs only look, and keep nothing.
_STORING = ("remember save edit forget restore supersede dismiss subscribe unsubscribe index sync adopt").split()
HELP_WORDS = ("help", "-h", "--help")
ALL_WORDS = ("--all", "all")


def all_verbs() -> dict[str, Verb]:
    return {name: verb for module in _MODULES for name, verb in _verbs_in(module).items()}


def _verbs_in(module: str) -> dict[str, Verb]:
    found = vars(import_module(f".{module}", __package__)).values()
    return {str(verb.name): verb for verb in found if isinstance(verb, Verb)}


def verbs_for(call: Call) -> dict[str, Verb]:
    return {name: verb for name, verb in all_verbs().items() if verb.in_chat or not call.chat}


def overview(call: Call, *, lists_all: bool = False) -> str:
    verbs, sections = verbs_for(call), []
    for title, names in (GROUPS if lists_all else {"Everyday verbs": EVERYDAY}).items():
        if lines := [f"  {name:14} {verbs[name].get_short_help_str(100)}" for name in names.split() if name in verbs]:
            sections.append("\n".join([f"{title}:", *lines]))
    rest = "" if lists_all else f"`{call.program} help --all` lists all {len(verbs)} verbs. "
    return "\n\n".join([*sections, f"{rest}`{call.program} VERB --help` says more."])


def run_verb(call: Call, name: str, words: Sequence[str]) -> Result:
    verb, command = _find(call, name), f"{call.program} {name}"
    call.may_store = name in _STORING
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
    if name in _MODULE_OF:
        verb = _verbs_in(_MODULE_OF[name])[name]
        if call.chat and not verb.in_chat:
            raise AmbientError(f"`{name}` works only in a shell: gptme-ambient {name}")
        return verb
    nearest = get_close_matches(name[:50], verbs_for(call), 1)
    hint = f"did you mean `{nearest[0]}`?" if nearest else "a verb comes first, and `help --all` lists them"
    raise AmbientError(f"unknown verb {name[:50]!r}; {hint}")


def complete(call: Call, before: Sequence[str], partial: str) -> list[tuple[str, str]]:
    """What may follow some words, each with a remark."""
    group = click.Group(commands=dict(verbs_for(call)), add_help_option=False)
    items = ShellComplete(group, {"obj": call}, "gptme-ambient", "").get_completions(list(before), partial)
    return [(item.value, one_line(item.help or "", 80)) for item in items if item.value.isprintable()]
