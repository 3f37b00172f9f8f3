"""How the time for one large input grows when it is ten times larger. Runs under a cap on memory and time.

scaling.py [KILOBYTES]
"""

import os
import resource
import signal
import sys
import tempfile
import time
from pathlib import Path

import gptme_ambient

# Each is repeated to fill a file. Most are the start of something that never ends.
PATTERNS = [
    "The zeppelin was moored at the north mast.\n\n",
    "- [ ] Reply to Ana about the lease\n",
    *(
        "reply to ",
        "TODO ",
        "TODO the reply. ",
        "PENDING ",
        "please ",
        "a",
        "aB",
        "A",
        "1",
        "a-",
        "a.",
        "a/",
        "a_",
        " ",
    ),
    *("\n", "`", "`a", "[", "[[", "](", "<", "<!--", "*", "_", '"', "~~", "#", "> ", "|", "-", "汉", "é"),
    *("token", "password:", "password= ", "://a:@", "sk-", "eyJa.", "-----BEGIN PRIVATE KEY-----\n", "similarity: "),
    *("tomorrow ", "1 May ", "2026-01-01 ", "````a\n", "<think>"),
]


def seconds(pattern: str, size: int) -> dict[str, float]:
    text = "zeppelin reply " + pattern * (size // len(pattern))
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_DATA_HOME=f"{home}/data", XDG_CACHE_HOME=f"{home}/cache")
        workspace = Path(home, "workspace")
        for name in ("knowledge/a.md", "tasks/a.md"):
            (workspace / name).parent.mkdir(parents=True)
            (workspace / name).write_text(text, "utf-8")
        steps = {
            "note": lambda: gptme_ambient.recall_memories(workspace, "zeppelin"),
            "prompt": lambda: gptme_ambient.recall_memories(workspace, text[:1_000_000]),
            "task": lambda: gptme_ambient.pending_handoffs(workspace),
            "memory": lambda: gptme_ambient.save_memory(
                workspace, "a", type="user", description="zeppelin", body=text[: size // 6]
            ),
        }
        taken = {}
        for name, step in steps.items():
            began = time.process_time()
            signal.alarm(30)
            try:
                step()
            except gptme_ambient.AmbientError as refusal:
                print(f"  {name} refused: {refusal}")
            except KeyboardInterrupt:
                print(f"  {name} took over 30 s")
            taken[name] = time.process_time() - began
        return taken


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    small = 1000 * int(sys.argv[1] if sys.argv[1:] else 100)
    seconds("warm up ", 100)
    for pattern in PATTERNS:
        usual, large = seconds(pattern, small), seconds(pattern, 10 * small)
        cells = (f"{name} {large[name]:5.2f} s x{large[name] / usual[name]:<4.0f}" for name in usual)
        print(f"{pattern[:16]!r:22}", *cells, flush=True)
