"""Session grades, from a spreadsheet or from JSON Lines."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from ..errors import AmbientError
from ..text.decoding import normalise
from ..text.input_files import json_objects, open_input
from ..text.values import text_of

MAX_UNMATCHED = 10_000

_SURPLUS = "surplus cells"
_SESSION_FIELDS = ("session_name", "trajectory_path", "session", "conversation", "name", "session_id", "id")
_GRADE_FIELDS = ("trajectory_grade", "grade", "score")
_UNGRADED = ("", "-", "n/a", "na", "#n/a", "null", "none", "nan")

Row = tuple[int, dict[str, Any]]
Grades = dict[tuple[str, ...], float]
"""This maps the names that a session may go by to its grade."""


def read_grades(path: Path, sessions: Container[str] | None = None) -> Grades:
    """Read the grades. A session that is graded twice gets the mean.

    If `sessions` is given, at most `MAX_UNMATCHED` other sessions are kept, so memory does not grow with the file.
    """
    totals: Grades = {}
    repeats: Counter[tuple[str, ...]] = Counter()
    others = 0
    for names, grade in _graded(path):
        if names in totals:
            totals[names] += grade
            repeats[names] += 1
        elif sessions is None or any(name in sessions for name in names):
            totals[names] = grade
        elif others < MAX_UNMATCHED:
            totals[names], others = grade, others + 1
    if not totals:
        raise AmbientError(f"{path} holds no grades; each record needs a `session` and a `grade`")
    for names, times in repeats.items():
        totals[names] /= times + 1
    return totals


def _graded(path: Path) -> Iterator[tuple[tuple[str, ...], float]]:
    with open_input(path) as stream:
        is_json = re.search(r'(?m)\A\s*\[\s*[{\]]|^[ \t]*\{\s*"', normalise(stream.read(2000)))
        stream.seek(0)
        for line, row in json_objects(stream, path) if is_json else _table_rows(stream, path):
            fields = {_field_name(name): value for name, value in row.items()}
            value = next(iter(_texts(fields, _GRADE_FIELDS)), "")
            if value.lower() not in _UNGRADED:
                names = tuple(map(_session, _texts(fields, _SESSION_FIELDS)))
                yield names or (f"(line {line})",), _number(value, f"{path}, line {line}")


def _texts(fields: dict[str, Any], names: tuple[str, ...]) -> list[str]:
    return [text for name in names if name in fields and (text := text_of(fields[name]))]


@lru_cache(maxsize=1024)
def _field_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _session(value: str) -> str:
    if not re.search(r"[/\\]", value):
        return value
    path = PureWindowsPath(value)  # A Windows path accepts both kinds of slash.
    return path.parent.name if path.suffix == ".jsonl" else path.name


def _table_rows(stream: IO[str], path: Path) -> Iterator[Row]:
    """The rows under the first line that names both columns, whichever the separator."""
    lines = map(normalise, stream)
    for number, line in enumerate(islice(lines, 50), 1):
        # csv.Sniffer is not used, because title rows and decimal commas mislead it.
        for separator in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
            header = list(map(_field_name, cells))
            if set(header) & set(_SESSION_FIELDS) and set(header) & set(_GRADE_FIELDS):
                reader = csv.DictReader(lines, header, _SURPLUS, delimiter=separator, skipinitialspace=True)
                return _rows_under(reader, number, path)
    raise AmbientError(f"{path} has no header row with a `session` and a `grade` column")


def _rows_under(reader: csv.DictReader[str], header_line: int, path: Path) -> Iterator[Row]:
    try:
        for row in reader:
            line = header_line + reader.reader.line_num
            if any(cell.strip() for cell in row.pop(_SURPLUS, ())):
                raise AmbientError(f"{path}, line {line}: more cells than columns; put a decimal comma in quotes")
            # Files that were joined repeat their header.
            if not all(_field_name(cell or "") == name for name, cell in row.items()):
                yield line, row
    except csv.Error as error:
        raise AmbientError(f"{path}, line {header_line + reader.reader.line_num}: {error}") from None


def _number(text: str, place: str) -> float:
    text = unicodedata.normalize("NFKC", text)
    bare = text.replace("−", "-").removesuffix("%").strip()
    if grouped := re.fullmatch(
        r"-?[1-9]\d{0,2}(?:([ '’])\d{3}(?:\1\d{3})*|([.,])\d{3}(?:\2\d{3})*(?=[.,]))([.,]\d+)?", bare
    ):
        bare = bare.replace(grouped[1] or grouped[2], "")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", bare):
        raise AmbientError(f"{place}: the comma in {text!r} may mark decimals or thousands; write a point or none")
    try:
        number = {"true": 1.0, "false": 0.0}.get(bare.lower())
        number = float(bare.replace(",", ".")) if number is None else number
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise AmbientError(f"{place}: the grade {text[:30]!r} is not a number")
    return number / 100 if text.endswith("%") else number
