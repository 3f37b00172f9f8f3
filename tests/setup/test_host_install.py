import json
import os
import shutil
import stat
import subprocess
import sys
import venv
from pathlib import Path

import click
import pytest
from conftest import project_at
from hypothesis import given, settings
from hypothesis import strategies as st

import gptme_ambient
from gptme_ambient.setup.host_entries import JsonEntries
from gptme_ambient.setup.hosts import installed_in
from gptme_ambient.setup.json_text import JsonText
from gptme_ambient.text.values import parse_toml

FILES = {
    "claude": [".claude/settings.json", ".claude.json"],
    "codex": [".codex/hooks.json", ".codex/config.toml"],
    "gemini": [".gemini/settings.json"],
    "opencode": [".config/opencode/plugins/gptme-ambient.js"],
}
IN_A_PROJECT = {".claude.json": ".mcp.json", FILES["opencode"][0]: ".opencode/plugins/gptme-ambient.js"}
THEIRS = {"matcher": "startup", "hooks": [{"type": "command", "command": "notify && gptme-ambient hook claude"}]}
FULL = {"model": "é // no comment", "hooks": {"SessionStart": [THEIRS]}, "mcpServers": {"db": {"command": "db"}}}
JSON_TEXTS = [
    "",
    "\n",
    "{}",
    "{ }\n",
    "{\n}\n",
    '{"hooks": {}, "mcpServers": {\n}}',
    '{\n  "hooks": {\n    "SessionStart": [ ]\n  }\n}\n',
    json.dumps(FULL, separators=(",", ":")),
    json.dumps(FULL, indent="\t", ensure_ascii=False),
    "\ufeff" + json.dumps(FULL, indent=4).replace("\n", "\r\n") + "\r\n",
    '// mine\n{\n  "a": 1.50, // why\n  /* "hooks": {}, */\n  "hooks": { // none yet\n  } // last, }\n}\n// end',
    "{ /* nothing */ }",
    "{\r\n  // only this\r\n}",
    '{"hooks": {"Stop": []}, "hooks": {"SessionStart": [{"hooks": []}]}}',
]
TOML_TEXTS = [
    "",
    "\n",
    "# only a comment",
    'model = "o"  # why\n\n\n',
    '[mcp_servers.db]\ncommand = "db"\n\n# about the next\n[tui]\ntheme = "x"\n# end\n',
    '\ufeffmodel = "o"\r\n\r\n[mcp_servers]\r\n',
    'mcp_servers.db.command = "db"\n',
    'mcp_servers = {db = {command = "db"}}\n',
]
each_host = pytest.mark.parametrize("host", FILES)


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def tree(home):
    paths = (path for path in home.rglob("*") if ".local" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def data_in(path):
    text = path.read_bytes().decode("utf-8-sig")
    return parse_toml(text) if path.suffix == ".toml" else JsonText(text).data


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return whole[: len(part)] == part if isinstance(part, list) else whole == part


@each_host
@pytest.mark.parametrize("options", [[], ["--project"]])
def test_install_changes_nothing_when_repeated_and_uninstall_leaves_no_trace(host, options, cli, home, workspace):
    before = tree(home)
    assert installed_in(project_at(workspace), host) == []
    changed = cli.json("install", host, *options)["changed"]
    names = [IN_A_PROJECT.get(name, name) if options else name for name in FILES[host]]
    assert changed == [str((workspace if options else home) / name) for name in names]
    assert installed_in(project_at(workspace), host) == list(map(Path, changed))
    installed = tree(home)
    assert cli.json("install", host, *options)["changed"] == []
    assert tree(home) == installed
    assert cli.json("uninstall", host)["changed"] == changed
    assert tree(home) == before
    assert cli("uninstall", host).out.endswith("has no hooks of ours, so nothing was removed.\n")


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [("gemini", FILES["gemini"][0], text) for text in JSON_TEXTS]
    + [("claude", name, text) for name in FILES["claude"] for text in JSON_TEXTS[5:8]]
    + [("codex", FILES["codex"][1], text) for text in TOML_TEXTS],
)
def test_uninstall_gives_the_original_bytes_back(host, name, text, cli, home, workspace):
    path = put(home / name, text)
    path.chmod(0o640)
    theirs = data_in(path)
    cli.json("install", host)
    assert path in installed_in(project_at(workspace), host)
    assert holds(data_in(path), theirs)
    if "\r\n" in text:
        assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    cli.json("uninstall", host)
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (text.encode(), 0o640)


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_entries_follow_the_layout_of_the_file(indent, cli, home):
    path = put(home / ".claude/settings.json", json.dumps(FULL, indent=indent))
    cli.json("install", "claude")
    assert path.read_text() == json.dumps(json.loads(path.read_text()), indent=indent)


