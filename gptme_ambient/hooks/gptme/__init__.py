"""The plugin's manifest. Only this package imports gptme."""

from __future__ import annotations

from gptme.plugins.plugin import GptmePlugin

from ...settings.layers import PLUGIN_NAME
from . import lifecycle, slash_command, tool


def _register_hooks() -> None:
    lifecycle.register()
    tool.register()


# `tools` stays empty: the CLI would not load them, and the server would save a name that the CLI rejects.
plugin = GptmePlugin(
    name=PLUGIN_NAME,
    init=lifecycle.get_head_start,
    register_hooks=_register_hooks,
    register_commands=slash_command.register,
)
