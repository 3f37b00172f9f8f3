"""What an excerpt says, and notes as people keep them."""

import json
import os
import subprocess

import pytest
from conftest import talk

FILLER = "".join(f"Step {n} of the tidy-up went by without a remark from anybody present.\n\n" for n in range(60))


def excerpts(cli, *words):
    return cli.json("recall", *words)["memories"]


@pytest.mark.parametrize(
    "ending",
    [
        "Root cause: a stale DNS entry pointed at the old broker.",
        "## Conclusion\n\nA stale DNS entry pointed at the old broker.",
        "It turned out that a stale DNS entry pointed at the old broker.",
        "**Status**: NOT FEASIBLE until the stale DNS entry is gone.",
    ],
)
def test_the_match_is_joined_with_how_it_ended(cli, write, ending):
    guess = "The ferry booking timeouts look like pool exhaustion, so the pool was doubled."
    write(
        "journal/2026-03-01.md",
        f"# Friday\n\n{FILLER}## Ferry booking timeouts\n\n{guess}\n\n{FILLER}{ending}\n\n## Lunch\n\n{FILLER}",
    )
    [memory] = excerpts(cli, "ferry booking timeouts")
    assert guess in memory["excerpt"]
    assert "stale DNS entry" in memory["excerpt"]


def test_a_note_on_several_subjects_gives_the_conclusion_of_the_one_that_was_asked(cli, write):
    parts = [
        f"## {name} assessment\n\n**Status**: {verdict}\n\n{FILLER}"
        for name, verdict in (("Tram", "easy"), ("Ferry", "NOT FEASIBLE"))
    ]
    write("journal/2026-03-01.md", f"# Friday\n\nPlan: assess the ferry timetable rebase.\n\n{FILLER}{''.join(parts)}")
    [memory] = excerpts(cli, "ferry timetable rebase")
    assert ("NOT FEASIBLE" in memory["excerpt"], "easy" in memory["excerpt"]) == (True, False)


def test_a_passage_has_the_heading_and_the_date_that_it_stands_under(cli, write):
    write(
        "journal/log.md",
        f"# Log\n\n## 5 March 2024\n\nMoved the wiki.\n\n## 2025-08-19\n\n### Network\n\n{FILLER}Guests use "
        "channel eleven.",
    )
    [memory] = excerpts(cli, "Which channel do guests use?")
    assert (memory["date"], memory["heading"]) == ("2025-08-19", "Network")
    assert "Under: Network\n> " in cli("recall", "Which channel do guests use?").out
    assert [m["excerpt"][-15:] for m in excerpts(cli, "2024-03-05")] == ["Moved the wiki."]


@pytest.mark.parametrize(("mark", "asked"), [("PR #867", "PR 867"), ("PR 867", "#867"), ("OPS-867", "OPS-867")])
def test_the_newest_note_on_a_ticket_gets_a_slot(cli, write, mark, asked):
    for day, state in enumerate(
        ["waits for a second reviewer", "fails on Windows", "needs its migration split", "is rebased"], 1
    ):
        write(f"journal/2026-03-0{day}.md", f"# Status of {mark}\n\nThe status of {mark} today: it {state}.")
    write("journal/2026-03-09.md", f"# Monday\n\n{FILLER}Also, {mark} was merged.")
    assert any("was merged" in memory["excerpt"] for memory in excerpts(cli, f"What is the status of {asked}?"))


def test_a_number_after_its_kind_finds_the_note_that_has_it_after_a_hash(cli, write):
    write("journal/2026-06-01.md", "# Review\n\nPR #412 (search filters) is waiting for review.")
    write("journal/2026-06-05.md", "# Friday\n\nLong day of meetings. Merged #412.")
    write("journal/2026-06-08.md", "# Monday\n\nExported 412 rows for finance.")
    assert sorted(cli.paths("Was PR 412 merged?")) == ["journal/2026-06-01.md", "journal/2026-06-05.md"]


def test_of_two_near_copies_the_newer_wins_unless_the_older_is_asked_for(cli, write):
    text = (
        "# Choir\n\nThe choir rehearses with the tenors and the organist in the north aisle on {} at seven, "
        "then shares tea, cake and parish gossip until late."
    )
    write("journal/2024-01-10.md", text.format("Tuesday"))
    write("journal/2025-06-10.md", text.format("Thursday, since Easter,"))
    assert cli.paths("When does the choir rehearse?") == ["journal/2025-06-10.md"]
    assert cli.paths("When did the choir rehearse in January 2024?") == ["journal/2024-01-10.md"]


def test_in_a_fresh_clone_a_note_has_the_date_of_its_commit(cli, write):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for name in ("kiln", "glaze"):
        write(f"knowledge/{name}.md", f"# {name}\n\nAsk Ingrid.")
    for words in (["init"], ["add", "."], ["commit", "-m", ".", "--date", "2021-04-05T12:00"]):
        subprocess.run(git + words, check=True, capture_output=True)
    os.utime(write("knowledge/glaze.md", "# glaze\n\nAsk Petra."), (1700000000, 1700000000))
    assert [excerpts(cli, name)[0]["date"][:7] for name in ("kiln", "glaze")] == ["2021-04", "2023-11"]


