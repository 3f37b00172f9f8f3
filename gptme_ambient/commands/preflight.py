"""`preflight` and `dismiss`."""

from __future__ import annotations

from ..errors import AmbientError
from ..evidence.log import last_session_day
from ..preflight.block import render_handoffs
from ..preflight.dismissals import as_json, read_dismissals, undo_dismissal
from ..preflight.scan import dismiss, pending_handoffs
from ..text.quoting import one_line
from .call import Call, Result


def run_preflight(call: Call) -> Result:
    project, limit = call.project, call.options.pending_limit
    limit = project.settings.pending_limit if limit is None else limit
    pending = pending_handoffs(project, call.since(), last_session_day(project))
    shown = pending[: limit or None]
    fields = {
        "pending": [item.as_json() for item in shown],
        "total": len(pending),
        "more": len(pending) - len(shown),
    }
    exit_code = int(call.options.check and bool(pending))
    return Result(render_handoffs(pending, limit, project.today), fields, (), exit_code, "Nothing is pending.")


def run_dismiss(call: Call) -> Result:
    identifier = (call.options.id or "").strip("[]").lower()
    if call.options.undo:
        if not identifier:
            raise AmbientError("--undo needs an id; `dismiss` alone lists them")
        undo_dismissal(call.project, identifier)
        return Result(f"{identifier} is no longer dismissed.", {"id": identifier, "dismissed": False})
    if not identifier:
        items = read_dismissals(call.project)
        text = "\n".join(one_line(f"{key} {item.place}: {item.text}", 600) for key, item in items.items())
        return Result(text, {"items": as_json(items)}, when_empty="Nothing is dismissed.")
    item = dismiss(call.project, identifier)
    text = f"Dismissed {item.id}: {item.text}\n`dismiss {item.id} --undo` brings it back."
    return Result(text, {"id": item.id, "dismissed": True})
