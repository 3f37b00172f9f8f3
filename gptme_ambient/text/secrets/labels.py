"""Values that stand beside a secret's name: in settings, code, headers, prose and tables."""

from collections.abc import Iterator
from functools import partial

from ..patterns import compiled
from .names import CLUES, NON_ASCII_CLUES, NameKind, is_about_the_secret, kind_of_name
from .values import Secret, is_generated, is_key, is_password, is_unmistakable, value_at

_KIND = "an assigned password or key"
# These words name a secret only before a sign such as `=` or `:`.
_EVERYDAY_WORDS = ("pass", "pin", "session", "sig", "salt", "pat", "keys", "secrets")
_LONGEST_NAME = 60
_REST = r"[\w-]+(?:\.[\w-]+)*"
_ANOTHER_NAME = r"""[:= "']{1,3}(?:password|secret|token|key|auth)(?:[:=(]| (?!\S*\d))"""
# Most mentions are only prose. This matches when a sign or something like a value follows.
_MAY_HAVE_VALUE = (
    r"""(?:[\\"'`*\]]{0,3}[ \t\xa0]{0,40}[:=?：>(]|["']|\r?\n *value:"""
    r"""|(?<![^s]s)[`*]{0,2}[ \t]{1,40}(?:[^\s.]\S{0,40} ){0,9}?"""
    r"""(?:["'][^\n]{4}|(?=\S{6})[`*(]{0,2}(?:[A-Za-z][a-z./-]{0,40}[^\sa-z./,:;)*`'’-]|[^\sA-Za-z`*(])))"""
)
_SCHEME = r"(?:(?i:bearer|basic|token|api-?key|bot|key|ssws|oauth|digest|negotiate)[ ](?=[^\s]{8}))?"
_BLANK = r"[ \t\xa0]{0,40}"
# This matches from the end of a name to the start of its value.
_ASSIGNED = (
    r"""[\\"'`*\]]{0,3}(?:: ?&?(?i:str|string|secretstr|bytes)(?= ?=)| string(?= =))?"""
    rf"(?P<sign>{_BLANK}(?::=|=>(?=[\s\"'])|\?=|=(?!=?= |=[\"'])|:(?!:[a-zA-Z]{{3}})|：){_BLANK})"
    rf"(?:(?:\*\*?|__)[ ]{{1,4}})?{_SCHEME}(?=\S)"
)
_STRUCTURED = (
    r"""(?:["']? value=|["']?\r?\n[ ]{0,40}value: |", ?"[vV]alue": ?|["']?>(?=[^\s<]{1,200}</|\S{1,200}</\w)"""
    rf"""|["'], ?(?=["'][^\n]{{1,200}}["']\))|\((?=["'])){_SCHEME}(?=\S)"""
)
_SECOND_ARGUMENT = r"""(?: ?= ?)?\([^\n,()]{1,80}, ?(?=["'])"""
_BELOW = r"""["'*]{0,2}:\*{0,2} ?(?:[|>]-?)?\r?\n\s{0,40}(?:```\w{0,10}\n)?(?=\S{1,200}(?<!:)(?:\r?\n|$))"""
_DESCRIBED = (
    r"""[`*"]{0,2}(?P<words>(?: [\w(][\w()@./'’-]{0,40}){0,7}?)[`*]{0,2}"""
    r"(?P<sign>:\*{0,2}| {1,40}\|| "
    r"(?:is|was|to|as|=|-|–|—|→|->|--body|--value)(?: now| still| set to)?:?)[ ]{1,40}(?=\S)"
)
_NEXT_WORD = r"[`*]{0,2}[ \t]{1,40}(?=[^\s=|:]|\S{4})"
_SOON_AFTER = r"[`*,:]{0,3}((?: (?:[A-Za-z][a-z'-]{0,15}|[A-Z]{2,6}|[(\d-][a-z\d)-]{0,9})[,:)]?){0,10}) (?=\S{8})"
_NAMED_AFTERWARDS = r" as (?:the|my|your|our|its) ((?:[\w-]{1,20} ){0,2}?(?:password|passphrase|key|token|secret))\b"
_LINE_END = r"\S{1,200}(?:[ \t]{0,40}(?:\r?\n|$)| {1,40}#)"


