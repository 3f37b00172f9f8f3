"""What a name says about the value that it is given."""

from functools import lru_cache
from typing import Literal

from ..patterns import compiled
from .values import words_of

NameKind = Literal["password", "key", "maybe"]
"""`maybe` is a name that also has harmless uses, so that the value must look generated."""

_FOREIGN_PASSWORDS = (
    "contraseña",
    "senha",
    "lösenord",
    "wachtwoord",
    "kennwort",
    "hasło",
    "пароль",
    "密码",
    "パスワード",
)
# Each secret's name holds one of these. Patterns that start with a fixed letter are much quicker than one for all.
CLUES = (
    r"p(?:ass|w|sk|in(?::|(?<=_pin))|at(?::|\b(?<=_pat)))",
    r"k(?:ey|en(?<=token)|ie(?<=cookie)|ennwort)",
    r"cre[dt]",
    r"uth(?<=auth)",
    r"bearer",
    r"s(?:ession(?:id|=)|ig=|alt|enha)",
    r"woord",
)
NON_ASCII_CLUES = ("ña", "ösenord", "ło", "ароль", "密码", "パスワード")

_PASSWORD = (
    r"\w*(?:pass(?:word|wort|wd|phrase|code)|pwd)|(?:db|ssh|store|key|require|master|root|admin|user|smtp|mot_de_)?pass"
    r"|passe|pw|rootpw|bindpw|psk|pin|masterauth|" + "|".join(_FOREIGN_PASSWORDS)
)
_KEY = r"\w*(?:secret|token)|(?:api|secret|access|private|auth|app|master|license)key|credentials?|creds|bearer|pat"
_MAYBE = r"keys?|secrets|auth|authorization|cookie|session|\w*sessionid|salt|sig"
_SECRET_KEYS = frozenset(
    """api secret access private signing encryption account master license licence auth app application client admin
    service subscription shared preshared storage hmac jwt session write deploy consumer crypto aes recovery
    webhook functions unseal""".split()
)
# After one of these words, a key or a token is not a secret.
_HARMLESS_BEFORE = frozenset(
    """public pub publishable idempotency hash hashed encrypted max min num total page next continuation cancellation
    cursor sync eos bos pad stop design first second third final last one single""".split()
)
_HARMLESS_KEYS = frozenset(
    """primary foreign sort partition cache object s3 row dedup routing lookup unique composite gpg pgp host site kms
    ssh issue project translation""".split()
)
# When one of these words follows the name, the value describes the secret and is not the secret.
_HARMLESS_AFTER = frozenset(
    """id ids name names file files filename path dir directory folder url uri endpoint arn ref reference location
    source provider store backend manager type kind format algorithm alg method mode scheme length len size count
    limit budget usage used cost rate ttl timeout expiry expires expiration lifetime age days seconds at policy regex
    pattern rules hash digest sha checksum fingerprint thumbprint prefix suffix header field label hint prompt
    placeholder param env var variable command cmd helper version rotation reset changed updated created enabled
    required strength encoder hasher validator error message description link page form user username email owner
    issuer audience scope scopes domain host server port region stdin binding bindings commit fix change changes
    address contract authentication complexity history alias vault ring pair insight finding findings""".split()
)
_PREPOSITIONS = frozenset(("for", "of", "on", "to", "in", "from"))


@lru_cache(maxsize=1024)
def kind_of_name(name: str) -> NameKind | None:
    """Classify an identifier such as `dbPassword`, or a label such as `API key for staging`."""
    words = [word.lower() for word in words_of(name)]
    for at in reversed(range(len(words))):
        word, before = words[at], words[at - 1] if at else ""
        if word in _HARMLESS_AFTER and not _PREPOSITIONS.intersection(words[:at]):
            return None
        if compiled(_PASSWORD).fullmatch(word):
            is_folder = name in ("PWD", "OLDPWD")
            return None if before in _HARMLESS_BEFORE else "key" if is_folder else "password"
        if compiled(_KEY).fullmatch(word) or (word == "key" and before in _SECRET_KEYS):
            return None if before in _HARMLESS_BEFORE else "key"
        if compiled(_MAYBE).fullmatch(word):
            if before in _HARMLESS_BEFORE or before in _HARMLESS_KEYS or {"public", "pub"}.intersection(words):
                return None
            if not any(compiled(f"{_PASSWORD}|{_KEY}").fullmatch(other) for other in words[:at]):
                return "maybe"
    return None


def is_about_the_secret(words: str) -> bool:
    """Whether the words after a secret's name still lead to its value, unlike `id` or `hash`."""
    return not {"id", "hash", "fingerprint", "commit", "version", "named", "public"}.intersection(words.lower().split())
