"""Finding the lines of a command's output that state its error."""

from __future__ import annotations

import re
from collections.abc import Sequence

MAX_ERROR_CHARS = 400
_HEAD_CHARS = 4_000
_TAIL_CHARS = 12_000
_FEW_LINES, _SOME_LINES = 3, 12

# These patterns are for lower-cased lines.
MISSING = (
    r"no such file|not found|cannot find|can't find|could ?n.t (?:find|open|resolve)|could not (?:find|open|resolve)"
    r"|can't open|cannot open|no module named|no required module|does not exist|enoent|no rule to make|can't resolve"
    r"|did not match any|unknown revision or path|cannot access"
)
REFUSED = r"connection refused|econnrefused|(?:cannot|can't|could ?n.t|could not|failed to|unable to) connect"
USAGE = (
    r"\b(?:illegal|invalid|unknown|unrecogni[sz]ed|unexpected|unsupported|bad|no such) (?:\w+ )?"
    r"(?:option|flag|switch|arguments?|(?:sub)?command|primary|predicate|choice|field)\b|flag provided but not defined"
    r"|(?:doesn't|does not) accept|accepts (?:at most|\d+ arg)|command not found|is not recognized|is not a \w+ command"
    r"|missing script|script not found|no matches found|requires an argument|extra characters at the end of"
)
LOCATED = r"^[\w@./\\\[\]-]+\.\w+(?::\d+:\d+(?::| -)|\(\d+,\d+\):|:\d+: (?=error|fatal)) ?\S"
SHELL_PREFIX = r"^(?:(?:\S*/)?(?:ba|z|da)?sh|\(eval\)):(?: (?:eval|-c):)?(?:\w+:(?=\d))? ?(?:(?:line )?\d+: )?"
_SURROUNDINGS = (
    rf"{REFUSED}|no module named|cannot find (?:module|package)|command not found|permission denied|eacces|eperm"
    r"|already (?:in use|allocated)|eaddrinuse|is locked|(?:get|acquire|obtain) (?:\w+ )?lock|\.lock\b.*exists"
    r"|environment variable|is not set|must be set|unbound variable|not configured|no space left|out of memory"
    r"|too many open files|shared (?:object|librar)|certificate verify|read-only file system|executable doesn't exist"
    r"|operation not permitted|no such table|(?:relation|database|role) \S+ does not exist|migrations are pending"
)
_PLAIN_CAUSE = r"\[(?:remote )?rejected\]|externally-managed|segmentation fault|constraints exclude|^no \w+ files in "
_CAUSE = (
    rf"{MISSING}|not permitted|unsupported|missing (?:go\.sum|required)|timed out|unauthori[sz]ed|access denied"
    r"|is not installed|not logged in|(?:unable to|cannot|could not|can't) \w|are ignored by|not trusted"
)
_LABELLED = (
    r"(?:^|[\s:\[])(?:error|fatal|panic|err!|fatal error)(?:\[\w+\]| \w+\d)?[:\]!]|^(?:error|fatal|e:|npm err\w*!?) "
    r"|^[\w.$]+(?:error|exception)(?: \[\w+\])?:|\*\*\* \w|^\w[\w.-]*: .*\b(?:failed|invalid|required|requires)\b"
    r"|^err_\w+\s|^\w+ error\b|^[×✖✘❌] |^failed to \w|\.{3}failed$"
)
_HAS_A_HEADING = r"^[\w./-]+(?: \w+){0,2}: "
_NOISE = (
    r"^(?:\W*warn(?:ing)?\b|npm (?:warn|notice)|(?:hint|note|help|info|debug|usage|tip):|at |file \"|raise |throw )"
    r"|^[>\d ]*[|│]|warning:|\*\*\* \[|complete log|could not compile|aborting due|^failed: \S+(?: \S+)?$"
    r"|exit(?:ed with)? (?:status|code)|elifecycle|s were emitted|^found \d+ errors?|^\W*\d+ problems? "
    r"|^npm err\w*!? *(?:$|code |errno |syscall |path |command |lifecycle )|subprocess-exited|for more information"
    r"|^(?:except|if|return|print|def|import|from|echo)\b|^[>#$✓✔]|during handling of|while importing test module"
    r"|^-{1,2}\w|^(?:\[[\w:-]+\] )\$ |^</?persisted-output>|^\* |^\"\w+\": |\b(?:failed|errors?): 0\b"
)
_LOGGED = r"^\W{0,3}\d[\d:./t -]{7}|^\[(?!error\]|fatal\])[\w :.-]+\] "
_ANY_SENTENCE = r"^(?:\W*[^\W\d]\S*\s+){4}\S"
_ASSERTION = r"assert|\bexpected\b.*\b(?:got|received|but|to)\b|^(?:expected|received|actual)\b"
_FAILED_TESTS = (
    r"(?m)^(?:e +)?(?:\w+\.)*assertion(?:failed)?error|^e +assert|^fail(?:ed)?(?: \(failures|:?\s+\S+(?:::|\.test\.))"
    r"|^ *--- fail|^fail: |(?<![\w:.] )\b[1-9]\d* (?:tests? )?(?:fail|failed|failing|failures?)\b|^not ok \d"
    r"|^ *(?:tests?|test files|test suites):? +[1-9]\d* failed|test result: failed|failures: [1-9]|failed: +[1-9]"
    r"|assertion .{0,200}failed|^failed \(errors"
)
# Python reports these with an indented traceback or a notice, and goes on.
_SURVIVED = r"(?m)^Error processing line .*\n(?:(?: .*)?\n)*|^Exception ignored .*\n(?:Traceback .*\n(?: .*\n)*.*)?"
_EXCEPTION = r"(?:[A-Za-z_]\w*\.)*[A-Z]\w*(?::\s|$)|(?:[a-z_]\w*\.)+\w+: "
_JSON_MESSAGE = r'"(?:message|error|detail|msg)": ?"((?:[^"\\]|\\[^n]){4,300})'


