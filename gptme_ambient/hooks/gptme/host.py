"""What gptme is running as, and for which project."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, cast

from gptme.config import get_config
from gptme.hooks import get_hooks
from gptme.message import Message, is_output_quiet

from ...errors import describe
from ...project import Project, find_workspace, open_project
from ...project.settings import Environment
from ...text.quoting import printable

logger = logging.getLogger("gptme_ambient")

in_editor = ContextVar("ambient_in_editor", default=False)
"""Set by our ACP launcher."""

_TOAST_SECONDS = 15


def project_at(workspace: Path) -> Project:
    """Resolved on each call: on a server, the process's own config and folder may be anyone's."""
    chat = get_config().chat
    environment = Environment.current()
    return open_project(
        find_workspace(workspace, environment), environment, conversation_env=chat.env if chat else None
    )


def is_interactive() -> bool:
    chat = get_config().chat
    return bool(chat and chat.interactive)


def is_server() -> bool:
    return "gptme.server.app" in sys.modules


def is_tui_or_server() -> bool:
    """Where a command is running."""
    # The server sets no conversation id for a command, which it runs inside the request.
    flask = sys.modules.get("flask")
    return is_output_quiet() or bool(flask and flask.has_request_context())


def has_terminal() -> bool:
    """Whether a command may hand the terminal to another program."""
    return is_interactive() and not is_tui_or_server() and sys.stdin.isatty()


def is_subagent() -> bool:
    # If the module is not loaded, this process has started no thread subagent.
    execution = sys.modules.get("gptme.tools.subagent.execution")
    return bool(execution and execution.get_current_agent_id()) or bool(
        Environment.current().get("GPTME_SUBAGENT_AGENT_ID")
    )


def skips_workspace() -> bool:
    """Whether this run has `--no-workspace`, which gptme keeps nowhere but in its parsed arguments."""
    import click

    context = click.get_current_context(silent=True)
    return bool(context and context.params.get("no_workspace"))


def message(text: str, marks: dict[str, Any] | None = None, **flags: Any) -> Message:
    """A system message. gptme stores any metadata, though its type lists the keys."""
    return Message("system", text, metadata=cast(Any, marks), **flags)


def show_in_tui(line: str) -> None:
    """The TUI shows neither a hook's messages nor the log. Its app is found by the hooks that it has registered."""
    if "gptme.tui.app" not in sys.modules:
        return
    owners = (getattr(hook.func, "__self__", None) for hook in get_hooks())
    if notify := next(filter(None, (getattr(owner, "notify", None) for owner in owners)), None):
        notify(printable(line), markup=False, timeout=_TOAST_SECONDS)


def show(line: str) -> None:
    """Tell the user something from a hook that can add no message to the conversation."""
    show_in_tui(line)
    logger.info("%s", printable(line), extra={"markup": False})


def warn(fault: str) -> None:
    show_in_tui(f"ambient memory: {fault}")
    logger.warning("ambient memory: %s", printable(fault), extra={"markup": False})


@contextmanager
def sparing_the_session() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        warn(describe(error))
        logger.debug("in more detail", exc_info=True)
