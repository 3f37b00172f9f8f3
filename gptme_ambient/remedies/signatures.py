"""Telling when two errors are the same, and when a note quotes one."""

from __future__ import annotations

import re

from ..history.error_lines import MISSING, REFUSED, SHELL_PREFIX, error_of
from ..text.hashing import digest_of
from ..text.shell import main_part

_MIN_QUOTED_WORDS = 3
_MAX_LINE_CHARS = 10_000
_LABELS = (
    r"^(?:(?:[\w.$]*(?:error|exception)\w*|fatal|panic|e|(?!\S*\.so\b)[\w.]+\.\w+)(?: ?\[\w+\])?: +|npm err\w*!? +)+"
)
FILE_EXTENSIONS = (
    "py|pyi|js|mjs|cjs|jsx|ts|tsx|go|rs|c|h|cc|cpp|hpp|java|kt|rb|php|sh|sql|json|ya?ml|toml|ini|cfg|conf|txt|md|log"
    "|lock|pid|sock|db|sqlite3?|csv|xml|html|css|tmp|gz|zip|env|git|swift|cs|ex|exs|vue|svelte"
)
_PATH = (
    r"(?<![\w@./\\~*-])(?:(?:[a-z]:|~|\.{1,2})?[/\\][^\s'\"`:,;()\[\]]+"
    rf"|[\w@./\\*-]+\.(?:{FILE_EXTENSIONS})(?![\w/-]|\.\w))"
)
_SLASHED_NAME = r"(?<![\w@./*-])[\w@.*-]+/[^\s'\"`:,;()]*"
_NAMES_A_PACKAGE = r"\b(?:module|import|image|dependency|crate)\b|(?:find|provides) package|can't resolve"
_BRANCH = (
    r"(?<!\S)[\w./-]+ -> [\w./-]+|(?<=current branch )[\w./-]+|(?<=remote ref )[\w./-]+"
    r"|(?:(?<=branch )|(?<=branch named ))['\"][^'\"]+['\"]|'[^']+'(?= is already (?:used by|checked out))"
    r"|(?<=commits between )\S+ and \S+"
)
# What an error says of these is the same wherever they are.
_PLACE = r"(?<=pathspec )'[^']*'|(?<=ambiguous argument )'[^']*'|(?<=no matches found: )\S+"
_TIME = (
    r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun),? +)?(?:\d\d? )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) +\d+"
    r"|\d[\d:.]{0,20} ?(?:[ap]m|utc|gmt|ms|seconds?|minutes?)\b"
)
_NUMBER = (
    r"\\x[0-9a-f]{2}|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
    r"|\bv?\d\w*|_\d+\b|\btmp\w{6,}"
)
_GENERIC = frozenset(
    "a an the of to in on at is was be no not or and for with such line column near file directory error errno err "
    "fatal failed failure invalid syntax unexpected token end eof input indent permission denied operation permitted "
    "segmentation fault core dumped killed aborted timed out timeout unknown command found exit status code argument "
    "arguments connection refused reset bad usage something went wrong occurred build process e npm os matches parse "
    "pathspec did match any files cannot access request http400 http404 http422 http500 redacted".split()
)
_COMMON_WORDS = frozenset(
    "error failed file files directory found with from home user users project test tests src main origin that this "
    "have could cannot such command".split()
)


def signature_of(command: str, output: str) -> str:
    """The same for the same error, whatever its paths, numbers and times. Empty if there is nothing to look up."""
    return sign(command, error_of(output))


def sign(command: str, error: str) -> str:
    """The signature of an error that `error_of` has found."""
    words = _signed_words(error)
    if not words:
        return ""
    return digest_of(" ".join([*words, main_part(command).tool] if says_little(words) else words))


def is_generic(error: str) -> bool:
    """Whether it could have many causes, as "404" and "no such file" could."""
    words = _signed_words(error)
    return says_little(words[1:] if re.match(r"[\w/-]+: (?!(?:command )?not found$)", error) else words)


def branches_in(error: str) -> set[str]:
    names = {name for found in re.findall(f"(?i){_BRANCH}", error) for name in re.findall(r"\w[\w./-]*", found)}
    return names - {"and"}


def _signed_words(error: str) -> list[str]:
    """Programs that pass a message on put their own label before it, which a long message does not need."""
    text = re.sub(r"(?<=\.) \(\w+\)$", "", error)
    message = words_of(re.sub(r"^(?!\w*(?:Error|Exception)\w+)[A-Za-z]+(?:\[\d+\])?: ", "", text), error)
    return message if len(message) > 6 else words_of(text, error)


