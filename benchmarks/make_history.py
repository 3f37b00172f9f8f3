"""Write a long past for a project: transcripts of all four hosts under HOME, and commits in HOME/project.

make_history.py HOME [--transcripts N] [--commits N]
"""

import argparse
import os
import random
import subprocess
import sys
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from transcripts import HOSTS, ask, edit, run, say, write_transcript

TRANSCRIPT_BYTES = 200_000
END = datetime(2026, 6, 1, 12, 0)
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
FILLERS = "the a of to in is and that it for when with".split()

chance = random.Random(0)
WORDS = ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))) for _ in range(30_000)]
# Word frequencies follow Zipf's law, as those of real text do.
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def prose(length, subject=()):
    words = chance.choices(WORDS, cum_weights=WEIGHTS, k=length * 3 // 5)
    words += chance.choices([*FILLERS, *subject], k=length - len(words))
    chance.shuffle(words)
    return " ".join(words).capitalize() + "."


def turn(listings):
    subject = chance.sample(WORDS, 4)
    file = f"src/{subject[0]}/{subject[1]}.py"
    steps = [ask(prose(chance.randint(10, 120), subject))]
    for _ in range(chance.randint(3, 9)):
        steps += [say(prose(20, subject)), run(f"cat {file}", chance.choice(listings))]
    if chance.random() < 0.5:
        error = f"  File \"{file}\", line 3\nModuleNotFoundError: No module named '{chance.choice(WORDS[:200])}'"
        steps += [
            run(f"python {file}", f"Traceback (most recent call last):\n{error}", 1),
            run(f"uv run python {file}"),
        ]
    failed = run("pytest -q", f"{chance.choice(listings)}\nE   assert 2 == 3\n1 failed, 80 passed in 2.1s", 1)
    return [*steps, failed, edit(file), run("pytest -q", "81 passed in 2.0s"), say(prose(150, subject))]


def write_transcripts(home, project, count):
    listings = ["\n".join(f"    {prose(8)}" for _ in range(chance.randint(20, 140))) for _ in range(200)]
    for number in range(count):
        steps = []
        while sum(len(str(step)) + 300 for step in steps) < TRANSCRIPT_BYTES * 0.85:
            steps += turn(listings)
        start = END - timedelta(hours=count - number)
        path = write_transcript(HOSTS[number % len(HOSTS)], home, project, steps, f"talk-{number}", start)
        os.utime(path, (start.timestamp(), start.timestamp()))


def write_commits(project, count):
    subprocess.run(["git", "init", "-q", "-b", "main", project], check=True)
    with subprocess.Popen(["git", "-C", project, "fast-import", "--quiet"], stdin=subprocess.PIPE, text=True) as git:
        for number in range(count):
            message = f"{prose(8)}\n\n{prose(chance.randint(5, 80))}\n\nSigned-off-by: Kim <kim@example.org>\n"
            time = int(END.timestamp()) - 1800 * (count - number)
            git.stdin.write(f"commit refs/heads/main\ncommitter Kim <kim@example.org> {time} +0000\n")
            git.stdin.write(f"data {len(message)}\n{message}")
            for _ in range(chance.randint(1, 3)):
                file = f"src/{chance.choice(WORDS[:40])}/{chance.choice(WORDS[:50])}.py"
                git.stdin.write(f"M 644 inline {file}\ndata {len(str(number))}\n{number}\n")
    if git.returncode:
        raise SystemExit("git fast-import failed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--transcripts", type=int, default=5_000)
    parser.add_argument("--commits", type=int, default=100_000)
    options = parser.parse_args()
    home = options.home.resolve()
    if (home / "project").exists():
        parser.error(f"{home / 'project'} exists; name a new folder")
    write_commits(home / "project", options.commits)
    write_transcripts(home, home / "project", options.transcripts)
