"""Real projects' conversations, laid out in a home of their own, and the labels that we made for them."""

import hashlib
import re
import tarfile
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from gptme_ambient.history.records import Record
from gptme_ambient.history.store import RecordStore
from gptme_ambient.history.stores import record_stores
from gptme_ambient.hosts.claude.folders import claude_id
from gptme_ambient.project import Project

from .examples import own_lines, project_at, records_in


class History(NamedTuple):
    folder: Path
    project: Project
    store: RecordStore
    records: dict[str, Record]
    sessions: dict[str, dict]
    """The labels that came with the data. Both are by the session's id."""

    @property
    def name(self) -> str:
        return self.folder.name


def histories(folder: Path, scratch: Path) -> Iterator[History]:
    for archive in sorted(folder.glob("*/transcripts.tar.xz")):
        home = scratch / f"history-{archive.parent.name}"
        workspace = home / "project"
        transcripts = home / ".claude/projects" / claude_id(workspace)
        for needed in (workspace, transcripts):
            needed.mkdir(parents=True, exist_ok=True)
        with tarfile.open(archive) as tar:
            for entry in tar:
                # Paths in what was said stay as they are, so that a fit does not depend on the scratch folder's name.
                text = re.sub(
                    r'("(?:cwd|file_path)": ?")/home/user', rf"\1{home}", tar.extractfile(entry).read().decode()
                )
                (transcripts / Path(entry.name).name).write_text(text, "utf-8")
        project = project_at(workspace, home, date.today())
        [store] = record_stores(project)
        records = {record.name: record for record in map(store.load, store.survey())}
        sessions = {session["id"]: session for session in records_in(archive.with_name("labels.jsonl"))}
        yield History(archive.parent, project, store, records, sessions)


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp()


def words(text: str) -> str:
    """In lower case and between spaces, so that `in` finds a run of whole words."""
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


def label_key(*texts: str) -> str:
    """The data may not be copied, so a label names what it is about by a hash."""
    return hashlib.sha256("|".join(map(words, texts)).encode()).hexdigest()[:10]


def own_labels(name: str) -> dict[str, str]:
    return dict(entry.split(":") for line in own_lines(name) for entry in line.split())
