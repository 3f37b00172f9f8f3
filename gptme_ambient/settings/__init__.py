"""The process's environment, and the layers of settings."""

from importlib import import_module

from .environment import Environment
from .schema import Settings

__all__ = ["Environment", "Settings"]


def __getattr__(name: str) -> object:
    # The manual of release 0.2.0 imports these names from here.
    if name in ("Project", "find_workspace", "open_project"):
        return getattr(import_module("gptme_ambient.project"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
