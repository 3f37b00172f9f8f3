"""The notes on the task that an unattended agent picks."""

import pytest
from conftest import talk

from gptme_ambient.session import CommandRan, FileRead

NOTE = "Qualified symbol IDs with the module prefix"


@pytest.fixture
def opens(workspace, write, notes):
    write("tasks/symbols.md", "# Codegraph symbol collisions\n\nQualified symbol IDs collide.\n")

    def opens(event, is_unattended=True):
        talk(workspace, "a", "hi", is_unattended=is_unattended)
        event = CommandRan(event, "", 0) if isinstance(event, str) else event
        return NOTE in talk(workspace, "a", event, is_unattended=is_unattended).text

    return opens


@pytest.mark.parametrize(
    "event", ["cat tasks/symbols.md", "gptodo show symbols", FileRead(("tasks/symbols.md",))], ids=str
)
def test_they_come_once_even_after_the_cooldown(opens, configure, event):
    configure("cooldown_turns = 1")
    assert [opens(event) for _ in range(4)] == [True, False, False, False]


@pytest.mark.parametrize("event", ["ls tasks/", "git add tasks/symbols.md", "cat tasks/missing.md", "cat tasks/*.md"])
def test_nothing_comes_until_one_task_is_opened(opens, event):
    assert not opens(event)


def test_a_person_picks_the_work_in_an_attended_session(opens):
    assert not opens("cat tasks/symbols.md", is_unattended=False)


def test_a_holdout_withholds_them(opens, configure):
    configure("holdout = 1.0")
    assert not opens("cat tasks/symbols.md")
