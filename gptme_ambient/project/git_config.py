"""Reading git's config files, and the address that a remote's URL stands for.

Every hook needs a checkout's id and origin, and must not wait for a git process. They are also needed without git.
"""

import os
import re
from pathlib import Path

from ..errors import UnreadableError
from ..text.decoding import read_bytes
from .settings.environment import Environment

ID_KEY = "gptme-ambient.id"
ORIGIN_KEY = "remote.origin.url"
# These are the ports of ssh, http, https and the git protocol. Another port may be another server.
_USUAL_PORT = r":(?:22|80|443|9418)?$"

GitConfig = dict[str, list[str]]
"""The values of each key, which is spelled as `git config --list` spells it."""


def line_in(path: Path) -> str:
    """Read one of git's small files. Return nothing if it cannot be read."""
    try:
        return os.fsdecode(read_bytes(path)).replace("\0", "").strip()
    except UnreadableError:
        return ""


def read_config(path: Path) -> GitConfig:
    """Parse a config file, without the files that it includes."""
    config: GitConfig = {}
    section = ""
    for line in line_in(path).removeprefix("\ufeff").split("\n"):
        line = line.strip()
        if line.startswith("["):
            header, _, line = line[1:].partition('"]' if '"]' in line else "]")
            name, _, subsection = header.partition('"')
            section = name.strip().lower()
            if subsection:
                section += f".{subsection}"
        key, equals, value = line.partition("=")
        if equals and key.lstrip()[:1].isalpha():
            config.setdefault(f"{section}.{key.strip().lower()}", []).append(_unquoted(value))
    return config


def _unquoted(written: str) -> str:
    """Return a value without its quotes, its escapes and the comment after it."""
    if not any(sign in written for sign in '"\\#;'):
        return written.strip()
    value, is_quoted, characters = "", False, iter(written)
    for character in characters:
        if character == '"':
            is_quoted = not is_quoted
        elif character in "#;" and not is_quoted:
            break
        else:
            value += next(characters, "") if character == "\\" else character
    return value.strip()


def remote_address(url: str, root: Path, environment: Environment) -> str:
    """Return a remote's URL as `host/path`, so that its spellings agree and no password is kept.

    A remote on this machine gives its real path. A relative one starts from the checkout at `root`.
    """
    url = url.strip().replace("\0", "")
    if not url:
        return ""
    host, path = _host_and_path(url)
    if host and "." not in host:
        host, path = _host_and_path(_without_shorthand(url, environment))
    if not host:
        return os.path.realpath(root / environment.expand(path)).removesuffix(".git").rstrip(os.sep)
    prefix, _, domain = host.partition(".")
    if prefix in ("www", "ssh", "altssh") and "." in domain:
        host = domain
    parts = [part for part in path.lower().split("/") if part]
    if host == "dev.azure.com":  # its ssh and https addresses each add a word of their own
        parts = [part for at, part in enumerate(parts) if part != "_git" and (at, part) != (0, "v3")]
    return "/".join([host, *parts]).removesuffix("/.git").removesuffix(".git")


def _host_and_path(url: str) -> tuple[str, str]:
    scheme, slashes, rest = url.partition("://")
    if slashes and scheme.lower() == "file":
        return "", rest
    if slashes:
        # A password may hold a slash, so all that stands before the last @ is dropped if it could be one.
        if ":" in rest.partition("/")[0]:
            rest = rest.rpartition("@")[2]
        server, _, path = rest.partition("?")[0].partition("#")[0].partition("/")
        return re.sub(_USUAL_PORT, "", server.rpartition("@")[2]).lower(), path
    server, colon, path = url.partition(":")
    if not colon or "/" in server or os.path.splitdrive(url)[0]:
        return "", url
    return server.rpartition("@")[2].lower(), path


def _without_shorthand(url: str, environment: Environment) -> str:
    """Spell out a prefix such as `gh:` that the user's own git config defines with `insteadOf`."""
    files = (environment.home / ".gitconfig", environment.folder("XDG_CONFIG_HOME", ".config") / "git/config")
    meanings = {
        shorthand: key.removeprefix("url.").removesuffix(".insteadof")
        for file in files
        for key, shorthands in read_config(file).items()
        if key.startswith("url.") and key.endswith(".insteadof")
        for shorthand in shorthands
        if url.startswith(shorthand)
    }
    longest = max(meanings, key=len, default="")
    return meanings.get(longest, "") + url.removeprefix(longest)
