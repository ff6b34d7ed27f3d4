import random
import re
import string

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from affectgraph.model.messages import Message
from affectgraph.model.redaction import redact, redact_json

BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
KEY = "PRIVATE KEY-----"


@pytest.mark.parametrize(
    "text",
    [
        *(f"use {prefix}{BODY} now" for prefix in ("sk-", "sk-ant-api03-", "ghp_", "xoxb-", "hf_")),
        f"我的key是sk-{BODY}，别泄露",
        f"export OPENAI_API_KEY={BODY}",
        f'{{"client_secret": "{BODY}"}}',
        f"Authorization: Bearer {BODY}",
        f"postgres://admin:{BODY}@db/app",
        f"my password is {BODY}",
        f"密码：{BODY}",
        f"-----BEGIN RSA {KEY}\n{BODY}\n-----END RSA {KEY}",
        f"-----BEGIN OPENSSH {KEY}\n{BODY}",
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    ],
)
def test_a_secret_is_redacted(text):
    assert BODY[:12] not in redact(text)
    assert "[redacted]" in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "the token is expired",
        "The password is wrong.",
        "the password is stored in `config.yaml`",
        "The password for the admin user is missing, so login fails",
        "My password was reset yesterday",
        "Add a password field and a `PasswordInput` component",
        "the password is hashed with bcrypt",
        "password must be 8-20 characters",
        "Use the --password flag, or mysql -u root -p mydb",
        "docker run -p 8080:80 app && mkdir -p out && ssh -p 2222 host",
        "PGPASSWORD=$DB_PASS psql",
        "pwd is /home/dev/app2",
        "Wrong password: ERR_AUTH_401",
        "The password is SHA-256 hashed, not base64-encoded",
        "tests pass: 1234 of them",
        "密码是错的，密码为空",
        "password: str = getpass()",
        "max_token=4096 is too low",
        "API_KEY=$API_KEY",
        "see task-runner-configuration-for-the-nightly-job",
        "http://localhost:8080/a@b",
        "commit 3f2a9c1d4e5b6a7f8091a2b3c4d5e6f708192a3b",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "Note that the staging password is `«plum7Tree»`",
        "The password for the staging box is «k9Lantern44», thanks",
        "the wifi password is «MossyGate»",
        "my password is «sunflower».",
        'the passphrase is "«correct horse battery»"',
        "I changed the admin password to «Tr0ub4dor&3!» yesterday",
        "user admin, password «hunter22»",
        "pw: «opensesame»",
        "**Password:** «Blue$ky»",
        "use «Winter2026» as the password",
        "log in with admin / «s3cretpw»",
        "The old password expired and the new one is «Lion2025»",
        "Password is:\n«Kite2024»",
        "<password>«letmein»</password>",
        "postgres://bob:«Ki@te2024»@db/x",
        "net user bob «Kite2024» /add",
        "my PIN is «4821»",
        "数据库密码是«abc123»，别告诉别人",
        "测试环境的密码改成了 «MossyGate»",
        "mysql -u root -p«letmein» shop",
        "sshpass -p '«open sesame»' ssh box",
        "curl -u ann:«letmein» localhost",
        "PGPASSWORD=«letmein» psql -h db",
        "redis-cli -h cache -a «letmein» ping",
        "docker login -u ann --password «letmein»",
        "ALTER USER ann WITH PASSWORD '«letmein»';",
        "echo «letmein» | sudo -S reboot",
    ],
)
def test_a_password_as_people_type_it_is_redacted_and_nothing_else(text):
    assert redact(re.sub("[«»]", "", text)) == re.sub("«.*»", "[redacted]", text)


@given(st.from_regex(r"[A-Za-z]{3,8}[0-9]{2,4}[A-Za-z]{0,4}", fullmatch=True), st.text(" ,.\n"))
def test_any_made_up_word_that_is_called_a_password_is_redacted(word, rest):
    assume(not word.lower().startswith(("sha", "aes", "base", "argon")))
    assert word not in redact(f"the password for the box is {word}{rest[:3]}")


def test_a_key_in_a_context_is_redacted_by_its_name():
    assert redact_json({"db": [{"password": "x"}], "n": 1}) == {
        "db": [{"password": "[redacted]"}],
        "n": 1,
    }


@given(st.integers(0, 900), st.sampled_from([0, 500, 30_000]))
def test_cutting_tool_output_never_exposes_part_of_a_key(before, after):
    text = f"{'x' * before} ghp_{BODY} {'y ' * after}"
    assert BODY[:4] not in Message("e", "s", None, "tool", text).cleaned().text


def made_up(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


HEX = "0123456789abcdef"
PROVIDERS = {
    "SendGrid": f"SG.{made_up(22)}.{made_up(43)}",
    "Slack": f"https://hooks.slack.com/services/T0123ABCD/B0123ABCDEF/{made_up(24)}",
    "Stripe": f"whsec_{made_up(32)}",
    "Azure storage": f"AccountKey={made_up(86)}==",
    "Azure client": f"abc8Q~{made_up(34)}",
    "DigitalOcean": f"dop_v1_{made_up(64, HEX)}",
    "Shopify": f"shpat_{made_up(32, HEX)}",
    "xAI": f"xai-{made_up(80)}",
    "Telegram": f"7012345678:AA{made_up(33)}",
    "Supabase": f"sbp_{made_up(40, HEX)}",
    "Linear": f"lin_api_{made_up(40)}",
    "by its name": f"SENDGRID_KEY={made_up(30)}",
}


@pytest.mark.parametrize("frame", ["{}", "Here it is: {}.", "密钥{}，别泄露", '"{}"'])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_providers_key_is_redacted_in_any_sentence(provider, frame):
    key = PROVIDERS[provider]
    assert key[-18:-2] not in redact(frame.format(key))


def test_a_hidden_character_does_not_hide_a_key():
    assert redact(f"ghp_\u200b{BODY}") == "[redacted]"
