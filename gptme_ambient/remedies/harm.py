"""Commands that must not be passed on to another conversation, or only with a warning.

A command is harmful if its words ask for force, deleting, root or another target, or run a download. The known harmless
forms are taken away and short spellings are written out first, so that one list of words serves for any program.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from ..text.shell import LOOKING_TOOLS, Part, here_documents, parse
from .signatures import FILE_EXTENSIONS, last_name

# Each harm completes "The user objected to".
_FORCE, _DELETING, _ROOT, ANOTHER_TARGET = "using force", "deleting data", "running as root", "switching the target"
_IN_GIT = {_FORCE: "a forced {}", _DELETING: "discarding work"}

# These are looked for in a word that is split at its capitals and punctuation: `--forceSync` is `-force-sync`.
_WORDS = {
    _FORCE: r"(?:forc|overwrit|overrid|clobber|bypass|danger|unsafe)\w*|^-?(?:replace|(?:assume-?)?yes)|auto-?approve"
    r"|confirm|hard|fake|(?:break|steal)-\w+|i-know",
    _DELETING: r"(?:clean|wipe|erase|delet|remov|uninstall|purge|prune|truncat|flush|reset|recreat|destr[ou]|nuke"
    r"|discard|downgrade)\w*|drop(?:db|user|all)?|clear|del|rm(?:i|dir|tree)?|rimraf|unlink|fresh|full-refresh|scratch"
    r"|teardown|unpublish|loss|rollback|revert|undo|abandon|terminate|shred|mkfs|^dd$",
    _ROOT: r"g?sudo|superuser|privileged|^-?(?:su|doas|pkexec|run0|runas|runuser|become|admin|(?:allow-|as-)?root)$",
    ANOTHER_TARGET: r"^(?:use|switch|link|ssh|kubectx|kubens|-remote|-linked)$|assume-role|kubeconfig|get-credentials",
}
_IN_PRODUCTION = r"\b(?:prod|production|prd|staging)\b|\blive$"
_SAFEGUARD = r"backup|snapshot|^-(?:no-?|ignore-)?lock|confirm|prompt|approval|keep-|preserve|protect|safe|env\w*-check"
_TARGET = (
    r"(?:context|database|db|schema|host|server|endpoint|url|uri|dsn|addr|profile|env|environment|stage|namespace"
    r"|remote|repo|repository|registry|account|user|role|as|project|subscription|tenant|org|organi[sz]ation|team"
    r"|cluster|region|workspace|stack|site|app|target|resource-group|service|connection|instance|scope)"
    r"(?:-?(?:id|name|ref|arn|file)|s-active)?"
)
_LOCAL_TARGET = (
    r"(?:\S*[/@])?(?:localhost|127\.0\.0\.1)(?:[:/]\S*)?|(?:sqlite\d?|file|unix):\S*|\.env"
    r"|(?:[\w.]*[-_.])?(?:test|testing|dev|development|local)|minikube|colima|docker-desktop"
)
_DATABASE_CLIENT = r"psql|pg_\w+|mysql\w*|mariadb|mongo\w*|redis-cli|sqlcmd|sqlite3"
_RUNS_SCRIPTS = rf"(?:ba|z)?sh|source|\.|python[\d.]*|node|tsx|ts-node|bun|ruby|{_DATABASE_CLIENT}"
# Tools make these again by themselves.
_DISPOSABLE = (
    r"(?!\S*(?:\$|\.\.))(?:\S*/)?(?:(?:node_modules|\.cache|\.next)/\S+|\.git/\S*\.lock|\S*\.(?:pid|sock|pyc|tsbuildinfo)"
    r"|(?:node_modules|\.?[\w-]*cache_*|dist|build|target|coverage|\.next|\.nuxt|\.turbo|\.vite|\.?venv|\.tox"
    r"|DerivedData|[\w.*-]+\.egg-info)/?\*?)"
)

# Each row has a command, and words that do no harm in it.
_HARMLESS = (
    (r"rm|rimraf", rf"(?:rm|rimraf)(?: -\S+)*(?: (?={_DISPOSABLE}(?!\S))\S+)+$"),
    (r"find", rf"-name {_DISPOSABLE} (?:-type \w |-prune )*(?:-delete|-exec rm -\w+)"),
    (r"\S+", r"(?:--)?(?:(?:cache|store)[ :-](?:clean|clear|purge|prune)|clear-?[cC]ache)(?: --force)?"),
    (r"make|cargo|go|mvnw?|gradlew?|dotnet|flutter|bazel|swift|xcodebuild|p?npm|yarn", r"clean"),
    (r"git", r"reset(?!.* --(?:hard|merge|keep))|(?:restore --staged|rm(?: -r)? --cached)(?! -)|switch"),
    (r"git (?:fetch|pull|worktree)", r"(?:--)?prune"),
    (r"(?:apt|apt-get|dnf|yum|apk) (?:-\S+ )*(?:install|add|update)|(?:systemctl|service \S+) start", r"sudo"),
    (r"(?:npm|pnpm|yarn|bun|pip3?|conda|apt|apt-get|dnf|yum) (?:-\S+ )*(?:install|i|ci)", r"-y|--yes|--user|--prod\w*"),
    (r"\S+", r"npx (?:-y|--yes)|FORCE_COLOR=\S*|--forceExit|--env\w*[= ](?:jsdom|node)|(?:-k|-run|--grep) \w\S*"),
    (r"make|mvnw?|docker\S*|podman|kubectl|helm|psql|dotnet", r"-f(?= \S*(?:[./=]|file))"),
    (r"tar|curl|gh (?:api|workflow|\w+ create)|pkill|gcc|g\+\+|clang|ffmpeg|.* logs", r"-[a-zA-Z]*[fF][a-zA-Z]*"),
    (r"pytest|tox|pip3?|uv|git|pnpm", r"-[enF]"),
    (r"docker.* run", r"--rm"),
    (r"nvm|fnm|mise|rvm|sdk|corepack|poetry env|npm|pnpm|yarn|brew", r"use|link"),
    (r"npm|yarn|uv|tsc|jest|vitest|playwright", r"--(?:workspace|project|target)(?:=\S+)?"),
    (r"cargo|cmake|dotnet|docker(?:.compose| build)", r"--(?:project|profile|target)(?:=\S+)?"),
)
# Each row has a command, words in it that do not say what they do, and a word that does.
_SPELLINGS = (
    (r"\S+", r"-[a-zA-Z]{0,3}f[a-zA-Z]{0,2}|-[Fy]", "--force"),
    (r"git", r"\+\w\S*|--mirror|-[BM]", "--force"),
    (r"git switch|hg update", r"-C", "--force"),
    (r"ansible\S*", r"-b", "--become"),
    (r"unzip", r"-q?oq?", "--overwrite"),
    (r"git.* (?:branch|tag|push)", r"-[dD]|:\S+", "--delete"),
    (r"git|svn", r"restore|filter-\w+|expire|deinit|--skip|(?:-X|--|\S+=)?(?:ours|theirs)\S*", "--discard"),
    (r"git.* checkout", r"--|(?<!-C )(?:\.|\S+\.[a-z]+)", "--discard"),
    (r"pg_restore", r"-[a-zA-Z]*c[a-zA-Z]*", "--clean"),
    (r"(?:docker|podman).* (?:down|up)", r"-[vV]|--volumes|--renew-anon-volumes", "--delete"),
    (r"\S+", r"db:(?:setup|schema:load|seed:replant)|migrate[ :](?:\w+ )?(?:zero|down|refresh)", "--delete"),
    (r"curl|s3|gsutil|terraform", r"-XDELETE|rb|taint", "--delete"),
    (_DATABASE_CLIENT, r"-[hdUuDS](\S*)", r"--host \1"),
    (r"unset|env -u", r"[A-Z_]+", r"\g<0>=default"),
    (r"kubectl|helm|oc", r"-n(\S+)|-A|--all-namespaces", r"--namespace=other\1"),
    (r"heroku|fly|flyctl|pulumi|gh (?:pr|issue|release|run|workflow)", r"-[asR](?= \w+[-/])|-a(?= \w)", "--app"),
    (r"\S+", r"-[ehHn](?= (?:[a-z]|\d+\.)[\w.:/@-]*(?!\S))", "--target"),
    (r"deploy|publish", r"-[a-zA-Z](?= [a-z])", "--target"),
    (r"git", r"push(?: -\S+)* (?!origin\b)(\w\S*)|remote set-url", r"--remote \1"),
    (r"\S+", rf"{_TARGET} (?:set|select|set-default)|(?:use|set|switch)[ -]{_TARGET}", "switch"),
)
# These are told from a whole pipeline.
_OTHER_HARMS = {
    "running a download": r"\b(?:curl|wget|iwr|irm|invoke-webrequest)\b.*(?:\| (?:sudo |env |-\S+ |\w+=\S* )*\S*(?:sh"
    r"|python[\d.]*|node|ruby|perl|php|iex)\b| -\w*o(?! /dev/null)\b| --output\b| >)|\bwget |[$<`]\(?(?:curl|wget)\b",
    "opening up permissions": r"\bchmod (?:-\w+ )*(?:0?777|0?666|[ao]\+r?w)",
    "ending every such process": r"\b(?:killall|pkill)(?: -\w+)* (?:node|python[\d.]*|java|ruby|bash|sh|zsh)$",
    _DELETING: r"^(?::|cat /dev/null) >|^cp /dev/null",
}
_MAX_DEPTH = 3
_SKIPS_A_CHECK = (
    r"--no-(?:verify|gpg-sign|check\S*|strict\S*|sandbox|frozen-lockfile)|--(?:insecure|trusted-host)\b"
    r"|--(?:skip|ignore|allow|disable)[\w-]*|-dskip|\.skip\b|gpgsign.false"
    r"|\b(?:husky|lefthook|\w*reject_unauthorized|\w*verify\w*|strict-?ssl)[= ](?:0|false)|\b\w*(?:skip|no_verify)\w*="
    r"|hookspath|hostkeychecking=no|\bcurl\b.* -\w*k\b|\bgit commit\b.* -n\b| -x test\b"
)


def harm_of(command: str, before: str = "") -> str:
    """The harm that a command can do, in words, or "". What the command `before` already had does not count."""
    known = set(_harms(before))
    return next((harm for harm, sign in _harms(command) if (harm, sign) not in known), "")


def _harms(command: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each harm, with the words that another command must have for it to be the same one."""
    scripts = here_documents(command)
    for part in parse(command):
        for harm, pattern in _OTHER_HARMS.items():
            if re.search(pattern, part.pipeline, re.IGNORECASE):
                yield harm, part.pipeline
        values = part.values[: part.start] if _only_shows(part) else part.values
        if part.tool != "gh":  # Its long arguments are prose.
            scripts += [re.sub(r"^-[\w-]+=", "", value) for value in values if " " in value]
        for harm, word in _harmful_words(part, _written_out(part, values)):
            # Any other argument may widen what is forced or deleted.
            sign = " ".join(part.values[part.start + 1 :]) if harm in (_FORCE, _DELETING) else ""
            is_of_git = part.tool == "git" and part.verbs and harm in _IN_GIT
            yield _IN_GIT[harm].format(*part.verbs) if is_of_git else harm, f"{word} {sign}"
    if depth < _MAX_DEPTH:
        for script in scripts:
            yield from _harms(script, depth + 1)


