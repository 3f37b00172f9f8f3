"""Importing the state files of releases 0.1.0 to 0.3.0. This runs once, in the transaction that creates the database.

Memories, their earlier versions and records stay where they are. A file that cannot be read stays too, and `status`
names it. If it holds a project's decisions, whatever depends on them fails until the file is repaired or removed.
A data folder that turns up later, as from a backup, is imported when its project is first used or adopted.
"""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from ..errors import AmbientError, describe
from ..store.database import NOT_IMPORTED, OLD_FILES, Database
from ..store.files import read_versioned, write_versioned
from ..store.walk import names_in
from ..text.decoding import read_text
from ..text.frontmatter import read_header
from ..text.items import Item, memory_origin
from ..text.values import text_of
from .checkout import CheckoutInfo, checkout_at_root
from .folders import SYNC_LOCK, adopted_folder, data_folders
from .git import GitError, find_checkout
from .registry import KnownCheckout, Registration, write_registration
from .settings.environment import Environment

UNREADABLE = "unreadable files"
"""This kind of state says why each file could not be imported."""

Fields = dict[str, Any]

_LATEST_VERSION = 2
_WRONG_SHAPE = (KeyError, TypeError, ValueError, AttributeError, IndexError, RecursionError)
_OLD_CACHES = ("index", "transcripts", "preflight.json", "sklearn.npz", "vectors-1.sqlite", "cleaned.json")
_NO_LONGER_USED = ("suggested.json", "settled-proposals.json", "sessions")
_SESSION_FIELDS = ("turn", "turn_id", "opened_at", "withheld", "wants_topic", "tokens", "compaction_id", "tasks")
# Passing over one of these files would bring back what the user had forgotten, dismissed or erased.
_DECISIONS = {"forgotten-conversations.json": "forgotten", "dismissed.json": "dismissed", "sync.state": "sync"}


def import_earlier_releases(database: Database, environment: Environment) -> None:
    importer, top = _Importer(database, environment), environment.data_folder
    importer.take(top / "installed.json", importer.installed)
    for file in sorted((top / "identities").glob("*.json"), key=os.path.getmtime, reverse=True):
        if not (top / "registry" / file.name).exists():
            importer.take(file, importer.identity, file.stem)
        else:
            importer.done.append(file)
    for file in sorted((top / "registry").glob("*.json"), key=os.path.getmtime):
        importer.take(file, importer.registration, file.stem)
    for name in names_in(data_folders(environment)):
        importer.project(data_folders(environment) / name)
        importer.done += (environment.cache_folder / "projects" / name / cache for cache in _OLD_CACHES)
    importer.claims()
    # `adopt` has merged these into a project, and they may quote a memory that is erased later.
    importer.done += (path for old in ("*/sessions", "*/log*.jsonl") for path in adopted_folder(environment).glob(old))
    importer.done += environment.gptme_logs.glob("*/ambient.json")
    for folder in (top / "identities", top / "registry"):
        if set(folder.glob("*.json")) <= set(importer.done):
            importer.done.append(folder)
    importer.done.append(top / "installed.lock")
    if environment.cache_folder.resolve() != top.resolve():
        importer.done.append(environment.cache_folder / "projects")
    importer.list_for_removal()


def import_project(database: Database, environment: Environment, name: str) -> None:
    """Import the files that are still left in one project's data folder."""
    importer = _Importer(database, environment)
    importer.project(data_folders(environment) / name)
    importer.list_for_removal()


def _upgrade_forgotten_memory(file: Path) -> None:
    """Rewrite what 0.1.0 stored about a forgotten memory. Doing it a second time changes nothing."""
    info = read_versioned(file, _LATEST_VERSION)
    if info.pop("version") == 1:
        copy = file.with_suffix(".md")
        fields, body = read_header(read_text(copy) if copy.exists() else "")
        lines = [
            {"position": at, "previous": "", "raw": line.encode().hex(), "encoding": "", "left": None}
            for at, line in info.pop("pointers")
        ]
        info |= {
            "origin": "",
            "reason": "forgotten",
            "time": int(file.name.partition("-")[0]) / 1e9,
            "fact": f"{text_of(fields.get('description'))}\n{body}".strip(),
            "taken": {os.path.dirname(info["path"]): lines},
        }
        write_versioned(file, 2, info)


