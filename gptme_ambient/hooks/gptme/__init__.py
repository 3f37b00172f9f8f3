"""The plugin's manifest. Only this package imports gptme, and each part only once `internals` has cleared it."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from gptme.plugins.plugin import GptmePlugin

from ...project.settings.layers import PLUGIN_NAME
from .internals import Part, working_parts

if TYPE_CHECKING:
    from gptme.config import Config

    from .lifecycle import Adapter


@cache
def _adapter() -> Adapter:
    from .lifecycle import Adapter

    return Adapter()


def _init(config: Config) -> None:
    if Part.BRIEFING in working_parts():
        _adapter().start(config)


def _register_hooks() -> None:
    if Part.BRIEFING in working_parts():
        _adapter().register()
    if Part.TOOL in working_parts():
        from . import tool

        tool.register()


def _register_commands() -> None:
    if Part.COMMAND in working_parts():
        from . import slash_command

        slash_command.register()
    if Part.TOOL in working_parts():
        from . import tool

        tool.keep_out_of_saved_lists()


# `tools` stays empty: the CLI would not load them, and the server would save a name that the CLI rejects.
plugin = GptmePlugin(name=PLUGIN_NAME, init=_init, register_hooks=_register_hooks, register_commands=_register_commands)
