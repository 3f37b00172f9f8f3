import runpy
from pathlib import Path

import pytest
from conftest import index_of, project_at

from gptme_ambient.index.reading import Scope
from gptme_ambient.text.secrets import kind_of_secret, redact

RANDOM = "Qx7Lm2Vb9Tz4Kd8Wn3Hs6Jp1Yc5Rf0Ga2Ue7"
# Put together here, so that no scanner takes this file for a leak.
SECRETS = [
    ("{}", prefix + RANDOM)
    for prefix in (
        "sk-",
        "sk-ant-api03-",
        "sk-proj-",
        "ghp_",
        "github_pat_",
        "glpat-",
        "xoxb-",
        "AIza",
        "hf_",
        "xoxc-",
        "GOCSPX-",
        "sk_live_",
    )
] + [
    ("id {}.", "AKIA" + "Q7LM2VB9TZ4KD8WN"),
    ("{}", "sk-" + "a" * 40),
    ("cookie={}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
    ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}\nAb==\n-----END RSA PRIVATE KEY-----", RANDOM),
    ("-----BEGIN PRIVATE" + " KEY-----\n{}", RANDOM),
    ("postgres://admin:{}@db.example.org/app", "hunter2"),
    ("redis://:{}@cache:6379", "p@ss!word"),
    ("Authorization: Bearer {}", RANDOM),
    ("- password: {}", "hunter2"),
    ("password: {}", "swordfish"),
    ("**Password:** {}", "Tr0ub4dor&3"),
    ("export DB_PASSWORD={} && run", "correcthorse"),
    ("mysql --password={} app", "s3cret"),
    ('{{"api_key": "{}"}}', RANDOM),
    ("client_secret = '{}'", "9f8e7d6c5b4a3210"),
    ("AWS_SECRET_ACCESS_KEY={}", "wJal/" + RANDOM),
    ("https://example.org/?access_token={}", RANDOM),
    ('passphrase = "{}"', "correct horse battery"),
    ("AZURE_OPENAI_KEY={}", "9f8e7d6c5b4a3210" * 2),
    ("SECRET_KEY_BASE={}", "9f8e7d6c5b4a3210" * 40),
    ("DB_PASSWORD_PROD={}", "$(k;'9]x,Zq)"),
    ("curl -u admin:{} https://example.org", "hunter2"),
    ("tool --password {}", "swordfish"),
    ("mysql -u root \\\n  -p{} app", "hunter2"),
    ("Authorization: token {}", RANDOM),
    ("Secret access key: {}", "wJal/" + RANDOM),
    ("postgres://admin:{}@db/app", "ab/cd+Ef9"),
    ("Server=db;Pwd={};Encrypt=yes", "hunter2"),
    ("AccountName=a;AccountKey={}", RANDOM + "=="),
    ("İİİ Пароль: {}", "hunter2"),
    ('echo "{}" | npx wrangler secret put STRIPE', "swordfish"),
    ("echo -n {} | vercel env add STRIPE production", RANDOM),
    ("echo {}|vercel env add DB_PASSWORD", "swordfish"),
    ("printf '%s\\n' '{}' \\\n  | tr -d ' ' | gh secret set DEPLOY", "a|b;Zq9$x"),
    ('printf "{}" | gcloud secrets versions add db --data-file=-', RANDOM * 20),
    ("echo '{}' | gpg --batch --passphrase-fd 0 -d a.gpg", "correct horse battery"),
    ('wrangler secret put STRIPE <<< "{}"', "swordfish"),
    ("sudo -S apt update <<<{}", "hunter2"),
    ("docker secret create db - <<EOF\n{}\nEOF", "hunter2"),
    ("fly secrets set DEBUG=1 STRIPE={}", "hunter2"),
    ('az keyvault secret set --name db --value "{}"', "swordfish"),
    ('dotnet user-secrets set "Db:Main" "{}"', "swordfish"),
    ("security unlock-keychain -p {} build.keychain", "swordfish"),
    ("security set-key-partition-list -S apple: -s -k {} build.keychain", "swordfish"),
    ("security import cert.p12 -k build.keychain -P {}", "swordfish"),
    ("dotnet nuget push a.nupkg -k {} -s nuget.org", RANDOM),
    ("nuget setapikey {}", RANDOM),
    ("twine upload -u ana -p {} dist/*", "hunter2"),
]
ORDINARY = [
    "task-selection-at-scale and risk-assessment-framework-overview",
    "sk-learn-compatible-estimator-interface",
    "max_tokens: 100",
    "token: 128000",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "password: ${DB_PASSWORD}",
    "api_key = os.environ['KEY']",
    "token = get_token()",
    "API_KEY=<your key>",
    "The secret: keep changes small.",
    "Password: required for the admin page",
    "secret: /run/secrets/db",
    "key: value and primary_key = customer_id",
    "http://localhost:8080/users/@ana and git@example.org:team/repo.git",
    "Bearer authentication is described below",
    "first pass: rename everything",
    "API key: 1Password",
    "API_KEY=op://dev/openai/credential",
    "DB_SECRET=arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-Ab3xQz",
    "postgres://user:password@host",
    "GOOGLE_APPLICATION_CREDENTIALS=service-account.json",
    "password: SecretStr",
    "All tests pass (1226/1226)",
    "password: [REDACTED]",
    'echo "$STRIPE" | wrangler secret put STRIPE',
    "cat key.txt | gh secret set DEPLOY --repo acme/shop2",
    "gh secret set DEPLOY < deploy2.txt",
    "echo eu-west-1 | vercel env add REGION production",
    "echo starting && wrangler secret put STRIPE",
    "echo checking | grep 'docker login'",
    "echo finished || docker login",
    "Run gh secret set DEPLOY before release2 goes out",
    "kubectl create secret generic db --from-file=key=./db.key --dry-run=client",
    'security unlock-keychain -p "$KEYCHAIN_PASSWORD" build.keychain',
    "security import cert.p12 -k build.keychain",
    "dotnet nuget push a.nupkg -k $NUGET_KEY -t 600",
]


