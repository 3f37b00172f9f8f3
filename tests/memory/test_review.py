import shlex
import subprocess

import pytest
from conftest import project_at

from gptme_ambient.memory.advice import missing_files
from gptme_ambient.memory.review import index_problems, review_memories
from gptme_ambient.memory.store import Store

CLASHES = [
    ("Never use pip here, use poetry", "Use uv here, we dropped poetry"),
    ("CI runs on Jenkins", "We moved from Jenkins to GitHub Actions last spring"),
    ("Staging listens on port 8080", "Staging listens on port 9090"),
    ("The staging host is called puffin", "The staging host is heron"),
    ("Use tabs for indentation", "Use spaces for indentation"),
    ("Mock the database in integration tests", "Don't mock the database in tests"),
    ("Sessions are cached in Redis", "Redis was replaced by Valkey"),
    ("Format with black", "Use ruff instead of black"),
    ("We support Python 3.9", "We support Python 3.12"),
    ("Deploy on Fridays after lunch", "Never deploy on Friday"),
    ("Use npm for installs; it comes with Node and CI caches it", "Never use npm. Its lock file keeps changing"),
    ("The staging bucket is public", "The staging bucket is not public"),
    ("Invoices are sent by the billing cron job", "The billing cron job sends invoices"),
]
UNRELATED = [
    "Never deploy on Friday",
    "Deploy with make release",
    "Ana reviews the invoices",
    "Bo reviews the invoices",
    "Staging listens on port 8080",
    "Production listens on port 443",
    "The user prefers metric units",
    "The user prefers short answers",
    "Do not commit generated files",
    "Commit messages are in the imperative",
    "Run the tests before every push",
    "Tests in tests/db need Postgres",
    "Never use pip here, use poetry",
    "Do not use pip for the docs either",
    "Use the team calendar for holidays",
    "The team does not work weekends",
    "Bill by the artifact, not the session",
    "Each session starts from zero",
    "The seat map was a small change, so no RFC",
    "Hosting RFC awaits a signature",
    "Stage only your own files (not the lock file), and ask if the hook fails",
    "Change the prompt and its reference copy together. The lock file lists both",
]


@pytest.fixture
def store(workspace):
    return Store(project_at(workspace))


@pytest.mark.parametrize(("first", "second"), CLASHES)
def test_a_clash_is_hinted_at_found_and_settled(store, first, second):
    old, saved = store.remember(first).entry, store.remember(second)
    [finding] = review_memories(store)
    assert shlex.split(finding.command) == ["supersede", old.name, saved.entry.name]
    assert finding.command in saved.hints[0]
    store.supersede(*finding.names)
    assert review_memories(store) == []


def test_memories_that_share_only_everyday_words_are_left_alone(store):
    assert [hint for text in UNRELATED for hint in store.remember(text).hints] == []
    assert review_memories(store) == []


def test_commands_are_quoted_and_name_one_memory(store):
    store.save("it's; rm", "user", "Lives in Lisbon by the river", None, scope="user")
    store.save("it's; rm", "user", "Lives in Lisbon by the river", None, scope="project")
    [finding] = review_memories(store)
    assert shlex.split(finding.command) == ["edit", "gptme:it's; rm"]
    assert finding.names == ("gptme:it's; rm", "it's; rm")


def test_links_logs_and_the_cap(store, write, home):
    write("memory/MEMORY.md", "- [a](gone.md)\n- [[Deep]]\n```\n[b](example.md)\n```\n" + "- fact\n" * 180)
    for name in ("loose", "sub/deep", "2026-02-11", "2026-02-12-standup", "logs/2026/02/13", "README"):
        write(f"memory/{name}.md", f"About {name[-2:]}")
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    found = [(finding.kind, finding.command) for finding in review_memories(store)]
    assert found == [("dead_link", "edit"), ("unlinked", "save loose"), ("cap", "edit")]
    assert [problem.split(" ")[0] for problem in index_problems(store)] == ["dead", "unlinked", "MEMORY.md"]
    assert {path: path.read_bytes() for path in home.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    "text",
    [
        "On the NAS itself, the backup schedule is in `backup.yaml`.",
        "The schedule is in `backup.yaml`.",
        "The router's rules are in etc/firewall.conf.",
        "On the build server it is src/main.py.",
        "In the billing repo, see src/main.py.",
        "We will add src/main.py.",
        "See deep/here.py.",
    ],
)
def test_a_file_that_never_was_here_is_not_called_gone(store, write, workspace, text):
    write("src/deep/here.py", "")
    assert missing_files(text, store.project, workspace) == []


def test_a_file_that_was_here_at_the_save_is_gone(store, write):
    script = write("deploy.sh", "")
    store.save("deploy", "reference", "Run deploy.sh, then notify.sh", None)
    assert review_memories(store) == []
    script.unlink()
    assert review_memories(store) == [
        ("missing_files", "'deploy' names `deploy.sh`, which no longer exists", ("deploy",), "edit deploy")
    ]


def test_git_tells_what_was_here(store, write, workspace):
    old = write("src/old.py", "")
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for words in (["init"], ["add", "."], ["commit", "-m", "."]):
        subprocess.run(git + words, check=True, capture_output=True)
    old.unlink()
    text = "See old.py, src/old.py, lib/old.py and src/never.py."
    assert missing_files(text, store.project, workspace) == ["old.py", "src/old.py"]
