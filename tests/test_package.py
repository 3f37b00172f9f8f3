"""The package's shape, and that its manual keeps up with it."""

import ast
import re
from pathlib import Path

import pytest

import gptme_ambient
from gptme_ambient.commands.catalogue import all_verbs
from gptme_ambient.settings import Settings

VERBS = all_verbs()
ROOT = Path(__file__).parents[1]
LAYERS = [
    {"__main__", "builder"},
    {"hooks"},
    {"commands", "api"},
    {"session"},
    {"ambient"},
    {"briefing", "setup"},
    {"recall"},
    {"memory"},
    {"preflight"},
    {"evidence"},
    {"index"},
    {"sources"},
    {"hosts"},
    {"project"},
    {"settings"},
    {"text"},
    {"storage", "background", "walk"},
    {"errors"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imports():
    """Each (part of the package, module that it imports)."""
    for path in (ROOT / "gptme_ambient").rglob("*.py"):
        place = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((place[1], alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = [*(place[: -node.level] if node.level else ()), *(node.module or "").split(".")]
                yield from ((place[1], [*filter(None, base), alias.name]) for alias in node.names)


def test_imports_point_down():
    inner = {(part, module[1]) for part, module in imports() if module[0] == "gptme_ambient" and part != "__init__"}
    assert ("briefing", "recall") in inner
    assert [(a, b) for a, b in inner if a != b != "__version__" and DEPTH[a] >= DEPTH[b]] == []


def files_matching(pattern):
    package = ROOT / "gptme_ambient"
    return {
        p.relative_to(package).as_posix() for p in package.rglob("*.py") if re.search(pattern, p.read_text("utf-8"))
    }


def test_only_its_adapter_imports_gptme():
    assert {name.rpartition("/")[0] for name in files_matching(r"(?m)^ *(?:from|import) gptme\b")} == {"hooks/gptme"}


def test_the_environment_is_read_in_one_place():
    assert files_matching(r"os\.environ|os\.getenv|Path\.home\(") == {"settings/environment.py"}


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_every_verb_and_option_is_documented(verb):
    [row] = re.findall(rf"(?m)^\| `{verb.name}[ `].*", page("commands.md"))
    flags = {flag for parameter in verb.params for flag in parameter.opts if flag.startswith("-")}
    assert [flag for flag in flags - {"--workspace", "--today", "--json", "--help"} if flag not in row] == []


def test_every_setting_and_public_name_is_documented():
    assert [name for name in Settings._fields if f"| `{name}` |" not in page("settings.md")] == []
    assert [name for name in gptme_ambient.__all__ if f"`{name}" not in page("commands.md")] == []
    assert all(getattr(gptme_ambient, name) for name in gptme_ambient.__all__)


def test_every_link_in_the_manual_leads_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    prose = {path: re.sub(r"(?s)```.*?```|`.*?`", "", path.read_text("utf-8")) for path in pages}
    links = [path.parent / link for path in pages for link in re.findall(r"\]\(([^:#)]+)[#)]", prose[path])]
    assert set(pages[1:]) <= set(links)
    assert [link for link in links if not link.exists()] == []
