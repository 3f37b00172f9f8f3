"""Fit the topic model and the relevance model, and print their figures on data that was left out of the fit.

fit.py DATA [--semantic]

docs/benchmarks.md describes the data. Without --semantic, the weights for embeddings stay as they are.
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fitting.examples import FOLDS, Case, Labelled, corpora, fold_of, own_lines, records_in, sets_in, word_runs
from fitting.histories import histories
from fitting.models import Relevance
from fitting.topics import fit_topics, save_topics, shared_terms, typed_turns

from gptme_ambient.language.topics import TopicModel, load_topics
from gptme_ambient.memory.visibility import Filter
from gptme_ambient.recall.features import Features, measure
from gptme_ambient.recall.model import MODEL_FILE, Model, load_model
from gptme_ambient.recall.prompt_history import PromptHistory
from gptme_ambient.recall.prompts import Plan, opening_plan, opening_text
from gptme_ambient.recall.query import make_query
from gptme_ambient.recall.rankers import FittedRanker
from gptme_ambient.recall.recaller import Recaller
from gptme_ambient.recall.selection import request_of

BARS = (0.4, 0.4, 0.5)
# By group: what all its prompts weigh, and within one prompt, all its relevant documents and each other one.
# Labels miss many relevant notes, so a document counts against itself fully only where nothing at all is relevant.
WEIGHTS = {
    "work": (850, 7, 0.4),
    "session": (70, 2, 0.3),
    "qa": (380, 3.3, 0.4),
    "link": (60, 6, 0.2),
    "terse": (30, 5, 0.3),
    "alice": (15, 5, 0.3),
    "summary": (30, 3, 0.3),
    "title": (30, 3, 0.3),
    "tiny": (20, 3, 0.3),
    "long": (15, 3, 0.3),
    "small": (180, 3.5, 2),
    "false area": (350, 0, 2.6),
    "false session area": (70, 0, 14),
    "false chore": (150, 0, 2),
    "false near": (170, 0, 3),
    "false blog": (126, 0, 4),
    "false long": (30, 0, 2),
    "false locomo": (200, 0, 4),
    "false alice": (100, 0, 3),
    "false tiny": (300, 0, 3),
    "false small": (180, 0, 4),
}


class Example(NamedTuple):
    case: Case
    rows: list[Features]
    labels: list[bool]


def topic_models(folders: list[Path], history: Path, scratch: Path) -> list[TopicModel]:
    """One for each fold, without that fold's chores. The last is fitted on all."""
    records = [record for folder in sets_in(folders) for record in records_in(folder / "queries.jsonl")]
    chores = sorted({record["query"] for record in records if record["kind"] in ("neg-chore", "neg-chat")})
    kinds = sorted({record["kind"] for record in records} & {"work", "task", "terse", "neg-terse", "qa"})
    prompts = {kind: sorted({record["query"] for record in records if record["kind"] == kind}) for kind in kinds}
    prompts["small"] = [prompt for line in own_lines("small_notes.txt") for prompt in line.split("|")[2].split(";")]
    projects, own = list(histories(history, scratch)), own_lines("chores.txt")
    turns, shared = typed_turns(projects), shared_terms(projects)
    passed = defaultdict(list)
    for project in projects:
        others = [turn for turn in turns if turn.project != project.name]
        model = fit_topics(own + chores, others, shared, prompts)[0]
        for turn in (turn for turn in turns if turn.project == project.name):
            passed["typed chores taken for topics" if turn.is_chore else "typed topics"].append(
                model.log_odds(turn.terms) >= 0
            )
    print_figures(passed)
    return [
        fit_topics(own + [chore for chore in chores if fold_of(chore) != fold], turns, shared, prompts)[0]
        for fold in range(FOLDS + 1)
    ]


def print_figures(figures: dict[str, list[bool]]) -> None:
    for name, values in sorted(figures.items()):
        print(f"{name:32} {np.mean(values):6.1%} of {len(values)}")


