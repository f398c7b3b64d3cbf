import random
import socket
import string
import sys

import pytest

from mergewright.redact import MARK, has_secret, redact, redact_all


def made_up(length, seed=1, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(letters, k=length))


LOW = string.ascii_lowercase
HEX = "0123456789abcdef"
TOKENS = [
    "ghp_" + made_up(36, letters=LOW),
    "github_pat_" + made_up(70, letters=LOW),
    "glpat-" + made_up(20),
    "AKIA" + made_up(16, letters=string.ascii_uppercase),
    "sk-ant-api03-" + made_up(80, letters=LOW),
    "lin_api_" + made_up(40, letters=LOW),
    "sk_live_" + made_up(60, letters=LOW),
    "xoxb-1234-5678-" + made_up(24),
    f"eyJ{made_up(17)}.eyJ{made_up(1500, 2, LOW)}.{made_up(43, 3, LOW)}",
    made_up(64),
    f"{made_up(13, 4)}/{made_up(26, 5)}",
    *(prefix + made_up(32, letters=HEX) for prefix in ("sk-", "sk_test_", "whsec_", "hf_", "hvs.", "dapi")),
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
def test_a_token_goes_whole_wherever_it_stands_in_a_long_line(token):
    for words in random.Random(2).sample(range(700), 12):
        before = "ab " * words
        assert redact(f"{before}{token} failed.\nnext") == f"{before}{MARK} failed.\nnext"


@pytest.mark.parametrize(
    "form",
    [
        "export DB_PASSWORD={} && make",
        "API_TOKEN='{}' make",
        '{{"client_secret": "{}", "a": 1}}',
        "password: {}",
        "the password is {} for now",
        "aws_secret_access_key      = {}",
        "deploy --api-key {} --fast",
        "deploy --token={}",
        "curl -H 'Authorization: Bearer {}' localhost",
        "curl -H 'X-Api-Key: {}' localhost",
        "curl -u me:{} localhost",
        "mysql -u root -p{} shop",
        "smbclient //files/share -U ann%{}",
        "sqlplus -S ann/{}@shop",
        "psql postgres://me:{}@db/shop",
        "redis://:{}@db",
        "aws configure set aws_secret_access_key {} --profile ci",
        "npm config set //host/:_authToken {}",
        "set -gx API_TOKEN '{}'",
        "git config --global github.token {}",
        "redis-cli -h db -a {} flushall",
        'redis-cli config set requirepass "{}"',
        "mongosh -u me -p {}",
        "sqlcmd -U sa -P '{}' -Q go",
        "docker login -u me -p {} host",
        "GET /a?access_token={}&page=2",
        "RAILS_MASTER_KEY={} rails s",
        "SSHPASS={0} API_KEY_PROD={0} make",
        "psql postgres://me@corp.com:{}@db/shop",
        "root:{}@tcp(db:3306)/shop",
        "echo {} | sudo -S apt update",
        'echo "{}" | docker login --password-stdin',
        "htpasswd -b users me {}",
        "htpasswd -b -c users me {}",
        "htpasswd -n -b -B -C 10 me {}",
        "docker run --entrypoint htpasswd httpd:2 -Bbn me {} > auth/htpasswd",
        "twine upload -u me -p {}",
        "http -a me:{} :8000",
        "deploy --pass {}",
        "kubectl create secret generic db --from-literal=pw={}",
        "ALTER USER me WITH PASSWORD '{}';",
        "ALTER USER me PASSWORD '{0}'\r\nALTER USER you PASSWORD '{0}'\nERROR: no such role",
        "CREATE ROLE me PASSWORD '{}' LOGIN;",
        "grant all on *.* to me identified by '{}' with grant option;",
        "kubectl create secret generic db --from-literal=a={0} \\\n --from-literal 'b={0}' -n shop",
        "log in with password {} first",
        "<password>{}</password>",
        "the password for staging is {}",
        "**Password:** `{}`",
    ],
)
def test_a_value_goes_and_its_name_stays(form):
    cleaned = redact(form.format("hunter2hunter"))
    assert cleaned == form.format(MARK)
    assert not has_secret(cleaned)


def test_a_hexadecimal_secret_is_known_by_its_place_and_a_password_may_hold_any_sign():
    for form in ("https://{}@sentry.io/1", "cargo login {}", "Invalid API key provided: {}", "/a?v=1&sig={}"):
        assert redact(form.format(made_up(32, letters=HEX))) == form.format(MARK)
    for password in ("$ecret!", "*star-7", "ab&cdef"):
        assert redact(f"PGPASSWORD='{password}' psql") == f"PGPASSWORD='{MARK}' psql"
    assert redact("postgres://me:ab/cd+ef@db") == f"postgres://me:{MARK}@db"


def test_a_private_key_goes_with_its_body_even_when_cut_short():
    key = "-----BEGIN RSA PRIVATE KEY-----\nabc\ndef\n"
    assert redact(f"a\n{key}-----END RSA PRIVATE KEY-----\nb") == f"a\n{MARK}\nb"
    assert redact(f"a\n{key}") == f"a\n{MARK}"


@pytest.mark.parametrize(
    "text",
    [
        "HEAD is now at " + made_up(40, letters=HEX),
        "GITHUB_TOKEN: ***",
        'deploy --token "$DEPLOY_TOKEN" --password-stdin',
        "token = lexer.next_token()",
        "SyntaxError: Unexpected token: punc",
        "FAILED tests/test_token.py::test_password_reset_sends_2_emails_to_the_owner - assert 1 == 2",
        "max_tokens=4096 input_tokens: 12345",
        "PWD=/srv/app",
        "SSH_KEY=keys/id_ed25519 TOKEN_URL=oauth2-server PRIMARY_KEY=user_id BYPASS=stage1only",
        'DB_PASSWORD="$PASSWORD" SECRET=${SECRET} PASSWORD=<password> SECRET=false',
        "http://localhost:4873/@acme/pkg@1.2.3",
        "Fix the password reset for oauth2 users; the token is expired",
        "Please set OPENAI_API_KEY before you start, or set password again.",
        "npm config set //host/:_authToken $NPM_TOKEN && redis-cli -p 6379 ping",
        "https://example.com:8080/a@b from 93.184.216.34",
        "git+ssh://git@github.com:org/repo.git@v1 http://[::1]:5173/@vite/client",
        "Store the password base64-encoded, with password sha256 hashing",
        "kubectl create secret tls a && kubectl create configmap b --from-literal=mode=fast",
        "integrity sha512-" + made_up(86),
    ],
)
def test_ordinary_log_text_is_left(text):
    assert redact(text) == text


def test_nothing_is_verified_over_the_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *args: pytest.fail("connected"))
    assert redact_all({"a": [TOKENS[3], 1], "b": TOKENS[7]}) == {"a": [MARK, 1], "b": MARK}


def test_prose_does_not_load_the_library(monkeypatch):
    for loader in ("_rules", "_assignment", "_entropy"):
        monkeypatch.setattr(sys.modules[redact.__module__], loader, lambda: pytest.fail("loaded"))
    assert not has_secret("Set the token first, then set password rules in the config.")


def test_every_name_that_the_library_knows_is_redacted():
    from detect_secrets.plugins.keyword import DENYLIST

    for name in DENYLIST:
        assert "hunter22" not in redact(f"{name.replace('?', '')}=hunter22"), name