def words_of(text: str, error: str) -> list[str]:
    """The words of `text` without names, numbers and times, but for those that are the cause of this kind of error."""
    text, error = text.lower(), error.lower()
    text = re.sub(r"^/\S*bin/(?=[\w-]+: )", "", re.sub(SHELL_PREFIX, "", text))
    text = re.sub(r"command not found: (\S+)", r"\1: not found", text).replace(": command not found", ": not found")
    text = re.sub(f"{_BRANCH}|{_PLACE}", " ", text.replace("(non-fast-forward)", "(fetch first)"))
    text = re.sub(r"(?<![\w./\\-])[\w./\\-]+(?::\d+:|\(\d+,\d+\):)(?:\d+:)?(?=\s)", _without_location, text)
    if re.search(REFUSED, error):
        # Neighbouring ports are copies of one service, and the highest are handed out at random.
        text = re.sub(
            r"(?:port[ =]|(?<=[a-z\]]):|(?<=\.\d):|(?<=::1):|', )(\d{2,5})\b",
            lambda port: f" port{int(port[1]) // 100} " if int(port[1]) < 32768 else " ",
            text,
        )
    text = re.sub(r"\b(?:error:?|status:?|http|code) ([45]\d\d)\b", r" http\1", text)
    text = re.sub(r"\b[a-z]{2,10}://([^\s/:]*)\S*", r" \1 ", text)
    text = re.sub(r"\b(?:from|in) ['\"`]?/[^\s'\"`]*", " ", text)
    names_a_file = re.search(MISSING, error) and "repository" not in error
    paths = [_PATH] if re.search(_NAMES_A_PACKAGE, error) else [_PATH, _SLASHED_NAME]
    for path in paths:
        text = re.sub(path, lambda found: " " + last_name(found[0]) if names_a_file else " ", text)
    return re.findall(r"\w+", re.sub(_NUMBER, " ", re.sub(_TIME, " ", text)))


def names_in(text: str) -> set[str]:
    """The longer words of a text. Of a path, only the last name counts."""
    text = re.sub(r"[\w./~-]*/(?=[\w.])", "", text.lower())
    return set(re.findall(r"[a-z][a-z\d]{3,}|\d{4,5}\b", text)) - _COMMON_WORDS


def last_name(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/"))[-1]


def _without_location(found: re.Match[str]) -> str:
    """`app.c:12:` says where, and `127.0.0.1:5432:` says what."""
    return " " if re.search(r"\.[a-z]+[:(]", found[0]) else found[0]


def says_little(words: list[str]) -> bool:
    return all(word in _GENERIC or word.endswith(("error", "exception")) for word in words)


def quoted_at(text: str, error: str) -> int | None:
    """The offset of the line at which a note quotes the error. None also for one that says too little to be told."""
    message = re.sub(_LABELS, "", " ".join(error.lower().split()))
    # People quote the statement, and leave out the advice that follows it.
    opening = words_of(re.split(r"[.;?] ", message)[0], error)
    wanted = opening if len(opening) > _MIN_QUOTED_WORDS and not says_little(opening) else words_of(message, error)
    if len(wanted) < _MIN_QUOTED_WORDS:
        wanted = words_of(error, error)
    if len(re.split("[ _]", " ".join(wanted))) < _MIN_QUOTED_WORDS or says_little(wanted):
        return None
    phrase, offset, lines = f" {' '.join(wanted)} ", 0, text.split("\n")
    for number, line in enumerate(lines):
        if wanted[0] in line.lower():
            here = words_of(line[:_MAX_LINE_CHARS], error)
            # A quotation can be wrapped.
            after = words_of(" ".join(lines[number + 1 : number + 3])[:_MAX_LINE_CHARS], error)
            if 0 <= f" {' '.join(here + after)} ".find(phrase) < len(" ".join(here)):
                return offset
        # Or they set only its core in quotes.
        if any(is_part_of(core, error) for _, core in re.findall(r"([`\"])([^`\"]{15,300})\1", line[:_MAX_LINE_CHARS])):
            return offset
        offset += len(line) + 1
    return None


def is_part_of(text: str, error: str, least: int = _MIN_QUOTED_WORDS + 1) -> bool:
    """Whether some words, enough to tell an error by, stand in this one."""
    words = words_of(text, error)
    return (
        len(words) >= least
        and not says_little(words)
        and f" {' '.join(words)} " in f" {' '.join(words_of(error, error))} "
    )
