"""Completion of verbs, options and names, for shells and for `/memory`."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from ..errors import AmbientError
from ..settings import Environment, Project, find_workspace, open_project
from ..text.quoting import one_line
from .call import Call, Result
from .verbs import arguments_of, verbs_for

_SCRIPTS = {
    "bash": """\
_gptme_ambient() {
    local word
    COMPREPLY=()
    while IFS= read -r word; do
        COMPREPLY+=("$(printf %q "$word")")
    done < <(gptme-ambient --complete "${COMP_WORDS[@]:1:COMP_CWORD}")
}
complete -o default -F _gptme_ambient gptme-ambient""",
    "zsh": """\
_gptme_ambient() {
    local -a found
    found=(${(f)"$(gptme-ambient --complete "${(@)words[2,CURRENT]}")"})
    compadd -a found || _files
}
compdef _gptme_ambient gptme-ambient""",
    "fish": """\
function __gptme_ambient
    set -l current (commandline -ct)
    set -l found (gptme-ambient --complete (commandline -opc)[2..] "$current")
    string join \\n -- $found
    set -q found[1]; or __fish_complete_path "$current"
end
complete -c gptme-ambient -f -a '(__gptme_ambient)'""",
}

Choices = list[tuple[str, str]]


def run_completion(call: Call) -> Result:
    if call.options.shell not in _SCRIPTS:
        raise AmbientError(f"there is no completion for {call.options.shell!r}; use {', '.join(_SCRIPTS)}")
    return Result(_SCRIPTS[call.options.shell])


def complete_in_shell(words: Sequence[str]) -> list[str]:
    *before, partial = words or [""]
    named = before[before.index("--workspace") + 1] if "--workspace" in before[:-1] else None
    choices = complete(
        partial,
        before,
        lambda: open_project(named or find_workspace(os.getcwd(), Environment.current()), Environment.current()),
        in_chat=False,
    )
    return [word for word, _ in choices]


def complete(partial: str, before: Sequence[str], project: Callable[[], Project], *, in_chat: bool) -> Choices:
    try:
        choices = _choices(partial, before, project, in_chat)
    except (AmbientError, OSError):
        return []
    return [(word, one_line(about, 80)) for word, about in choices if word.startswith(partial) and word.isprintable()]


def _choices(partial: str, before: Sequence[str], project: Callable[[], Project], in_chat: bool) -> Choices:
    verbs = verbs_for(in_chat=in_chat)
    if not before:
        return [(verb.name, verb.summary) for verb in verbs.values()]
    if before[0] not in verbs:
        return []
    arguments = arguments_of(verbs[before[0]], in_chat=in_chat)
    if partial.startswith("-"):
        return [(flag, spec["help"]) for flag, spec in arguments.items() if flag.startswith("-")]
    if before[-1] == "--type":
        from ..memory.entries import TYPES

        return [(kind, "") for kind in TYPES]
    takes_value = before[-1].startswith("-") and "action" not in arguments.get(before[-1], {})
    return [] if takes_value else _names(before, project())


def _names(before: Sequence[str], project: Project) -> Choices:
    from ..briefing.parts import handoffs
    from ..memory.forgotten import forgotten_records
    from ..memory.store import Store
    from ..preflight.dismissals import read_dismissals
    from ..recall.subscriptions import read_topics

    verb = before[0]
    if verb in ("show", "edit", "forget") or list(before) == ["save"]:
        return [(entry.name, entry.description) for entry in Store(project).entries()]
    if verb == "restore":
        return [(record["name"], "forgotten") for record in forgotten_records(Store(project)).values()]
    if verb == "dismiss":
        return (
            [(key, item.text) for key, item in read_dismissals(project).items()]
            if "--undo" in before
            else [(h.id, h.text) for h in handoffs(project)]
        )
    if verb == "unsubscribe":
        return [(topic, "subscribed") for topic in read_topics(project)]
    return [(shell, "") for shell in _SCRIPTS] if verb == "completion" else []
