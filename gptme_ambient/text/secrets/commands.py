"""Passwords on command lines, where only the tool says what a short flag means."""

from __future__ import annotations

from collections.abc import Iterator

from ..patterns import compiled
from .values import Secret, is_password, value_at

_KIND = "a password in a command"
_LOOK_BACK = 240

# Each pair is a flag up to its value, and the tools for which that value is a password.
_FLAGS = (
    (r"-p(?=\S)", r"mysql\w*|mariadb[\w-]*|7za?|unrar|rar"),
    (r"-p ?", r"sshpass(?=(?: -\w+)* $)|mongo\w*|cqlsh|cypher-shell|rabbitmqadmin|login|mysql_secure\w*"),
    (r"-P ?", r"sqlcmd|bcp|mosquitto_\w+|zip|unzip|ipmitool"),
    (r"-a |AUTH (?:\w+ (?=\S{8}))?", r"redis-cli|valkey-cli|redis-benchmark"),
    (r"-w ", r"ldap[a-z]+|add-(?:generic|internet)-password"),
    (r"/user:\S{1,80} (?!/[a-z]+\b)", r"net"),
    (r"-k ", r"openssl"),
    (r"-N ", r"ssh-keygen"),
    (
        r"(?:-[a-zA-Z]{0,4}[uU] ?|-a |--(?:proxy-)?user[ =]|--auth[ =])[\"']?[^\s:]{0,80}:",
        r"curl|https?(?= )|xh|etcdctl",
    ),
    (r"-u [\"']?[^\s,]{1,80},", r"lftp"),
    (r"(?:-U ?|--user[ =])[\"']?[^\s%]{1,80}%", r"smbclient|rpcclient"),
    (r"-[a-zA-Z]{0,3}b[a-zA-Z]{0,3} (?:\S*[./]\S* )?\w+ ", r"htpasswd"),
)
_ANY_FLAG = r" -(?=[pPawkN]|[a-zA-Z]{0,4}[uUb]|-(?:proxy-)?user|-auth)"
_ANY_TOOL = "|".join(
    """mysql mariadb 7z rar sshpass mongo cqlsh cypher- rabbitmq login sqlcmd bcp mosquitto zip ipmitool redis-
    valkey- ldap -password openssl ssh-keygen curl http xh etcdctl lftp client htpasswd net""".split()
)
_PIPED = (
    r"ConvertTo-SecureString (?:-String )?(?=[\"'])"
    r"|(?:echo|printf) (?:-n |['\"]%s['\"] )?(?=.{1,200}?\| ?(?:sudo -S|(?:sudo )?(?P<pair>chpasswd)"
    r"|[^|\n]{0,120}(?:--password-stdin|--with-token|passwd --stdin)))"
)


def _is_password(value: str, is_quoted: bool) -> bool:
    return not compiled(r"--?[a-z-]+$|\d+:\d+$").match(value) and is_password(value, True)


def _password_after(text: str, flag_at: int) -> tuple[int, int] | None:
    before = text[max(0, flag_at - _LOOK_BACK) : flag_at].replace("\\\n", " ").rpartition("\n")[2]
    if not compiled(_ANY_TOOL).search(before):
        return None
    for separator in (" && ", " | ", "; "):
        before = before.rpartition(separator)[2]
    for flag, tools in _FLAGS:
        found = compiled(flag).match(text, flag_at)
        if found and compiled(rf"(?:^|[\s/`(\"'])(?:{tools})(?:\.exe)?\s").search(before):
            return None if text[found.end() : found.end() + 1].isspace() else value_at(text, found.end(), _is_password)
    return None


def find(text: str, lowered: str) -> Iterator[Secret]:
    end = 0
    patterns = [_ANY_FLAG]
    if "redis-cli" in lowered:
        patterns.append(" AUTH ")
    if "net use" in lowered:
        patterns.append(" /user:")
    for at in sorted(flag.start() + 1 for pattern in patterns for flag in compiled(pattern).finditer(text)):
        if at >= end and (span := _password_after(text, at)):
            end = span[1]
            yield *span, _KIND
    if "-Secure" in text or (
        "|" in text and any(map(text.__contains__, ("sudo -S", "chpasswd", "-stdin", "--with-token")))
    ):
        for found in compiled(_PIPED).finditer(text):
            user = compiled(r"[\"']?\w{1,40}:").match(text, found.end()) if found["pair"] else None
            if found.end() >= end and (span := value_at(text, (user or found).end(), _is_password)):
                end = span[1]
                yield *span, _KIND
