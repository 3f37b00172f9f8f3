"""What is kept of the project's conversations, as `init` and `status` tell it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..history.record_files import kept_folder, record_files
from ..hosts.registry import host_named
from ..project import Project
from ..recall.history import record_stores, remove_deleted_records
from ..sync.syncing import WHAT_LEAVES, background_problems
from ..text.quoting import counted


def kept_records(project: Project) -> dict[str, Any]:
    sizes = []
    for _, file in record_files(kept_folder(project)):
        with suppress(OSError):
            sizes.append(file.stat().st_size)
    expiring = [
        {"host": store.host.name, "days": retention.days, "setting": retention.setting}
        for store in record_stores(project)
        if (retention := store.host.retention(project.environment))
        and any(listed.is_ours for listed in store.transcripts.values())
    ]
    return {
        "keep": project.settings.keep_conversations,
        "count": len(sizes),
        "bytes": sum(sizes),
        "folder": str(kept_folder(project)),
        "expiring": expiring,
        "sync_folder": project.settings.sync_folder or None,
    }


def kept_in_words(kept: dict[str, Any]) -> list[str]:
    """What `kept_records` found, a sentence or two a line."""
    size = f"{kept['bytes'] / 2**20:.1f} MB" if kept["bytes"] >= 2**20 else f"{-(-kept['bytes'] // 1024)} KB"
    if not kept["keep"]:
        lines = ["No record outlives its transcript, since `keep_conversations` is false."]
    elif kept["count"]:
        lines = [
            f"Redacted records of {counted(kept['count'], 'conversation')} ({size}) are kept in {kept['folder']}.",
            "They hold what was said, the names of files and the commands, but no file's contents. "
            "`forget ID --erase` deletes one, and `keep_conversations = false` stops keeping them.",
        ]
    else:
        lines = ["No record of a conversation is kept yet."]
    for host in kept["expiring"]:
        fate = "Its record stays" if kept["keep"] else "It is then lost to recall"
        lines.append(
            f"{host_named(host['host']).title} deletes a transcript after {host['days']:g} days. {fate}. "
            f"To keep the transcripts themselves, change {host['setting']}."
        )
    if kept["sync_folder"]:
        lines.append(f"At a session's start and end, these go to {kept['sync_folder']}: {WHAT_LEAVES}.")
    return lines


def kept_problems(project: Project) -> Iterator[str]:
    if not project.settings.keep_conversations and any(record_files(kept_folder(project))):
        yield (
            f"records from before `keep_conversations` was switched off are still in {kept_folder(project)}, "
            "where they are not read; delete that folder to remove them"
        )
    yield from remove_deleted_records(project)
    if project.settings.sync_folder:
        yield from (f"the last background sync: {problem}" for problem in background_problems(project))
