"""Measuring recall on a user's own notes."""

import os
import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..errors import AmbientError
from ..text.input_files import read_queries
from ..text.patterns import compiled
from ..text.values import texts_of

MAX_LINK_QUERIES = 200

_LINK = r"\[\[([^\[\]|#]{1,200})[^\[\]]{0,200}\]\]|\[[^\[\]]{0,300}\]\(<?([^()#<>]{1,300})[^()]{0,200}\)"
_MIN_WORDS = 8
# A model wrote these queries, on subjects that agents' notes seldom cover.
_OFF_TOPIC = (
    "Suggest a marinade for grilled aubergine and halloumi",
    "Translate this wedding toast into Portuguese",
    "How deep should tulip bulbs be planted in clay soil?",
    "Work out the gear ratio for a touring bicycle on steep climbs",
    "Summarise the plot of Verdi's Rigoletto in three sentences",
    "Why does my sourdough collapse after the second proof?",
    "Compute the orbital period of a satellite at 550 km altitude",
    "Knitting pattern for a toddler's cardigan with raglan sleeves",
    "Which vaccinations does a puppy need before twelve weeks?",
    "Convert this COBOL copybook to a fixed-width record layout",
    "Tune the PID loop of a quadcopter that wobbles in wind",
    "List the causes of the Peloponnesian War",
    "Draft a complaint about a leaking dishwasher under warranty",
    "Explain castling and en passant to a beginner",
    "Plan four days of hiking in the Dolomites with hut stays",
    "Balance the redox equation for permanganate and oxalate",
    "Transpose this clarinet part from B flat to concert pitch",
    "What stretches help with tennis elbow?",
    "Estimate the rebar needed for a concrete garage slab",
    "Identify a brown songbird with a speckled breast",
)


class Case(NamedTuple):
    query: str
    relevant: frozenset[str] = frozenset()
    """The paths are spelled as recall shows them. If there are none, recall should stay silent."""
    origin: str = ""
    """The query was taken from this note, so this note must not answer it."""


class Score(NamedTuple):
    hits: int
    positives: int
    false_injections: int
    negatives: int


def cases_from_file(path: Path) -> list[Case]:
    cases = [
        Case(
            fields["query"],
            frozenset(Path(p.replace("\\", "/")).as_posix() for p in texts_of(fields.get("relevant"))),
        )
        for fields in read_queries(path)
        if "query" in fields
    ]
    if not cases:
        raise AmbientError(f"{path} holds no queries")
    return cases


def cases_from_links(bodies: Mapping[str, str]) -> list[Case]:
    """A paragraph with its links taken out should find the notes that it links to."""
    by_stem: dict[str, list[str]] = {}
    for path in bodies:
        by_stem.setdefault(Path(path).stem.casefold(), []).append(path)
    cases = []
    for path, body in sorted(bodies.items()):
        for paragraph in body.split("\n\n"):
            targets = frozenset(_targets(paragraph, path, bodies, by_stem)) - {path}
            if targets and len((query := compiled(_LINK).sub("", paragraph)).split()) >= _MIN_WORDS:
                cases.append(Case(query, targets, path))
    if not cases:
        raise AmbientError(
            'no note links to another in a paragraph; pass a file of {"query": …, "relevant": […]} lines'
        )
    return random.Random(0).sample(cases, min(len(cases), MAX_LINK_QUERIES)) + list(map(Case, _OFF_TOPIC))


def _targets(paragraph: str, origin: str, bodies: Mapping[str, str], by_stem: dict[str, list[str]]) -> Iterator[str]:
    for wiki, link in compiled(_LINK).findall(paragraph):
        target = unquote(wiki or link).strip()
        beside = Path(os.path.normpath(os.path.join(os.path.dirname(origin), target))).as_posix()
        namesakes = by_stem.get(re.sub(r"(?i)\.(?:md|markdown|txt)$", "", Path(target).name).casefold(), [])
        if beside in bodies:
            yield beside
        elif len(namesakes) == 1 and "://" not in target:
            yield namesakes[0]


def score(cases: Sequence[Case], recall: Callable[[Case], Sequence[str]]) -> Score:
    answers = [(case.relevant, recall(case)[:3]) for case in cases]
    hits = [not relevant.isdisjoint(paths) for relevant, paths in answers if relevant]
    false = [bool(paths) for relevant, paths in answers if not relevant]
    return Score(sum(hits), len(hits), sum(false), len(false))
