"""What happens when gptme lacks something that the plugin leans on."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from fake_model import whole_text

from gptme_ambient.hooks.gptme import internals

# A gptme that works, and has one of its names changed.
RENAMED = {
    "_hoist_resume_msgs": """
from gptme.logmanager import manager
manager._lift = vars(manager).pop("_hoist_resume_msgs")
code = manager.prepare_messages.__code__
names = tuple(name.replace("_hoist_resume_msgs", "_lift") for name in code.co_names)
manager.prepare_messages.__code__ = code.replace(co_names=names)
""",
    "_command_registry": "import gptme.commands\ndel gptme.commands._command_registry",
}


@pytest.mark.parametrize(("name", "is_briefed"), [("_hoist_resume_msgs", False), ("_command_registry", True)])
def test_gptme_runs_without_the_part_and_one_line_names_the_cause(notes, configure, model, name, is_briefed):
    configure()
    code = f"{RENAMED[name]}\nfrom gptme.cli.main import main\nmain()"
    words = ["-n", "-m", "local/fake", "-t", "memory", "/memory list", "-", "check the codegraph qualified symbol IDs"]
    environment = os.environ | {"COLUMNS": "400", "GPTME_AUTO_MEMORY": "on"}
    done = subprocess.run(
        [sys.executable, "-c", code, *words], env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    assert done.returncode == 0, output
    [line] = [line for line in output.splitlines() if "ambient memory:" in line]
    assert name in line
    [request] = model.requests
    assert ("ended the collisions" in whole_text(request)) == is_briefed
    assert "ambient_memory" not in json.dumps(request)


def test_every_name_that_is_imported_from_gptme_is_checked():
    checked = {name.partition(":")[::2] for names in internals.NEEDS.values() for name in names}
    checked = {(module, name.partition(".")[0]) for module, name in checked} | {("gptme.logmanager", "manager")}
    imported = set()
    for path in Path(internals.__file__).parent.glob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        tree.body = [n for n in tree.body if not (isinstance(n, ast.If) and ast.unparse(n.test) == "TYPE_CHECKING")]
        # gptme reports a manifest that fails to load, and the other two run as processes of their own.
        for node in ast.walk(tree) if path.stem not in ("__init__", "acp", "asking") else ():
            if isinstance(node, ast.ImportFrom) and not node.level and node.module.startswith("gptme"):
                imported |= {(node.module, alias.name) for alias in node.names}
    assert ("gptme.tools", "set_tools") in imported
    assert imported - checked == set()
    assert internals.working_parts() == set(internals.Part)
