"""Values that are handed to a command which stores a secret or signs in: by a pipe, as its input or as an argument."""

from collections.abc import Iterator

from ..patterns import compiled
from .commands import KIND, is_password_argument
from .names import kind_of_name
from .values import Secret, is_key, is_unmistakable, value_at

# This much of a command line is read on each side of the words that name the command.
_REACH = 2_000
# The reading also stops at the third such command on each side, so that text which is full of them is read quickly.
_NEIGHBOURS = 3

_CLUES = ("echo ", "printf ", "<<", "secret", "kv put", "securestring", "env:set", "env set")
_STORES = (
    r"(?:user-)?secrets?[ :](?:put|set|create|add|update|versions add)|create secret|kv put"
    r"|put-parameter(?=.{0,300} SecureString)|env[ :](?:add|update|set) (?:-\S+ )*(?P<variable>\w+)"
)
_READS = (
    r"sudo (?:-\w+ )*-\w*S|--[a-z-]*(?:pass|token|key|secret)[a-z-]*-(?:stdin|fd)|--with-(?:token|api-key)"
    r"|(?P<pair>chpasswd)|(?:ht|smb|vnc)?passwd(?![\w.])|(?:go)?pass insert|secret-tool store|keyring set"
    r"|encrypt_string|cryptsetup|kinit|[a-z]+ (?:login|signin|unlock)"
)
_COMMAND = rf"(?<![\w/-])(?:{_STORES}|(?P<reads>{_READS}))\b"
_PRINTS = r"""\b(?:echo(?: -[neE]+)*|printf(?: --)?(?: ['"]?%[sb](?:\\n)?['"]?)?) +"""
# This leads from a printed value to the command. A search for the command's words does not take a secret.
_PIPE = r"""["']? ?\|(?!\|)(?:(?!&&|; |\|\||\b(?:e?grep|rg|awk|jq)\b)[^\n`])*$"""
_INPUT = r"""<<< ?|<<-? ?['"]?\w+['"]?[^\n]*\n\s*"""
_ARGUMENT = (
    r"""(?: (?:--body|--value|-b)[ =]?| ["']?(?:--from-literal=["']?)?\w[\w.]*=)(?=[^\s@])"""
    r"|(?<!-)\bset +[^\s-]\S* +(?=[^\s<>-])(?!\w+=)"
)


def _is_key(value: str, is_quoted: bool) -> bool:
    return is_key(value, False) or is_unmistakable(value)


def _piped_in(before: str) -> int | None:
    """Return where the value starts that the text before a command prints and pipes into it."""
    printing = max((found.end() for found in compiled(_PRINTS).finditer(before)), default=None)
    if printing is None:
        return None
    value = value_at(before, printing, lambda value, is_quoted: True)
    ends = [value[1] if value else printing, before.find("|", printing)]
    return printing if any(end > printing and compiled(_PIPE).match(before, end) for end in ends) else None


def _handed_over(line: str, *, takes_arguments: bool) -> Iterator[tuple[int, bool]]:
    """Yield where each value in a command's own line starts, and whether it is sure to be a value and not prose."""
    ending = compiled(r"[\n`]| \| | &&|; ").search(line)
    length = ending.start() if ending else len(line)
    if (given := compiled(_INPUT).search(line)) and given.start() < length:
        yield given.end(), True
    if takes_arguments:
        for argument in compiled(_ARGUMENT).finditer(line, 0, length):
            yield argument.end(), not argument[0].startswith("set") or line[argument.end()] in "\"'"


def find(text: str, lowered: str) -> Iterator[Secret]:
    if not any(clue in lowered for clue in _CLUES):
        return
    commands = list(compiled(_COMMAND).finditer(text))
    bounds = [0] * _NEIGHBOURS + [command.start() for command in commands] + [len(text)] * _NEIGHBOURS
    unwrapped = text.replace("\\\n", "  ")
    for command, earlier, later in zip(commands, bounds, bounds[2 * _NEIGHBOURS :], strict=False):
        at = command.start()
        first, last = max(earlier, at - _REACH), min(later, at + _REACH)
        handed = _handed_over(unwrapped[at:last], takes_arguments=not command["reads"])
        starts = [(at + start, is_sure) for start, is_sure in handed]
        if (piped := _piped_in(unwrapped[first:at])) is not None:
            starts.append((first + piped, True))
        # An environment holds harmless settings too, so there the variable's name or the value must tell.
        is_setting = command["variable"] and not kind_of_name(command["variable"])
        for start, is_sure in starts:
            user = compiled(r"[\"']?\w{1,40}:").match(text, start) if command["pair"] else None
            is_secret = is_password_argument if is_sure and not is_setting else _is_key
            if span := value_at(text, user.end() if user else start, is_secret):
                yield *span, KIND
