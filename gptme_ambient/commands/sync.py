"""`sync`."""

from __future__ import annotations

import click

from ..project.checkout import has_git, upwards
from ..sync.syncing import sync as sync_project
from ..sync.syncing import sync_status
from ..text.quoting import counted, one_line
from .index import progress_bar
from .results import Result, tell
from .verb import Call, verb

_LISTED = 20


@verb(in_chat=False)
@click.argument("folder", required=False, type=click.Path())
@click.option("--name", default="", metavar="NAME", help="What your machines know the project by. Default: its origin.")
def sync(call: Call, folder: str | None, name: str) -> Result:
    """Exchange memories and records with a folder that your machines share.

    FOLDER may be a git repository, a synced drive or a mount. Default: sync_folder, or else the last one.
    """
    if not folder:
        status = sync_status(call.project)
        if not (folder := status.background_folder or status.last_folder):
            raise click.UsageError("; ".join(["sync needs a folder", *status.problems]))
    with progress_bar(call, "Syncing") as progress:
        done = sync_project(call.project, call.file(folder), name, tell, progress or (lambda done, total: None))
    text = f"Synced with {done.folder}: {counted(done.sent, 'change')} sent and {done.received:,} received."
    if done.sent and any(map(has_git, upwards(done.folder, call.project.environment.home))):
        text += " Commit and push there, so that your other machines can pull it."
    if done.conflicts:
        text += f" Two machines changed {counted(done.conflicts, 'memory', 'memories')}; `review` shows both versions."
    skipped = [{"path": path, "reason": reason} for path, reason in sorted(done.skipped.items())]
    notices = [one_line(f"{one['path']} {one['reason']}", 1000) for one in skipped[:_LISTED]]
    if len(skipped) > _LISTED:
        notices.append(f"{len(skipped) - _LISTED:,} more files were left alone, which --json lists")
    fields = done._asdict() | {"folder": str(done.folder), "skipped": skipped}
    return Result(text, fields, [*notices, *done.failures], 2 if done.failures else 0)
