"""Secrets that only the question before them marks, as when an agent asks for a password."""

from ..patterns import compiled
from .values import PLAIN_WORDS, is_password, is_reference, is_unmistakable, words_of

# A question stands at the end of a message.
_QUESTION_CHARS = 1_000
# A longer message is a new request or pasted material, in which only an unmistakable value counts.
_ANSWER_WORDS = 40

_PASSWORD = (
    r"pass(?:word|wort|wd|[ -]?phrase|code)s?|pw|(?<=_)(?:pass|pwd)|(?-i:PIN)|(?:the|your) pin|(?:seed|recovery) phrase"
    r"|otp|(?:2fa|mfa|totp|one-time|verification|recovery|backup|access|security|authenticator|digit|pin) code"
    r"|credentials|mot de passe|contraseña|senha|lösenord|wachtwoord|kennwort|hasło|пароль|密码|パスワード"
)
_KEY = r"(?:api)?keys?|tokens?|secrets?|credential|creds|pat|login details|(?:the|your) login"
_AFTER_A_NAME = "|".join(
    """for of to on in at from as and or so that which you i we is are was should shall do does did can would will here
    below now again please if when before first too value but because since then with used required needed
    de du del des der da van voor para pour für""".split()
)
# A name counts where it ends its phrase: in "the password for staging", but not in "the password reset page".
_ENDS_A_PHRASE = rf"(?![a-z])(?![ -](?!(?:{_AFTER_A_NAME})\b)[a-z])"
_PASSWORD_NAME = rf"(?<![a-z])(?:{_PASSWORD}){_ENDS_A_PHRASE}"
_NAME = rf"(?i)(?<![a-z])(?:{_PASSWORD}|{_KEY}){_ENDS_A_PHRASE}"
_ASKS = (
    r"(?i)[?？]|:\W*$|\b(?:please|provide|paste|send|enter|type|share|give me|tell me|let me know|reply with|needs?"
    r"|requires?|required|waiting|what|supply|asks|asking|wants)\b"
)
_HAND_OVER = r"(?:provide|paste|send|enter|type|share|give|tell|let me know|reply with|supply)\b"
# Each pattern matches a request for the password itself, unlike "Where is the password kept?".
_WANTS_A_PASSWORD = (
    rf"\b(?:what(?:['’]s| is| are| was)|i(?:['’]ll| will)?(?: still| also| just)? need(?! to)|do you (?:have|know)"
    rf"|(?:can|could|may) i (?:have|get))\b(?![^.?\n]* where )[^?]{{0,80}}?{_PASSWORD_NAME}",
    rf"(?:please|you|^|[.!?:,\n])\W*{_HAND_OVER}(?![^.?\n]* where )[^?\n]{{0,80}}?{_PASSWORD_NAME}",
    rf"\b(?:what|which) (?:\S+ ){{0,3}}{_PASSWORD_NAME}",
    rf"{_PASSWORD_NAME}[^?]{{0,160}}\b(?:what(?:['’]s| is) it|what (?:should|shall|do) i (?:use|enter|type)"
    rf"|(?:{_HAND_OVER}(?: me)?|have|know) (?:it|one|that))\b",
    r"(?:^|[.!\n] *)(?!where|how|why|should|shall|is |does )(?:[^\s.]+ ){0,4}\S{0,40}?"
    rf"{_PASSWORD_NAME}(?: \S+){{0,4}}[?:]\W*$",
)
# Each pattern finds a part of an answer where even mere words or digits are the password.
_PLACES = (
    r"(?s)(.+)",
    r"""(?<!\w)["'`“]([^"'`”\n]+)["'`”](?!\w)""",
    r"(?i)(?:\b(?:it['’]?s|is|try|use)|:| /) +(\S+)(?=\s*$|(?<=[,.;]) )",
    r"(?i)\b(?:it['’]?s|it is) (\w+(?: \w+){2,})\W*$",
    r"^\s*(\S+)(?:[,;] | [-–—] |\n)",
    r"(?<!port )(?<!\S)(\d{4,12})(?![^\s.,])",
)
# These are a word beside a bracket or a question mark, a ticket such as `OPS-4417`, and a file named with `@`.
_PART_OF_A_SENTENCE = r"\([A-Za-z'-]+$|[A-Za-z'-]+[)?][)?!.]*$|[A-Za-z]+-\d+$|@[\w./-]+[./]\w+$"
# Any of these words shows that a part is a sentence, an order or a well-known default.
ORDINARY_WORDS = PLAIN_WORDS | frozenset(
    """i i'm i'll i've it's its that's don't dont can't cant won't do does did have has am are was be me we you they
    them one what which why how where who if but just please sorry thanks thank okay sure yeah yep nope nah well oops
    skip cancel stop abort quit exit continue proceed go wait hold retry try again forget ignore leave nevermind
    dunno unsure idea know whatever anything nothing something check look find run generate create make pick choose
    keep remove delete rotate help hello ready already other another first next now usual dotenv clipboard fine good
    great alright cool hey hmm hmmm maybe right both neither either mine yours without instead about into over under
    commit push merge local staging production prod dev admin root guest sudo postgres mysql sqlite peer trust
    ssh-agent absolutely definitely probably actually manually checking looking thinking working missing""".split()
)


