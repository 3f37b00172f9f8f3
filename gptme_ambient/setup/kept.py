"""What is kept of the project's conversations, as `init` and `status` tell it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..history.forgotten import read_forgotten
from ..history.record_files import kept_folder, record_files
from ..history.stores import keep_up_records, record_stores
from ..hosts.registry import host_named
from ..project import Project
from ..sync.syncing import WHAT_LEAVES, sync_status
from ..text.quoting import counted

_DELETED_NAMED = 10


def kept_records(project: Project) -> dict[str, Any]:
    sizes = []
    for _, file in record_files(kept_folder(project)):
        with suppress(OSError):
            sizes.append(file.stat().st_size)
    used = (store.host for store in record_stores(project) if any(one.is_ours for one in store.transcripts.values()))
    expiring = [host for host in used if host.retention_setting]
    return {
        "keep": project.settings.keep_conversations,
        "count": len(sizes),
        "bytes": sum(sizes),
        "folder": str(kept_folder(project)),
        "expiring": [{"host": host.name, "setting": host.retention_setting} for host in expiring],
        "deleted": read_forgotten(project).deleted,
        "sync_folder": sync_status(project).background_folder or None,
    }


def kept_in_words(kept: dict[str, Any]) -> list[str]:
    """Say in full what `kept_records` found, a sentence or two a line."""
    if not (kept["keep"] and kept["count"]):
        return [kept_in_brief(kept), *kept_notices(kept)]
    return [
        f"Redacted records of {_amount(kept)} are kept in {kept['folder']}.",
        "They hold what was said, the names of files and the commands, but no file's contents. "
        "Each stays until `forget ID --erase` deletes it, and `keep_conversations = false` stops keeping them.",
        *kept_notices(kept),
    ]


def kept_in_brief(kept: dict[str, Any]) -> str:
    if not kept["keep"]:
        return "No record outlives its transcript, since `keep_conversations` is false."
    if not kept["count"]:
        return "No record of a conversation is kept yet."
    return f"{_amount(kept)}, redacted; `forget ID --erase` deletes one"


def _amount(kept: dict[str, Any]) -> str:
    size = f"{kept['bytes'] / 2**20:.1f} MB" if kept["bytes"] >= 2**20 else f"{-(-kept['bytes'] // 1024)} KB"
    return f"{counted(kept['count'], 'conversation')} ({size})"


def kept_notices(kept: dict[str, Any]) -> list[str]:
    lines = []
    for host in kept["expiring"]:
        lines.append(
            f"{host_named(host['host']).title} deletes old transcripts, as its setting {host['setting']} says."
        )
    if deleted := kept["deleted"]:
        lines.append(f"{counted(len(deleted), 'conversation')} whose transcript you deleted will not be given again.")
        lines += (f"  `gptme-ambient forget {id} --erase` deletes its record." for id in deleted[-_DELETED_NAMED:])
        lines += ["  `status --json` lists the rest."] if len(deleted) > _DELETED_NAMED else []
        lines.append("  `restore ID` brings one back.")
    if kept["sync_folder"]:
        lines.append(f"At a session's start and end, these go to {kept['sync_folder']}: {WHAT_LEAVES}.")
    return lines


def kept_problems(project: Project) -> Iterator[str]:
    if not project.settings.keep_conversations and any(record_files(kept_folder(project))):
        yield (
            f"records from before `keep_conversations` was switched off are still in {kept_folder(project)}, "
            "where they are not read; delete that folder to remove them"
        )
    yield from keep_up_records(project)
    yield from (f"the last background sync: {problem}" for problem in sync_status(project).problems)
