"""Session grades, from a spreadsheet or from JSON Lines."""

from __future__ import annotations

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from statistics import fmean
from typing import Any

from ..errors import AmbientError
from ..text.records import json_records, read_input
from ..text.values import text_of

_SESSION_FIELDS = ("session_name", "trajectory_path", "session", "conversation", "name", "session_id", "id")
_GRADE_FIELDS = ("trajectory_grade", "grade", "score")
_UNGRADED = ("", "-", "n/a", "na", "#n/a", "null", "none", "nan")

Row = tuple[int, dict[str, Any]]
Grades = dict[tuple[str, ...], float]
"""By the names that a session may go by, its grade."""


def read_grades(path: Path) -> Grades:
    """A session that is graded twice gets the mean."""
    text = read_input(path)
    is_json = re.search(r'(?m)\A\s*\[\s*[{\]]|^[ \t]*\{\s*"', text[:2000])
    rows = json_records(text, path) if is_json else _table_rows(text, path)
    grades: dict[tuple[str, ...], list[float]] = {}
    for line, row in rows:
        fields = {_field_name(name): text_of(value) for name, value in row.items()}
        value = next((fields[name] for name in _GRADE_FIELDS if fields.get(name)), "")
        names = tuple(_session(fields[name]) for name in _SESSION_FIELDS if fields.get(name))
        if value.lower() not in _UNGRADED:
            grade = _number(value, f"{path}, line {line}")
            grades.setdefault(names or (f"(line {line})",), []).append(grade)
    if not grades:
        raise AmbientError(f"{path} holds no grades; each record needs a `session` and a `grade`")
    return {names: fmean(values) for names, values in grades.items()}


def _field_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _session(value: str) -> str:
    path = PureWindowsPath(value)  # which takes both kinds of slash
    return path.parent.name if path.suffix == ".jsonl" else path.name


def _table_rows(text: str, path: Path) -> Iterator[Row]:
    """The rows under the first line that names both columns, whichever the separator."""
    lines = text.split("\n")
    for start, line in enumerate(lines[:50]):
        for separator in ",;\t|":
            header = [
                _field_name(cell)
                for cell in next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
            ]
            if set(header) & set(_SESSION_FIELDS) and set(header) & set(_GRADE_FIELDS):
                return _rows_under(header, lines, start + 1, separator, path)
    raise AmbientError(f"{path} has no header row with a `session` and a `grade` column")


def _rows_under(header: list[str], lines: list[str], start: int, separator: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(io.StringIO("\n".join(lines[start:])), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            line = start + reader.line_num
            if any(cell.strip() for cell in cells[len(header) :]):
                raise AmbientError(f"{path}, line {line}: more cells than columns; put a decimal comma in quotes")
            if list(map(_field_name, cells)) != header:
                yield line, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise AmbientError(f"{path}, line {start + reader.line_num}: {error}") from None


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
