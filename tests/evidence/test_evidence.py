import json
import os
import random
import threading

import pytest
from conftest import project_at

from gptme_ambient.errors import AmbientError
from gptme_ambient.evidence import grades, log
from gptme_ambient.evidence.comparison import compare
from gptme_ambient.evidence.grades import read_grades
from gptme_ambient.evidence.holdout import is_withheld
from gptme_ambient.project.settings import Environment
from gptme_ambient.text import input_files


@pytest.fixture
def record(workspace):
    def record(session, withheld=False, **fields):
        usual = {"event": "opening", "holdout": 0.5, "tokens": 90, "seconds": 0.1, "faults": []}
        usual |= {"host": "gptme", "items": 1, "session": session, "withheld": withheld}
        project = project_at(workspace)
        with project.database(write=True) as database:
            log.add_entry(database, project.data_folder.name, usual | fields)

    return record


def test_the_log_shows_the_last_entries_with_their_faults(record, cli):
    record("s58"), record("s59")
    record("last", faults=["recall: it broke"])
    assert [r["session"] for r in cli.json("log", "--limit", "2")["records"]] == ["s59", "last"]
    assert "fault: recall: it broke" in cli("log").out


def test_status_gives_the_share_of_sessions_that_got_memories(record, cli):
    record("a")
    record("b", withheld=True)
    record("c", items=0)
    assert "1 of the last 3 got memories (33%)" in cli("status").out


def test_the_holdout_takes_its_share(configure, workspace):
    configure("holdout = 0.2")
    project = project_at(workspace)
    assert sum(is_withheld(project, f"run-{number}") for number in range(10_000)) == pytest.approx(2000, abs=200)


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


def test_a_report_from_gptme_sessions_records(record, cli, write):
    rows = [{"session_name": "<b>stranger", "trajectory_grade": 1}, {"session_name": "s0", "trajectory_grade": None}]
    for number in range(40):
        record(f"s{number}", withheld=number % 2 == 1)
        name = (
            {"session_name": f"s{number}"} if number < 20 else {"trajectory_path": f"/l/s{number}/conversation.jsonl"}
        )
        rows.append(name | {"session_id": "x", "trajectory_grade": 0.8 - 0.3 * (number % 2) + number % 5 / 100})
    for session, fields in (("silent", {"items": 0}), ("before", {"holdout": 0.0})):
        record(session, **fields)
        rows.append({"session_name": session, "trajectory_grade": 0})
    page = write("report.html", "")
    report = cli.json("report", "--grades", write("g.jsonl", "\n".join(map(json.dumps, rows))), "--html", page)
    [grade] = report["comparisons"]
    assert (grade["injected_n"], grade["withheld_n"], grade["difference"]) == (20, 20, pytest.approx(0.3))
    assert report["unmatched_grades"] == ["<b>stranger"]
    assert report["verdict"].startswith("Memories helped")
    assert [part in page.read_text() for part in ("<circle", "<b>", "http")] == [True, False, False]


def test_without_grades_it_compares_effort_and_says_how_much_is_missing(record, cli, write):
    for name, steps in (("a", 1), ("b", 3)):
        record(name, withheld=name == "b")
        step = {"role": "assistant", "content": "", "metadata": {"usage": {"input_tokens": 9, "output_tokens": 1}}}
        write(Environment.current().gptme_logs / name / "conversation.jsonl", (json.dumps(step) + "\n") * steps)
    assert [(c["measure"], c["difference"]) for c in cli.json("report")["comparisons"]] == [
        ("steps", -2),
        ("tokens", -20),
    ]
    text = cli("report", "--since", "30 days ago").out
    assert "about 124 more sessions" in text
    assert "not quality" in text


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


def test_eval_from_a_file_and_from_links(cli, write, notes):
    queries = [
        {"query": "nightly backup failed", "relevant": ["journal/2026-04-11-backups.md"]},
        {"query": "kafka lag"},
    ]
    perfect = {"hits": 1, "positives": 1, "false_injections": 0, "negatives": 1}
    scores = cli.json("eval", write("queries.jsonl", "\n".join(map(json.dumps, queries))))["rankers"]
    assert scores == {"tfidf": perfect, "sklearn": perfect}
    assert "no note links" in cli.error("eval")
    write("knowledge/a.md", "As [[codegraph|we saw]], symbol IDs must be qualified by module to stop collisions.")
    assert cli.json("eval")["rankers"]["tfidf"] == perfect | {"negatives": 20}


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


@pytest.mark.skipif(os.name != "posix", reason="needs pipes")
def test_a_pipe_is_read_up_to_the_limit(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=["session,grade\nzoé,1".encode()]).start()
    assert read_grades(pipe) == {("zoé",): 1}
    threading.Thread(target=pipe.write_bytes, args=[b"x" * (2**20 + 1)]).start()
    with pytest.raises(AmbientError, match="limit of 1 MiB"):
        input_files.read_input(pipe, 2**20)


def test_a_batch_holds_queries_and_failed_commands(write):
    path = write("batch", '{"Query": "a"}\n{"Command": "make", "output": "b"}\n{"query": null, "output": "c"}')
    expected = [{"query": "a"}, {"command": "make", "output": "b"}, {"command": "", "output": "c"}]
    assert list(input_files.read_queries(path)) == expected


@pytest.mark.parametrize(
    ("line", "field"), [('{"command": "make"}', "output"), ('{"command": 1, "output": ""}', "command"), ("{}", "query")]
)
def test_a_batch_names_the_line_and_the_field_that_is_missing(write, line, field):
    with pytest.raises(AmbientError, match=f'line 2: needs an? "{field}"'):
        list(input_files.read_queries(write("batch", '{"query": "a"}\n' + line)))
