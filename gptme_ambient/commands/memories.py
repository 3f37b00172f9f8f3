"""The verbs that keep up the project's memories."""

from __future__ import annotations

import os
import shlex
import subprocess
from typing import Any

from ..errors import AmbientError
from ..memory.entries import Entry
from ..memory.folders import own_folder
from ..memory.forgotten import forget, restore
from ..memory.store import Saved, Store
from ..storage import make_private_folder
from ..text.dates import describe_age
from ..text.quoting import one_line, table
from ..text.secrets import redact
from .call import Call, Result


def _fields(entry: Entry) -> dict[str, Any]:
    return {
        "name": redact(entry.name),
        "type": entry.type,
        "description": redact(entry.description),
        "path": str(entry.path),
        "origin": entry.origin,
        "updated": entry.updated.isoformat(),
        "superseded": entry.is_superseded,
    }


def _saved(saved: Saved) -> Result:
    text = f"{'Saved' if saved.is_new else 'Updated'} {saved.entry.name!r} in {saved.entry.path}"
    return Result(text, {**_fields(saved.entry), "created": saved.is_new, "hints": saved.hints}, saved.hints)


def run_save(call: Call) -> Result:
    options = call.options
    body = call.text(options.body) if options.body else None
    return _saved(Store(call.project).save(options.name, options.type, options.description, body))


def run_remember(call: Call) -> Result:
    return _saved(Store(call.project).remember(call.text(call.options.text)))


def run_list(call: Call) -> Result:
    memories = list(map(_fields, Store(call.project).entries()))
    rows = [
        (
            *(one_line(memory[name], 60) for name in ("name", "type", "origin")),
            "(superseded) " * memory["superseded"] + one_line(memory["description"], 200),
        )
        for memory in memories
    ]
    text = table([("name", "type", "origin", "description"), *rows]) if rows else ""
    return Result(text, {"memories": memories}, when_empty="No memories yet. `remember TEXT` saves one.")


def run_show(call: Call) -> Result:
    entry = Store(call.project).find(" ".join(call.options.name))
    fields = {**_fields(entry), "body": redact(entry.body)}
    facts = [entry.type, entry.origin, describe_age(entry.updated, call.project.today)]
    facts += ["superseded"] * entry.is_superseded
    lines = [
        f"{fields['name']} ({', '.join(facts)})",
        fields["description"],
        str(entry.path),
        "",
        fields["body"],
    ]
    return Result("\n".join(lines).rstrip(), fields)


def run_edit(call: Call) -> Result:
    store = Store(call.project)
    entry = store.find(" ".join(call.options.name)) if call.options.name else None
    path = entry.path if entry else store.folders[0].target(store.folders[0].index_file)
    make_private_folder(path.parent)
    if not call.has_terminal:
        return Result(f"Open {path} in your editor.", {"path": str(path)})
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    try:
        status = subprocess.call([*shlex.split(editor, posix=os.name != "nt"), str(path)])
    except (OSError, ValueError):
        raise AmbientError(f"cannot start the editor {editor!r}; set EDITOR, or open {path} yourself") from None
    if status:
        raise AmbientError(f"the editor {editor!r} exited with status {status}")
    if entry:
        store.relink(entry)
    return Result(f"Edited {path}", {"path": str(path)})


def run_forget(call: Call) -> Result:
    entry = forget(Store(call.project), " ".join(call.options.name))
    return Result(f"Forgot {entry.name!r}. `restore` brings it back.", _fields(entry))


def run_restore(call: Call) -> Result:
    entry = restore(Store(call.project), " ".join(call.options.name))
    return Result(f"Restored {entry.name!r} to {entry.path}", _fields(entry))


def run_path(call: Call) -> Result:
    path = str(own_folder(call.project).path)
    return Result(path, {"path": path})
