import json
import os
import threading

import pytest
from conftest import project_at

from gptme_ambient.errors import AmbientError
from gptme_ambient.evidence import log
from gptme_ambient.evidence.holdout import is_withheld
from gptme_ambient.project.settings import Environment
from gptme_ambient.report.grades import read_grades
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
    assert [part in page.read_text() for part in ("<circle", "<b>", "://")] == [True, False, False]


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
