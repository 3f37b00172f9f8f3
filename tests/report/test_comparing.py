import json
import random

import pytest

from gptme_ambient.report import grades
from gptme_ambient.report.comparison import compare
from gptme_ambient.report.grades import read_grades


def simulate(effect, draw, runs):
    chance = random.Random(0)
    arms = (([draw(chance) + effect for _ in range(200)], [draw(chance) for _ in range(50)]) for _ in range(runs))
    return [compare("grade", injected, withheld, 0.2).effect for injected, withheld in arms]


def test_a_planted_effect_is_found():
    assert simulate(0.6, lambda chance: chance.gauss(0, 1), 100).count("higher") >= 90


@pytest.mark.parametrize("draw", [lambda chance: chance.gauss(0, 1), lambda chance: float(chance.random() < 0.7)])
def test_no_effect_is_claimed_in_about_95_percent_of_null_runs(draw):
    assert simulate(0, draw, 600).count("none shown") / 600 == pytest.approx(0.95, abs=0.025)


def test_the_interval_is_welchs():
    from scipy.stats import ttest_ind

    injected, withheld = [3, 5, 4, 8, 9, 4], [1, 2, 2, 6]
    expected = ttest_ind(injected, withheld, equal_var=False).confidence_interval()
    assert compare("grade", injected, withheld, 0.2).interval == pytest.approx(tuple(expected))


def test_an_arm_with_no_spread_borrows_that_of_both():
    # Variances 1/4 (of all nine) and 1/4 over 5 and 4 sessions: 6.568 degrees of freedom.
    from scipy.stats import t

    margin = t.ppf(0.975, 0.1125**2 / (0.05**2 / 4 + 0.0625**2 / 3)) * 0.1125**0.5
    assert compare("grade", [1] * 5, [0, 0, 0, 1], 0.2).interval == pytest.approx((0.75 - margin, 0.75 + margin))
    assert compare("grade", [1] * 5, [1] * 4, 0.2).interval == (0, 0)


@pytest.mark.parametrize(
    "text",
    [
        "session,grade\na,0.5\nb,1\n",
        'Session Name, Score\n"a","0,5"\nb,1.0\nc,\n',
        "June grades;;\n;;\nsession;grade;note\na;0,5;x\n\n;;\nb;1;\n",
        "grade\tsession\n50%\ta\n100%\tb",
        '{"session": "a", "grade": "0.5"}\n\n {"session": "b", "grade": true}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_grades_as_people_save_them(write, text, encoding):
    assert read_grades(write("grades", text.replace("\n", "\r\n").encode(encoding))) == {("a",): 0.5, ("b",): 1.0}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("session,grade\na,0,5", "line 2: more cells"),
        ("session;grade\na;1,234", "decimals or thousands"),
        ("session,grade\n\na,good", "line 3: the grade 'good'"),
        ("a,1", "no header row"),
        ('[{"session": "a", "grade": 1}]', "line 1: each line must be a JSON object"),
        ("session;grade\na;1.250,5", "line 2: the grade '1.250,5'"),
        ('{"session": "a", "grade": 1}\n{"torn', "line 2: not valid JSON"),
    ],
)
def test_unclear_grades_name_the_cause(cli, write, text, said):
    assert said in cli.error("report", "--grades", write("grades", text))


def laid_out(form, rows):
    if form == "csv":
        return "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)])
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)


@pytest.mark.parametrize("form", ["csv", "lines"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_grades_whose_only_accents_come_last(write, form, encoding):
    rows = [{"session": f"s{n}", "grade": 0, "note": "x" * 300} for n in range(600)]
    rows.append({"session": "déjà-vu-café", "grade": 1, "note": "très réussi"})
    read = read_grades(write("grades", laid_out(form, rows).encode(encoding)))
    assert read == {(row["session"],): row["grade"] for row in rows}


def test_only_the_first_grades_of_other_sessions_are_kept(write, monkeypatch):
    monkeypatch.setattr(grades, "MAX_UNMATCHED", 1)
    path = write("grades", "session,grade\nx,1\ny,1\nsession,grade\na,0\na,1")
    assert read_grades(path, {"a"}) == {("x",): 1, ("a",): 0.5}
