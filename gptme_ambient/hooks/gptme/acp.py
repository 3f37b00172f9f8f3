"""gptme's ACP server, with this plugin's hooks working."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from typing import Any


def main() -> int:
    try:
        with redirect_stdout(sys.stderr):  # gptme has not yet set it aside for the protocol
            from gptme.acp.__main__ import main as serve

            _share_our_hooks()
    except ImportError as error:
        print(f"gptme-ambient: this gptme cannot serve ACP with the plugin: {error}", file=sys.stderr)
        return 2
    return serve()


def _share_our_hooks() -> None:
    """The server registers hooks in one task and fires them in another. Both inherit a registry that is set here."""
    from gptme.hooks.registry import HookRegistry, set_registry

    from . import host

    class OnlyOurs(HookRegistry):
        """gptme's own hooks stay off, as in `gptme-acp`: an editor would be shown all that they say."""

        def register(self, name: str, *args: Any, **kwargs: Any) -> None:
            if name.startswith("ambient."):
                super().register(name, *args, **kwargs)

    set_registry(OnlyOurs())
    host.in_editor.set(True)


if __name__ == "__main__":
    raise SystemExit(main())
