"""What gptme is running as, and for which project."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gptme.config import get_config
from gptme.message import Message, is_output_quiet

from ...errors import describe
from ...settings import Environment, Project, find_workspace, open_project
from ...text.quoting import printable

logger = logging.getLogger("gptme_ambient")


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
    return bool(execution.get_current_agent_id() if execution else os.environ.get("GPTME_SUBAGENT_AGENT_ID"))


def for_the_user(text: str) -> Message:
    """Never sent to the model. Unless it is pinned, the CLI answers it with a model call."""
    return Message("system", text, ui_only=True, pinned=True)


def warn(fault: str) -> None:
    logger.warning("ambient memory: %s", printable(fault), extra={"markup": False})


@contextmanager
def sparing_the_session() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        warn(describe(error))
        logger.debug("in more detail", exc_info=True)