def planned(labelled: Labelled, topics: list[TopicModel]) -> Iterator[tuple[Case, Plan, TopicModel]]:
    for batch in labelled.batches:
        history = PromptHistory()
        for case in batch:
            unseen = topics[fold_of(case.prompt)]
            yield case, opening_plan(labelled.corpus.project, case.prompt, history, unseen), unseen
            history.learn_prompt(opening_text(case.prompt))


def examples_of(labelled: Labelled, topics: list[TopicModel]) -> Iterator[Example]:
    project = labelled.corpus.project
    for case, plan, unseen in planned(labelled, topics):
        # Chores that the first model stops are learnt from too, since others like them get through.
        text = (
            case.prompt if case.group == "false chore" else next((t for a in plan.attempts[:1] for t in a.queries), "")
        )
        hits, rows, _ = measure(
            labelled.corpus.index,
            make_query(text, project.today, labelled.corpus.index, unseen),
            request_of(project).scope,
        )
        paths = (labelled.corpus.by_key[hit.source_key].path(hit.id) for hit in hits)
        yield Example(case, rows, list(map(case.is_answered_by, paths)))


def arrays(examples: list[Example]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sizes = Counter(example.case.group for example in examples)
    weights = [
        whole / sizes[example.case.group] * (for_relevant / sum(example.labels) if label else for_other)
        for example in examples
        for whole, for_relevant, for_other in [WEIGHTS[example.case.group]]
        for label in example.labels
    ]
    rows, labels = [row for e in examples for row in e.rows], [label for e in examples for label in e.labels]
    return np.array(rows, float), np.array(labels), np.array(weights)


def outcomes(labelled: Labelled, topics: list[TopicModel], models: list[Model]) -> Iterator[tuple[str, bool]]:
    """Through the whole of recall, each prompt with models that saw neither it nor its project."""
    for case, plan, unseen in planned(labelled, topics):
        model = models[case.fold]._replace(topic=unseen)
        recaller = Recaller(labelled.corpus, Filter(labelled.corpus.project), model, FittedRanker(model))
        excerpts = recaller.recall(plan, request_of(labelled.corpus.project)).excerpts
        found = [excerpt for excerpt in excerpts if case.is_answered_by(excerpt.path)]
        yield case.group, bool(excerpts if case.group.startswith("false") else found)
        if case.group == "work":
            yield from (("work, shown that are relevant", excerpt in found) for excerpt in excerpts)
        elif case.group == "qa":
            yield "qa, evidence", any(turn in " ".join(e.excerpt.split()) for e in excerpts for turn in case.evidence)
        elif case.group == "session":
            yield "session, outcome", any(word_runs(excerpt.excerpt).intersection(case.evidence) for excerpt in found)


def save(model: Model) -> None:
    fields = {"version": 1, "relevance": model.relevance._asdict(), "bars": model.bars, "meaning": model.meaning}
    Path(MODEL_FILE).write_text(json.dumps(fields, separators=(",", ":")) + "\n")


def main(data: Path, scratch: Path, *, fits_meaning: bool) -> None:
    folders = [data / name for name in ("work", "recall", "sessions")]
    topics = topic_models(folders, data / "history", scratch)
    save_topics(topics[-1])
    load_topics.cache_clear()  # Conversations are cut into episodes with its vocabulary.
    examples = [example for corpus in corpora(folders, scratch) for example in examples_of(corpus, topics)]
    models = [
        Model(topics[fold], Relevance(*arrays(kept)).exported(), BARS, load_model().meaning)
        for fold in range(FOLDS + 1)
        for kept in [[example for example in examples if example.case.fold != fold]]
    ]
    if fits_meaning:
        from fitting.meaning import fit_meaning

        prompts = ((corpus, *row) for corpus in corpora(folders, scratch) for row in planned(corpus, topics))
        models[-1] = models[-1]._replace(meaning=fit_meaning(prompts, models))
    save(models[-1])
    figures = defaultdict(list)
    for corpus in corpora(folders, scratch):
        for name, is_so in outcomes(corpus, topics, models):
            figures[name].append(is_so)
    print_figures(figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--semantic", action="store_true", help="also fit how embeddings move a probability")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(options.data.resolve(), Path(folder).resolve(), fits_meaning=options.semantic)
