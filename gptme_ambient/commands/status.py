"""`status` and `adopt`."""

import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from ..hosts.registry import hook_hosts
from ..index.freshness import Freshness
from ..learn.standing import learning_in_words
from ..memory.index_file import MAX_BYTES, MAX_LINES
from ..project import adopting
from ..recall.library import Library
from ..setup.kept import kept_in_brief, kept_notices
from ..setup.status import read_status
from ..text.quoting import counted, one_line, table
from .results import Result
from .verb import Call, verb

_LISTED = 20
_BRIEF_ROWS = ("Ambient memory", "Auto-memory", "Memories", "Learning", "Last fault")


@verb()
def status(call: Call) -> Result:
    """Show what is on, what is indexed and any problems."""
    project = call.project
    with ExitStack() as stack:
        if project.only_looks and not project.cache_folder.exists():  # Not even an index is left behind.
            scratch = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
            environment = project.environment._replace(cache_folder=Path(scratch))
            call.library = Library(project._replace(environment=environment), Freshness(uses_workers=not call.chat))
        found = read_status(call.library.documents, call.library.history)
    fields = found._replace(cache_folder=str(project.cache_folder))._asdict()
    return Result(_as_text(fields), fields)


@verb()
@click.argument("orphan")
def adopt(call: Call, orphan: str) -> Result:
    """Take over the memories of a folder that has moved, or of a project with the same origin.

    ORPHAN is its path or its data folder's name, as status gives it.
    """
    merged = adopting.adopt(call.project, orphan)
    renamed = [f"{old!r} is now {new!r}, since that name was taken" for old, new in dict(merged.renamed).items()]
    text = f"Adopted {counted(merged.memories, 'memory', 'memories')}, with the dismissals, subscriptions and log."
    return Result(text, merged._asdict(), renamed, changes_memory=True)


def _age(seconds: int) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(seconds // length, unit)} ago"
    return "just now"


def _minute(timestamp: str) -> str:
    return timestamp[:16].replace("T", " ")


def _host_in_words(name: str, state: dict[str, Any]) -> str:
    if name not in hook_hosts():
        clauses = ["loads this plugin" if state["installed"] else "leaves this plugin out (see Problems)"]
    elif not state["installed"]:
        how_to = f"our hooks are not installed; `gptme-ambient install {name}` adds them"
        clauses = [how_to if state["found"] else "not used on this machine, and has none of our hooks"]
    elif not state["hooks_work"]:
        clauses = ["our hooks do not work (see Problems)"]
    else:
        clauses = [
            f"our hooks are installed, but {state['awaits']}" if state["awaits"] else "our hooks are installed and run"
        ]
        clauses += [] if state["server_works"] else ["the MCP server is down (see Problems)"]
    if state["last_briefed"]:
        clauses.append(f"last briefed {_minute(state['last_briefed'])}")
    elif state["installed"]:
        clauses.append("never briefed in this project")
    return "; ".join(clauses)


def _rows(fields: dict[str, Any]) -> list[tuple[str, str]]:
    how_to = '`gptme-ambient init` switches it on, as does GPTME_AMBIENT_MEMORY = "true" under [env] in gptme.toml'
    auto = {None: "on in interactive sessions, off in headless ones", True: "on", False: "off"}[fields["auto_memory"]]
    notes = ", ".join(f"{kind} {count:,}" for kind, count in fields["sources"].items())
    if fields["index_age_seconds"] is not None:
        notes = f"{notes or 'none'}; the index last changed {_age(fields['index_age_seconds'])}"
    rows = [
        ("Ambient memory", f"{'on' if fields['enabled'] else 'off'} ({fields['enabled_by'] or how_to})"),
        ("Auto-memory", auto + (f" ({fields['auto_memory_by']})" if fields["auto_memory_by"] else "")),
        ("Workspace", fields["workspace"]),
        ("Data", fields["data_folder"]),
        ("Notes", notes or "none"),
    ]
    if memory := fields["memory"]:
        size = f"{memory['lines']} of {MAX_LINES} lines, {memory['bytes']:,} of {MAX_BYTES:,} bytes"
        saved = ", ".join(
            f"{count} in {origin}'s folder" if origin != "ambient" else f"{count} here"
            for origin, count in memory["entries"].items()
        )
        rows += [("MEMORY.md", f"{size}; `path` prints its folder"), ("Memories", saved or "none")]
    if fields["records"]:
        rows.append(("Records", kept_in_brief(fields["records"])))
    if fields["learning"]:
        rows.append(("Learning", learning_in_words(fields["learning"])))
    if sessions := fields["sessions"]:
        got, recent = sessions["with_memories"], sessions["recent"]
        share = f"{got} of the last {recent} got memories ({got / recent:.0%})" if recent else "none logged yet"
        rows.append(("Sessions", share))
        if fault := sessions["last_fault"]:
            rows.append(("Last fault", f"{_minute(fault['time'])} {'; '.join(fault['faults'])}"))
    if folder := fields["sync"]["background_folder"] or fields["sync"]["last_folder"]:
        seconds = fields["sync"]["last_time"]
        rows.append(
            (
                "Sync",
                f"{folder}, " + (f"last synced {_age(int(time.time() - seconds))}" if seconds else "not synced yet"),
            )
        )
    return rows + [(state["title"], _host_in_words(name, state)) for name, state in fields["hosts"].items()]


def _table(rows: Iterable[tuple[str, str]]) -> str:
    return table([(f"{label}:", one_line(value, 1000)) for label, value in rows])


def brief_status(fields: dict[str, Any]) -> str:
    rows = [row for row in _rows(fields) if row[0] in _BRIEF_ROWS]
    if count := sum(len(fields[key]) for key in ("problems", "skipped", "unclear")):
        rows.append(("Problems", f"{count:,}, which `/memory status` lists"))
    return _table(rows)


def _as_text(fields: dict[str, Any]) -> str:
    skipped, unclear = ([f"{item['path']}: {item['reason']}" for item in fields[key]] for key in ("skipped", "unclear"))
    blocks = [_table(_rows(fields))]
    if notices := fields["records"] and kept_notices(fields["records"]):
        blocks.append("\n".join(notices))
    for title, items in (
        ("Skipped (mend, move or `exclude` them)", skipped),
        ("Unclear", unclear),
        ("Problems", fields["problems"]),
    ):
        if items:
            more = [f"and {len(items) - _LISTED} more, which --json lists"] if len(items) > _LISTED else []
            blocks.append("\n".join([f"{title}:", *(f"- {one_line(item, 1000)}" for item in items[:_LISTED] + more)]))
    return "\n\n".join(blocks)
