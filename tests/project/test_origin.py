"""An origin is the same however it is spelled, and git's config is read as git reads it."""

import pytest
from checkouts import git, opened, put, repository

from gptme_ambient.project.git import GitTimeoutError, find_checkout
from gptme_ambient.project.git_config import read_config, remote_address
from gptme_ambient.project.settings import Environment

SPELLINGS = {
    "github.com/me/app": [
        "https://github.com/me/app",
        "https://www.GitHub.com/Me/App.git/",
        "https://me:pass/w@rd@github.com:443/me/app.git?token=1",
        "https://token@github.com/me/app",
        "git@github.com:me/app.git",
        "github.com:/me/app",
        "ssh://git@ssh.github.com:443/me/app.git",
        "git+ssh://git@github.com/me/app",
        "gh:me/app",
    ],
    "github.com/42/app": ["git@github.com:42/app.git", "https://github.com/42/app"],
    "example.com/me/app@2": ["https://example.com/me/app@2"],
    "dev.azure.com/org/team/app": [
        "https://org@dev.azure.com/org/team/_git/app",
        "git@ssh.dev.azure.com:v3/org/team/app",
    ],
    "nas/app": ["nas:app.git", "ssh://nas:22/app", "http://nas:80/app", "git://nas:9418/app"],
    "nas:2222/app": ["ssh://nas:2222/app", "ssh://me:secret@nas:2222/app.git"],
    "{home}/Hosted": ["{home}/Hosted.git", "file://{home}/Hosted/.git", "../Hosted", "~/Hosted/"],
    "": ["", " "],
}


@pytest.mark.parametrize("address", SPELLINGS)
def test_spellings(home, address):
    put(home / ".gitconfig", '[url "git@github.com:"]\n\tinsteadOf = gh:\n')
    found = {remote_address(url.format(home=home), home / "a", Environment.current()) for url in SPELLINGS[address]}
    assert found == {address.format(home=home)}


def test_only_the_remote_named_origin_counts(home):
    a = repository(home / "a")
    git(a, "remote", "add", "upstream", "git@github.com:them/app.git")
    assert (opened(a).origin, opened(a).has_origin("")) == ("", False)
    git(a, "remote", "add", "origin", "git@github.com:me/app.git")
    assert [opened(a).has_origin(f"https://github.com/{owner}/app") for owner in ("me", "them")] == [True, False]


def test_config_is_read_as_git_reads_it(home):
    lines = ["\ufeff# url = no", '[Remote "origin"] URL = "a b;c" ; why', "\turl=x\\\\y # z", ";url = no"]
    file = put(home / "config", "\r\n".join([*lines, '[remote "Or]igin"]', "url = q=1", "[core]", "bare = true"]))
    listed = [f"{key}={value}" for key, values in read_config(file).items() for value in values]
    assert listed == git(home, "config", "--file", file, "--list").splitlines()


def test_the_runner_takes_a_time_limit_and_patterns(home):
    put(repository(home / "a") / "src/x.py")
    git(home / "a", "add", ".")
    checkout = find_checkout(home / "a", Environment.current())
    assert checkout.run("ls-files", "*x.py") == b""
    assert checkout.run("--no-literal-pathspecs", "ls-files", "*x.py") == b"src/x.py\n"
    with pytest.raises(GitTimeoutError):
        checkout.run("ls-files", seconds=0)
