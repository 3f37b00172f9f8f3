"""Fit the models behind findings: what a passage is worth, and whether it is needed now.

fit_findings.py HISTORY [--left-out FOLDER]

docs/benchmarks.md describes the data. With --left-out, FOLDER/PROJECT gets a copy of the package whose models have
not seen that project, for measuring.
"""

import argparse
import json
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from fit import print_figures
from fitting.finding_model import fit_finding_model, is_useful
from fitting.histories import histories
from fitting.moments import Moment, moments_of
from fitting.scenes import FOLDS, scene_moments
from fitting.wording import fit_worth, save_worth, wordings_of

import gptme_ambient
from gptme_ambient.history.worth import WORTH_FILE
from gptme_ambient.recall.moments.choosing import choose
from gptme_ambient.recall.moments.model import MODEL_FILE, FindingModel

PACKAGE = Path(gptme_ambient.__file__).parent


def gather(folder: Path, scratch: Path) -> tuple[list[Moment], list[Moment], dict[str, dict[str, float]]]:
    """The real moments, the made-up ones, and by project the worth weights that have not seen it.

    A project's own moments are measured with those, as a new user's would be. The weights of all are left in place.
    """
    projects = list(histories(folder, scratch))
    wordings = [wording for project in projects for wording in wordings_of(project)]
    unseen = {p.name: fit_worth([wording for wording in wordings if wording.project != p.name]) for p in projects}
    real = []
    try:
        for project in projects:
            save_worth(unseen[project.name])
            real += moments_of(project)
    finally:
        save_worth(fit_worth(wordings))
    crowd = [record for project in projects for _, record in sorted(project.records.items())]
    return real, list(scene_moments(crowd)), unseen


def print_scene_figures(real: Sequence[Moment], scenes: Sequence[Moment]) -> None:
    figures = defaultdict(list)
    for fold in (f"scenes {number}" for number in range(FOLDS)):
        model = fit_finding_model(real, [scene for scene in scenes if scene.project != fold])
        for scene in (scene for scene in scenes if scene.project == fold):
            given = {one.finding.text for one in choose(scene.cue, scene.candidates, model, (), bool)}
            right = {
                one.finding.text for one, label in zip(scene.candidates, scene.labels, strict=True) if is_useful(label)
            }
            if scene.is_needing:
                figures[f"scenes met, {scene.cue.moment}"].append(bool(given & right))
            else:
                figures[f"scenes false, {scene.cue.moment}"].append(bool(given))
    print_figures(figures)


def save_model(model: FindingModel, path: Path) -> None:
    path.write_text(json.dumps({"version": 1, **model._asdict()}, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("history", type=Path)
    parser.add_argument("--left-out", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        real, scenes, unseen = gather(arguments.history, Path(scratch))
    save_model(fit_finding_model(real, scenes), Path(MODEL_FILE))
    print_scene_figures(real, scenes)
    for project in unseen if arguments.left_out else ():
        copy = shutil.copytree(PACKAGE, arguments.left_out / project / PACKAGE.name, dirs_exist_ok=True)
        model = fit_finding_model([moment for moment in real if moment.project != project], scenes)
        save_model(model, copy / Path(MODEL_FILE).relative_to(PACKAGE))
        save_worth(unseen[project], copy / Path(WORTH_FILE).relative_to(PACKAGE))


if __name__ == "__main__":
    main()
