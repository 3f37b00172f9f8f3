"""Putting one data folder's contents into another, so that nothing of either is lost."""

import json
import os
import re
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from ..errors import AmbientError
from ..storage import LOCK_WAIT_SECONDS, locked, make_private_folder, write_files
from ..text.decoding import decode
from .folders import BOOKKEEPING_FILES, RECORDS, SESSIONS

# Those of the modules that write these files.
_LOCKS = ("memory/.memory.lock", "dismissed.lock", "subscriptions.lock", "log.lock", "forgotten-conversations.lock")
_INDEX = "memory/memory.md"
_FORGOTTEN_LIST = "forgotten-conversations.json"
_PER_CONVERSATION = (f"{RECORDS}/", f"{SESSIONS}/")


class Merged(NamedTuple):
    memories: int
    renamed: dict[str, str]
    """The new file name of each memory whose own was taken."""
    kept_at: Path
    """Where the other folder now lies, as it was but for its records and sessions."""


def files_in(folder: Path) -> list[str]:
    """With links to folders, and without locks and temporary files."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths if path.suffix not in (".lock", ".tmp"))


def is_memory(name: str) -> bool:
    return name.startswith("memory/") and name.lower().endswith(".md") and name.lower() != _INDEX and "/." not in name


def merge(source: Path, target: Path, archive: Path, wait: float = LOCK_WAIT_SECONDS) -> Merged:
    """The source is put away last, so a merge that was cut short can be run again."""
    memories, renamed = _transfer(source, target, wait, is_move=True)
    make_private_folder(archive)
    return Merged(memories, renamed, source.rename(archive / f"{source.name}-{time.time_ns()}"))


def copy_into(source: Path, target: Path, wait: float) -> None:
    """Like `merge`, but the source stays as it is."""
    _transfer(source, target, wait, is_move=False)


def _transfer(source: Path, target: Path, wait: float, *, is_move: bool) -> tuple[int, dict[str, str]]:
    if (source / "memory").is_symlink():
        raise AmbientError(f"{source / 'memory'} is a link; name the folder that it leads to in memory_dir")
    with ExitStack() as stack:
        for folder in (source, target):
            for lock in _LOCKS:
                stack.enter_context(locked(folder / lock, wait))
        all_names = files_in(source)
        outdated = _outdated(all_names, source, target)
        names = [name for name in all_names if not name.startswith(_PER_CONVERSATION) and name not in outdated]
        places = {name: _place_for(name, source, target) for name in names}
        renamed = {
            old.removeprefix("memory/"): new.removeprefix("memory/") for old, new in places.items() if old != new
        }
        contents = {}
        for name, place in places.items():
            if (source / name).is_symlink():
                continue
            theirs = (source / name).read_bytes()
            if name.lower() == _INDEX:
                theirs = _without_links(theirs, outdated)
            if (data := _merged(theirs, name, place, source, target, renamed)) is not None:
                contents[Path(os.path.realpath(target / place))] = data
        fresh = [name for name in names if not os.path.lexists(target / places[name])]
        write_files(contents)
        for name in fresh:
            _finish_copy(source / name, target / places[name])
        for name in all_names:
            if name.startswith(_PER_CONVERSATION):
                _keep_larger(source / name, target / name, is_move=is_move)
    return sum(map(is_memory, names)), renamed


def _outdated(names: list[str], source: Path, target: Path) -> list[str]:
    """The source's memories that the target has forgotten or replaced since the two were one. It keeps their text."""
    copies = (name for name in files_in(target / "forgotten") if name.endswith(".md"))
    texts = {(target / "forgotten" / name).read_bytes() for name in copies if f"forgotten/{name}" not in names}
    memories = (name for name in names if is_memory(name) and not (source / name).is_symlink())
    return [name for name in memories if (source / name).read_bytes() in texts]


def _without_links(index: bytes, names: list[str]) -> bytes:
    """MEMORY.md without the lines whose only link leads to one of these memories."""
    links = [os.fsencode(f"]({name.removeprefix('memory/')})") for name in names]
    lines = index.splitlines(keepends=True)
    return b"".join(line for line in lines if line.count(b"](") != 1 or not any(link in line for link in links))


def _keep_larger(old: Path, new: Path, *, is_move: bool) -> None:
    """Two files of one conversation are never mixed. A move leaves no copy behind for erasing to miss."""
    if not new.exists() or old.lstat().st_size > new.stat().st_size:
        make_private_folder(new.parent)
        if is_move:
            os.replace(old, new)
        else:
            write_files({new: old.read_bytes()}, durable=False)
            os.utime(new, ns=(old.stat().st_atime_ns, old.stat().st_mtime_ns))
    elif is_move:
        old.unlink()


