"""Session grades, from a spreadsheet or from JSON Lines."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Container, Iterator
from pathlib import Path, PureWindowsPath

from ..errors import AmbientError
from ..text.input_files import json_lines, read_input
from ..text.values import Fields, field_text, text_of, values_named

MAX_UNMATCHED = 10_000

_SESSION_FIELDS = ("session_name", "trajectory_path", "session", "conversation", "name", "session_id", "id")
_GRADE_FIELDS = ("trajectory_grade", "grade", "score")
_UNGRADED = ("", "-", "n/a", "na", "#n/a", "null", "none", "nan")

Grades = dict[tuple[str, ...], float]
"""This maps the names that a session may go by to its grade."""


def read_grades(path: Path, sessions: Container[str] = ()) -> Grades:
    """Read the grades of `sessions`, and of up to `MAX_UNMATCHED` others. One that is graded twice gets the mean."""
    text = read_input(path)
    given: defaultdict[tuple[str, ...], list[float]] = defaultdict(list)
    for line, row in json_lines(text, path) if re.match(r"\s*(?:\[\s*)?\{", text) else _table_rows(text, path):
        if (grade := field_text(row, *_GRADE_FIELDS)).lower() not in _UNGRADED:
            names = tuple(map(_session, filter(None, map(text_of, values_named(row, *_SESSION_FIELDS)))))
            given[names or (f"(line {line})",)].append(_number(grade, f"{path}, line {line}"))
    if not given:
        raise AmbientError(f"{path} holds no grades; each record needs a `session` and a `grade`")
    unmatched = [names for names in given if not any(name in sessions for name in names)]
    for names in unmatched[MAX_UNMATCHED:]:
        del given[names]
    return {names: sum(grades) / len(grades) for names, grades in given.items()}


def _session(value: str) -> str:
    if not re.search(r"[/\\]", value):
        return value
    path = PureWindowsPath(value)  # A Windows path accepts both kinds of slash.
    return path.parent.name if path.suffix == ".jsonl" else path.name


def _table_rows(text: str, path: Path) -> Iterator[tuple[int, Fields]]:
    """Yield the rows under the first one that names both columns, with their line numbers."""
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            if header := next(filter(_is_header, reader), None):
                for cells in reader:
                    if any(map(str.strip, cells[len(header) :])):
                        raise csv.Error("more cells than columns; put a decimal comma in quotes")
                    if cells != header:  # Files that were joined repeat their header.
                        yield reader.line_num, dict(zip(map(str.strip, header), cells, strict=False))
                return
        except csv.Error as error:
            raise AmbientError(f"{path}, line {reader.line_num}: {error}") from None
    raise AmbientError(f"{path} has no header row with a `session` and a `grade` column")


def _is_header(cells: list[str]) -> bool:
    names = dict.fromkeys(map(str.strip, cells))
    return bool(values_named(names, *_SESSION_FIELDS) and values_named(names, *_GRADE_FIELDS))


def _number(text: str, place: str) -> float:
    bare = text.removesuffix("%").strip().lower()
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", bare):
        raise AmbientError(f"{place}: the comma in {text!r} may mark decimals or thousands; write a point or none")
    try:
        number = float({"true": "1", "false": "0"}.get(bare, bare).replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise AmbientError(f"{place}: the grade {text[:30]!r} is not a number")
    return number / 100 if text.endswith("%") else number
