"""Memories with cues, and the events that fire them."""

import json
from datetime import datetime, timedelta, timezone

from conftest import project_at, talk

from gptme_ambient.memory.folders import private_folder
from gptme_ambient.project.registering import register
from gptme_ambient.session import CommandProposed, CommandRan

RULE = "Run `bun run test:unit`. Plain `bun test` wipes the dev database."


def ran(workspace, command, output="", status=0, name="a"):
    return talk(workspace, name, CommandRan(command, output, status)).text


def held(workspace, command, name="a"):
    return talk(workspace, name, CommandProposed(command)).refusal


def learn(workspace, name, description, when, type="project", days_ago=0, **learned):
    """Lay a learned memory as DESIGN's format has it."""
    register(project := project_at(workspace))
    last_met = (datetime.now(timezone.utc) - timedelta(days_ago)).strftime("%Y-%m-%dT%H:%M:%SZ")
    learned = {"conversation": "7e8e45aa81a6", "last_met": last_met, "times_met": 1, "weight": 3} | learned
    fields = {"name": name, "description": description, "type": type, "when": when, "learned": learned}
    path = private_folder(project).path / "learned" / f"{name}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("---\n" + "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items()) + "---\n")
    return path
