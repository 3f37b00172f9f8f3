"""The package's shape, and that its manual keeps up with it."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import gptme_ambient
from gptme_ambient.commands.catalogue import all_verbs
from gptme_ambient.project.settings import Settings

VERBS = all_verbs()
ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "gptme_ambient"
LAYERS = [
    {"__main__", "builder"},
    {"hooks"},
    {"commands", "api"},
    {"setup", "session", "report"},
    {"sync"},
    {"learn"},
    {"recall"},
    {"remedies"},
    {"memory"},
    {"preflight"},
    {"evidence"},
    {"index"},
    {"history"},
    {"hosts"},
    {"project"},
    {"store", "language"},
    {"text"},
    {"errors"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
# Each takes from two milliseconds to seconds to import, and most commands and hooks do not need it.
HEAVY = set(
    """bs4 click dotenv filelock frontmatter gptme huggingface_hub markdown_it numpy onnxruntime packaging platformdirs
    rich scipy tokenizers tomli tomllib tomlkit yaml zstandard email hashlib html importlib.metadata logging
    difflib shutil statistics subprocess tempfile""".split()
)
# These modules of ours import such a package at their top, or take about as long themselves.
HEAVY_OF_OURS = {
    "text.markdown",
    "commands.mcp_server",
    "index.workers",
    "recall.sklearn_ranker",
    "recall.embedding_ranker",
}
# These entries choose what to load: by the verb, by the event, or by whether the plugin is switched on.
DISPATCHING = {
    *("__init__.py", "__main__.py", "hooks/__init__.py", "session/finders.py", "project/state.py"),
    *("memory/firing.py", "session/cued.py", "session/briefing.py"),
    *("project/registering.py", "history/current.py", "history/outcomes.py", "history/error_lines.py"),
    *("hooks/gptme/__init__.py", "hooks/gptme/acp.py", "hooks/gptme/slash_command.py", "hooks/gptme/tool.py"),
    *("hooks/gptme/lifecycle.py", "hooks/gptme/request.py"),
}


def imported(module, tree):
    """Yield the name of each module that some code of `module` imports."""
    package = module if MODULES[module].name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" if f"{base}.{alias.name}" in MODULES else base for alias in node.names)


@pytest.fixture(scope="module")
def trees():
    return {module: ast.parse(path.read_text("utf-8")) for module, path in MODULES.items()}


@pytest.fixture(scope="module")
def graph(trees):
    """Map each module to those of ours that it imports, also in a function or only for its types."""
    return {module: MODULES.keys() & set(imported(module, tree)) for module, tree in trees.items()}


def test_imports_point_down(graph):
    parts = {(a.split(".")[1], b.split(".")[1]) for a in graph for b in graph[a] if "." in a and "." in b}
    assert ("session", "recall") in parts
    assert [(a, b) for a, b in parts if a != b and DEPTH[a] >= DEPTH[b]] == []


def test_there_is_no_import_cycle(graph):
    # The package's own name is left out. It holds the version, and loads the public names only when they are used.
    order = list(
        TopologicalSorter({module: others - {"gptme_ambient"} for module, others in graph.items()}).static_order()
    )
    assert order.index("gptme_ambient.errors") < order.index("gptme_ambient.api")


def test_a_function_imports_only_what_is_heavy_or_dispatches(trees):
    late = {
        (MODULES[module].relative_to(PACKAGE).as_posix(), name)
        for module, tree in trees.items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
        for name in imported(module, function)
    }
    assert ("store/files.py", "filelock") in late
    light = [(file, name) for file, name in late if not {name, name.partition(".")[0]} & HEAVY]
    light = [(file, name) for file, name in light if name.removeprefix("gptme_ambient.") not in HEAVY_OF_OURS]
    assert sorted((file, name) for file, name in light if not (file in DISPATCHING and name in MODULES)) == []


def files_matching(pattern):
    return {p.relative_to(PACKAGE).as_posix() for p in MODULES.values() if re.search(pattern, p.read_text("utf-8"))}


def test_only_its_adapter_imports_gptme():
    assert {name.rpartition("/")[0] for name in files_matching(r"(?m)^ *(?:from|import) gptme\b")} == {"hooks/gptme"}


def test_the_environment_is_read_in_one_place():
    assert files_matching(r"os\.environ|os\.getenv|Path\.home\(") == {"project/settings/environment.py"}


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
