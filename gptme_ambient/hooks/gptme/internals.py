"""What each part of the plugin needs of gptme, much of which is no public API."""

from __future__ import annotations

import logging
from enum import Enum
from functools import cache
from pkgutil import resolve_name


class Part(Enum):
    BRIEFING = "the briefing"
    TOOL = "the agent's tool"
    COMMAND = "/memory"


_SHARED = (
    "gptme.config:get_config",
    "gptme.hooks:get_hooks",
    "gptme.message:Message.metadata",
    "gptme.message:Message.quiet",
    "gptme.message:Message.ui_only",
    "gptme.message:is_output_quiet",
)
_BRIEFING = (
    *_SHARED,
    "gptme.config:ChatConfig._logdir",
    "gptme.hooks:HookType.GENERATION_PRE",
    "gptme.hooks:HookType.SESSION_END",
    "gptme.hooks:HookType.SESSION_START",
    "gptme.hooks:HookType.STEP_PRE",
    "gptme.hooks:HookType.TOOL_CONFIRM",
    "gptme.hooks:HookType.TOOL_EXECUTE_POST",
    "gptme.hooks:HookType.TURN_PRE",
    "gptme.hooks:register_hook",
    "gptme.hooks.confirm:ConfirmationResult.skip",
    "gptme.logmanager:LogManager.get_current_log",
    "gptme.logmanager.manager:_hoist_resume_msgs",
    "gptme.prompts:prompt_workspace",
)
NEEDS = {
    Part.BRIEFING: _BRIEFING,
    Part.TOOL: (
        *_BRIEFING,
        "gptme.commands:_command_registry",
        "gptme.config:ChatConfig.from_logdir",
        "gptme.tools:get_tool_format",
        "gptme.tools:get_tools",
        "gptme.tools:has_tool",
        "gptme.tools:set_tools",
        "gptme.tools.base:Parameter",
        "gptme.tools.base:ToolSpec.get_tool_prompt",
        "gptme.tools.base:ToolUse.to_output",
        "gptme.tools.memory:tool",
        "gptme.util.ask_execute:execute_with_confirmation",
    ),
    Part.COMMAND: (*_SHARED, "gptme.commands:register_command", "gptme.logmanager:LogManager.undo"),
}


def _exists(name: str) -> bool:
    try:
        resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


@cache
def working_parts() -> frozenset[Part]:
    """The first call says in one line what is missing."""
    missing = {name for name in set().union(*NEEDS.values()) if not _exists(name)}
    lost = [part for part in Part if missing.intersection(NEEDS[part])]
    if lost:
        logging.getLogger("gptme_ambient").warning(
            "ambient memory: this gptme lacks %s, so it runs without %s",
            ", ".join(sorted(name.replace(":", ".") for name in missing)),
            " and ".join(part.value for part in lost),
        )
    return frozenset(Part).difference(lost)
