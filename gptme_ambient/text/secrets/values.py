"""Where a value ends, and whether it is a secret or only a placeholder for one."""

from collections.abc import Callable

from ..patterns import compiled

Secret = tuple[int, int, str]
"""This holds a secret's start, its end and its kind."""

# A value is judged by its start, which keeps the time linear.
_JUDGED_CHARS = 200

# People write these words in place of a secret, to give its name, type, state or location.
PLAIN_WORDS = frozenset(
    """password passwords passwd pass pwd pw passphrase secret secrets token tokens key keys apikey credential
    credentials creds auth api env var variable config settings value input arg args param data user username
    your my our their the a an this that it is in on at of to for from with by as and or not no yes never always see
    ask use set get read put same here there above below later via per any all each only must will should can new old
    none null nil undefined true false empty blank unset unknown invalid valid wrong weak strong short long ok off
    todo tbd fixme na example sample dummy fake mock test placeholder changeme change changeit replace replaceme
    insert enter paste foo bar baz xxx hidden secure optional mandatory default auto manual random prompt stdin
    reset forgot forgotten lost sent given shown kept done fail error mismatch present absent inherit include omit
    str string text bytes int integer number bool boolean char varchar object field option type name id hash
    minimum maximum min max plain plaintext cleartext sensitive private confidential external internal legacy
    vault keychain keyring keystore manager store file environment bitwarden vaultwarden lastpass last keepass kee
    keepassxc dashlane keeper nordpass enpass gopass doppler infisical sops okta ldap kerberos sso oauth jwt bearer
    basic bcrypt scrypt""".split()
)
_SHORT_WORDS = frozenset("id db is to by of in on at my or no up as an if js py ms ui io os ai".split())
_NAMES_WITH_DIGITS = (
    r"(?i:1password\w*|auth0|oauth2?|argon2\w*|pbkdf2[\w-]*|(?:[a-z]+-)?(?:sha|aes|rsa|md|[hre]s|base|utf|ed|pkcs|fido"
    r"|x|rfc|u?int)[-_#]?\d{1,5}(?:[-_][a-z0-9]{1,10}){0,2}|[a-z]\w?\d+k_base|[2m]fa)"
)
# Each part ends in only one way, or a long name would take exponential time.
_NAME = (
    r"(?:[A-Z_]?[a-z]{2,}(?![a-z])|[A-Z]{2,}_[A-Z]+(?![A-Z]))"
    r"(?:[A-Z][a-z]+(?![a-z])|[A-Z]{2,4}(?=[A-Z][a-z]|[^A-Za-z]|$)|_[A-Za-z]+(?![A-Za-z])|\d\d?(?!\d))*"
)
_REFERENCE = "|".join(
    (
        # These are variables and templates.
        r"\$\{\{|\$\{[A-Za-z_][\w.]{2,}(?:\}|:[-?=+\w])|\$\((?:[a-z]{2,}[\w-]*|[A-Z_]+|<)(?:\)|$| )",
        r"\$\$?(?:[A-Z][A-Z_]+\d?|env:\w+|\d|_[A-Z]+\[.*|" + _NAME + r")(?:$|[/@\"']|->|\.[a-z])",
        r"\{[{%]-?(?:$| |\.?[A-Za-z_]{3})|[#$]?\{(?:"
        + _NAME
        + r"|[A-Z]*|[a-z])(?:[.\[(][\w.'\"()\[\]]*)?\}?$|\$?\{\d\}$",
        r"%(?:[sv]|[A-Za-z_]+%|\(\w+\)s?|env\(.*|\{\w+\})$|<%=?(?:$| )|__[A-Z_]+__$|\(\([a-z_.-]+\)\)$",
        r"[:@*&!]{1,2}(?:[a-z]+(?:[_-][a-z]+)*|[A-Z][a-z]+(?:[A-Z][a-z]+)*)$|@Microsoft\.|ENC[\[(]|\$ANSIBLE_VAULT",
        # These are placeholders and masks.
        r"<[A-Za-z][A-Za-z0-9 _./:'-]*>$|[<\[(](?:[A-Za-z][a-z]*|[A-Z]+)(?:[ _-][A-Za-z]+)*[>\])]?$|\[REDACTED\]",
        r"[\w-]{0,24}(?:\.\.\.|…|\*{3}|•{3}|[xX]{5})[\w*.…•<>-]*$|[\W_]{1,5}$|(.)\1+$"
        r"|(?i:your(?:[_ -]|pass|secret|token|api|key)|.*[_-]here$)",
        # These are addresses, vault references and paths.
        r"[a-z][a-z0-9+.-]+://|arn:aws|(?:vault|env|file|ssm|kms|keyring|keychain|secrets?(?:manager)?|ref|sops)[:+]"
        r"[\w/.-]{3}|\[\[?[\w ]+\](?:\]?$|\()",
        r"(?:[~.]{0,2}|\$[A-Z_]+)/\.?[a-z][a-z_.-]+\d?(?:/|$)|[~.]{1,2}/[\w./-]+$|[A-Z]:\\+\w+|/Users/",
        r"[a-z][a-z_.-]+(?:/[a-z][a-z_.-]+\d?)+/|[\w.+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+$",
        r"[\w./-]*\.(?:json|ya?ml|toml|txt|md|pem|key|crt|pub|p12|p8|pfx|jks|env|ini|cfg|conf|gpg|age|enc|kdbx|py|[jt]s"
        r"|sh|html|com|org|io)(?::\d+)*$",
        # These are code and types.
        r"(?:[a-z]{3,}(?:_[a-z]+)*|[A-Z]{3,}(?:_[A-Z]+)*)=[\w\"'$]|f[\"'].*\{[a-z]|[A-Z][a-z]{3,}\[\[|\(?\d+/\d+\)?$",
        rf"[&*!]?(?:{_NAME}|[A-Z]{{3,}}|[a-z](?=\.[A-Za-z][a-z]{{2}}))(?:(?:\??\.|::|->)[A-Za-z_]\w*)*!?[(\[<]"
        rf"(?:$|[\"'][\w./ -]{{2}}|\)(?:$|\.[a-z]|\[[\"\'\d]|\?$)|(?:[&*$]?{_NAME}|[A-Z]{{3,}}|\d+"
        rf"|[a-z])(?:$|[,.=(\[ ]|[)\]>]+(?:$|\.)))",
        rf"[&*$]?{_NAME}(?:(?:\??\.|::|->)(?:{_NAME}|[A-Z]{{3,}}(?:_\w+)?))*(?:\??\.|::"
        rf"|->)(?:{_NAME}(?<!\d)|[A-Z]{{3,}})[!?]?$",
        r"[A-Z][A-Z0-9]+(?:_[A-Z][A-Z0-9]*)+(?:_\d)?$|(?i:string|str)(?:\?|\[\]|\|\w+)$",
        # These are public keys, hashes, dates, amounts and names of products.
        r"ssh-(?:rsa|ed25519)|ecdsa-sha2|AAAA[BCE][23]|pk[_.-](?:live|test|lf|eyJ)|age1|(?i:sha\d+|md5)[:-]|-----",
        r"\$(?:2[aby]|argon2\w*|[156y]|apr1)\$|pbkdf2_|\d{4}-\d\d-\d\d|v?\d+(?:\.\d+)+$",
        r"[~$<>]?\d[\d,._]*[+%]?(?:[-–/][\d,.]+)?(?:[kKMsmhd%+]|ms|[-/][A-Za-z/-]+)$|\d{1,3}(?:[,_]\d{3})+$",
        _NAMES_WITH_DIGITS + r"(?:$|'s|/)",
    )
)