@pytest.mark.parametrize(("frame", "secret"), SECRETS)
def test_a_secret_is_redacted_and_lines_keep_their_numbers(frame, secret):
    text = f"before\n{frame.format(secret)}\n\nafter it"
    redacted = redact(text)
    assert secret not in redacted
    assert secret[-5:] not in redacted
    assert (redacted.count("\n"), redacted[:6], redacted[-8:]) == (text.count("\n"), "before", "after it")


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_generated_lines_of_both_kinds():
    generator = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/secret_lines.py"))
    assert len(generator["missed"](generator["SECRET_FRAMES"], 2000, 7)) < 30
    assert len(generator["refused"](generator["HARMLESS_FRAMES"], 2000, 7)) < 30


def test_the_text_around_a_secret_stays():
    assert redact(f'curl -H "X-Api-Key: {RANDOM}" host') == 'curl -H "X-Api-Key: [REDACTED]" host'
    assert redact("Uid=sa;Pwd=a;9$x;Encrypt=yes") == "Uid=sa;Pwd=[REDACTED];Encrypt=yes"
    assert kind_of_secret("sshpass -p hunter2 ssh host") == "a password in a command"


def test_a_secret_is_neither_indexed_nor_shown(cli, write, workspace):
    token = "ghp_" + RANDOM
    write("knowledge/a.md", f"# Zeppelin {token}\n\nThe zeppelin registry takes {token}")
    write("tasks/a.md", f"- [ ] Reply to Ana with {token}")
    shown = cli("context", "zeppelin registry").out
    assert shown.count("[REDACTED]") == 3
    assert cli.json("search", RANDOM)["memories"] == []
    cached = b"".join(path.read_bytes() for path in project_at(workspace).cache_folder.rglob("*.*"))
    [hit] = index_of(workspace).newest(["zeppelin"], 1, Scope())
    cached += repr((hit.terms, hit.document)).encode()  # the index compresses what it stores
    assert b"zeppelin" in cached
    assert RANDOM[:12].lower().encode() not in cached.lower()
