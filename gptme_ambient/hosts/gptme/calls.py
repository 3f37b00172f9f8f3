"""gptme's tool calls, in Markdown, XML and native form, and the results of its shell."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from html import unescape
from typing import NamedTuple

from ..jsonl import Json, fields, items, parse_line, string, without_spans

TOOLS = frozenset(
    "ambient_memory append autocommit autocompact browser chats choice clarify complete computer convert elicit form "
    "gh hashline_edit ipython lessons mcp memory morph patch patch_many precommit progress py rag read recall "
    "request_tool_change restart save screenshot shell subagent tmux todo vent vision watch".split()
)
_EDIT_TOOLS = ("save", "append", "patch", "morph", "patch_many", "hashline_edit")
_NATIVE = r"(?m)^@([\w.-]+)(?:\(([^()\s]*)\))?: (?=\{)"


class Call(NamedTuple):
    tool: str
    arguments: str
    body: str
    named: Json
    """The arguments of a native call."""
    id: str = ""


class ShellResult(NamedTuple):
    shown: str
    """The command, which gptme shortens if it is long."""
    output: str
    status: int


def split_calls(text: str, other_tools: Collection[str] = ()) -> tuple[str, list[Call]]:
    """An assistant's message as its prose and its calls."""
    calls: list[Call] = []
    text = _without_fenced(without_spans(text, "think", "thinking"), other_tools, calls)
    return _without_native(_without_xml(text, calls), calls).strip(), calls


def _without_fenced(text: str, other_tools: Collection[str], calls: list[Call]) -> str:
    kept, lines, at = [], text.split("\n"), 0
    while at < len(lines):
        opening = re.match(r"(`{3,})([\w.-]+)(.*)", lines[at])
        at += 1
        # An MCP tool is named `server.tool` and takes JSON, which tells it from a block under a file's name.
        is_mcp = (
            opening and re.fullmatch(r"[\w-]+\.(?!json)[\w-]+", opening[2]) and "".join(lines[at : at + 1])[:1] == "{"
        )
        if not opening or not (is_mcp or opening[2] in TOOLS or opening[2] in other_tools):
            kept.append(lines[at - 1])
            continue
        start, depth = at, 1
        while at < len(lines) and depth:
            if lines[at].startswith(opening[1]):
                depth += 1 if lines[at].strip("` \r") else -1
            at += 1
        calls.append(Call(opening[2], opening[3].strip(), "\n".join(lines[start : at if depth else at - 1]), {}))
    return "\n".join(kept)


def _without_xml(text: str, calls: list[Call]) -> str:
    if "<tool-use>" not in text and "<function_calls>" not in text:
        return text
    for wrapped in re.split(r"<(?:tool-use|function_calls)>", text)[1:]:
        rest = re.split(r"</(?:tool-use|function_calls)>", wrapped)[0]
        while tag := re.search(r"<([\w.-]+)([^<>]*)>", rest):
            body, _, rest = rest[tag.end() :].partition(f"</{tag[1]}>")
            values = [unescape(value[1:-1]) for value in re.findall(r""""[^"]*"|'[^']*'""", tag[2])]
            tool = values.pop(0) if tag[1] == "invoke" and values else tag[1]
            calls.append(Call(tool, " ".join(values), unescape(body).strip(), {}))
    return without_spans(text, "tool-use", "function_calls")


def _without_native(text: str, calls: list[Call]) -> str:
    kept, position = [], 0
    while found := re.compile(_NATIVE).search(text, position):
        kept.append(text[position : found.start()])
        try:
            named, position = json.JSONDecoder(strict=False).raw_decode(text, found.end())
        except (ValueError, RecursionError):
            return "".join(kept)
        calls.append(Call(found[1], "", "", fields(named), found[2] or ""))
    return "".join(kept) + text[position:]


def edited_by(call: Call) -> list[str]:
    if call.tool not in _EDIT_TOOLS:
        return []
    if call.tool != "patch_many":
        return [call.arguments or string(call.named.get("path"))]
    patches = call.named.get("patches")
    return [
        *call.arguments.split(),
        *re.findall(r"(?m)^=== PATH: (.+) ===$", call.body),
        *re.findall(r'"path":\s*"([^"]+)"', string(patches)),
        *(string(patch.get("path")) for patch in items(patches)),
    ]


def read_by(call: Call) -> list[str]:
    """The files that a call of the `read` tool opens."""
    if call.tool != "read":
        return []
    return [path] if (path := call.arguments or string(call.named.get("path"))) else call.body.split("\n")


def question_in(calls: list[Call]) -> str:
    """What the last call of `choice` or `elicit` asks the user."""
    for call in reversed(calls):
        if call.tool == "elicit":
            return string((call.named or parse_line(call.body)).get("prompt"))
        if call.tool == "choice":
            first = (call.body or string(call.named.get("options"))).strip().partition("\n")[0]
            return first if first.endswith("?") else ""
    return ""


def shell_commands(calls: list[Call]) -> dict[str, str]:
    """By call id, or by position where there is none."""
    return {
        call.id or str(at): (call.body or string(call.named.get("command"))).strip()
        for at, call in enumerate(calls)
        if call.tool == "shell"
    }


def command_id(waiting: dict[str, str], call_id: str, shown: str) -> str:
    """The id of the waiting command that a result belongs to, or nothing."""
    start = re.sub(r"\.\.\. \(\d+ lines?\)$", "", shown)
    matching = (
        id for id, command in waiting.items() if command == shown or (start != shown and command.startswith(start))
    )
    return call_id if call_id in waiting else next(matching, "")


def shell_result(text: str) -> ShellResult | None:
    """None for any other message, and for a command that was interrupted or timed out."""
    header = re.match(r"Ran (?:allowlisted )?command:(?: `(.*)`|\n```bash\n((?s:.*?))\n```)(?:\n+|$)", text)
    if not header:
        return None
    rest, status = "\n\n" + text[header.end() :], 0
    # Output ends in a backtick, so these words count only after it.
    if ending := re.search(r"(?:(?<=`)\n\n?|\A\n\n(?:No output\n+)?)Return code: (-?\d{1,10})(?:\n[^`]*)?\Z", rest):
        rest, status = rest[: ending.start()], int(ending[1])
    rest = re.sub(r"(?m)^```(?:stdout|stderr)?$\n?", "", re.sub(r"(?<=\n\n)`(?!``)(.*)`(?=\n\n|\n?\Z)", r"\1", rest))
    return ShellResult((header[1] or header[2] or "").strip(), rest.strip(), status)