@pytest.mark.parametrize(
    ("name", "text", "asked"),
    [
        ("sourdough_starter.md", "# Steps\n\nFeed it daily.", "sourdough"),
        ("suppliers/Brandt Timber/visit.md", "# Visit\n\nThey deliver weekly.", "brandt"),
        ("a.md", "---\nproject:\n  client: Okafor\n---\nThe roof is done.", "okafor"),
        ("a.md", "Send the e-mail first.", "email"),
        ("a.md", "The wifi drops.", "Wi-Fi"),
        ("a.md", "The engine is in C++.", "c++"),
        ("a.md", "Ported to F#, at last.", "F#"),
        ("a.md", "Les factures sont dans le classeur bleu.", "facture"),
        ("a.md", "Die Rechnung liegt in dem blauen Ordner.", "Rechnungen"),
        ("a.md", "Las reuniones son en la sala pequeña.", "reunión"),
        ("a.md", "De fietsen staan in de schuur.", "fiets"),
        ("a.md", "Säkerhetskopian av kunddatabasen körs på natten.", "databas"),
        ("a.md", "הַשָּׁרָת נָפַל", "השרת"),
        ("a.md", "أَعَدْنَا الإِعْدَادَاتِ", "الاعدادات"),
        ("a.rst", "Brewing\n=======\n\nMash at 66 degrees.", "mash"),
        ("a.org", "#+TITLE: Brewing\n* Mash\n:PROPERTIES:\n:ID: 12\n:END:\nAt 66 degrees.", "brewing"),
        (
            "a.md",
            "tags:: pottery\n\n- Glaze on Friday\n  id:: 64aa01b2-1111\n  :LOGBOOK:\n  CLOCK: [2026]\n  :END:",
            "pottery",
        ),
        ("a.md", '<img src="data:image/png;base64,' + "Ab1/" * 900 + '">\n\nThe fuse box is upstairs.', "fuse"),
        (
            "templates/jinja.md",
            "# Jinja\n\nUndefined names render as nothing, so set StrictUndefined in the loader.",
            "jinja",
        ),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_notes_as_people_keep_them_are_found(cli, write, name, text, asked):
    write(f"knowledge/{name}", text)
    write("knowledge/other.md", "# Other\n\nThe C compiler is old.")
    [memory] = cli.json("search", asked)["memories"]
    assert memory["path"] == f"knowledge/{name}"
    assert not any(noise in json.dumps(memory) for noise in ("base64", "id::", "CLOCK", "PROPERTIES", "#+", "==="))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("boiler (Ana's conflicted copy 2026-01-01).md", "Boiler service is by Ashby."),
        ("boiler.sync-conflict-20260101-101010-ABC.md", "Boiler service is by Ashby."),
        ("boiler - Copy.md", "Boiler service is by Ashby."),
        ("logseq/bak/pages/boiler/2026-01-01.md", "Boiler service is by Ashby."),
        ("_templates/service.md", "# Boiler service\n\n## Who\n\n## Cost\n\n<% tp.date.now() %>"),
        ("old.md", "---\nsuperseded_by: boiler\n---\nBoiler service is by Ashby."),
        ("adr-1.md", "# Boiler service\n\n## Status\n\nSuperseded by ADR 2\n\nBy Ashby."),
    ],
)
def test_copies_templates_and_superseded_notes_are_left_out(cli, write, name, text):
    write("knowledge/boiler.md", "# Boiler\n\nNorthgate does the service.")
    write(f"knowledge/{name}", text)
    assert [memory["path"] for memory in cli.json("search", "boiler service")["memories"]] == ["knowledge/boiler.md"]


@pytest.mark.parametrize("name", ["25.03.2024.md", "March 25th, 2024.md", "25-03-2024-garden.md", "25_mar_2024.md"])
def test_dates_in_names(cli, write, name):
    write(f"journal/{name}", "Planted garlic.")
    assert cli.json("search", "garlic")["memories"][0]["date"] == "2024-03-25"


@pytest.mark.parametrize(
    ("note", "idle", "asked"),
    [
        (
            "# Vélo\n\nIl faut faire réviser les freins maintenant, mais je ne sais pas où.",
            "Et maintenant, que faut-il faire avec ça ?",
            "Qu'est-ce qu'on avait dit sur mon vélo ?",
        ),
        (
            "# Caldaia\n\nAdesso non so cosa fare con questa, la revisione è in ottobre.",
            "E adesso cosa dobbiamo fare con questo?",
            "Cosa c'era con la mia caldaia?",
        ),
        (
            "# Dak\n\nWe moeten nu iets doen aan de goot, maar wat weet ik niet.",
            "En wat moeten we nu hiermee doen?",
            "Wat was er ook al weer met het dak?",
        ),
    ],
)
def test_function_words_of_other_languages_neither_start_nor_stop_recall(cli, write, note, idle, asked):
    write("knowledge/a.md", note)
    assert (cli.paths(idle), cli.paths(asked)) == ([], ["knowledge/a.md"])


def test_a_huge_note_is_ranked_in_parts_and_crowds_nothing_out(cli, write, workspace):
    lines = (
        f"Entry {n}: the zeppelin mooring line was looked at by crew {n % 977} at gate {n % 31}.\n"
        for n in range(25_000)
    )
    write("knowledge/huge.md", "".join(lines) + "The zeppelin mooring line finally frayed.")
    write("knowledge/small.md", f"# Ropes\n\n{FILLER}A spare zeppelin mooring line hangs in the shed.")
    assert {m["path"] for m in cli.json("search", "zeppelin mooring line")["memories"]} == {
        "knowledge/huge.md",
        "knowledge/small.md",
    }
    assert "finally frayed" in cli("search", "zeppelin mooring frayed").out
    assert talk(workspace, "a", "zeppelin mooring line").faults == ()
