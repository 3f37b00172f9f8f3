"""The hooks of the hosts that run a command for each event, with JSON on its standard input and output."""

from .process import serve

__all__ = ["serve"]
