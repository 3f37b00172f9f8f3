"""How a later run of a job differs from the one that failed, leaving out what belongs to that one task."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from ..history.error_lines import MISSING, USAGE
from ..text.shell import Part, takes_a_value, unquoted
from .signatures import last_name

MAX_WORD_CHARS = 80

_ALIKE = (
    {"npm", "pnpm", "yarn", "bun"},
    {"node", "tsx", "ts-node", "bun", "deno"},
    {"pip", "pip3", "pipx", "uv", "poetry", "conda"},
    {"docker", "docker-compose", "podman"},
    {"cc", "gcc", "g++", "clang", "clang++"},
    {"sh", "bash", "zsh"},
    {"gradle", "gradlew", "mvn", "mvnw"},
)
HANDLES_FILES = frozenset("chmod chown rm mv cp ln touch mkdir git kill pkill killall fuser".split())
SETS_UP = (
    r"(?:^|[ :])(?:install|i|ci|add|sync|tidy|download|get|up|start|restart|stop|down|migrate|upgrade|update|generate"
    r"|init|lock|login|fetch|pull|stash|prune|clean|config|use|activate|export|unset|source|chmod|chown|mkdir|kill"
    r"|pkill|fuser|createdb|ssh-add|build_ext|trust|allow|rebuild|restore|setup|bootstrap|enable|\S*unlock\S*)(?: |$)"
    r"|^(?:sudo )?rm |^\. |^open -a "
)
# These change what is printed, and not whether it works.
_CHATTY = (
    r"-[vqxs]+|--(?:verbose|quiet|silent|no-color|nocapture|oneline|no-pager|no-header|debug)"
    r"|--(?:reporter|tb|color|log-?level)(?:=.*)?|-count=\d+"
)
_REJECTED_LETTER = r"option(?: --|:) ['`]?-?(\w)\b(?!-)"
_NARROWS = r"-k|-run|-t|--(?:deselect|ignore|exclude|grep|lf|test-?(?:name|path)-?patterns?)(?:=.*)?"


class Change(NamedTuple):
    """How the run that passed differs. It is empty for the same run again."""

    words: Sequence[str] = ()
    """All the short words of the run that passed."""
    job: str = ""
    """The job of the run that passed."""
    added: Sequence[str] = ()
    removed: Sequence[str] = ()
    """What was taken out, although the error does not name it."""
    blamed: Sequence[str] = ()
    """What was taken out or replaced, and the error names."""
    right_name: str = ""
    """What stands in the place of a blamed name, such as a repository's, whichever command it is given to."""
    is_quoting: bool = False
    """Whether the blamed word was only put in quotes."""
    is_general: bool = False
    """Whether it is all before the subcommand, and so holds for the tool's other subcommands too."""

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.blamed)


def names(error: str, word: str) -> bool:
    """Whether the error names a word of a command. What it goes on to quote of the command does not count."""
    first, _, rest = error.partition("\n")
    text = f"{first} {rest}" if len(rest.split()) == 1 else first
    value = unquoted(word)
    if value.startswith("-"):
        letter = re.search(_REJECTED_LETTER, text)
        if letter and value[1:2] != "-":
            return letter[1] in value
        flag = value.partition("=")[0].lstrip("-")
        return bool(flag and re.search(rf"(?:(?<![\w-])--?|option [`']){re.escape(flag)}(?![\w-])", text))
    value = value.removeprefix("./").rstrip("/.")
    if len(value) < 2 or len(value) > 300:
        return False
    folders = re.findall(r"(?<![\w./-])[\w.-]+(?:/[\w.-]+)+(?![\w./-])", text)
    is_named = re.search(rf"(?<![\w.-]){re.escape(value)}(?![\w-]|\.\w)", text)
    return bool(is_named) or any(value.startswith(f"{folder}/") for folder in folders)