def words_of(name: str) -> list[str]:
    return compiled(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+").findall(name)


def _is_word(piece: str) -> bool:
    piece = piece.lower()
    if len(piece) < 3 or not piece.isascii():
        return piece in _SHORT_WORDS or not piece.isascii()
    return len(piece) < 20 and not compiled(r"^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]").search(piece)


def is_generated(value: str) -> bool:
    """Whether the characters look random, unlike words and numbers that someone joined."""
    value = value[:64]
    if compiled(r"(?i)(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{12}|[\da-f]{8}-[\da-f]{4}-").match(value):
        return True
    odd: list[int] = []
    for run in compiled(r"[A-Za-z0-9]{4,}").findall(value):
        pieces = words_of(run)
        if len(run) >= 16 and len(compiled(r"[A-Za-z]\d+(?=[A-Za-z])").findall(run)) > 1 and len(value) < 2 * len(run):
            return True
        if len(pieces) > 1 or len(run) >= 12:
            odd += [len(piece) for piece in pieces if not _is_word(piece)]
    share = sum(odd) / max(len(value), 1)
    return len(value) >= 8 and (len(odd) >= 3 or sum(odd) >= 12) and share >= (0.2 if len(odd) > 3 else 0.3)


def is_reference(value: str) -> bool:
    return bool(compiled(_REFERENCE).match(value))


def _is_plain(value: str) -> bool:
    words = [word.lower() for word in words_of(value)]
    if len(words) == 1 and words[0].endswith(("ed", "ing", "able", "tion", "ly", "less")):
        return True
    plain = sum(word in PLAIN_WORDS for word in words)
    # A passphrase of many words may hold one plain word by chance.
    may_be_passphrase = len(words) > 3 and not {"password", "secret", "key", "token"} & set(words)
    return plain >= (2 if may_be_passphrase else 1)


def _has_symbols(value: str) -> bool:
    return value.isascii() and bool(compiled(r"[!#$%&*+<=>?@^~|\\{}\[\]();]").search(value.rstrip("!?")))


def _looks_chosen(value: str, is_certain: bool) -> bool:
    if " " in value:
        return is_certain and not _is_plain(value)
    if is_generated(value) or _has_symbols(value):
        return is_certain or len(value) >= 6
    if compiled(r"[0-9]").search(value):
        is_name = bool(compiled(r"[a-z]+(?:[-_/][a-z0-9]+)+$").match(value)) and _is_plain(value)
        return not is_name and (is_certain or (len(value) >= 6 and value[0].isalpha() and "/" not in value))
    return is_certain and not _is_plain(value)


def is_password(value: str, is_certain: bool) -> bool:
    """`is_certain` says that the syntax admits only a value here, so that a mere word counts too."""
    if len(value) < 4 or value.lower() in PLAIN_WORDS or (not is_certain and value.isalpha() and value[1:].islower()):
        return False
    return _looks_chosen(value, is_certain) and not is_reference(value)


def is_key(value: str, is_certain: bool) -> bool:
    if len(value) < 8 or (value.isdigit() and len(value) < 16):
        return False
    if " " not in value and is_generated(value):
        return (is_certain or len(value) >= 10) and not is_reference(value)
    if " " not in value and _has_symbols(value):
        is_odd = is_certain or (len(value) >= 12 and not all(map(_is_word, words_of(value))))
        return is_odd and not is_reference(value)
    is_short_name = compiled(r"[a-z]+(?:[-_/:. ][a-z]+){1,2}(?:-v?\d)?$").match(value)
    return is_certain and not is_short_name and is_password(value, True)


def is_unmistakable(value: str) -> bool:
    """Whether a value cannot be a word, name, hash or id, so that a secret's name anywhere nearby is enough."""
    if len(value) < 8 or not value.isascii() or " " in value:
        return False
    if compiled(r"[A-Za-z]{4,}\d{2,4}[!#$@%&*]$").match(value):
        return True
    is_mixed = value.lower() != value != value.upper() or (len(value) >= 20 and value.isalnum() and value.isupper())
    is_odd = is_generated(value) or (len(compiled(r"[!#$%&*?@^~]").findall(value)) > 1 and not value.isalpha())
    return is_mixed and len(value) >= 10 and is_odd and not is_reference(value)


_QUOTED = (
    r"""(?:[bru@](?=["']))?(?P<quote>\"\"\"|\\?["'`]|[“‘])(?P<value>[^\n]{0,%d}?)"""
    r"""(?:(?<!\\)(?P=quote)|(?P=quote)(?=[ \n]|$)|[”’])(?=[,;.)}\]>/*|\\"'`]{0,6}(?:\s|$|\\n)"""
    r"""|[,;] ?\\?["'\w]{3}|[}\])>]{1,3}[,<.])"""
)
# This ends a value: the next field of a connection string, query or call, another name, a closing tag, or `\n` in JSON.
_NEXT_FIELD = (
    r"[;&,](?:[A-Za-z][a-z][a-z_]+(?:[A-Z][a-z]+|[A-Z]{2,3})*|[A-Z]{3,}|se|sp|sv)(?:=|$(?<=[a-z]{4}))"
    r"|(?:password|secret|token|auth|key)[:=]|</[A-Za-z:]{2,}>|\\n(?=\w{4,}=|\"?$)"
)


def value_at(text: str, start: int, is_secret: Callable[[str, bool], bool]) -> tuple[int, int] | None:
    """Return the span of the value that starts here, if `is_secret(value, is_quoted)`."""
    if quoted := compiled(_QUOTED % _JUDGED_CHARS).match(text, start):
        return quoted.span("value") if is_secret(quoted["value"], quoted["quote"] != "`") else None
    value = "".join(text[start : start + _JUDGED_CHARS].split(None, 1)[:1])
    if field := compiled(_NEXT_FIELD).search(value):
        value = value[: field.start()]
    bare = value.rstrip(".,;:\"'`")
    for opener, closer in ("{}", "[]", "()"):
        bare = bare if opener in bare else bare.rstrip(closer + ".,;\"'`")
    bare = bare.lstrip("\"'`")
    if emphasised := compiled(r"(?:\*\*?)?([^*]+)\*\*?$").match(bare):
        bare = emphasised[1].rstrip(".:")
    if not is_secret(bare, False):
        return None
    end = start + len(value)
    if len(value) == _JUDGED_CHARS:
        space = compiled(r"\s").search(text, end)
        return start, space.start() if space else len(text)
    # A quote that closes an earlier one on the line is left out. Any other last character may be part of the password.
    line_before = text[max(0, start - _JUDGED_CHARS) : start].rpartition("\n")[2]
    if value[-1] in "\"'`" and line_before.count(value[-1]) % 2:
        end -= 1
    return start, end
