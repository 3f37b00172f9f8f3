"""Passwords on command lines, where only the tool says what a short flag means."""

from collections.abc import Iterator

from ..patterns import compiled
from .values import Secret, is_password, value_at

KIND = "a password in a command"

_LOOK_BACK = 240

# Each pair is a flag up to its value, and the tools for which that value is a password.
_FLAGS = (
    (r"-p(?=\S)", r"mysql\w*|mariadb[\w-]*|7za?|unrar|rar"),
    (r"-p ?", r"sshpass(?=(?: -\w+)* $)|mongo\w*|cqlsh|cypher-shell|rabbitmqadmin|login|mysql_secure\w*"),
    (r"-p ", r"(?:unlock|create)-keychain|twine|altool|dev-certs|(?:poetry|uv|flit) publish|nuget (?:add|update)"),
    (r"-[op] ", r"set-keychain-password"),
    (r"-P ?", r"sqlcmd|bcp|mosquitto_\w+|zip|unzip|ipmitool|security (?:im|ex)port"),
    (r"/p ", r"signtool"),
    (r"-t ", r"uv publish|codecov|influx"),
    (r"-[WK] ", r"pk12util"),
    (r"-a |AUTH (?:\w+ (?=\S{8}))?", r"redis-cli|valkey-cli|redis-benchmark"),
    (r"-w ", r"ldap[a-z]+|add-(?:generic|internet)-password"),
    (r"/user:\S{1,80} (?!/[a-z]+\b)", r"net"),
    (r"-k ", r"openssl|set-[a-z-]+-partition-list"),
    (r"-s?k[ =]", r"nuget|choco"),
    (r"-N ", r"ssh-keygen"),
    (
        r"(?:-[a-zA-Z]{0,4}[uU] ?|-a |--(?:proxy-)?user[ =]|--auth[ =])[\"']?[^\s:]{0,80}:",
        r"curl|https?(?= )|xh|etcdctl",
    ),
    (r"-u [\"']?[^\s,]{1,80},", r"lftp"),
    (r"(?:-U ?|--user[ =])[\"']?[^\s%]{1,80}%", r"smbclient|rpcclient"),
    (r"-[a-zA-Z]{0,3}b[a-zA-Z]{0,3} (?:\S*[./]\S* )?\w+ ", r"htpasswd"),
)
_ANY_FLAG = r" -(?=[pPawkNotWK]|sk|[a-zA-Z]{0,4}[uUb]|-(?:proxy-)?user|-auth)"
_ANY_TOOL = "|".join(
    """mysql mariadb 7z rar sshpass mongo cqlsh cypher- rabbitmq login sqlcmd bcp mosquitto zip ipmitool redis-
    valkey- ldap -password openssl ssh-keygen curl http xh etcdctl lftp client htpasswd net -keychain twine altool
    publish nuget choco security signtool codecov influx pk12util""".split()
)
# Each pair is a word that the text must hold, and the words after which a password stands with no flag.
_PLACES = (
    ("-securestring", r"ConvertTo-SecureString (?:-String )?(?=[\"'])"),
    ("nuget", r"(?i)\bnuget(?:\.exe)? (?:setapikey|push \S+\.nupkg) (?=\S*\d)"),
    ("cargo login", r"\bcargo login (?=\S*\d)"),
    ("rabbitmqctl", r"\brabbitmqctl (?:add_user|change_password) \S+ "),
    ("mc alias", r"\bmc alias set \S+ http\S+ \S+ "),
)


def is_password_argument(value: str, is_quoted: bool) -> bool:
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
            is_bare = text[found.end() : found.end() + 1].isspace()
            return None if is_bare else value_at(text, found.end(), is_password_argument)
    return None


def find(text: str, lowered: str) -> Iterator[Secret]:
    end = 0
    patterns = [_ANY_FLAG]
    if "redis-cli" in lowered:
        patterns.append(" AUTH ")
    if "net use" in lowered:
        patterns.append(" /user:")
    if "signtool" in lowered:
        patterns.append(" /p ")
    for at in sorted(flag.start() + 1 for pattern in patterns for flag in compiled(pattern).finditer(text)):
        if at >= end and (span := _password_after(text, at)):
            end = span[1]
            yield *span, KIND
    for place in (place for clue, place in _PLACES if clue in lowered):
        for found in compiled(place).finditer(text):
            if span := value_at(text, found.end(), is_password_argument):
                yield *span, KIND