def is_unknown_tool(error: str, part: Part) -> bool:
    tool = re.escape(part.tool)
    return bool(re.search(rf"not found: {tool}$|\b{tool}: (?:command )?not found|\b{tool}' is not recognized", error))


def change_between(old: Part, new: Part, error: str, *, is_next: bool) -> Change | None:
    """None if `new` is another job. `is_next` says that nothing else was tried between the two."""
    old, new = _with_the_letter_apart(old, _with_pairs_joined(old, new), error)
    before, after = set(old.values), set(new.values)
    lost = [word for word in old.words if unquoted(word) not in after]
    gained = [word for word in new.words if unquoted(word) not in before]
    blamed = [word for word in lost if word not in old.words[: old.start + 1] and names(error, word)]
    if not _is_same_tool(old, new):
        return _stand_in(old, new, error, blamed) if is_next else None
    if not lost and not gained:
        quoted = [word for word in old.words if word not in new.words and names(error, word)]
        return _change(new, blamed=quoted, is_quoting=True) if quoted and "no matches" in error else Change()
    if "no matches found" in error:
        return None
    if set(blamed) & set(old.verbs):
        return _stand_in(old, new, error, blamed) if is_next else None
    is_misuse = any(word[0] == "-" for word in blamed)
    if new.only_looks != old.only_looks or not _is_same_job(old, new):
        return None
    if inner := _inner_change(old, new, error):
        return inner
    removed, other_lost = _options_among(old, [word for word in lost if word not in blamed], lost)
    added, other_gained = _options_among(new, gained, gained)
    if wrong := [word for word in blamed if word[0] != "-" and not _follows(old, word, lost)]:
        replacements = [word for word in other_gained if any(_resembles(word, one) for one in wrong)]
        is_left_out = not other_gained and not old.only_looks and len(new.words) > new.start + len(new.verbs) + 1
        if other_lost or not (replacements or (is_left_out and not re.search(MISSING, error.lower()))):
            return None
        if replacements and "repository" in error.lower():
            return _change(new, blamed=wrong, right_name=replacements[0])
        added += replacements[:1]
    elif is_misuse:
        # If much else has changed, that was for another purpose.
        is_rewritten = old.verbs and (other_gained or removed or len(added) > 2)
        has_a_substitute = any(word[0] == "-" for word in added)
        added = [word for word in added if word not in new.words[: new.start]] if has_a_substitute else []
        added = [] if is_rewritten else added
    elif other_lost or (other_gained and not (added or removed)) or _narrows(added):
        return None
    if old.only_looks and not blamed:
        # Other options only show something else.
        added, removed = _before_options(new, added), _before_options(old, removed)
    first_verb = old.words.index(old.verbs[0]) if old.verbs else len(old.words)
    is_general = all(word in old.words[:first_verb] for word in [*removed, *blamed])
    is_general = is_general and added == _before_options(new, added)
    removed = [word for word in removed if not _follows(old, word, lost)]
    return _change(new, added=added, removed=list(dict.fromkeys(removed)), blamed=blamed, is_general=is_general)


def _with_pairs_joined(old: Part, new: Part) -> Part:
    """A new flag and its value become one word if the old command has either elsewhere, as when a flag is repeated."""
    more, pairs = Counter(new.words) - Counter(old.words), set(pairwise(old.words))
    words = list(new.words[: new.start + 1])
    for flag, word in pairwise(new.words[new.start :]):
        is_new_pair = takes_a_value(flag) and word[0] != "-" and more[flag] and more[word] and (flag, word) not in pairs
        if is_new_pair and (flag in old.words or word in old.words):
            words[-1] += f" {word}"
        else:
            words.append(word)
    return new._replace(words=tuple(words))


