"""`status`: what is on, what is there, and what to do about each problem."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..errors import AmbientError, describe
from ..evidence.log import read_records
from ..memory.entries import read_entries
from ..memory.folders import Folder, memory_folders
from ..memory.index_file import MAX_BYTES, MAX_LINES, cap_warning, lines_of, linked_files, read_index
from ..memory.policy import read_policy
from ..preflight.checkup import reading_problems
from ..preflight.dismissals import read_dismissals
from ..recall.semantic import model_files
from ..recall.subscriptions import read_topics
from ..settings import Project, Settings
from ..text.decoding import normalise
from ..text.quoting import counted, one_line, table
from ..walk import OUTSIDE
from .call import Call, Result

_RECENT_SESSIONS = 50
_LISTED = 20

Fields = dict[str, Any]


def run_status(call: Call) -> Result:
    project = call.project
    problems = list(_setup_problems(project))
    fields: Fields = {
        "enabled": bool(project.enabled.value),
        "enabled_by": project.enabled.origin,
        "auto_memory": project.auto_memory.value,
        "auto_memory_by": project.auto_memory.origin,
        "workspace": str(project.workspace),
        "data_folder": str(project.data_folder),
        "cache_folder": str(project.cache_folder),
        "sources": {},
        "index_age_seconds": None,
        "skipped": [],
        "unclear": [],
        "memory": None,
        "sessions": None,
    }
    for section in (_note_fields, _memory_fields, _session_fields):
        try:
            fields |= section(call, problems)
        except (AmbientError, OSError) as error:
            problems.append(describe(error))
    fields["problems"] = problems
    return Result(_as_text(fields), fields)


def _setup_problems(project: Project) -> Iterator[str]:
    yield from project.problems
    if project.left_out_by:
        yield f'[plugins] enabled in {project.left_out_by} leaves this plugin out; add "ambient" to that list'
    for source in set(project.settings.sources) - set(Settings().sources):
        if not project.locate(source).is_dir():
            yield f"the source {source!r} is not a folder; correct `sources`"
    try:
        read_dismissals(project)
        read_topics(project)
        if project.settings.semantic:
            model_files(project, download=False)
    except (AmbientError, OSError) as error:
        yield describe(error)


def _note_fields(call: Call, problems: list[str]) -> Fields:
    library, shown = call.library(), call.project.shown
    skipped, doubts = reading_problems(call.project)
    fields: Fields = {}
    if library.sources:
        state, notes = library.index.state, Counter[str]()
        for source in library.sources:
            notes[source.kind] += state.counts.get(source.key_prefix, 0)
        fields = {"sources": dict(notes), "index_age_seconds": round(time.time() - state.updated)}
        problems += library.notices
        if OUTSIDE in state.skipped.values():
            problems.append(
                "links out of the workspace are not followed; name their folders in `sources` in your own gptme config"
            )
        skipped |= state.skipped
        doubts |= state.doubts
    return fields | {
        "skipped": [{"path": shown(path), "reason": why} for path, why in sorted(skipped.items())],
        "unclear": [{"path": shown(path), "reason": why} for path, why in sorted(doubts.items())],
    }


def _memory_fields(call: Call, problems: list[str]) -> Fields:
    folders = memory_folders(call.project)
    for folder in folders:
        problems += _link_problems(folder)
    text = read_index(folders[0])
    problems += filter(None, [cap_warning(text)])
    memory = {
        "path": str(folders[0].path),
        "lines": len(lines_of(text)),
        "bytes": len(text.encode()),
        "entries": dict(Counter(entry.origin for entry in read_entries(folders))),
    }
    return {"memory": memory}


def _link_problems(folder: Folder) -> Iterator[str]:
    linked = {file for line in lines_of(read_index(folder)) for file in linked_files(line)}
    entries = {normalise(entry.path.relative_to(folder.path).as_posix()): entry for entry in read_entries([folder])}
    for file in sorted(linked - entries.keys()):
        if not (folder.path / file).exists():
            yield f"dead link to {file} in {folder.index_file}; remove the line, or restore the memory"
    for file, entry in entries.items() if read_policy(folder.path) is None else ():
        if file not in linked and not entry.is_superseded:
            yield f"unlinked file {entry.path}; `save {entry.name}` adds it to MEMORY.md"


def _session_fields(call: Call, problems: list[str]) -> Fields:
    records = read_records(call.project)
    recent = [record for record in records if record["event"] == "opening"][-_RECENT_SESSIONS:]
    faulty = next((record for record in reversed(records) if record["faults"]), None)
    sessions = {
        "recent": len(recent),
        "with_memories": sum(bool(record["memories"]) and not record["withheld"] for record in recent),
        "last_fault": faulty and {"time": faulty["time"], "faults": faulty["faults"]},
    }
    return {"sessions": sessions}


def _age(seconds: int) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(seconds // length, unit)} ago"
    return "just now"


def _as_text(fields: Fields) -> str:
    how_to = 'set GPTME_AMBIENT_MEMORY = "true" under [env] in gptme.toml to switch it on'
    auto = {None: "on in interactive sessions, off in headless ones", True: "on", False: "off"}[fields["auto_memory"]]
    notes = ", ".join(f"{kind} {count:,}" for kind, count in fields["sources"].items())
    rows = [
        ("Ambient memory", f"{'on' if fields['enabled'] else 'off'} ({fields['enabled_by'] or how_to})"),
        ("Auto-memory", auto + (f" ({fields['auto_memory_by']})" if fields["auto_memory_by"] else "")),
        ("Workspace", fields["workspace"]),
        ("Notes", notes or "none"),
    ]
    if fields["index_age_seconds"] is not None:
        rows.append(("Index", f"last changed {_age(fields['index_age_seconds'])}"))
    if memory := fields["memory"]:
        size = f"{memory['lines']} of {MAX_LINES} lines, {memory['bytes']:,} of {MAX_BYTES:,} bytes"
        saved = ", ".join(
            f"{count} in {origin}'s folder" if origin != "ambient" else f"{count} here"
            for origin, count in memory["entries"].items()
        )
        rows += [("MEMORY.md", f"{size}, in {memory['path']}"), ("Memories", saved or "none")]
    if sessions := fields["sessions"]:
        got, recent = sessions["with_memories"], sessions["recent"]
        share = f"{got} of the last {recent} got memories ({got / recent:.0%})" if recent else "none logged yet"
        rows.append(("Sessions", share))
        if fault := sessions["last_fault"]:
            rows.append(("Last fault", f"{fault['time'][:16].replace('T', ' ')} {'; '.join(fault['faults'])}"))
    skipped, unclear = ([f"{item['path']}: {item['reason']}" for item in fields[key]] for key in ("skipped", "unclear"))
    blocks = [table([(f"{label}:", one_line(value, 1000)) for label, value in rows])]
    for title, items in (
        ("Skipped (mend, move or `exclude` them)", skipped),
        ("Unclear", unclear),
        ("Problems", fields["problems"]),
    ):
        if items:
            more = [f"and {len(items) - _LISTED} more, which --json lists"] * (len(items) > _LISTED)
            blocks.append("\n".join([f"{title}:", *(f"- {one_line(item, 1000)}" for item in items[:_LISTED] + more)]))
    return "\n\n".join(blocks)