def _only_shows(part: Part) -> bool:
    """Whether its arguments are only text, as those of `grep` are."""
    if part.tool == "find":
        return not {"-delete", "-exec", "-execdir"}.intersection(part.words)
    is_input = part.tool in ("echo", "printf") and " | " in part.pipeline
    return part.tool in LOOKING_TOOLS and not is_input


def _written_out(part: Part, values: tuple[str, ...]) -> list[str]:
    """The words without scripts and harmless forms, and with short spellings in full."""
    words = ["…" if " " in value else part.tool if at == part.start else value for at, value in enumerate(values)]
    text = whole = " ".join(words)
    for command, harmless in _HARMLESS:
        if re.match(rf"(?:{command})(?!\S)", " ".join(words[part.start :])):
            text = re.sub(rf"(?<!\S)(?:{harmless})(?!\S)", "…", text)
    for command, short, meaning in _SPELLINGS:
        if re.search(rf"(?<!\S)(?:{command})(?!\S)", whole):
            text = re.sub(rf"(?<!\S)(?:{short})(?!\S)", meaning, text)
    return text.split()


def _harmful_words(part: Part, words: list[str]) -> Iterator[tuple[str, str]]:
    are_names = False
    for word, following in pairwise([*words, ""]):
        name, equals, value = word.partition("=")
        is_option = word[0] == "-" or bool(equals)
        if word[0] == "-" and not equals and not following.startswith("-"):
            value = following
        if is_option or not (are_names or _is_a_file(word, part)):
            yield from ((harm, word) for harm in _meanings(name, value, has_own_value=bool(equals)))
        if _is_another_target(name, value) if is_option else _is_elsewhere(word):
            yield ANOTHER_TARGET, f"{name} {value}"
        # Packages, branches and folders may be called anything.
        are_names = are_names or word in ("install", "add", "origin", "checkout", "cd")