def _with_the_letter_apart(old: Part, new: Part, error: str) -> tuple[Part, Part]:
    """If `P` was rejected, `-oP` is taken for `-o -P` and `-oE` for `-o -E`, so that only those letters differ."""
    letter = re.search(_REJECTED_LETTER, error)
    flags = (word for word in old.words if re.fullmatch(r"-[a-zA-Z]+", word))
    others = next((word[1:].replace(letter[1], "") for word in flags if letter and letter[1] in word), "")

    def apart(word: str) -> list[str]:
        if not (others and re.fullmatch(r"-[a-zA-Z]+", word) and set(others) < set(word[1:])):
            return [word]
        return [f"-{others}", re.sub(f"[{others}]", "", word)]

    old, new = (part._replace(words=tuple(one for word in part.words for one in apart(word))) for part in (old, new))
    return old, new


def _change(new: Part, **fields: Sequence[str] | bool) -> Change | None:
    change = Change(new.words, new.job, **fields)  # type: ignore[arg-type]
    if not all(map(_is_short, change.added)):
        return None
    kept = [word if _is_short(word) else "" for word in new.words]
    blamed = [word[:MAX_WORD_CHARS] for word in change.blamed[:5]]
    return change._replace(words=kept, removed=list(filter(_is_short, change.removed)), blamed=blamed)


def _is_short(word: str) -> bool:
    return len(word) <= MAX_WORD_CHARS and "\n" not in word and word.count(" ") < 3 and not word.startswith("<<")


def _is_same_tool(old: Part, new: Part) -> bool:
    if not (old.tool and new.tool):
        return False
    one, other = (part.tool.rstrip("0123456789.") for part in (old, new))
    is_alike = one == other or any({old.tool, new.tool} <= family for family in _ALIKE)
    return is_alike or _is_wrapped(old, new) or _is_wrapped(new, old)


def _is_wrapped(outer: Part, inner: Part) -> bool:
    """Whether one is the other with some program before it."""
    tools = [last_name(value) for value in outer.values]
    if inner.tool not in tools[outer.start + 1 :] or outer.tool in HANDLES_FILES:
        return False
    at = tools.index(inner.tool, outer.start + 1)
    is_setup = re.search(SETS_UP, " ".join(outer.words[:at]))
    return not is_setup and outer.only_looks <= inner.only_looks and set(inner.verbs) <= set(outer.values[at:])


def _is_same_job(old: Part, new: Part) -> bool:
    """Another subcommand does the same job only if it is given the same files, as `go vet` is for `go build`."""
    if set(old.verbs[:1]) <= set(new.values) and set(new.verbs[:1]) <= {*old.values, *old.tool.split("-")}:
        return old.verbs[1:] == new.verbs[1:] or not (old.verbs[1:] and new.verbs[1:]) or old.tool != new.tool
    if _is_wrapped(new, old) or _is_wrapped(old, new) or not (old.verbs and new.verbs):
        return not re.search(SETS_UP, " ".join(set(new.verbs) - set(old.verbs))) or old.tool != new.tool
    paths = [{value for value in part.values[part.start + 1 :] if "/" in value} for part in (old, new)]
    is_building = old.verbs[0] in ("build", "compile") and not re.search(f"{SETS_UP}|^(?:fmt|format)", new.verbs[0])
    return old.tool == new.tool and is_building and bool(paths[0]) and paths[0] <= paths[1]


def _stand_in(old: Part, new: Part, error: str, blamed: list[str]) -> Change | None:
    """Another program or script, run straight after the error said that there is no such one."""
    if not new.tool or new.tool in HANDLES_FILES - {old.tool} or new.only_looks != old.only_looks:
        return None
    scripts = [word for word in old.verbs[-1:] if names(error, word)]
    if is_unknown_tool(error, old):
        arguments = {value for value in old.values[old.start + 1 :] if re.match(r"(?!-).*\w", value)}
        is_standing_in = bool(arguments) and arguments <= set(new.values)
        blamed = [old.words[old.start]]
    elif scripts and re.search(f"{USAGE}|{MISSING}|script|no task", error.lower()):
        has_a_runner = not {"npx", "bunx", "exec", "dlx"}.isdisjoint(new.words[: new.start])
        is_standing_in = has_a_runner or any(_resembles(word, scripts[0]) for word in (new.tool, *new.verbs))
        blamed = scripts
    else:
        is_standing_in = old.is_piped and new.is_piped and new.tool not in ("head", "tail", "grep", "sed")
        is_standing_in = is_standing_in and any(word[0] == "-" for word in blamed)
    if not is_standing_in or re.search(SETS_UP, " ".join(set(new.verbs) - set(old.verbs))):
        return None
    gained = [word for word in new.words if word not in old.words]
    added = _options_among(new, gained, gained)[0]
    return _change(new, added=added, blamed=blamed) if added else None


