"""Telling the user, once for each host, that its conversations are being read."""

from __future__ import annotations

from collections.abc import Mapping

from ..hosts.registry import host_named
from ..project import Project
from ..text.quoting import counted


def announce(project: Project, found: Mapping[str, int]) -> str:
    """`found` has the number of conversations of each host. Returns the line to show, if any."""
    told = project.read_state("announced") if any(found.values()) else {}
    news = {host: count for host, count in found.items() if count and host not in told}
    if not news:
        return ""
    project.update_state("announced", dict.fromkeys(news, True))
    counts = ", ".join(counted(count, f"{host_named(host).title} conversation") for host, count in news.items())
    return (
        f"Memory found {counts} of this project. Excerpts of them can now go to your model; "
        "`conversation_hosts` picks the hosts, and `conversations = false` ends it."
    )