def _finish_copy(old: Path, new: Path) -> None:
    if old.is_symlink():
        make_private_folder(new.parent)
        new.symlink_to(os.readlink(old))
    else:
        os.utime(new, ns=(old.stat().st_atime_ns, old.stat().st_mtime_ns))  # an undated memory's age is its file's


def _place_for(name: str, source: Path, target: Path) -> str:
    if name.lower() == _INDEX or name.endswith((".json", ".jsonl")):
        return name
    stem, suffix = os.path.splitext(name)
    for number in count(1):
        place = name if number == 1 else f"{stem}-{number}{suffix}"
        if place != name and os.path.lexists(source / place):
            continue
        if not os.path.lexists(target / place):
            break
        with suppress(OSError):
            if (target / place).read_bytes() == _named((source / name).read_bytes(), name, place):
                break
    return place


def _named(data: bytes, name: str, place: str) -> bytes:
    """Memories are found by the name in their header, so that changes with the file's."""
    if name == place or not (header := re.match(rb"(?s)(?:\xef\xbb\xbf)?---\r?\n.*?\n---", data)):
        return data
    line = b"name: " + json.dumps(Path(place).stem, ensure_ascii=False).encode()
    return re.sub(rb"(?m)^name:[^\r\n]*(?:\r?\n[ \t][^\r\n]*)*", lambda _: line, header[0]) + data[header.end() :]


def _merged(theirs: bytes, name: str, place: str, source: Path, target: Path, renamed: dict[str, str]) -> bytes | None:
    """What to write, or None where the target's file stands as it is."""
    ours = (target / place).read_bytes() if (target / place).exists() else None
    if name.lower() == _INDEX:
        return theirs if ours is None and not renamed else _merged_index(ours or b"", theirs, renamed)
    if name.endswith(".jsonl"):
        known = set((ours or b"").splitlines())
        lines = [*(ours or b"").splitlines(), *(line for line in theirs.splitlines() if line not in known)]
        return b"".join(line + b"\n" for line in sorted(lines, key=_time_of))
    if name.endswith(".json") and name not in BOOKKEEPING_FILES:
        fields = _repointed(_parse(theirs, source / name), f"{source}{os.sep}", f"{target}{os.sep}")
        if ours is not None:
            known_fields = _parse(ours, target / name)
            versions = (known_fields.get("version"), fields.get("version"))
            if name == _FORGOTTEN_LIST and versions in ((1, 2), (2, 1)):  # version 2 only adds fields
                known_fields["version"] = 2
            elif versions[0] != versions[1]:
                raise AmbientError(f"{source / name} and {target / name} differ in format; nothing was changed")
            fields = _united(known_fields, fields)
        return (json.dumps(fields, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
    return _named(theirs, name, place) if ours is None else None


def _merged_index(ours: bytes, theirs: bytes, renamed: dict[str, str]) -> bytes:
    kept, text = decode(ours), decode(theirs)
    for old, new in renamed.items():
        for spell in (str, quote, lambda file: file.replace(" ", "%20")):
            text = _replaced(
                rf"(?:(?<=\]\()|(?<=\]\(<)|(?<=\]\(\./)){re.escape(spell(old))}(?=[)>#\s])", spell(new), text
            )
        text = _replaced(rf"(?<=\[\[){re.escape(old.removesuffix('.md'))}(?=[\]|#.])", new.removesuffix(".md"), text)
    known, newline = set(kept.splitlines()), "\r\n" if "\r\n" in kept else "\n"
    added = [line for line in text.splitlines() if line.strip() and line not in known]
    ending = newline if kept and not kept.endswith("\n") else ""
    return (kept + ending + "".join(line + newline for line in added)).encode() if added else ours


def _replaced(pattern: str, replacement: str, text: str) -> str:
    return re.sub(pattern, lambda _: replacement, text)


def _time_of(line: bytes) -> bytes:
    return found[1] if (found := re.search(rb'"time": ?"([^"]*)', line)) else b""


def _parse(data: bytes, path: Path) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(fields := json.loads(data), dict):
            return fields
    raise AmbientError(f"{path} is not a JSON object; repair or remove it. Nothing was changed")


def _repointed(value: Any, old: str, new: str) -> Any:
    if isinstance(value, dict):
        return {key: _repointed(inner, old, new) for key, inner in value.items()}
    if isinstance(value, list):
        return [_repointed(inner, old, new) for inner in value]
    return new + value.removeprefix(old) if isinstance(value, str) and value.startswith(old) else value


def _united(ours: Any, theirs: Any) -> Any:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return theirs | {key: _united(value, theirs.get(key)) for key, value in ours.items()}
    if isinstance(ours, list) and isinstance(theirs, list):
        return [*ours, *(item for item in theirs if item not in ours)]
    return ours
