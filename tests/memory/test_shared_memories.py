"""What one project does to memories that reach further than it."""

OLD, NEW = "Never use pip here, use poetry", "Use uv here, we dropped poetry"


def test_a_memory_of_one_project_cannot_supersede_one_of_all(cli):
    old = cli.json("remember", "--scope", "user", OLD)["name"]
    saved = cli.json("remember", NEW)
    assert [hint.endswith("which other projects share.") for hint in saved["hints"]] == [True]
    assert [finding["command"].split()[-2:] for finding in cli.json("review")["findings"]] == [["edit", old]]
    assert "other projects read" in cli.error("supersede", old, saved["name"])
    assert not cli.json("show", old)["superseded"]


def test_a_memory_of_all_projects_can_supersede_another(cli):
    old = cli.json("remember", "--scope", "user", OLD)["name"]
    assert cli("remember", "--scope", "user", "--supersedes", old, NEW).code == 0
    assert cli.json("show", old)["superseded"]


def test_a_root_index_that_links_out_of_the_workspace_is_not_read(cli, workspace, home):
    (home / "private.md").write_text("# Private\n\nThe walrus enclosure code is on the fridge.\n")
    (workspace / "MEMORY.md").symlink_to(home / "private.md")
    assert "fridge" not in cli("context", "walrus enclosure code").out + cli("search", "walrus enclosure").out


def test_an_allowed_secret_stays_out_of_the_name_and_the_index(cli):
    secret = "ghp_" + "k3Vq9ZtB7mXw2RcY5nLp8HdF4sJg6TaE1uOi"
    saved = cli.json("remember", "--allow-secret", "--scope", "user", f"Token {secret}")
    assert secret[4:].lower() not in (saved["path"] + cli("context", "token").out).lower()