def _options_among(part: Part, words: list[str], changed: list[str]) -> tuple[list[str], list[str]]:
    """The words that say how it is run, and the words that say on what. Flags for more output are neither."""
    options, operands = [], []
    last_of_job = part.words.index(part.verbs[0]) if part.verbs else part.start
    for word in words:
        is_of_job = part.words.index(word) <= last_of_job or (word in part.verbs and part.verbs[0] != "install")
        if re.fullmatch(_CHATTY, word) and not part.only_looks:
            continue
        if word[0] == "-" or takes_a_value(word) or is_of_job or _follows(part, word, changed):
            options.append(word)
        else:
            operands.append(word)
    return options, operands


def _follows(part: Part, word: str, changed: list[str]) -> bool:
    """Whether it is the value of a flag that is among the changed words."""
    at = part.words.index(word)
    flag = part.words[at - 1] if at else ""
    if flag == "origin" and at > 1:  # A remote is followed by its branch.
        flag = part.words[at - 2]
    is_flag = flag in changed and takes_a_value(flag) and not re.fullmatch(_CHATTY, flag)
    return word[0] != "-" and is_flag and (bool(part.verbs) or not part.only_looks)


def _before_options(part: Part, words: list[str]) -> list[str]:
    end = next((at for at in range(part.start, len(part.words)) if part.words[at][0] == "-"), len(part.words))
    return [word for word in words if word in part.words[:end]]


def _narrows(added: list[str]) -> bool:
    """Running fewer tests avoids an error, and does not get past it."""
    return any(re.fullmatch(_NARROWS, word.lower()) for word in added)


def _resembles(word: str, wrong: str) -> bool:
    """Whether a word may be what was meant by one that the error rejects."""
    word, wrong = unquoted(word), unquoted(wrong)
    if "/" in word + wrong or re.search(r"\.[a-z]+$", wrong):
        return bare_name(word) == bare_name(wrong)
    return wrong in word or SequenceMatcher(None, word, wrong).ratio() >= 0.6


def bare_name(path: str) -> str:
    """A path's last name, without an extension or punctuation."""
    return re.sub(r"\.\w+$|[\W_]", "", last_name(path).lower())


def _inner_change(old: Part, new: Part, error: str) -> Change | None:
    """A name that the error quotes was taken out of a script or a query, or put right."""
    whole_names = [text for _, text in re.findall(r"(['\"`])([\w/.-]+)\1", error)]
    quoted = {name for text in whole_names for name in text.split("/")}
    scripts = [next((word for word in part.words if not _is_short(word)), "") for part in (old, new)]
    before, after = (re.findall(r"[\w.-]+", script)[:400] for script in scripts)
    gone = quoted.intersection(before).difference(after)
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    if not gone or re.search(r"(?:Error|Exception):", error) or matcher.ratio() < 0.6:
        return None
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if gone.intersection(before[start:end]):
            if kind != "replace" or not end - start == new_end - new_start == 1:
                return _change(new, blamed=sorted(gone))
            wrong = next(text for text in whole_names if before[start] in text.split("/"))
            right = after[new_start] if len(gone) > 1 else wrong.replace(before[start], after[new_start])
            return _change(new, blamed=sorted(gone), right_name=right)
    return None
