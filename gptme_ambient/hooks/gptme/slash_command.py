"""`/memory`."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING

from gptme.commands import register_command
from gptme.config import get_config
from gptme.message import Message

from ...errors import describe
from ...text.quoting import defuse, one_line
from . import host
from .marks import CHANGED

if TYPE_CHECKING:
    from gptme.commands import CommandContext


def register() -> None:
    register_command("memory", _handle, completer=_complete)


def _handle(context: CommandContext) -> Generator[Message, None, None]:
    marks = None
    try:
        # Otherwise the command's text stays in the log, and goes to the model.
        context.manager.undo(1, quiet=True)
        context.manager.write()
        from ...commands.chat import answer
        from ...history.records import record_key

        project = host.project_at(context.manager.workspace)
        own = record_key("gptme", context.manager.logdir.name)
        result = answer(project, context.full_args, has_terminal=host.has_terminal(), conversation=own)
        text, marks = result.for_chat(), {CHANGED: True} if result.changes_memory else None
    except Exception as error:  # one that escapes ends the CLI
        text = f"Error: {defuse(describe(error))}"
    if "\n" in text and (host.is_tui_or_server() or host.in_editor.get()):  # Markdown would run the lines together
        text = f"/memory {one_line(context.full_args, 50)}\n```text\n{text}\n```"
    # Unless it is pinned, the CLI answers it with a model call. Unless it is quiet, an editor is sent it twice.
    yield host.message(text, marks, ui_only=True, pinned=True, quiet=host.in_editor.get())


def _complete(partial: str, before: list[str]) -> list[tuple[str, str]]:
    from ...commands.chat import complete

    chat = get_config().chat
    return complete(host.project_at(chat.workspace), before, partial) if chat else []
