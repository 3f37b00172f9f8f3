"""What a shell command does, as far as its words tell. Nothing is ever run."""

import re
import zlib
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

_MAX_CHARS = 20_000
_MAX_PIPELINES = 100
_SUBSTITUTION = r"[$<]\((?:[^()]|\([^()]*\)){0,500}\)"
_TOKEN = (
    r"(?<!\S)#[^\n]*|&&|\|\||\|&|\d?>&\d|&?\d?>>?|<(?![<(])|[|;\n&]"
    rf"""|(?:"(?:[^"\\]|\\.)*"|'[^']*'|{_SUBSTITUTION}|\\.|[^\s|;&>])+"""
)
_HERE_DOCUMENT = r"""(?s)(?<!<)<<-?\s*['"]?(\w+)['"]?([^\n]{0,300})\n(.*?)(?:\n[ \t]*\1(?=\s|$|\))|\Z)"""
_OPERATORS = ("&&", "||", ";", "\n", "&", "|", "|&")
_KEYWORDS = frozenset("if then else elif fi do done while until ! { } ( )".split())
_WRAPPERS = frozenset("sudo env time timeout nohup exec nice xargs command".split())
_RUNNER = (
    r"(?:npx|bunx|pnpx|uvx|(?:pnpm|yarn|npm|bundle|mise|composer)(?: -\S+(?: \S+)?)* (?:exec|dlx)"
    r"|(?:uv|poetry|pipenv|pdm|hatch|pixi) run|\S*python[\d.]* -m)(?: -\S*)* (?=\S)"
)
LOOKING_TOOLS = frozenset(
    "ls ll cat head tail less more grep egrep rg ag find fd pwd echo printf which whereis type wc stat file tree du df "
    "ps pgrep lsof ss netstat whoami id uname date printenv sed awk sort uniq cut diff jq nl sleep true test [ [[ man "
    "realpath readlink journalctl pg_isready tee clear free top od xxd hexdump tr column read for exit set "
    "basename dirname yq strings comm paste mdfind".split()
)
_LOOKING_VERBS = frozenset(
    "status log logs diff show list ls ps info inspect version freeze view images blame grep find cat help checks "
    "rev-parse ls-files ls-tree cat-file reflog get-url whoami tasks".split()
)
_LOOKING_FLAGS = frozenset("--version --help --dry-run --collect-only --list --show-current".split())
_SELECTS_LINES = frozenset("grep egrep rg awk wc sed".split())
_MESSAGE_FLAGS = frozenset("-m -am --message --body --title --notes --description".split())


class Part(NamedTuple):
    """One program with its arguments."""

    words: tuple[str, ...]
    """As they were typed, without redirections of output, and without the message of a commit or a comment."""
    start: int
    """The position of its tool, which comes after variables, wrappers such as `sudo` and runners such as `npx`."""
    folder: str = ""
    """Where an earlier `cd` of the same command has led."""
    is_piped: bool = False
    """Whether it reads the output of the part before it."""
    pipeline: str = ""
    """The text of the pipeline that it is in, less what only shortens the output."""
    hides_status: bool = False
    """Whether the command's exit status may be that of a later part, although this one failed."""
    is_muted: bool = False
    """Whether it may have failed with no sign of that in the exit status or the output."""
    writes: str = ""
    """A file that it edits."""
    output: str = ""
    """A file that its output is sent to."""

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(map(unquoted, self.words))

    @property
    def tool(self) -> str:
        return unquoted(self.words[self.start]).rpartition("/")[2] if self.start < len(self.words) else ""

    @property
    def verbs(self) -> tuple[str, ...]:
        """The subcommands, such as `pr diff`. Options may come before the first."""
        found: list[str] = []
        for before, word in pairwise(self.words[self.start :]):
            if len(found) == 2 or (word[0] == "-" and found):
                break
            if word[0] != "-" and not (before[0] == "-" and "=" not in before):
                if self.tool in LOOKING_TOOLS or not re.fullmatch(r"[a-z][a-z\d:_-]*", word):
                    break
                found.append(word)
        return tuple(found[: 1 if self.tool == "git" and found[:1] != ["stash"] else 2])

    @property
    def job(self) -> str:
        return " ".join([self.tool, *self.verbs])

    @property
    def only_looks(self) -> bool:
        if not self.tool or self.words[:2] == ("command", "-v"):
            return not any("=" in word for word in self.words)
        is_listing = self.job in ("git branch", "git remote") and len(self.words) <= self.start + 3
        return (
            self.tool == "cd"
            or (self.tool in LOOKING_TOOLS and not self.writes)
            or is_listing
            or bool(_LOOKING_FLAGS.intersection(self.words) or _LOOKING_VERBS.intersection(self.verbs))
        )


def takes_a_value(word: str) -> bool:
    """Whether the next word may belong to it, as to a flag or a redirection."""
    return word in ("<", ">") or (word.startswith("-") and word != "--" and "=" not in word)


def unquoted(word: str) -> str:
    return word.replace('"', "").replace("'", "")


