"""`preflight` and `dismiss`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from ..errors import AmbientError
from ..preflight import scan
from ..preflight.block import render_handoffs
from ..preflight.dismissals import as_json, read_dismissals, undo_dismissal
from ..project import Project
from ..text.quoting import one_line
from .results import Result
from .verb import WHEN, Call, completing, verb


@verb()
@click.option("--since", metavar="WHEN", help=f"One window for every surface: {WHEN}.")
@click.option("--pending-limit", type=click.IntRange(0), metavar="N", help="The most items; 0 means no limit.")
@click.option("--check", is_flag=True, help="Exit with 1 if anything is pending.")
def preflight(call: Call, since: str | None, pending_limit: int | None, check: bool) -> Result:
    """List the replies that are still owed."""

    limit = call.project.settings.pending_limit if pending_limit is None else pending_limit
    pending = scan.pending_handoffs(call.project, call.day(since))
    shown = pending[: limit or None]
    fields = {"pending": [item.as_json() for item in shown], "total": len(pending), "more": len(pending) - len(shown)}
    text = render_handoffs(pending, limit, call.project.today)
    return Result(text, fields, (), int(check and bool(pending)), "Nothing is pending.", is_for_scripts=check)


def dismissed_result(project: Project, id: str) -> Result:
    item = scan.dismiss(project, _bare(id))
    text = f"Dismissed {item.id}: {item.text}\n`dismiss {item.id} --undo` brings it back."
    return Result(text, {"id": item.id, "dismissed": True}, changes_memory=True)


def _bare(id: str) -> str:
    return id.strip("[] ").lower()


def _ids(call: Call, context: click.Context) -> Iterator[tuple[str, str]]:
    if context.params.get("undo"):
        return ((id, item.text) for id, item in read_dismissals(call.project).items())
    return ((item.id, item.text) for item in scan.pending_handoffs(call.project))


@verb()
@click.argument("id", required=False, shell_complete=completing(_ids))
@click.option("--undo", is_flag=True, help="Bring it back.")
def dismiss(call: Call, id: str | None, undo: bool) -> Result:
    """Silence a pending item for good.

    The id is from preflight. Without it, list what is dismissed.
    """

    if undo:
        if not id:
            raise AmbientError("--undo needs an id; `dismiss` alone lists them")
        undo_dismissal(call.project, id := _bare(id))
        return Result(f"{id} is no longer dismissed.", {"id": id, "dismissed": False}, changes_memory=True)
    if id:
        return dismissed_result(call.project, id)
    items = read_dismissals(call.project)
    text = "\n".join(one_line(f"{key} {item.place}: {item.text}", 600) for key, item in items.items())
    return Result(text, {"items": as_json(items)}, when_empty="Nothing is dismissed.")