def error_of(output: str) -> str:
    """The lines that state the error, redacted. Nothing for an ordinary failing test, or where none is recognised."""
    lines = lines_of(output)
    found = errors_at(lines, is_known_to_fail=True)
    return statement_at(lines, found[0]) if found else ""


def lines_of(output: str) -> list[str]:
    """The redacted lines at both ends of the output, with an error in JSON reduced to its message."""
    if len(output) > _HEAD_CHARS + _TAIL_CHARS:
        output = output[:_HEAD_CHARS].rpartition("\n")[0] + "\n" + output[-_TAIL_CHARS:].split("\n", 1)[-1]
    from ..text.cleaning import clean  # Every hook loads this module, but most commands pass.

    text = re.sub(_SURVIVED, "", clean(output))
    return [_without_json(line)[:1000].rstrip() for line in text.split("\n") if line.strip()]


def has_failed_tests(lines: Sequence[str]) -> bool:
    return bool(re.search(_FAILED_TESTS, "\n".join(lines).lower()))


def errors_at(lines: Sequence[str], *, is_known_to_fail: bool) -> list[int]:
    """The lines that state an error: the surest first, and then the earliest, since later ones may follow from it."""
    stating = _stating_lines(lines, is_known_to_fail)
    if has_failed_tests(lines):
        return [at for at, line in stating if re.search(_SURROUNDINGS, line) and not re.search(_ASSERTION, line)]
    exception = _exception_at(lines)
    # A script that reads JSON from a pipe fails because the program before it did.
    if exception is not None and "JSONDecodeError" not in lines[exception]:
        return [exception]
    if exception is not None:
        stating = [(at, line) for at, line in stating if at <= exception]
    count = len(set(lines))
    if ranked := sorted((rank, at) for at, line in stating if (rank := _rank(line, count, is_known_to_fail))):
        # A formatter's complaint may be any sentence, so the closing ones are kept as a last resort.
        return list(dict.fromkeys([*(at for _, at in ranked), *(at for at, _ in stating[-_FEW_LINES:])]))
    if is_known_to_fail and lines and lines[0].lower().startswith("usage: "):
        return [0]
    return [] if exception is None else [exception]


def statement_at(lines: Sequence[str], at: int) -> str:
    stated = [_bare(lines[at])]
    for line in lines[at + 1 : at + 3]:
        if not stated[-1].endswith(":") or re.search(_NOISE, line.strip().lower()):
            break
        stated.append(_bare(line))
    return "\n".join(stated)[:MAX_ERROR_CHARS]


def _rank(line: str, count: int, is_known_to_fail: bool) -> int:
    """1 for a line that surely states a cause, more for one that is less sure to, and 0 for any other."""
    if re.search(f"{_SURROUNDINGS}|{USAGE}|{_PLAIN_CAUSE}|{LOCATED}|{SHELL_PREFIX}", line):
        return 1
    is_labelled, has_cause = re.search(_LABELLED, line), re.search(_CAUSE, line)
    if has_cause and (is_labelled or re.match(_HAS_A_HEADING, line)):
        return 1
    if is_labelled:
        return 2 if len(line.split()) > 4 else 3
    if has_cause and (is_known_to_fail or count <= _FEW_LINES):
        return 3
    # The first sentence of a short output is the error, however it is worded.
    return 4 if is_known_to_fail and count <= _SOME_LINES and re.search(_ANY_SENTENCE, line) else 0


def _stating_lines(lines: Sequence[str], is_known_to_fail: bool) -> list[tuple[int, str]]:
    """The lines that may state an error, lower-cased and with their positions."""
    found = []
    for at, line in enumerate(lines):
        # An indented line under a frame of a traceback is source code.
        is_source = at and line[0].isspace() and lines[at - 1].lstrip().startswith('File "')
        lowered = _bare(line).lower()
        is_logged = not is_known_to_fail and re.search(_LOGGED, lowered)
        if not (is_source or is_logged or re.search(_NOISE, lowered)):
            found.append((at, lowered))
    return found


def _without_json(line: str) -> str:
    if '"' in line and re.match(r'\s*(?:\[?\{"|"(?:message|error)":)', line):
        message = re.search(_JSON_MESSAGE, line[:4000])
        is_error = re.search(r'"(?:errors?|documentation_url)"|"status(?:Code)?": ?"?[45]\d\d', line[:4000])
        if message and (is_error or line.lstrip()[0] == '"'):
            return ("error: " if is_error else "") + message[1].replace('\\"', '"')
    return line


def _bare(line: str) -> str:
    return re.sub(r"^E {2,}", "", line).strip()


def _exception_at(lines: Sequence[str]) -> int | None:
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