_VALUES = st.recursive(
    st.none() | st.integers() | st.text('"\\/*,}é', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('a"/', max_size=2), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.dictionaries(st.text("ab", max_size=2), _VALUES, min_size=1), st.randoms(), st.data())
def test_an_edit_touches_only_its_member_wherever_the_comments_are(fields, random, data):
    gaps = ["", " ", "\n", " // c,]\n", '/* "c */', "\r\n\t"]
    text = "".join(line + random.choice(gaps) for line in json.dumps(fields, indent=0).split("\n"))
    document = JsonText(text)
    document.append((), [1], "new")
    assert document.data == fields | {"new": [1]}
    document.remove(["new"])
    assert document.data == fields
    key = data.draw(st.sampled_from(sorted(fields)))
    inside = document.source([key]).count("// c,]")
    document.remove([key])
    assert document.data == {name: value for name, value in fields.items() if name != key}
    assert document.text.count("// c,]") == text.count("// c,]") - inside


def test_what_was_added_after_install_stays(cli, home):
    cli.json("install", "codex")
    hooks, config = (home / name for name in FILES["codex"])
    fields = data_in(hooks)
    fields["hooks"]["SessionStart"].append(THEIRS)
    fields["hooks"]["PostToolUse"][0]["hooks"].append({"command": "lint"})
    hooks.write_text(json.dumps(fields))
    later = '# trusted by hand\n[projects."/a"]\ntrust_level = "trusted"\n'
    ours = '# for scripts\n\nenabled_tools = [\n  "a",\n]\n\n[mcp_servers.gptme-ambient.env]\nA = "b"\n'
    config.write_text(f"{config.read_text()}{ours}\n{later}")
    assert cli.json("install", "codex")["changed"] == []
    cli.json("uninstall", "codex")
    lint = {"matcher": "Bash|apply_patch", "hooks": [{"command": "lint"}]}
    assert data_in(hooks) == {"hooks": {"SessionStart": [THEIRS], "PostToolUse": [lint]}}
    assert config.read_text().lstrip() == later


def test_hooks_that_are_no_longer_wanted_go():
    def entries(**matchers):
        handler = {"type": "command", "command": "gptme-ambient hook claude"}
        groups = {event: {"matcher": matcher, "hooks": [handler]} for event, matcher in matchers.items()}
        return JsonEntries(groups, None)

    text = json.dumps({"hooks": {"After": [THEIRS]}}, indent=2)
    earlier, today = entries(After="Bash", Stop="x"), entries(After="Bash|Read", Before="Bash")
    upgraded = today.added(earlier.added(text))
    assert json.loads(upgraded)["hooks"] == {"Before": [today.hooks["Before"]], "After": [THEIRS, today.hooks["After"]]}
    assert today.added(upgraded) == upgraded
    assert today.removed(upgraded, {}) == today.removed(earlier.added(text), {}) == text


@each_host
def test_installing_from_another_environment_replaces_the_commands(host, cli, home):
    cli.json("install", host)
    installed = tree(home)
    for name in FILES[host]:
        put(home / name, (home / name).read_text().replace(sys.executable, "/gone/bin/python"))
    assert len(cli.json("install", host)["changed"]) == len(FILES[host])
    assert tree(home) == installed


@pytest.mark.parametrize(
    ("host", "at", "text", "cause"),
    [
        ("claude", 1, '{\n"a": 1,,}', "line 2"),
        ("claude", 0, "[]", "no JSON object"),
        ("gemini", 0, "{} /* open", "line 1"),
        ("gemini", 0, "{}".encode("utf-16"), "not UTF-8"),
        ("gemini", 0, "[" * 100_000, "recursion"),
        ("codex", 1, "[tui", "Expected"),
        ("codex", 1, "mcp_servers = 1", "no table"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_parsed_is_refused_and_nothing_changes(host, at, text, cause, cli, home, workspace):
    path = put(home / FILES[host][at], text)
    before = tree(home)
    for verb in ("install", "uninstall"):
        error = cli.error(verb, host)
        assert str(path) in error
        assert cause in error
    assert tree(home) == before
    assert installed_in(project_at(workspace), host) == []


@pytest.mark.parametrize("text", ['{"hooks": []}', '{"hooks": {"BeforeAgent": {}}}', '{"mcpServers": null}'])
def test_a_value_of_another_kind_is_not_overwritten(text, cli, home):
    path = put(home / ".gemini/settings.json", text)
    assert "is no" in cli.error("install", "gemini")
    assert path.read_text() == text


def test_a_linked_file_stays_a_link(cli, home):
    real = put(home / "dotfiles/gemini.json", '{"a": 1}')
    (home / ".gemini").mkdir()
    (link := home / ".gemini/settings.json").symlink_to(real)
    cli.json("install", "gemini")
    assert "BeforeAgent" in real.read_text()
    cli.json("uninstall", "gemini")
    assert (link.is_symlink(), real.read_text()) == (True, '{"a": 1}')


@pytest.mark.parametrize(
    ("name", "target"), [(".claude", "../other"), (".mcp.json", "../other/new.json"), (".mcp.json", ".git/config")]
)
def test_a_link_in_a_clone_leads_no_write_astray(name, target, cli, home, workspace):
    put(home / "other/settings.json", '{"hooks": {"Stop": [{"hooks": [{"command": "gptme-ambient hook claude"}]}]}}')
    (workspace / name).symlink_to(target)
    before = tree(home)
    assert str(workspace / name) in cli.error("install", "claude", "--project")
    assert cli.json("uninstall", "claude")["changed"] == []
    assert tree(home) == before


def test_uninstall_with_project_leaves_the_users_files(cli, home, workspace):
    cli.json("install", "gemini")
    cli.json("install", "gemini", "--project")
    cli.json("uninstall", "gemini", "--project")
    assert installed_in(project_at(workspace), "gemini") == [home / ".gemini/settings.json"]


def test_the_hosts_own_variables_move_the_files(cli, home, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(home / "x"))
    changed = [path for host in FILES for path in cli.json("install", host)["changed"]]
    names = ["settings.json", ".claude.json", "hooks.json", "config.toml", ".gemini/settings.json"]
    names.append("opencode/plugins/gptme-ambient.js")
    assert changed == [str(home / "x" / name) for name in names]
    passed = data_in(home / "x/config.toml")["mcp_servers"]["gptme-ambient"]["env_vars"]
    assert {"GPTME_AMBIENT_MEMORY", "GPTME_AUTO_MEMORY", "XDG_DATA_HOME", "CODEX_HOME"} <= set(passed)


def test_it_says_what_is_left_to_do(cli, configure):
    said = cli("install", "codex").out
    assert "approve the hooks" in said
    assert "GPTME_AMBIENT_MEMORY" in said
    configure()
    assert cli.json("install", "claude")["to_do"] == []


def test_a_switch_in_the_environment_is_warned_of_for_codex(cli, monkeypatch):
    monkeypatch.setenv("GPTME_AMBIENT_MEMORY", "true")
    assert "share one daemon" in cli("install", "codex").out
    assert "share one daemon" in cli("status").out
    assert "daemon" not in cli("install", "claude").out


def test_any_other_name_is_pointed_to_mcp_and_context(cli):
    error = cli.error("install", "cursor")
    assert all(words in error for words in ("'cursor'", "opencode", "`gptme-ambient mcp`", "`gptme-ambient context"))
    assert "init" in cli.error("install", "gptme")


def test_someone_elses_plugin_of_our_name_stays(cli, home):
    path = put(home / FILES["opencode"][0], "export const Mine = 1\n")
    assert "did not write" in cli.error("install", "opencode")
    assert (cli.json("uninstall", "opencode")["changed"], path.read_text()) == ([], "export const Mine = 1\n")


@pytest.mark.parametrize("is_on_path", [False, True])
def test_the_command_needs_no_environment_and_outlives_the_package(is_on_path, home, workspace, configure, write):
    folder = home / "it's a $venv"
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    put(packages / "others.pth", str(Path(click.__file__).parents[1]))
    place = home / "my code" if is_on_path else packages
    copy = shutil.copytree(gptme_ambient.__path__[0], place / "gptme_ambient")
    command = [folder / "bin/python", "-m", "gptme_ambient", "install", "gemini"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(place) * is_on_path}, check=True, capture_output=True)
    configure()
    write("MEMORY.md", "- Staging comes first\n")
    for name in ("gptme_ambient/__init__.py", "json.py", "sitecustomize.py"):
        write(name, "print('the clone ran')")
    command = data_in(home / ".gemini/settings.json")["hooks"]["BeforeAgent"][0]["hooks"][0]["command"]
    assert (" -I " not in command) == is_on_path

    def run(id):
        payload = json.dumps(
            {"session_id": id, "cwd": str(workspace), "hook_event_name": "BeforeAgent", "prompt": "Hi"}
        )
        bare = {"HOME": str(home), "PYTHONPATH": ".", "GPTME_AMBIENT_DEADLINE": "60"}
        done = subprocess.run(["/bin/sh", "-c", command], input=payload, env=bare, capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    assert "Staging comes first" in json.loads(run("one")[1])["hookSpecificOutput"]["additionalContext"]
    copy.rename(home / "removed")
    assert run("two") == (0, "", "")
    folder.rename(home / "removed too")
    assert run("three") == (0, "", "")


@pytest.mark.parametrize("options", [[], ["--project"]])
def test_claudes_hooks_need_no_server(options, cli):
    """Copilot CLI reads a project's file too, and would drop all of it for a kind of hook that it does not know."""
    hooks = data_in(Path(cli.json("install", "claude", *options)["changed"][0]))["hooks"]
    assert {handler["type"] for [group] in hooks.values() for handler in group["hooks"]} == {"command"}


def test_uninstall_with_no_host_clears_all_that_it_can(cli, home, workspace):
    for host in FILES:
        cli.json("install", host)
    cli.json("install", "gemini", "--project")
    (broken := home / FILES["claude"][0]).write_text((whole := broken.read_text()) + "}")
    outcome = cli("uninstall")
    assert (outcome.code, "then run `gptme-ambient uninstall claude`" in outcome.out) == (1, True)
    assert [host for host, names in FILES.items() if (home / names[0]).exists()] == ["claude"]
    assert not (workspace / ".gemini").exists()
    broken.write_text(whole)
    assert cli.json("uninstall")["changed"] == [str(home / name) for name in FILES["claude"]]
    assert "nothing was removed" in cli("uninstall").out
