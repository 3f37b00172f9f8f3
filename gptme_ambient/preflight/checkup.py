"""Listing the files that the scan skips or cannot date. Only `status` does this, since it reads every file."""

from ..errors import UnreadableError
from ..project import Project
from ..text.dates import unclear_date
from ..text.decoding import read_text
from ..text.frontmatter import read_header
from .envelope import split_mail
from .surfaces import SURFACES, files_of, window_of


def reading_problems(project: Project) -> tuple[dict[str, str], dict[str, str]]:
    """Return two maps by path: why a file is skipped, and which of its dates is unclear."""
    skipped: dict[str, str] = {}
    unclear = {}
    for surface in SURFACES:
        for path, day, _ in files_of(project, surface, window_of(surface, project.today, None), skipped):
            try:
                fields, _ = (split_mail if surface.is_mail else read_header)(read_text(path))
            except UnreadableError as reason:
                skipped[path] = str(reason)
                continue
            if remark := unclear_date(fields, ("wait",)) or (not day and unclear_date(fields)):
                unclear[path] = remark
    return skipped, unclear