def names_a_secret(message: str) -> bool:
    return bool(compiled(_NAME).search(message[-_QUESTION_CHARS:]))


def chosen_words(answer: str) -> list[str]:
    """Return the words that look like a password by their digits, symbols or random letters."""
    words = [_bare(word) for word in answer.split()]
    if len(words) > _ANSWER_WORDS:
        return [word for word in words if is_unmistakable(word)]
    words += [word.partition(":")[2] for word in words if "://" not in word]  # As in `admin:hunter2`.
    if len(answer.split()) > 1:
        words = [word for word in words if not compiled(_PART_OF_A_SENTENCE).match(word)]
    return [word for word in words if is_password(word, False)]


def secrets_in_answer(question: str, answer: str) -> list[str]:
    """Return the secrets in the answer to a message, if that message ends by asking for one."""
    question = question[-_QUESTION_CHARS:].replace("*", "").replace("`", "")
    if not (names_a_secret(question) and compiled(_ASKS).search(question)):
        return []
    found = chosen_words(answer)
    wants_a_password = any(compiled(f"(?i){pattern}").search(question) for pattern in _WANTS_A_PASSWORD)
    if wants_a_password and len(answer.split()) == 1:
        found += filter(_is_lone_password, [_bare(answer)])
    elif wants_a_password and len(answer.split()) <= _ANSWER_WORDS:
        parts = (_bare(part.strip()) for place in _PLACES for part in compiled(place).findall(answer))
        found += [part for part in parts if _is_plain_password(part) and not (found and " " in part)]
    return [value for value in found if value.lower() not in question.lower()]


def _is_lone_password(word: str) -> bool:
    """An answer of one word is the password, unless it is an ordinary word, a state such as "expired" or a place."""
    parts = [word.lower()] if word.lower() in ORDINARY_WORDS else [part.lower() for part in words_of(word)]
    is_ordinary = ORDINARY_WORDS.issuperset(parts) or compiled(r"\.[a-z.]+$|[A-Za-z]+(?:ed|less)$").match(word)
    return not (is_ordinary or is_reference(word))


def _is_plain_password(value: str) -> bool:
    """Two words are an answer, such as "Maria knows". More can be a passphrase."""
    words = value.lower().replace("’", "'").split()
    if len(words) == 2 or any(word.strip(".,!?") in ORDINARY_WORDS for word in words):
        return False
    return is_password(value, True)


def _bare(word: str) -> str:
    """Remove the quotes and the punctuation of the sentence around a value."""
    word = word.rstrip(".,;:").strip("\"'`“”‘’")
    return word[1:-1] if word[:1] + word[-1:] == "()" else word
