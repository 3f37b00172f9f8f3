"""Labelled corpora and prompts, from the data folders and from the small notes beside this file."""

import json
import random
import re
import shutil
import zlib
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from gptme_ambient.hosts.claude.folders import claude_id
from gptme_ambient.index.corpus import Corpus
from gptme_ambient.project import Project, open_project
from gptme_ambient.project.settings import Environment
from gptme_ambient.recall.documents import documents_corpus

FOLDS = 4

_HERE = Path(__file__).parent
_SMALL_CORPORA = 260
_REMARKS = (
    "Keep it short and friendly, and tell me whether you need anything more from me",
    "I have a meeting soon, so give me the gist first and the details afterwards",
    "Take your time, explain your reasoning, and list any assumptions at the bottom",
    "My colleague asked me this morning and I could not give her a proper answer",
)
_TITLES_A_CORPUS = 40
_SESSIONS_TODAY = date(2026, 1, 15)


class Case(NamedTuple):
    prompt: str
    group: str
    """The figure that it counts toward. Those of prompts that should get nothing start with `false`."""
    relevant: tuple[str, ...]
    """Parts of the paths of the relevant documents."""
    fold: int
    evidence: tuple[str, ...] = ()
    """An excerpt that holds one of these gives the answer."""

    def is_answered_by(self, path: str) -> bool:
        return any(name in path for name in self.relevant)


class Labelled(NamedTuple):
    name: str
    corpus: Corpus
    batches: list[list[Case]]
    """Each is asked as the openings of consecutive sessions."""


def fold_of(text: str) -> int:
    return zlib.crc32(text.encode()) % FOLDS


def own_lines(name: str) -> list[str]:
    return [line for line in (_HERE / name).read_text("utf-8").splitlines() if not line.startswith("#")]


