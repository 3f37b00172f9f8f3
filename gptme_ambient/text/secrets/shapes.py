"""Secrets that can be recognised by their form alone."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..patterns import compiled
from .values import Secret, is_generated, is_key, is_password


class _Rule(NamedTuple):
    kind: str
    # The pattern is tried only if the text holds one of these in lower case, so most notes skip it.
    clues: tuple[str, ...]
    pattern: str
    confirms: Callable[[str], bool] = lambda secret: True


def _is_password(secret: str) -> bool:
    return is_password(secret, True)


_RULES = (
    _Rule(
        "a private key",
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,8}-----"
        r"(?:(?:[\s>]|\\n)+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+(?=\n|\\n)|(?:Proc-Type|DEK-Info|Version): .*))*"
        r"(?:(?:[^-]|-(?!----)){0,8000}-----END [A-Z0-9 ]{0,46}-----)?)",
        lambda secret: bool(compiled(r"[A-Za-z0-9+/]{16}").search(secret)),
    ),
    _Rule(
        "a password in a URL",
        ("@",),
        r"://[^\s:/\[]{0,200}:(?!\d{2,5}(?:/[\w./-]*(?:[?#]\w+=\S{0,200})?@|[\"',)]))"
        r"(?P<secret>(?:[^\s:@]|:(?!//)|@(?![\w.-]{4,80}(?::\d+)?/\w)){1,200})@(?=[\w\[$<{/])",
        _is_password,
    ),
    _Rule("a password in a URL", ("@",), r"://(?P<secret>[\w+=-]{20,200}):?(?:x-oauth-basic)?@", is_generated),
    _Rule(
        "a password in a connection string",
        ("@",),
        r"(?::(?=[^\s:/]{1,100}@tcp\()|:thin:\w{1,40}/|sqlplus (?:-\w )?\w{1,40}/)(?P<secret>\S{1,100})@",
        _is_password,
    ),
    _Rule(
        "a password in a .pgpass line",
        (":543", ":*:"),
        r":(?:543\d|\*):[\w*-]{1,63}:[\w*.@-]{1,63}:(?P<secret>\S+)",
        _is_password,
    ),
    _Rule(
        "a password in SQL",
        ("identified ",),
        r"(?i:identified (?:with \w{1,40} )?by) (['\"])(?P<secret>.{1,200}?)\1(?![^\s;\"'`])",
        _is_password,
    ),
)

_PREFIXES = """sk- sk_ rk_live_ rk_test_ whsec_ hf_ npm_ gsk_ xai- pypi- r8_ dop_v1_ doo_v1_ dor_v1_ ghp_ gho_ ghu_ ghs_
    ghr_ github_pat_ glpat- glptt- glrt- gldt- glsa_ glc_ xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxp- xoxr- xoxs- xapp-
    GOCSPX- AIza ya29. 1//0 SG. AGE-SECRET-KEY-1 shpat_ shpss_ shpca_ shppa_ sq0atp- sq0csp- dckr_pat_ hvs. hvb. hvr.
    dapi dp.pt. dp.st. dp.sa. lin_api_ ntn_ secret_ pplx- tvly- nvapi- csk- fw_ pcsk_ lsv2_ sbp_ sb_secret_ sntrys_
    sntryu_ tskey- pscale_ pul- PMAK- NRAK- ATATT ATBB figd_ nfp_ rubygems_ re_ key- xkeysib- ops_ fo1_ fm2_ phx_ rnd_
    pat-na1- pat-eu1- HRKU- AKCp cmVmdGtu EAAA EAAC sl. sk. dt0c01. waka_ CFPAT- LTAI""".split()
_PREFIX_TUPLE = tuple(_PREFIXES)
_TOKEN = (
    r"(?<![\w-])(?:(?P<jwt>eyJ[\w-]{8,}\.[\w-]{4,}\.[\w.-]*)|A[KS]IA(?!\w*EXAMPLE)[A-Z0-9]{16}\b"
    r"|(?:bot)?\d{8,10}:AA[\w-]{30,}|[MNO][\w-]{23,26}\.[\w-]{6}\.[\w-]{27,}|SK[0-9a-f]{32}\b|[0-9a-f]{32}-us\d\d?\b"
    r"|pat[A-Za-z0-9]{14}\.[0-9a-f]{64}|\w{14}\.atlasv1\.[\w-]{40,})"
)
_WEBHOOK = r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|/api/webhooks|\.office\.com/webhookb2)/([\w/@-]{24,})"
_TOKEN_MASK = bytes(ord("x" if chr(byte).isalnum() or chr(byte) in "_-./:+%@" else " ") for byte in range(256))
_SHORTEST_TOKEN = b"x" * 19


def _long_runs(text: str) -> Iterator[tuple[int, str]]:
    """Yield the runs of characters that are long enough to be a token. They are a small part of any prose."""
    mask, end = text.encode("ascii", "replace").translate(_TOKEN_MASK) + b" ", 0
    while (start := mask.find(_SHORTEST_TOKEN, end)) >= 0:
        end = mask.find(b" ", start)
        yield start, text[start:end]


def _is_token_body(body: str) -> bool:
    if len(body) < 16 or compiled(r"(?i)x{6}|\.\.\.").search(body):
        return False
    return bool(compiled(r"[A-Za-z]{32}").match(body)) or (is_generated(body) and is_key("0" + body, False))


def _tokens(run: str) -> Iterator[Secret]:
    # Long words, paths and addresses do not match this.
    if not compiled(r"[0-9][A-Za-z]|[A-Z][A-Z0-9]{3}|[a-z][A-Z]|[a-z]{20}").search(run):
        return
    for found in compiled(_TOKEN).finditer(run):
        yield *found.span(), "a JWT" if found["jwt"] else "a provider token"
    end = 0
    for found in compiled(r"(?<![\w-])[\w./-](?=[\w./+%-]{17})").finditer(run):
        start = found.start()
        if start >= end and run.startswith(_PREFIX_TUPLE, start):
            prefix = next(prefix for prefix in _PREFIXES if run.startswith(prefix, start))
            if _is_token_body(run[start + len(prefix) : start + 100]):
                after = compiled(r"[:@]|\.?$").search(run, start)
                end = after.start() if after else len(run)
                yield start, end, "a provider token"
    if "hook" in run:
        for found in compiled(_WEBHOOK).finditer(run):
            if _is_token_body(found[1][-60:]):
                yield *found.span(1), "a webhook address"


def find(text: str, lowered: str) -> Iterator[Secret]:
    for rule in _RULES:
        if any(map(lowered.__contains__, rule.clues)):
            for found in compiled(rule.pattern).finditer(text):
                if rule.confirms(found["secret"]):
                    yield *found.span("secret"), rule.kind
    for offset, run in _long_runs(text):
        for start, end, kind in _tokens(run):
            yield offset + start, offset + end, kind
