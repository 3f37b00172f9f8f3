"""What the tests of records and of `sync` share: conversations to keep, and a search for their words on disk."""

import json
import os
import subprocess
import time
from datetime import datetime

import tantivy
from transcripts import append, ask, edit, records, run, say, write_transcript

ASK = "websocket reconnect storm"
ERROR = "ModuleNotFoundError: No module named 'quokkalib'"
STORM = [
    ask(f"Why the {ASK} after each deploy of zanzibar?"),
    run("python probe.py", ERROR, 1),
    run("pip install quokkalib"),
    run("python probe.py"),
    edit("src/backoff.py"),
    say("The backoff had no jitter, so every client came back in the same second."),
]
WORDS = ("zanzibar", "quokkalib", "jitter")
"""Only `STORM` holds them."""
FONTS = [ask("Polish letters show as boxes in invoices"), say("The template now embeds Noto Sans for all invoices.")]
START = datetime(2026, 6, 1, 12)


def uuid(number):
    return f"00000000-0000-4000-8000-{number:012x}"


def age(path, days):
    os.utime(path, (then := time.time() - days * 86_400, then))
    return path


def with_ids(path):
    """Give each line of a Claude Code transcript the id that a fork would copy."""
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text("".join(json.dumps({"uuid": f"line-{at}", **line}) + "\n" for at, line in enumerate(lines)))
    return path


def write_forks(host, home, workspace, shared, parents, forks):
    """Two transcripts, `parent` and `fork`, which begin with the same steps and go on with their own."""
    paths = []
    for name, own, hour in (("parent", parents, 13), ("fork", forks, 14)):
        path = write_transcript(host, home, workspace, shared, name, START)
        if host == "claude":
            with_ids(path)
        if host == "codex":
            ids = {"id": name, "forked_from_id": "parent" if name == "fork" else None}
            header, rest = path.read_text().split("\n", 1)
            line = json.loads(header)
            path.write_text(json.dumps(line | {"payload": line["payload"] | ids}) + "\n" + rest)
        append(path, records(host, workspace, own, START.replace(hour=hour), with_header=False))
        paths.append(path)
    return paths


def holders(words, *folders):
    """The files that hold one of the words, and the indexes that do, even in a document that is marked as deleted."""
    found = set()
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        if any(word.encode() in path.read_bytes() or word in path.name for word in words):
            found.add(path)
        if path.name == "meta.json":  # tantivy compresses its text and its terms.
            index = tantivy.Index.open(str(path.parent))
            fields = [field["name"] for field in json.loads(path.read_text())["schema"] if "terms" in field["name"]]
            if any(index.searcher().doc_freq(field, word) for field in fields for word in words):
                found.add(path.parent)
    return found


def our_folders(home):
    return home / ".local/share/gptme-ambient", home / ".cache/gptme-ambient"


def wait_for_builders(home):
    """A session starts one behind it, whose timing the test must not depend on."""
    for _ in range(600):
        listed = subprocess.run(["ps", "-ww", "-eo", "args"], capture_output=True, text=True).stdout
        if f"gptme_ambient.builder {home}" not in listed:
            return
        time.sleep(0.1)
