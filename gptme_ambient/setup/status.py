"""What is on, what is there, and what to do about each problem."""

from __future__ import annotations

import os
import shlex
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..errors import AmbientError, describe
from ..evidence.log import LogEntry, read_entries
from ..history.stores import host_problems
from ..hosts.base import HookHost, Host
from ..hosts.registry import all_hosts
from ..index.corpus import Corpus
from ..learn.standing import learning_problems, learning_status
from ..memory.index_file import lines_of, read_index
from ..memory.review import index_problems
from ..memory.store import Store
from ..preflight.checkup import reading_problems
from ..project import Project
from ..project.listing import orphans, stored_projects
from ..project.migration import UNREADABLE
from ..project.recognition import project_with_origin
from ..project.reconciling import twin_notice
from ..project.settings import Settings
from ..recall.embeddings import model_files
from ..store.walk import OUTSIDE
from ..sync.syncing import sync_status
from ..text.quoting import counted
from .discovery import unread_problems
from .host_checks import HostCheck, check_hosts, transcript_problems
from .hosts import awaits_approval, installed_in
from .kept import kept_problems, kept_records

TESTED_GPTME = "0.35.1"

_RECENT_SESSIONS = 50
_ORPHANS_NAMED = 3

Fields = dict[str, Any]


class Status(NamedTuple):
    enabled: bool
    enabled_by: str
    auto_memory: bool | None
    auto_memory_by: str
    workspace: str
    data_folder: str
    cache_folder: str
    problems: list[str]
    sources: dict[str, int]
    index_age_seconds: int | None
    skipped: list[dict[str, str]]
    unclear: list[dict[str, str]]
    memory: Fields | None
    sessions: Fields | None
    hosts: dict[str, Fields]
    """By host: whether it is found, whether our entries are installed and work, and when it was last briefed."""
    sync: Fields
    learning: Fields | None
    records: Fields | None
    """The records of conversations that are kept."""


def read_status(corpus: Corpus, history: Corpus) -> Status:
    """A part that cannot be read becomes a problem, and spares the others."""
    project = corpus.project
    problems = list(_setup_problems(project))
    skipped: dict[str, str] = {}
    unclear: dict[str, str] = {}
    sources: Counter[str] = Counter()
    records: list[LogEntry] = []
    age = memory = sessions = kept = learning = None
    checks: dict[str, HostCheck] = {}
    with _noting(problems):
        checks = check_hosts(project)
        problems += (problem for one in checks.values() for problem in one.problems)
    with _noting(problems):
        problems += _identity_problems(project)
    with _noting(problems):
        if project.settings.semantic:
            model_files(project, download=False)
    with _noting(problems):
        skipped, unclear = reading_problems(project)
    with _noting(problems):
        if corpus.sources:
            index = corpus.index
            age = round(time.time() - index.state.updated)
            problems += [fault.message for fault in corpus.faults]
            for source in corpus.sources:
                if state := index.state.sources.get(source.key):
                    sources[source.kind] += state.ids
                    skipped, unclear = {**skipped, **state.skipped}, {**unclear, **state.unclear}
    with _noting(problems):
        for state in history.index.state.sources.values() if history.sources else ():
            skipped |= state.skipped
        problems += kept_problems(project)
        problems += transcript_problems(project)
    if OUTSIDE in skipped.values():
        problems.append(
            "links out of the workspace are not followed; name their folders in `sources` in your own gptme config"
        )
    with _noting(problems):
        store = Store(project)
        problems += index_problems(store)
        memory = _memory(store)
    with _noting(problems):
        records = read_entries(project)
        sessions = _sessions(records)
    with _noting(problems):
        problems += unread_problems(project)
    with _noting(problems):
        kept = kept_records(project)
    with _noting(problems):
        learning = learning_status(project)
        problems += learning_problems(learning)
    hosts = {host.name: _host(project, host, checks.get(host.name, HostCheck()), records) for host in all_hosts()}
    return Status(
        bool(project.enabled.value),
        project.enabled.origin,
        project.auto_memory.value,
        project.auto_memory.origin,
        str(project.workspace),
        str(project.data_folder),
        str(project.cache_folder),
        # These are read last, since they name each ignored variable that some part has asked for.
        problems=list(dict.fromkeys([*project.problems, *problems])),
        sources=dict(sources),
        index_age_seconds=age,
        skipped=[{"path": project.shown(path), "reason": why} for path, why in sorted(skipped.items())],
        unclear=[{"path": project.shown(path), "reason": why} for path, why in sorted(unclear.items())],
        memory=memory,
        sessions=sessions,
        hosts=hosts,
        sync=sync_status(project)._asdict(),
        learning=learning,
        records=kept,
    )


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except (AmbientError, OSError) as error:
        problems.append(describe(error))