def _is_secret(name_kind: NameKind, is_certain: bool, quotes_count: bool, value: str, is_quoted: bool) -> bool:
    is_certain = is_certain or (is_quoted and quotes_count)
    if name_kind == "password":
        return is_password(value, is_certain)
    if name_kind == "key":
        return is_key(value, is_certain)
    return len(value) >= 16 and is_key(value, False) and is_generated(value)


def _candidates(text: str, name: str, end: int) -> Iterator[tuple[str, int, bool, bool]]:
    """Yield each way to read the text after a name.

    Each gives further words of the name, where the value starts, whether the syntax admits only a value there, and
    whether quotes around the value make that certain.
    """
    if name.startswith("--") and (found := compiled(r" (?=[=:]\S{6})").match(text, end)):
        yield "", found.end(), True, True
    elif name.lower().endswith("auth") and (found := compiled(_SECOND_ARGUMENT).match(text, end)):
        yield " password", found.end(), True, True
    elif found := compiled(_ASSIGNED).match(text, end):
        is_shell = found["sign"] == "=" and not compiled(r"[\w.]{1,80}[,)](?:\s|$|\w+=)").match(text, found.end())
        is_password_line = kind_of_name(name) == "password" and compiled(_LINE_END).match(text, found.end())
        if compiled(r"(?:[A-Z][a-z]{2,}){1,3}(?!\S)").match(text, found.end()):
            is_password_line = None  # A capitalised word is a product or a type.
        is_variable = "=" in found["sign"] and compiled(r"[a-z]+(?:_|[A-Z][a-z])[A-Za-z_]+;?(?:\s|$)").match(
            text, found.end()
        )
        is_setting = name.isupper() and (is_shell or "_" in name)
        yield "", found.end(), is_setting or (bool(is_shell or is_password_line) and not is_variable), True
    elif name.lower() in _EVERYDAY_WORDS:
        return
    elif found := compiled(_STRUCTURED).match(text, end):
        yield "", found.end(), ">" in found[0] or "alue" in found[0], "(" not in found[0] or name.startswith("set")
    else:
        if found := compiled(_NEXT_WORD).match(text, end):
            is_flag = name.startswith("-") and not compiled(r"--?[a-z]|[a-z]+ [a-z]").match(text, found.end())
            is_netrc = " login " in text[max(0, end - 80) : end] and "machine " in text[max(0, end - 160) : end]
            yield "", found.end(), is_flag or is_netrc or name == "requirepass", kind_of_name(name) == "password"
        if found := compiled(_DESCRIBED).match(text, end):
            yield found["words"], found.end(), False, kind_of_name(name) == "password" and found["sign"] == " is"
    if found := compiled(_BELOW).match(text, end):
        yield "", found.end(), False, False


def _nearby(text: str, end: int) -> tuple[int, int] | None:
    """Find an unmistakable value later in the sentence, as in `the password was reset, now ...`."""
    found = compiled(_SOON_AFTER).match(text, end)
    if found and is_about_the_secret(found[1]):
        return value_at(text, found.end(), lambda value, is_quoted: is_unmistakable(value))
    return None


def _value_of(text: str, at: int, end: int) -> tuple[int, int] | None:
    lead = compiled(r"([\w.-]*)(?: ([A-Za-z]+))?").match(text[max(0, at - 60) : at][::-1])
    assert lead
    name, before = lead[1][::-1] + text[at:end], (lead[2] or "")[::-1]
    if not kind_of_name(name) or "arn:" in text[max(0, at - 80) : at].rpartition(" ")[2]:
        return None
    if text.endswith("${", 0, at - len(lead[1])) and not text.startswith(":-", end):
        return None
    for words, start, is_certain, quotes_count in _candidates(text, name, end):
        # The word before belongs to a label such as `API key`, but not to an identifier.
        name_kind = kind_of_name(f"{before} {name}{words}" if name.isalpha() and before else name + words)
        if name_kind and (span := value_at(text, start, partial(_is_secret, name_kind, is_certain, quotes_count))):
            return span
    is_named = kind_of_name(f"{before} {name}") in ("password", "key") and name.lower() not in _EVERYDAY_WORDS
    return _nearby(text, end) if is_named else None


def _mentions(text: str, lowered: str) -> dict[int, str]:
    """Map the position of each clue in the text to the clue."""
    mentions = {found.start(): found[0] for clue in CLUES for found in compiled(clue).finditer(lowered)}
    for clue in () if text.isascii() else NON_ASCII_CLUES:
        if clue[0] in text:
            mentions.update((found.start(), clue) for found in compiled(clue).finditer(text))
    return mentions