def records_in(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def sets_in(folders: list[Path]) -> list[Path]:
    return [queries.parent for folder in folders for queries in sorted(folder.glob("*/queries.jsonl"))]


def project_at(workspace: Path, home: Path, today: date) -> Project:
    """As for a user with no settings."""
    variables = {"GPTME_AMBIENT_COMMITS": "false"}
    environment = Environment(variables, home, today, *(home / name for name in ("data", "cache", "config", "gptme")))
    return open_project(workspace, environment)


def corpus_at(workspace: Path, home: Path, today: date) -> Corpus:
    return documents_corpus(project_at(workspace, home, today))


def corpora(folders: list[Path], scratch: Path) -> Iterator[Labelled]:
    """A project is wholly in one fold. The blog is one of a kind, so its prompts are shared out."""
    sets = sets_in(folders)
    projects = {
        name: list(dict.fromkeys(_project(s) for s in sets if _family(s) == name)) for name in map(_family, sets)
    }
    for folder in sets:
        family, home = _family(folder), scratch / folder.name
        fold = projects[family].index(_project(folder)) % FOLDS if family not in ("blog", "tiny") else None
        records = [record for record in records_in(folder / "queries.jsonl") if "query" in record]
        if family == "sessions":
            corpus = corpus_at(_lay_out_sessions(folder, home), home, _SESSIONS_TODAY)
        else:
            corpus = corpus_at(
                folder / "workspace", home, date.fromisoformat(max(record["today"] for record in records))
            )
        cases = [_case(record, family, fold, folder) for record in records]
        batches = [[case for case in cases if case.group.endswith("long") == is_long] for is_long in (False, True)]
        if family in ("blog", "alice", "tiny"):
            batches.append(_title_cases(corpus, fold))
        yield Labelled(folder.name, corpus, batches)
    yield from _small_corpora(scratch)


def _family(folder: Path) -> str:
    return "sessions" if (folder / "transcripts").is_dir() else folder.name.partition("-")[0]


def _project(folder: Path) -> str:
    return folder.name.split("-")[1] if _family(folder) == "work" else folder.name


def _case(record: dict, family: str, fold: int | None, folder: Path) -> Case:
    kind, prompt, evidence = record["kind"].replace("context", "link"), record["query"], record.get("evidence", [])
    if family == "sessions":
        group = "false session area" if kind.startswith("neg-") else "session"
        closings = [row for row in records_in(folder / "sessions.jsonl") if row["id"] in record.get("relevant", ())]
        evidence = [run for row in closings for run in word_runs(row["closing"]) - word_runs(row["prompt"])]
    elif kind.startswith("neg-"):
        group = f"false {kind[4:] if kind[4:] in ('long', 'near', 'area', 'chore') else family}"
    else:
        group = family if family in ("tiny", "alice") else kind
    return Case(
        prompt, group, tuple(record.get("relevant", ())), fold_of(prompt) if fold is None else fold, tuple(evidence)
    )


def word_runs(text: str) -> set[str]:
    words = re.findall(r"\w+", text.lower())
    return {" ".join(words[start : start + 6]) for start in range(len(words) - 5)}


def _lay_out_sessions(folder: Path, home: Path) -> Path:
    workspace = home / "project"
    transcripts = home / ".claude/projects" / claude_id(workspace)
    if not transcripts.exists():
        workspace.mkdir(parents=True)
        transcripts.mkdir(parents=True)
        for path in (folder / "transcripts").iterdir():
            (transcripts / path.name).write_text(path.read_text("utf-8").replace("/home/user/project", str(workspace)))
    return workspace


def _title_cases(corpus: Corpus, fold: int | None) -> list[Case]:
    titles = sorted(
        {(hit.document.title, hit.id) for source in corpus.sources for hit in corpus.index.of_source(source.key)}
    )
    return [
        Case(f"Do you remember anything about {title}?", "title", (id,), fold_of(title) if fold is None else fold)
        for title, id in random.Random(0).sample(titles, min(_TITLES_A_CORPUS, len(titles)))
    ]


def _small_corpora(scratch: Path) -> Iterator[Labelled]:
    """From one note to a dozen, each corpus drawn from the notes of one fold."""
    rows = [[cell.strip() for cell in line.split("|")] for line in own_lines("small_notes.txt")]
    chance, today = random.Random(0), date(2026, 6, 9)
    for number in range(_SMALL_CORPORA):
        fold, home = number % FOLDS, scratch / "small"
        pool = chance.sample(rows[fold::FOLDS], len(rows[fold::FOLDS]))
        chosen = pool[: chance.choice([1, 1, 2, 2, 3, 5, 6, 8, 12])]
        absent = [row for row in rows if row not in chosen and row[1].isascii()]
        shutil.rmtree(home, ignore_errors=True)
        (home / "project/journal").mkdir(parents=True)
        cases = []
        for position, (title, text, answered, unanswered) in enumerate(chosen):
            name, mark = f"{today - timedelta(chance.randrange(400))}-{position:02}.md", _identifier(chance)
            rounds = "".join(f"- Watered bed {bed} and signed the sheet.\n" for bed in range(chance.randrange(20, 80)))
            form = chance.choice(["# {0}\n\n{1}", "# {0}\n\n{1}", "# {0}\n\n{1}", "{0}: {1}", "# Log\n\n{2}\n{0}: {1}"])
            is_marked = chance.random() < 0.3
            note = form.format(title, text, rounds) + f" See {mark}." * is_marked
            (home / "project/journal" / name).write_text(note, "utf-8")
            if position < 2:
                for prompts, group, relevant in ((answered, "small", (name,)), (unanswered, "false small", ())):
                    asked = [prompt.strip() for prompt in prompts.split(";")]
                    asked.append(_padded(asked[0], absent, chance))
                    if is_marked:
                        other = chance.choice(absent)[3].split(";")[0]
                        asked.append(f"{other}, and mind {mark if relevant else _identifier(chance)}")
                    cases += [Case(prompt, group, relevant, fold) for prompt in asked]
        corpus = corpus_at(home / "project", home, today)
        yield Labelled("small", corpus, [[case] for case in cases])


def _identifier(chance: random.Random) -> str:
    number = chance.randrange(100, 9999)
    return chance.choice([f"TCK-{number}", f"#{number}", f"a{chance.getrandbits(32):08x}1", f"quota{number}_guard"])


def _padded(prompt: str, others: list[list[str]], chance: random.Random) -> str:
    """With a remark on how to go about it, or as the title of a plan whose steps are about other things."""
    if chance.random() < 0.5:
        return f"{prompt}. {chance.choice(_REMARKS)}"
    steps = "\n".join(f"- {row[1]}" for row in chance.sample(others, chance.randint(2, 9)))
    return f"Implement the following plan:\n\n# {prompt}\n\n{prompt}.\n{steps}"
