"""Feed mutated input to the package's parsers, and print what crashes one or breaks its promise.

fuzz.py [SECONDS] [SEED]
"""

import random
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from datetime import date
from pathlib import Path

from gptme_ambient.commands.chat import split_words
from gptme_ambient.commands.tool import read_call
from gptme_ambient.errors import AmbientError
from gptme_ambient.index.sources.formats import read_markup
from gptme_ambient.index.sources.markdown_notes import documents_of
from gptme_ambient.language.terms import terms_of
from gptme_ambient.memory.entries import file_name, render_entry
from gptme_ambient.memory.index_file import linked_files
from gptme_ambient.memory.relative_dates import with_dates
from gptme_ambient.preflight.envelope import split_mail
from gptme_ambient.preflight.lines import open_lines
from gptme_ambient.preflight.wording import CUE, find_request
from gptme_ambient.recall.excerpts import matching_part
from gptme_ambient.recall.query import subject_of
from gptme_ambient.remedies.signatures import signature_of
from gptme_ambient.report.grades import read_grades
from gptme_ambient.text import dates
from gptme_ambient.text import frontmatter as header
from gptme_ambient.text.decoding import decode, normalise
from gptme_ambient.text.echo import without_echo
from gptme_ambient.text.markdown import without_code
from gptme_ambient.text.quoting import quote
from gptme_ambient.text.secrets import redact
from gptme_ambient.text.tokens import count_tokens

TODAY = date(2026, 6, 9)
SEEDS = [path.read_bytes() for path in (Path(__file__).parents[1] / "gptme_ambient/example").rglob("*.md")] + [
    b"session;grade\na;0,5\n",
    b'{"session": "a", "grade": 1}\n',
    b"From: a@example.org\nDate: Mon, 8 Jun 2026 08:00\n\nTODO: reply to Dr. van Bo's [[people/a|A]] tomorrow\n",
    b'+++\ntitle = "a"\n+++\npassword: "x1y2" https://a:b@c `DEC-0054` getA_b [a](b%20c.md)',
    b"---\nmetadata:\n  type: user\nname: &a x\ntags:\n- *a\n---\n31 Dec 9999, 1.2.2026, next Friday",
]
PIECES = [
    *"\n\r\t\0 :-[]{}()`'\"#*&|<>@,.\\İſ汉é\u0301\u2028²",
    "---\n",
    "```",
    "reply to ",
    "we ",
    "please ",
    "Sept ",
    "9999",
]


def mutate(chance: random.Random) -> bytes:
    data = bytearray(chance.choice(SEEDS))
    for _ in range(chance.randint(1, 12)):
        at, other = chance.randint(0, len(data)), chance.choice(SEEDS)
        start = chance.randrange(len(other))
        new = chance.choice([chance.choice(PIECES).encode(), chance.randbytes(1), other[start : start + 20], b""])
        data[at : at + chance.choice([0, 0, 1, 8])] = new
    return bytes(data)


def check(data: bytes, scratch: Path) -> None:
    text = normalise(decode(data))
    assert text.endswith(header.split_header(text).body)
    assert redact(text).count("\n") == without_echo(text).count("\n") == text.count("\n")
    assert len(without_code(text)) == len(text)
    assert count_tokens(quote(matching_part(text, dict.fromkeys(terms_of(text)[:3], 1.0), 40, "english"))) <= 40
    for line in open_lines(split_mail(text)[1], CUE, is_mail=False):
        find_request(line.text, line.before, frozenset(), imperatives=True)
    for parse in (dates.parse_date, linked_files, split_words, file_name):
        parse(text)
    with_dates(text, TODAY)
    subject_of(text, TODAY)
    signature_of(text[:40], text)
    for name in ("a.md", "a.org", "a.rst"):
        documents_of(*read_markup(text, name), name, TODAY)
    scratch.write_bytes(data)
    for attempt in (
        lambda: render_entry(text, {"name": "n", "type": "user"}, None),
        lambda: dates.parse_since(text, TODAY),
        lambda: read_call(text, ["save"], {}),
        lambda: read_grades(scratch),
    ):
        with suppress(AmbientError):
            attempt()


def main(seconds: int = 180, seed: int = 0) -> int:
    chance, end, failures, runs = random.Random(seed), time.monotonic() + seconds, set(), 0
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            data, runs = mutate(chance), runs + 1
            try:
                check(data, Path(folder, "grades"))
            except AmbientError:
                continue
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                if (place.filename, place.lineno) not in failures:
                    failures.add((place.filename, place.lineno))
                    print(f"{place.filename}:{place.lineno} {error!r}\n  {data!r}", flush=True)
    print(f"{runs:,} inputs, {len(failures)} kinds of failure")
    return bool(failures)


if __name__ == "__main__":
    raise SystemExit(main(*map(int, sys.argv[1:])))