def _cookies(text: str) -> Iterator[Secret]:
    for header in compiled(r"(?i:cookie)[\"']?[: ] ?[\"']?((?:[\w.-]{1,80}=[^\s;\"']*;? ?)+)").finditer(text):
        for pair in compiled(r"([\w.-]+)=([^\s;]*)").finditer(header[1]):
            if _is_secret("maybe", False, False, pair[2][:200], False) and not pair[1].startswith("_g"):
                yield header.start(1) + pair.start(2), header.start(1) + pair.end(2), "a cookie"


def _pairs(text: str, lowered: str) -> Iterator[Secret]:
    """Find the password in a pair such as `Login: admin / hunter2`."""
    pattern = (
        r"(?:login|cred(?:ential)?s|user(?:name)? ?/ ?pass(?:word)?)"
        r"[^\n:]{0,30}:\** `?[\w.@-]{1,60}`?(?: / |:)(?=[^\s/])"
    )
    end = 0
    for found in compiled(pattern).finditer(lowered):
        if found.end() >= end and (span := value_at(text, found.end(), partial(_is_secret, "password", False, False))):
            end = span[1]
            yield *span, _KIND


def _named_afterwards(text: str) -> Iterator[Secret]:
    """Find a value that comes before its name, as in `use hunter2 as the password`."""
    for link in compiled(_NAMED_AFTERWARDS).finditer(text):
        start = link.start() - len(
            text[max(0, link.start() - 200) : link.start()].rpartition(" ")[2].rpartition("\n")[2]
        )
        name_kind = kind_of_name(link[1])
        if name_kind in ("password", "key") and (
            span := value_at(text, start, partial(_is_secret, name_kind, False, False))
        ):
            yield *span, _KIND


def _columns(text: str) -> Iterator[Secret]:
    """Find the cells under a secret's name in a Markdown table."""
    for table in compiled(r"\n *\|[ :|-]+\r?\n((?: *\|.*\n?)+)").finditer(text):
        header = text[text.rfind("\n", 0, table.start()) + 1 : table.start()].split("|")[1:]
        name_kinds = [kind_of_name(cell.strip(" *`")) if len(cell) < 60 else None for cell in header]
        start, end = table.start(1), 0
        for row in table[1].split("\n") if any(name_kinds) else ():
            for name_kind, cell in zip(
                name_kinds, compiled(r"\| *((?:\\\||[^|]|(?<=[^ |])\|(?=\S+ +\|))*)").finditer(row), strict=False
            ):
                if name_kind and cell[1].strip() and start + cell.start(1) >= end:
                    span = value_at(text, start + cell.start(1), partial(_is_secret, name_kind, False, False))
                    if span:
                        end = span[1]
                        yield *span, _KIND
            start += len(row) + 1


def _csv_column(text: str) -> Iterator[Secret]:
    for table in compiled(r"(?mi)^((?:[\w ]{1,30},){1,20}?)password[\w ,]{0,200}\r?\n((?:[^,\n]*,.*\n?)+)").finditer(
        text
    ):
        for row in compiled(rf"(?m)^(?:[^,\n]*,){{{table[1].count(',')}}}(?=[^\s,])").finditer(text, *table.span(2)):
            if span := value_at(text, row.end(), partial(_is_secret, "password", False, False)):
                yield *span, _KIND


def find(text: str, lowered: str) -> Iterator[Secret]:
    done, mentions = 0, _mentions(text, lowered)
    for at in sorted(mentions):
        if at < done or not (rest := compiled(_REST).match(text, at)):
            continue
        done = rest.end()
        if done - at > _LONGEST_NAME or compiled(_ANOTHER_NAME).match(text, done):
            continue
        # After `--password` and in a .netrc, even a mere word is a value.
        may_have_value = compiled(_MAY_HAVE_VALUE).match(text, done) or (mentions[at] == "pass" and done - at > 5)
        if may_have_value and (span := _value_of(text, at, done)):
            done = span[1]
            yield *span, _KIND
    clues = set(mentions.values())
    if "kie" in clues:
        yield from _cookies(text)
    if "cred" in clues or "login" in lowered or ("pass" in clues and "/pass" in lowered):
        yield from _pairs(text, lowered)
    if mentions:
        yield from _named_afterwards(text)
    if mentions and "|" in text:
        yield from _columns(text)
    if "pass" in clues and ",password" in lowered:
        yield from _csv_column(text)