def _setup_problems(project: Project) -> Iterator[str]:
    yield from host_problems(project)
    for host in all_hosts():
        if isinstance(host, HookHost) and installed_in(project, host.name):
            yield from host.obstacles(project)
    if project.left_out_by:
        yield f'[plugins] enabled in {project.left_out_by} leaves this plugin out; add "ambient" to that list'
    for source in sorted(set(project.settings.sources) - set(Settings().sources)):
        if not project.locate(source).is_dir():
            yield f"the source {source!r} is not a folder; correct `sources`"
    yield from _gptme_problems()


def _identity_problems(project: Project) -> Iterator[str]:
    with project.database(write=not project.only_looks) as database:
        database.check(write=not project.only_looks)
        unreadable = database.read_state("", UNREADABLE)
    yield from (problem for path, problem in unreadable.items() if os.path.exists(path))
    own, origin = project.identity.registration, project.identity.checkout.origin
    others = [each for each in stored_projects(project) if each.name != own.name]
    twin = project_with_origin(origin, others, project.environment)
    yield from filter(None, {own.notice, twin_notice(twin) if twin and own.own_origin != origin else ""})
    for orphan in orphans(project)[:_ORPHANS_NAMED]:
        place = str(orphan.former_path or orphan.name)
        yield (
            f"{counted(orphan.memories, 'memory', 'memories')} and the other data of {place} belong to no project now; "
            f"if that was this one, `adopt {shlex.quote(place)}` takes them over"
        )


def _gptme_problems() -> Iterator[str]:
    from importlib.metadata import PackageNotFoundError, version

    from packaging.version import Version

    try:
        installed = version("gptme")
    except PackageNotFoundError:
        return
    if Version(installed) > Version(TESTED_GPTME):
        yield (
            f"gptme {installed} is newer than {TESTED_GPTME}, with which this plugin was tested; "
            "`gptme-ambient demo` shows whether it is still briefed"
        )


def _memory(store: Store) -> Fields:
    text = read_index(store.folders[0])
    return {
        "path": str(store.folders[0].path),
        "lines": len(lines_of(text)),
        "bytes": len(text.encode()),
        "entries": dict(Counter(entry.origin for entry in store.entries())),
    }


def _host(project: Project, host: Host, check: HostCheck, records: list[LogEntry]) -> Fields:
    files = installed_in(project, host.name) if isinstance(host, HookHost) else []
    approval = f"{host.title} skips them until you start `{host.name}` and approve them"
    openings = (r for r in reversed(records) if r.get("event") == "opening" and r["host"] == host.name)
    return {
        "title": host.title,
        "installed": bool(files) if isinstance(host, HookHost) else not project.left_out_by,
        "found": os.path.isdir(host.home(project.environment)),
        "hooks_work": not check.hook_problems if files else None,
        "server_works": not check.server_problems if files else None,
        "awaits": approval if files and awaits_approval(project, host.name) else "",
        "files": list(map(str, files)),
        "last_briefed": next((record["time"] for record in openings), None),
    }


def _sessions(records: list[LogEntry]) -> Fields:
    recent = [record for record in records if record.get("event") == "opening"][-_RECENT_SESSIONS:]
    faulty = next((record for record in reversed(records) if record.get("faults")), None)
    return {
        "recent": len(recent),
        "with_memories": sum(bool(record["items"]) and not record["withheld"] for record in recent),
        "last_fault": faulty and {"time": faulty["time"], "faults": faulty["faults"]},
    }
