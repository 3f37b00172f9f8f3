"""The process's environment, and the layers of settings."""

from .environment import Environment
from .schema import Settings

__all__ = ["Environment", "Settings"]
