"""How many generated secrets are wholly redacted, and how many harmless lines are refused.

    secret_lines.py [LINES [SEED]]

In a frame, <P> is a password, <K> a key, <T> a provider's token, <H> a hash and <U> a UUID. <p> and <k> are names
for the first two, and <R> is something that only stands for a secret.
"""

import base64
import random
import re
import string
import sys
import uuid
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gptme_ambient.text.secrets import REDACTED, kind_of_secret, redact

ALNUM = string.ascii_letters + string.digits
WORDS = "amber falcon river maple tiger winter copper orbit velvet harbor lemon dragon pickle summit walnut".split()
PASSWORD_NAMES = (
    "password DB_PASSWORD_PROD dbPassword PGPASSWORD smtp_pass MYSQL_PWD spring.datasource.password".split()
)
KEY_NAMES = """api_key AZURE_OPENAI_KEY SECRET_KEY_BASE clientSecret access_token GITHUB_TOKEN aws_secret_access_key
    JWT_SECRET signing-key STRIPE_KEY_LIVE authToken""".split()
PREFIXES = "sk- sk-proj- ghp_ xoxc- xoxb- GOCSPX- glpat- hf_ npm_ shpat_ hvs. dckr_pat_ lin_api_ AIza sk_live_".split()
REFERENCES = """1Password Bitwarden op://dev/openai/credential vault:secret/data/app#key ${DB_PASSWORD} $API_KEY
    arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-Ab3xQz /run/secrets/db ~/.config/app/key.pem
    service-account.json SecretStr Optional[str] os.environ["KEY"] process.env.API_KEY get_secret() settings.db_password
    <your-key> YOUR_API_KEY changeme ******** xxxxxxxx sk-... null required {{vault_password}} %APP_SECRET%
    projects/acme/secrets/db/versions/3 your-api-key-here self.token""".split()
ASSIGNMENTS = [
    "{}={}",
    "export {}='{}'",
    "{}: {}",
    '{} = "{}"',
    '{{"{}": "{}", "port": 1}}',
    "- **{}**: `{}`",
    "| {} | {} |",
]


def frames_in(name: str, pairs: list[tuple[str, str]]) -> list[str]:
    """The listed frames, and plain assignments, which are the commonest and so count four times."""
    listed = (Path(__file__).parent / "secret_frames" / name).read_text("utf-8").splitlines()
    return listed + [form.format(*pair) for form in ASSIGNMENTS for pair in pairs] * 4


SECRET_FRAMES = frames_in("secret.txt", [("<p>", "<P>"), ("<k>", "<K>")])
HARMLESS_FRAMES = frames_in("harmless.txt", [("<p>", "<R>"), ("<k>", "<R>")])


def drawn(chance: random.Random, alphabet: str, shortest: int, longest: int) -> str:
    return "".join(chance.choices(alphabet, k=chance.randint(shortest, longest)))


def password(chance: random.Random) -> str:
    return chance.choice(
        [
            drawn(chance, ALNUM, 10, 24),
            drawn(chance, ALNUM + "!@#$%^&*", 10, 24),
            drawn(chance, ALNUM + "!#$%&()*+,-./:;<=>?@[]^_{|}~" * 2, 12, 24),
            chance.choice(WORDS).title() + str(chance.randint(10, 2030)) + chance.choice(["", "!", "#", "$"]),
            "-".join(chance.sample(WORDS, 3)) + str(chance.randint(1, 99)),
        ]
    )


def key(chance: random.Random) -> str:
    return chance.choice(
        [
            drawn(chance, ALNUM, 20, 64),
            drawn(chance, ALNUM + "-_", 32, 64),
            drawn(chance, string.ascii_uppercase + string.digits, 20, 32),
            chance.randbytes(chance.choice([16, 20, 32])).hex(),
            base64.b64encode(chance.randbytes(chance.choice([30, 32, 64]))).decode(),
            str(uuid.UUID(int=chance.getrandbits(128))),
        ]
    )


SLOTS = {
    "P": password,
    "K": key,
    "T": lambda chance: chance.choice(PREFIXES) + drawn(chance, ALNUM, 28, 48),
    "H": lambda chance: chance.randbytes(chance.choice([4, 20, 32])).hex(),
    "U": lambda chance: str(uuid.UUID(int=chance.getrandbits(128))),
    "R": lambda chance: chance.choice(REFERENCES),
    "p": lambda chance: chance.choice(PASSWORD_NAMES),
    "k": lambda chance: chance.choice(KEY_NAMES),
}


def lines(frames: list[str], count: int, seed: int) -> Iterator[tuple[str, str, int, int]]:
    """Each frame, its line, and where the last value stands in it."""
    chance = random.Random(seed)
    for frame in chance.choices(frames, k=count):
        line, start, end = "", 0, 0
        for number, piece in enumerate(re.split(f"<([{''.join(SLOTS)}])>", frame.replace(r"\n", "\n"))):
            if number % 2:
                start, line = len(line), line + SLOTS[piece](chance)
                end = len(line)
            else:
                line += piece
        yield frame, line, start, end


def is_wholly_redacted(line: str, start: int, end: int) -> bool:
    before, found, rest = redact(line).partition(REDACTED)
    return bool(found) and len(before) <= start and len(rest.rpartition(REDACTED)[2]) <= len(line) - end


def missed(frames: list[str], count: int, seed: int) -> list[tuple[str, str]]:
    return [(frame, line) for frame, line, *span in lines(frames, count, seed) if not is_wholly_redacted(line, *span)]


def refused(frames: list[str], count: int, seed: int) -> list[tuple[str, str]]:
    return [(frame, line) for frame, line, *_ in lines(frames, count, seed) if kind_of_secret(line)]


def show(label: str, faults: list[tuple[str, str]], count: int) -> None:
    print(f"{label}: {len(faults) / count:.2%} of {count}")
    examples = dict(faults)
    for frame, times in Counter(frame for frame, _ in faults).most_common(25):
        print(f"  {times:4} {examples[frame]!r}")


def main(count: int = 10_000, seed: int = 0) -> None:
    show("missed or partly redacted", missed(SECRET_FRAMES, count, seed), count)
    show("wrongly refused", refused(HARMLESS_FRAMES, count, seed), count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
