"""The list of hosts. Each has a folder here, whose `host` module names it `HOST`."""

from __future__ import annotations

from importlib import import_module

from ..errors import AmbientError
from .base import HookHost, Host

HOST_NAMES = ("gptme", "claude", "codex", "gemini", "opencode")


def host_named(name: str) -> Host:
    """Only that host is imported, since a hook needs no other."""
    if name not in HOST_NAMES:
        raise AmbientError(f"unknown host {name[:50]!r}; the hosts are {', '.join(HOST_NAMES)}")
    host: Host = import_module(f"{__package__}.{name}.host").HOST
    return host


def all_hosts() -> list[Host]:
    return [host_named(name) for name in HOST_NAMES]


def hook_hosts() -> dict[str, HookHost]:
    """By name, the hosts that `install` adds hooks to."""
    return {host.name: host for host in all_hosts() if isinstance(host, HookHost)}
