"""Finding the error in a command's output, and the words that tell it from others."""

from __future__ import annotations

import re

from ..text.cleaning import clean

MAX_ERROR_CHARS = 400
_HEAD_CHARS = 4_000
_TAIL_CHARS = 12_000
_FEW_LINES = 3

# Patterns for lower-cased lines.
_MISSING = (
    r"no such file|not found|cannot find|can't find|could ?n.t (?:find|open|resolve)|could not (?:find|open|resolve)"
    r"|can't open|cannot open|no module named|no required module|does not exist|enoent|no rule to make|can't resolve"
)
_REFUSED = r"connection refused|econnrefused|(?:cannot|can't|could ?n.t|could not|failed to|unable to) connect"
_SURROUNDINGS = (
    rf"{_REFUSED}|no module named|cannot find (?:module|package)|command not found|permission denied|eacces|eperm"
    r"|already (?:in use|allocated)|eaddrinuse|is locked|(?:get|acquire|obtain) (?:\w+ )?lock|\.lock\b.*exists"
    r"|environment variable|is not set|must be set|unbound variable|not configured|no space left|out of memory"
    r"|too many open files|shared (?:object|librar)|certificate verify|read-only file system|executable doesn't exist"
)
_CAUSE = (
    rf"{_SURROUNDINGS}|{_MISSING}|unrecogni[sz]ed|unknown (?:option|flag|command|argument)|not permitted|unsupported"
    r"|is not recognized|missing (?:script|go\.sum|required)|externally-managed|segmentation fault|\[rejected\]"
    r"|(?:unable to|cannot|could not|failed to) \w|timed out|unauthori[sz]ed|access denied|is not installed"
)
_LABELLED = (
    r"(?:^|[\s:\[])(?:error|fatal|panic|err!|fatal error)(?:\[\w+\]| \w+\d)?[:\]!]|^(?:error|fatal|e:|npm err\w*!?) "
    r"|^[\w.$]+(?:error|exception)(?: \[\w+\])?:|\*\*\* \w|^\w[\w.-]*: .*\b(?:failed|invalid|required|requires)\b"
)
_NOISE = (
    r"^(?:\W*warn(?:ing)?\b|npm (?:warn|notice)|(?:hint|note|help|info|debug|usage):|at |file \"|raise |throw )"
    r"|^[\d ]*\||warning:|\*\*\* \[|complete log|could not compile|aborting due"
    r"|exit(?:ed with)? (?:status|code)|elifecycle"
    r"|^npm err\w*!? *(?:$|code |errno |syscall |path |command |lifecycle )|subprocess-exited|for more information"
    r"|^(?:except|if|return|print|def|import|from|echo)\b|^[>#]|during handling of|while importing test module"
)
_ANY_SENTENCE = r"^(?:\W*[^\W\d]\S*\s+){4}\S"
_ASSERTION = r"assert|\bexpected\b.*\b(?:got|received|but|to)\b|^(?:expected|received|actual)\b"
_FAILED_TESTS = (
    r"(?m)^(?:e +)?(?:\w+\.)*assertion(?:failed)?error|^e +assert|^fail(?:ed)?(?::| \(failures|\s+\S+(?:::|\.test\.))"
    r"|^--- fail|\b[1-9]\d* (?:tests? )?(?:failed|failing|failures?)\b|^not ok \d|test result: failed"
    r"|assertion .{0,200}failed|^failed \(errors"
)
# Python reports these with an indented traceback or a notice, and goes on.
_SURVIVED = r"(?m)^Error processing line .*\n(?:(?: .*)?\n)*|^Exception ignored .*\n(?:Traceback .*\n(?: .*\n)*.*)?"
_EXCEPTION = r"(?:[A-Za-z_]\w*\.)*[A-Z]\w*(?::\s|$)|(?:[a-z_]\w*\.)+\w+: "

_EXTENSIONS = (
    "py|pyi|js|mjs|cjs|jsx|ts|tsx|go|rs|c|h|cc|cpp|hpp|java|kt|rb|php|sh|sql|json|ya?ml|toml|ini|cfg|conf|txt|md|log"
    "|lock|pid|sock|db|sqlite3?|csv|xml|html|css|tmp|gz|zip|env"
)
_PATH = (
    r"(?<![\w@./\\~-])(?:(?:[a-z]:|~|\.{1,2})?[/\\][^\s'\"`:,;()\[\]]+"
    rf"|[\w@./\\-]+\.(?:{_EXTENSIONS})(?![\w/-]|\.\w))"
)
_SHELL_PREFIX = r"^(?:\S*/)?(?:ba|z|da)?sh: (?:(?:eval|-c): )?(?:(?:line )?\d+: )?"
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
    "arguments connection refused reset bad usage something went wrong occurred build process e npm os".split()
)


