"""Draw terminal.svg: the installed command, run in a terminal in a temporary home with two made-up conversations."""

import os
import re
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import pexpect
from rich.console import Console
from rich.text import Text

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from finding import FAILS, SETTLEMENT
from transcripts import ask, run, say, write_transcript

COLUMNS = 120
COMMANDS = ("gptme-ambient init --yes",)
LATER = [
    ask("Show the currency in invoices"),
    run(FAILS.command, FAILS.output, 1),
    say("I will look into the timeout."),
]
# Unlike rich's own, it loads no font from the web.
SVG = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font-family: monospace; font-size: {char_height}px; }}
.{unique_id}-title {{ font-family: sans-serif; font-size: 18px; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g>
</svg>
"""


def session(home: Path) -> Console:
    (project := home / "shop").mkdir()
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    for name, days, steps in (("7e8e45aa81a6", 6, SETTLEMENT), ("c41d09b27f53", 1, LATER)):
        write_transcript("claude", home, project, steps, name, datetime.now() - timedelta(days))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    variables = {"HOME": str(home), "PATH": path, "TERM": "dumb", "LANG": "C.UTF-8"}
    console = Console(record=True, width=COLUMNS)
    for command in COMMANDS:
        output, status = pexpect.run(
            f"sh -c '{command}'", cwd=project, env=variables, dimensions=(50, COLUMNS), withexitstatus=True
        )
        console.print(Text.assemble(("~/shop $ ", "green"), (command, "bold")))
        # The data folder is named after the project's path, which holds the temporary home's.
        shown = re.sub(r"(?<=projects/)\S*(?=shop-)", "", output.decode().replace(str(home), "~"))
        console.print(Text.from_ansi(shown.replace("\r\n", "\n").strip()))
        if status:
            sys.exit(f"{command} exited with status {status}")
    return console


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        picture = session(Path(scratch).resolve()).export_svg(title="", code_format=SVG, unique_id="terminal")
    Path(__file__).with_name("terminal.svg").write_text(picture, encoding="utf-8")