class _Importer:
    def __init__(self, database: Database, environment: Environment) -> None:
        self._database, self._environment = database, environment
        self.done: list[Path] = []
        self._imported_before = database.read_state("", OLD_FILES)

    def list_for_removal(self) -> None:
        for path in filter(os.path.lexists, self.done):
            self._database.set_state("", OLD_FILES, str(path), True)

    def take(self, file: Path, read: Callable[..., None], *arguments: str) -> str:
        """Import one JSON file, whole or not at all. Returns the problem, if there is one."""
        problem = ""
        self._database.run("SAVEPOINT file")
        try:
            if str(file) not in self._imported_before and (fields := read_versioned(file, _LATEST_VERSION)):
                read(fields, *arguments)
                self.done.append(file)
        except (AmbientError, OSError) as error:
            problem = describe(error)
        except _WRONG_SHAPE:
            problem = f"{file} lacks a field or has a wrong one; repair or remove it"
        if problem:
            self._database.run("ROLLBACK TO file")
        self._database.set_state("", UNREADABLE, str(file), problem or None)
        self._database.run("RELEASE file")
        return problem

    def installed(self, fields: Fields) -> None:
        for path, before in fields["files"].items():
            before["empty_containers"] = before.pop("hollows", {})
            before.setdefault("new_folders", int(before.pop("is_folder_new", False)))
            self._database.set_state("", "installed", path, before)

    def registration(self, fields: Fields, name: str) -> None:
        """Import a project of 0.3.0."""
        if fields["merged_into"]:
            return
        checkouts = [KnownCheckout(**known) for known in fields["checkouts"]]
        write_registration(self._database, Registration(name, fields["origin"], fields["origin"], "", checkouts))
        self._places(fields["places"], name)

    def identity(self, fields: Fields, name: str) -> None:
        """Import a project of 0.2.0, which gave each clone its own and knew it by its remotes and its commits."""
        root, git_folder, remotes = fields["root"], fields["git_folder"], fields["remotes"]
        if not root:  # Another project has adopted it.
            return
        known = KnownCheckout("", git_folder or root, root, "", not git_folder)
        if git_folder:
            there = checkout_at_root(root, self._environment)
            if there and there.git_folder and self._is_same_repository(there, remotes, fields["commits"]):
                known = known._replace(origin=there.origin)
            else:  # It has moved or gone. No checkout has this id, so only its origin or `adopt` leads to it.
                known = known._replace(id="unknown", origin=remotes[0] if len(remotes) == 1 else "")
        is_taken = self._database.rows("SELECT 1 FROM projects WHERE own_origin = ?", known.origin)
        registration = Registration(name, known.origin, "" if is_taken else known.origin, "", [known])
        write_registration(self._database, registration)
        self._database.run("UPDATE projects SET seen = 0 WHERE name = ?", name)  # Its first use gives it an id.
        self._places([stay for stay in fields["stays"] if not stay["is_nested"]], name)

    def _is_same_repository(self, there: CheckoutInfo, remotes: list[str], commits: list[str]) -> bool:
        if there.origin and remotes == [re.sub(r":\d+/", "/", there.origin).lower()]:
            return True
        if commits and (git := find_checkout(there.folder, self._environment)):
            with suppress(GitError):
                return b" commit " in git.run("cat-file", "--batch-check", given=f"{commits[0]}\n")
        return not (there.origin and remotes) or there.origin in remotes

    def _places(self, periods: list[Fields], name: str) -> None:
        for period in periods:
            path, since = period["path"], float(period["since"])
            if not self._database.rows("SELECT 1 FROM places WHERE path = ? AND since > ?", path, since):
                self._database.insert("places", path, name, since, bool(period["is_plain"]))

    def project(self, folder: Path) -> None:
        readers = {
            "dismissed.json": self._dismissals,
            "subscriptions.json": self._subscriptions,
            "history.json": self._prompts,
            "forgotten-conversations.json": self._forgotten,
            "named-files.json": self._named_files,
            "announced.json": self._announced,
            "sync.state": self._sync,
        }
        for name, read in readers.items():
            problem = self.take(folder / name, read, folder.name)
            if name in _DECISIONS:
                self._database.set_state(folder.name, _DECISIONS[name], NOT_IMPORTED, problem or None)
        for file in folder.glob("forgotten/*.json"):
            with suppress(AmbientError, *_WRONG_SHAPE):  # `restore` names a damaged one.
                _upgrade_forgotten_memory(file)
        self._log(folder)
        for file in (folder / "sessions").glob("*-*.json"):
            self.take(file, self._session, folder.name, *file.stem.split("-", 1))
        self.done += (folder / name for name in _NO_LONGER_USED)
        self.done += (lock for lock in folder.glob("*.lock") if lock.name != SYNC_LOCK)

    def _dismissals(self, fields: Fields, project: str) -> None:
        for id, item in fields["items"].items():
            if isinstance(item, str):  # The oldest form holds only a place, and never lapses.
                item = {"place": item, "text": "", "last_seen": "9999-12-31"}
            day = date.fromisoformat(item["last_seen"]).isoformat()
            self._database.set_state(project, "dismissed", id, {**item, "last_seen": day})

    def _subscriptions(self, fields: Fields, project: str) -> None:
        for topic in _texts(fields["topics"]):
            self._database.set_state(project, "subscriptions", topic.casefold(), topic)

    def _prompts(self, fields: Fields, project: str) -> None:
        history = {
            name: fields.get(name, empty) for name, empty in (("prompts", []), ("repeats", {}), ("sessions", []))
        }
        self._database.set_state(project, "prompts", "", history)

    def _forgotten(self, fields: Fields, project: str) -> None:
        for id in _texts(fields["ids"]):
            mark = {
                "turns": _texts(fields.get("turns", {}).get(id, [])),
                "shared_id": fields.get("shared_ids", {}).get(id, ""),
                "is_erased": id in fields.get("erased", ()),
                "is_being_erased": id in fields.get("being_erased", ()),
            }
            self._database.set_state(project, "forgotten", id, mark)
        for digest in fields.get("erased_memories", ()):
            self._database.set_state(project, "erased memories", digest, True)

    def _named_files(self, fields: Fields, project: str) -> None:
        for name in fields["files"]:
            self._database.set_state(project, "named files", name, True)

    def _announced(self, fields: Fields, project: str) -> None:
        for host in fields["hosts"]:
            self._database.set_state(project, "announced", host, True)

    def _sync(self, fields: Fields, project: str) -> None:
        items, folders = fields["items"], fields["folders"]
        state = {name: fields[name] for name in ("names", "memory_folders") if name in fields} | {
            "folders": dict.fromkeys(folders, ""),
            "to_erase": fields["to_erase"].get("memories", []),
            "items": {kind: known for kind, known in items.items() if kind not in ("deleted", "settled", "index")},
            "index": [[head] for (heads, _), _, _ in items.get("index", {}).values() for head in heads],
            "last_folder": os.path.dirname(folders[-1]) if folders else "",
        }
        self._database.set_state(project, "sync", "", state)

    def _log(self, folder: Path) -> None:
        """The old log named what was given, but held none of its text."""
        gptme_sessions = set()
        for file in (folder / "log.1.jsonl", folder / "log.jsonl"):
            if str(file) in self._imported_before:
                continue
            for entry in _lines_of(file):
                with suppress(*_WRONG_SHAPE):
                    fields = {"host": "gptme", **entry, "items": len(entry["memories"])}
                    key, memories = (folder.name, fields["host"], fields["session"]), fields.pop("memories")
                    id = self._database.insert("log", None, folder.name, fields["time"], json.dumps(fields))
                    for memory in memories:
                        self._item(key, id, {"date": fields["time"][:10], **memory}, "")
                    if fields["host"] == "gptme":
                        gptme_sessions.add(fields["session"])
            self.done.append(file)
        for name in gptme_sessions:
            self.take(self._environment.gptme_logs / name / "ambient.json", self._session, folder.name, "gptme", name)

    def _session(self, fields: Fields, *key: str) -> None:
        """Import a conversation's state, so that it is not briefed again when it is resumed."""
        state = {name: fields[name] for name in _SESSION_FIELDS if name in fields}
        self._database.insert("sessions", *key, time.time(), json.dumps(state))
        texts = re.findall(r"(?ms)^### .*?(?=\n\n(?:### |These are notes from the past))", fields.get("block", ""))
        excerpts: list[Fields] = fields.get("excerpts") or [{}] * len(texts)
        for text, excerpt in zip(texts, excerpts, strict=False):
            # 0.1.0 stored only the block.
            heading, path = re.match(r"### (.*) \((\w+), ([\d-]{10})", text), re.search(r"(?m)^Path: `(.*)`", text)
            if not excerpt and heading and path:
                excerpt = {"title": heading[1], "source": heading[2], "date": heading[3], "path": path[1]}
            self._item(key, None, {name: value for name, value in excerpt.items() if name != "excerpt"}, text)

    def _item(self, key: Sequence[str], entry: int | None, details: Fields, text: str) -> None:
        id = details.get("id") or details["path"]
        if details["source"] == "conversation" and not details.get("id"):  # 0.1.0 named only its transcript.
            id = Path(id).parent.name
        origin = memory_origin(details["path"]) if details["source"] == "memory" else re.sub(r":[0-9a-f]{5}$", "", id)
        # Erasing did not always reach a conversation's state, and the text must not move on to the database.
        is_gone = details["source"] == "memory" and os.path.isabs(id) and not os.path.exists(id)
        if text and (is_gone or self._database.read_state(key[0], "forgotten").get(origin, {}).get("is_erased")):
            return
        kind = {"findings": "explanation"}.get(block := details.pop("block", "notes"), block)
        item = Item(kind, id, date.fromisoformat(details["date"]), text, 0.0, origin, (id,), details)  # type: ignore[arg-type]
        self._database.insert(
            "items", *key, entry, 0, "lasting" if text else "past", origin, json.dumps(item.as_json())
        )

    def claims(self) -> None:
        """Of several projects that claimed a conversation, the last has it."""
        claims = []
        for file in data_folders(self._environment).glob("*/claims/*.jsonl"):
            for line in _lines_of(file):
                with suppress(*_WRONG_SHAPE):
                    claims.append(
                        (float(line["time"]), file.stem, line["id"], file.parents[1].name, line["transcript"])
                    )
            self.done.append(file.parent)
        latest = {(host, name): when for when, host, name, _, _ in sorted(claims)}
        for when, host, name, project, transcript in claims:
            if when == latest[host, name]:
                self._database.insert("claims", host, name, project, transcript)


def _texts(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(text, str) for text in value):
        raise TypeError("not a list of texts")
    return value


def _lines_of(file: Path) -> Iterator[Any]:
    """Read a JSON Lines file, passing over a line that a kill cut short."""
    with suppress(FileNotFoundError, NotADirectoryError):
        for line in file.read_bytes().splitlines():
            with suppress(ValueError, RecursionError):
                yield json.loads(line)