def error_of(output: str, *, is_known_to_fail: bool = True) -> str:
    """The lines that state the error, redacted. Nothing for an ordinary failing test, or where none is recognised."""
    if len(output) > _HEAD_CHARS + _TAIL_CHARS:
        output = output[:_HEAD_CHARS].rpartition("\n")[0] + "\n" + output[-_TAIL_CHARS:].split("\n", 1)[-1]
    text = re.sub(_SURVIVED, "", clean(output))
    lines = [line[:1000].rstrip() for line in text.split("\n") if line.strip()]
    is_test = bool(re.search(_FAILED_TESTS, text.lower()))
    at = _exception_at(lines)
    if at is None or is_test:
        at = _stated_at(lines, (_SURROUNDINGS,) if is_test else (_SURROUNDINGS, _CAUSE, _LABELLED))
    if at is None and is_known_to_fail and not is_test and len(lines) <= _FEW_LINES:
        # So few lines are the error, however it is worded.
        at = _stated_at(lines, (_ANY_SENTENCE,))
    if at is None:
        return ""
    stated = [_bare(lines[at])]
    for line in lines[at + 1 : at + 3]:
        if stated[-1].endswith(":") and not re.search(_NOISE, line.strip().lower()):
            stated.append(_bare(line))
    return "\n".join(stated)[:MAX_ERROR_CHARS]


def _bare(line: str) -> str:
    return re.sub(r"^E {2,}", "", line).strip()


def _exception_at(lines: list[str]) -> int | None:
    """The line that ends the last Python traceback."""
    found, is_inside = None, False
    for at, line in enumerate(lines):
        if line.startswith('  File "'):
            is_inside = True
        elif is_inside and not line[0].isspace() and re.match(_EXCEPTION, line):
            found, is_inside = at, False
        elif line.startswith("E   ") and re.match(r"[\w.]+(?:Error|Exception|Configured): ", _bare(line)):
            found = at
    return found


def _stated_at(lines: list[str], patterns: tuple[str, ...]) -> int | None:
    lowered = [_bare(line).lower() for line in lines]
    for pattern in patterns:
        for at in (at for at, line in enumerate(lowered) if re.search(pattern, line)):
            # An indented line under a frame of a traceback is source code.
            is_source = at and lines[at][0].isspace() and lowered[at - 1].startswith('file "')
            is_assertion = len(patterns) == 1 and re.search(_ASSERTION, lowered[at])
            if not (is_source or is_assertion or re.search(_NOISE, lowered[at])):
                return at
    return None


def words_of(text: str, error: str) -> list[str]:
    """The words of `text` without paths, numbers and times, but for those that are the cause of this kind of error."""
    text, error = text.lower(), error.lower()
    text = re.sub(_SHELL_PREFIX, "", text).replace(": command not found", ": not found")
    text = re.sub(r"(?<![\w./\\-])[\w./\\-]+(?::\d+:|\(\d+,\d+\):)(?:\d+:)?(?=\s)", _without_location, text)
    if re.search(_REFUSED, error):
        # Neighbouring ports are copies of one service, and the highest are handed out at random.
        text = re.sub(
            r"(?:port[ =]|(?<=[a-z\]]):|(?<=\.\d):|(?<=::1):|', )(\d{2,5})\b",
            lambda port: f" port{int(port[1]) // 100} " if int(port[1]) < 32768 else " ",
            text,
        )
    text = re.sub(r"\b(error:?|status:?|http|code) ([45]\d\d)\b", r"\1 http\2", text)
    text = re.sub(r"\b[a-z]{2,10}://([^\s/:]*)\S*", r" \1 ", text)
    names_a_file = re.search(_MISSING, error)
    text = re.sub(_PATH, lambda path: " " + re.split(r"[/\\]", path[0])[-1] if names_a_file else " ", text)
    return re.findall(r"\w+", re.sub(_NUMBER, " ", re.sub(_TIME, " ", text)))


def _without_location(found: re.Match[str]) -> str:
    """`app.c:12:` says where, and `127.0.0.1:5432:` says what."""
    return " " if re.search(r"\.[a-z]+[:(]", found[0]) else found[0]


def says_little(words: list[str]) -> bool:
    return all(word in _GENERIC or word.endswith(("error", "exception")) for word in words)