@lru_cache(maxsize=512)
def parse(command: str) -> tuple[Part, ...]:
    """The parts of a command, in order."""
    parts: list[Part] = []
    folder = ""
    pipelines = _pipelines(command)[:_MAX_PIPELINES]
    for number, (pipeline, ending) in enumerate(pipelines):
        found = [_part(tokens) for tokens in pipeline]
        last_at_work = max((at for at, part in enumerate(found) if not part.only_looks), default=0)
        text = " | ".join(map(_without_output, pipeline[: last_at_work + 1]))
        is_followed = any(operator != "&&" for _, operator in pipelines[number:-1])
        for at, part in enumerate(found):
            hides_status = at + 1 < len(found) or is_followed
            is_sifted = "2>&1" in pipeline[at] and any(later.tool in _SELECTS_LINES for later in found[at + 1 :])
            is_muted = ending == "&" or (hides_status and (part.is_muted or is_sifted))
            if part.words:
                part = part._replace(folder=folder, is_piped=at > 0, pipeline=text)
                parts.append(part._replace(hides_status=hides_status, is_muted=is_muted))
        if found[0].tool == "cd" and len(found[0].words) > 1:
            target = found[0].words[-1]
            folder = f"{folder}/{target}" if folder and target[0] not in "/~$\"'" else target
    return tuple(parts)


def values_in(command: str) -> set[str]:
    """A command's words without quotes. An option is there both as `-tags=e2e` and as `-tags` and `e2e`."""
    values = [value for part in parse(command) for value in part.values]
    return {*values, *map("=".join, pairwise(values)), *(half for value in values for half in value.split("=", 1))}


def here_documents(command: str) -> list[str]:
    """The bodies that a program is given to run. One that `cat` makes into a file or a message is left out."""
    return [
        here[3]
        for here in re.finditer(_HERE_DOCUMENT, command[:_MAX_CHARS])
        if "|" in here[2] or not re.search(r"\b(?:cat|tee|git|gh)\b[^|;&\n]*\Z", command[: here.start()])
    ]


def main_part(command: str) -> Part:
    """The last that does something, or else the first that looks."""
    parts = [part for part in parse(command) if part.tool != "cd"]
    at_work = [part for part in parts if not part.only_looks]
    return ([part for part in at_work if not part.is_piped] or at_work or parts[:1] or [Part((), 0)])[-1]


def _pipelines(command: str) -> list[tuple[list[list[str]], str]]:
    """Each pipeline as the tokens of its parts, with the operator that ends it."""
    text = command[:_MAX_CHARS].replace("\\\n", " ")
    if "<<" in text:
        # The body becomes one word, so that two scripts are still told apart.
        text = re.sub(_HERE_DOCUMENT, lambda here: f"<<{zlib.crc32(here[3].encode(errors='replace'))} {here[2]}", text)
    found: list[tuple[list[list[str]], str]] = []
    pipeline: list[list[str]] = [[]]
    for token in [*re.findall(f"(?s){_TOKEN}", text), ";"]:
        if token not in _OPERATORS:
            if token[0] != "#" and (pipeline[-1] or token not in _KEYWORDS):
                pipeline[-1].append(token)
        elif pipeline[-1] and token in ("|", "|&"):
            pipeline.append([])
        elif pipeline[-1]:
            found.append((pipeline, token))
            pipeline = [[]]
    return found


def _part(tokens: list[str]) -> Part:
    if tokens[0][0] == "(":
        tokens = [tokens[0].lstrip("(") or "true", *tokens[1:]]
    if tokens[-1].count(")") > tokens[-1].count("(") and tokens[-1][-1] == ")":
        tokens = [*tokens[:-1], tokens[-1].rstrip(")")]
    if tokens[0] == "<":
        tokens = [*tokens[2:], *tokens[:2]]
    words: list[str] = []
    target, is_muted = "", False
    for before, token in zip(["", *tokens], tokens, strict=False):
        if re.fullmatch(r"&?\d?>>?", before):
            is_muted = is_muted or before[0] in "2&" or "2>&1" in tokens
            target = target if token == "/dev/null" or before[0] == "2" else token
        elif before in _MESSAGE_FLAGS and (token[:1] in "\"'" or "commit" in words):
            del words[-1:]
        elif token and not re.match(r"&?\d?>", token):
            words.append(token)
    part = Part(tuple(words), _start_of(words), is_muted=is_muted, output=target)
    if part.tool in ("sed", "perl") and any(re.match(r"-\w?i", word) for word in words):
        return part._replace(writes=words[-1])
    return part._replace(writes=target) if part.tool in ("cat", "echo", "printf") else part


def _start_of(words: list[str]) -> int:
    at = 0
    while at < len(words) and (words[at] in _WRAPPERS or re.match(r"\w+=|-|\d+\w?$", words[at])):
        at += 1
    while runner := re.match(_RUNNER, " ".join(word.replace(" ", "_") for word in words[at : at + 12])):
        at += runner[0].count(" ")
    return at


def _without_output(tokens: list[str]) -> str:
    return re.sub(r" (?:\d?>&\d|&?\d?>>? /dev/null)", "", " ".join(tokens))
