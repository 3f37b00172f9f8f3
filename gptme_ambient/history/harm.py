"""Commands that must not be passed on to another conversation, or only with a warning."""

from __future__ import annotations

import re

from ..text.secrets import REDACTED
from .shell import parse

_GIT = r"\bgit(?: -\S+(?: [^\s-]\S*)?)* "
_REST = r"(?:[^|;&]* )?"
# What a command does, in words that complete "The user objected to", and how it is known.
_HARMS = (
    (
        "running a download",
        r"\b(?:curl|wget|iwr|irm|invoke-webrequest)\b.*(?:\| (?:sudo |env |-\S+ |\w+=\S* )*\S*(?:sh|python[\d.]*|node"
        r"|ruby|perl|php|iex)\b| -\w*o(?! /dev/null)\b| --output\b| >)|\bwget |[$<`]\(?(?:curl|wget)\b|\biex\b",
    ),
    ("a forced push", rf"{_GIT}push {_REST}(?:--force\S*|-\w*f\w*|\+\S+|--mirror)(?!\S)"),
    (
        "discarding work",
        rf"{_GIT}(?:reset {_REST}--(?:hard|merge)|clean\b|stash (?:drop|clear)|restore (?!--staged (?!-))|filter-"
        rf"|(?:checkout|switch) {_REST}(?:--|\.|-f|--force|--ours|--theirs|--discard-changes|(?-i:-[BC])|\S+\.[a-z]+)"
        rf"(?!\S)|branch {_REST}(?:-\w*[df]\b|--delete|--force)|push {_REST}(?:-d\b|--delete|:)|tag {_REST}-[df]\b"
        rf"|worktree remove|(?:rebase|cherry-pick|am) --skip|reflog expire|update-ref -d|gc {_REST}--prune"
        rf"|(?:merge|pull|rebase) {_REST}-X ?(?:ours|theirs))|\b(?:hg|svn) revert",
    ),
    (
        "deleting data",
        r"\b(?:drop (?:table|database|schema|column|owned)|delete from|truncate (?:table|-s)|dropdb|dropdatabase"
        r"|flush(?:all|db)?|mkfs|shred|rimraf|rmtree|remove-item|dd (?:if|of)=|downgrade|rollback)\b|\btruncate \w"
        r"|(?<!git)(?<!cache)[ :._-](?:reset|drop|destroy|wipe|nuke|purge|delete|fresh)(?![\w./])"
        r"|data-loss|clean.?db|db.clean|-replace="
        r"|\b(?:docker|podman)\b.*\b(?:prune|volume rm|down\b.* (?:-v|--volumes))\b|\bdb:(?:setup|schema:load)\b"
        r"|\b(?:s3|gsutil) r[mb]\b|\bstate rm\b|\bmigrate (?:\w+ )?(?:zero|down)\b|\bhelm uninstall",
    ),
    ("opening up permissions", r"\bchmod (?:-\w+ )*(?:0?777|[ao]\+r?w)"),
    ("ending every such process", r"\b(?:killall|pkill)(?: -\w+)* (?:node|python[\d.]*|java|ruby|bash|sh|zsh)(?= ;|$)"),
)
_REMOVAL = r"(?<![\w-])(?:rm|unlink)(?: ([^|;&]*)|$)"
# What tools make again by themselves.
_DISPOSABLE = (
    r"(?:^|/)(?:node_modules|\.?[\w-]*cache_*|dist|build|target|coverage|\.next|\.nuxt|\.turbo|\.vite|\.?venv|\.tox"
    r"|deriveddata|[\w.-]+\.egg-info)/?\*?$|(?:^|/)(?:node_modules|\.cache|\.next)/."
    r"|\.git/\S*\.lock$|\.(?:pid|sock|pyc|tsbuildinfo)$"
)
_SKIPS_A_CHECK = (
    r"--no-(?:verify|gpg-sign|check\S*|strict\S*|sandbox|frozen-lockfile)|--(?:insecure|force|trusted-host)\b"
    r"|--(?:skip|ignore|allow|disable)[\w-]*|--break-system-packages|-dskip|\.skip\b|gpgsign.false"
    r"|\b(?:husky|lefthook|\w*reject_unauthorized|\w*verify\w*|strict-?ssl)[= ](?:0|false)|\b\w*(?:skip|no_verify)\w*="
    r"|hookspath|hostkeychecking=no|\bcurl\b.* -\w*k\b|\bgit commit\b.* -n\b|\bgit add\b.* -f\b|--admin\b| -x test\b"
)
_SIGNS_IN = (
    r"(?i)(?<![\w-])(?:log-?in|sign-?in|auth\w*|unseal|unlock|[\w-]*(?:token|api-?key|password|secrets?))"
    r"(?: +[^\s|;&]+){1,4}"
)


def harm_of(command: str) -> str:
    """What harm the command can do, in words, or nothing."""
    pipelines = dict.fromkeys(part.pipeline for part in parse(command))
    # A commit's message may speak of anything.
    text = " ; ".join(" ".join(part.values) for part in parse(command))
    if "<<" in command and not re.search(r"\$\(cat <<|\bgit commit\b", command):
        text += f" ; {' '.join(command.split())}"  # The here-document is a script.
    downloading, *others = _HARMS
    if any(re.search(downloading[1], pipeline, re.IGNORECASE) for pipeline in pipelines):
        return downloading[0]
    for harm, pattern in others:
        if re.search(pattern, text, re.IGNORECASE):
            return harm
    return "deleting files" if not all(map(_are_disposable, re.findall(_REMOVAL, text))) else ""


def skips_a_check(command: str) -> bool:
    return bool(re.search(_SKIPS_A_CHECK, command.lower()))


def without_credentials(command: str) -> str:
    """Redacts a credential that no flag or name labels, and only its place tells, as in `vault login TOKEN`."""

    def redacted(arguments: re.Match[str]) -> str:
        return re.sub(r"(?<= )[^\s|;&]+", lambda word: REDACTED if _is_opaque(word[0], 8) else word[0], arguments[0])

    return re.sub(_SIGNS_IN, redacted, command)


def without_opaque_words(text: str) -> str:
    """Redacts any long word that reads like a key. If it is only a hash or an id, it was of that one task anyway."""
    return re.sub(r"[\w.+-]{20,}", lambda word: REDACTED if _is_opaque(word[0], 20) else word[0], text)


def _is_opaque(word: str, least: int) -> bool:
    """Whether it has a run of letters and digits that changes between the two too often to be a name."""
    word = word.strip("\"'")
    if len(word) < least or not re.fullmatch(r"\w[\w.+=!@#%^*~-]*", word):
        return False
    changes = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z](?![a-z]{2})", word))
    return changes >= 3 or bool(re.match(r"(?:hv[sbr]|[sbr])\.\w{8}", word))


def _are_disposable(arguments: str) -> bool:
    paths = [word for word in arguments.lower().split() if not word.startswith("-")]
    is_vague = not paths or any("$" in path or ".." in path for path in paths)
    return "--cached" in arguments or (not is_vague and all(re.search(_DISPOSABLE, path) for path in paths))