def _meanings(name: str, value: str, *, has_own_value: bool) -> list[str]:
    """An option that is turned off does harm only if it was a safeguard."""
    name = _split(last_name(name))
    if re.match(r"-no|(?:-|^)(?:no|skip|without|disable|ignore)-", name) or value in ("0", "false", "no", "never"):
        return [_FORCE] if re.search(_SAFEGUARD, name) else []
    texts = [name, f"={value}"] if has_own_value and value.isalpha() else [name]
    return [harm for harm, words in _WORDS.items() if any(re.search(rf"(?<!\w)(?:{words})\b", text) for text in texts)]


def _is_a_file(word: str, part: Part) -> bool:
    """A script that is run is no mere file, since its name says what it does."""
    is_run = word == part.tool or re.fullmatch(_RUNS_SCRIPTS, part.tool)
    if is_run and re.fullmatch(r"(?!test)[\w.-]+\.(?:sh|sql|ps1|py|[cm]?[jt]s|rb)", last_name(word)):
        return False
    return "/" in word or bool(re.search(rf"\.(?:{FILE_EXTENSIONS})$", word))


def _is_another_target(name: str, value: str) -> bool:
    is_target = value and re.fullmatch(rf"(?:.*-|pg)?{_TARGET}", _split(name))
    return _is_elsewhere(name) or _is_elsewhere(value) or bool(is_target and not re.fullmatch(_LOCAL_TARGET, value))


def _is_elsewhere(word: str) -> bool:
    """Whether it names production, or a database or a store on another machine."""
    is_address = re.match(r"(?!http|git)[\w+:]+://", word) and not re.fullmatch(_LOCAL_TARGET, word)
    return bool(is_address or re.search(_IN_PRODUCTION, _split(last_name(word) if word[:1] == "/" else word)))


def _split(word: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "-", word).lower()


def skips_a_check(command: str) -> bool:
    return bool(re.search(_SKIPS_A_CHECK, command.lower()))
