"""Hits and false injections on labelled sets, and the preflight's precision and recall.

quality.py DATA [--variant default semantic sklearn]

docs/benchmarks.md describes the layout of DATA. The shipped model was fitted on it: fit.py gives left-out figures.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time
from pathlib import Path

import gptme_ambient

VARIANTS = {"default": {}, "semantic": {"GPTME_AMBIENT_SEMANTIC": "1"}, "sklearn": {"GPTME_AMBIENT_RANKER": "sklearn"}}
PREFLIGHT_DAY = date(2026, 6, 9)


def records_in(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def answers_to(cases: list[dict], workspace: Path, today: str, variant: str) -> list[dict]:
    """As the opening prompts of consecutive sessions, for a user with no settings or history."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "GPTME_"))}
    environment.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    with tempfile.TemporaryDirectory() as home:
        place = ["--workspace", workspace, "--today", today]
        done = subprocess.run(
            [sys.executable, "-m", "gptme_ambient", "recall", "--batch", "-", *place],
            input="\n".join(map(json.dumps, cases)),
            env=environment | VARIANTS[variant] | {"HOME": home},
            capture_output=True,
            text=True,
        )
    if done.returncode or "without embeddings" in done.stderr:
        raise SystemExit(done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]


def outcomes(corpus: str, case: dict, memories: list[dict]) -> Iterator[tuple[str, bool]]:
    kind = case["kind"].replace("context", "link")
    if not case["relevant"]:
        is_own_row = kind in ("neg-long", "neg-near") or corpus == "work"
        yield f"false {kind.removeprefix('neg-') if is_own_row else corpus}", bool(memories)
        return
    found = {memory["path"] for memory in memories}
    yield f"hit {corpus if corpus in ('tiny', 'alice') else kind}", not found.isdisjoint(case["relevant"])
    if corpus == "work":
        yield from (("shown work", path in case["relevant"]) for path in found)
    if kind == "qa":
        shown = [" ".join(memory["excerpt"].split()) for memory in memories]
        yield "hit evidence", any(turn in excerpt for excerpt in shown for turn in case.get("evidence", ()))


def recall_figures(data: Path, variant: str) -> dict[str, list[bool]]:
    figures = defaultdict(list)
    for queries in sorted(path for name in ("recall", "work") for path in data.glob(f"{name}/*/queries.jsonl")):
        batches, cases = defaultdict(list), records_in(queries)
        for case in cases:
            batches["long" in case["kind"]].append(case)  # standing instructions are learnt from consecutive prompts
        for batch in batches.values():
            answers = answers_to(batch, queries.with_name("workspace"), max(c["today"] for c in cases), variant)
            for case, answer in zip(batch, answers, strict=True):
                for name, is_so in outcomes(queries.parent.name.partition("-")[0], case, answer["memories"]):
                    figures[name].append(is_so)
    return figures


def preflight_figures(cases: list[dict]) -> dict[str, list[bool]]:
    written = datetime.combine(PREFLIGHT_DAY, time(12)).timestamp()
    with tempfile.TemporaryDirectory() as workspace:
        for case in cases:
            file = Path(workspace, case["path"])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(case["text"].encode())
            os.utime(file, (written, written))
        reported = [(item.path, item.line) for item in gptme_ambient.pending_handoffs(workspace, today=PREFLIGHT_DAY)]
    owed = [(case["path"], line) for case in cases for line in case["pending_lines"]]
    return {"precision": [item in owed for item in reported], "recall": [item in reported for item in owed]}


def show(title: str, figures: dict[str, list[bool]]) -> None:
    for name, values in sorted(figures.items()):
        print(f"{title:10} {name:13} {sum(values) / len(values):6.1%} of {len(values)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--variant", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    options = parser.parse_args()
    show("preflight", preflight_figures(records_in(options.data / "preflight.jsonl")))
    for chosen in options.variant:
        show(chosen, recall_figures(options.data, chosen))
