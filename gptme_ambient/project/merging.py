"""Putting one data folder's files into another, so that nothing of either is lost."""

import json
import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from urllib.parse import quote

from ..errors import AmbientError
from ..store.files import make_private_folder, read_versioned, write_files
from ..text.decoding import decode
from .folders import RECORDS

_INDEX = "memory/memory.md"


def files_in(folder: Path) -> list[str]:
    """List the files and the links under a folder, without locks and temporary files."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths if path.suffix not in (".lock", ".tmp"))


def count_memories(data_folder: Path) -> int:
    names = (name.lower() for name in files_in(data_folder / "memory"))
    return sum(name.endswith(".md") and name != "memory.md" and "/." not in f"/{name}" for name in names)


def copy_data(source: Path, target: Path) -> dict[str, str]:
    """Copy the memories, their earlier versions and the records. Doing it a second time changes nothing.

    Returns the new file name of each memory whose own name was taken.
    """
    if (source / "memory").is_symlink():
        raise AmbientError(f"{source / 'memory'} is a link; name the folder that it leads to in memory_dir")
    names = [name for name in files_in(source) if name.startswith(("memory/", "forgotten/"))]
    places = {name: _place_for(name, source, target) for name in names}
    renamed = {old.removeprefix("memory/"): new.removeprefix("memory/") for old, new in places.items() if old != new}
    for name, place in places.items():
        old, new = source / name, target / place
        if name.lower() == _INDEX and (renamed or new.exists()):
            ours = new.read_bytes() if new.exists() else b""
            write_files({Path(os.path.realpath(new)): _merged_index(ours, old.read_bytes(), renamed)})
        elif os.path.lexists(new):
            continue
        elif old.is_symlink():
            make_private_folder(new.parent)
            new.symlink_to(os.readlink(old))
        elif name.startswith("forgotten/"):
            _copy_version(old, new, source, target, places)
        else:
            _write_copy(old, new, _named(old.read_bytes(), name, place))
    for name in files_in(source / RECORDS):
        old, new = source / RECORDS / name, target / RECORDS / name
        if not new.exists() or old.stat().st_size > new.stat().st_size:  # The larger holds more of the conversation.
            _write_copy(old, new, old.read_bytes())
    return renamed


def _copy_version(old: Path, new: Path, source: Path, target: Path, places: dict[str, str]) -> None:
    """Copy either file of a memory's earlier version, which follows that memory to its new folder and name."""
    data = old.read_bytes()
    with suppress(AmbientError, KeyError, ValueError):  # A damaged one, or one from another folder, is copied as it is.
        info = read_versioned(old.with_suffix(".json"), 2)
        name = Path(info["path"]).relative_to(source).as_posix()
        place = places.get(name, name)
        info |= {"path": str(target / place), "name": info["name"] if place == name else Path(place).stem}
        data = json.dumps(info, indent=2).encode() if old.suffix == ".json" else _named(data, name, place)
    _write_copy(old, new, data)


def _write_copy(old: Path, new: Path, data: bytes) -> None:
    write_files({new: data})
    os.utime(new, ns=(old.stat().st_atime_ns, old.stat().st_mtime_ns))  # An undated memory is as old as its file.


def _place_for(name: str, source: Path, target: Path) -> str:
    if name.lower() == _INDEX or name.startswith("forgotten/"):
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
    """Change the name in a memory's header along with its file's name, since memories are found by it."""
    if name == place or not (header := re.match(rb"(?s)(?:\xef\xbb\xbf)?---\r?\n.*?\n---", data)):
        return data
    line = b"name: " + json.dumps(Path(place).stem, ensure_ascii=False).encode()
    return re.sub(rb"(?m)^name:[^\r\n]*(?:\r?\n[ \t][^\r\n]*)*", lambda _: line, header[0]) + data[header.end() :]


def _merged_index(ours: bytes, theirs: bytes, renamed: dict[str, str]) -> bytes:
    kept, text = decode(ours), decode(theirs)
    for old, new in renamed.items():
        for spell in (str, quote, lambda file: file.replace(" ", "%20")):
            link = rf"(?:(?<=\]\()|(?<=\]\(<)|(?<=\]\(\./)){re.escape(spell(old))}(?=[)>#\s])"
            text = _replaced(link, spell(new), text)
        text = _replaced(rf"(?<=\[\[){re.escape(old.removesuffix('.md'))}(?=[\]|#.])", new.removesuffix(".md"), text)
    known, newline = set(kept.splitlines()), "\r\n" if "\r\n" in kept else "\n"
    added = [line for line in text.splitlines() if line.strip() and line not in known]
    ending = newline if kept and not kept.endswith("\n") else ""
    return (kept + ending + "".join(line + newline for line in added)).encode() if added else ours


def _replaced(pattern: str, replacement: str, text: str) -> str:
    return re.sub(pattern, lambda _: replacement, text)
